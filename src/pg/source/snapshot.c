/*
 * snapshot.c
 *		Notices a relation that is newer than the statement's snapshot.
 *
 * A plain query locks its tables and then takes its snapshot.  A function
 * locks them when it is called, after the snapshot.  If it waited for TRUNCATE
 * or ALTER TABLE, the old rows are gone and the new ones are too new, so the
 * table would seem empty.  The snapshot's own view of pg_class tells.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/source/snapshot.h"

Form_pg_class
snapshot_find_class(Snapshot snapshot, Oid index, int n_keys, ScanKey keys)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan =
		systable_beginscan(catalog, index, OidIsValid(index), snapshot, n_keys, keys);
	HeapTuple row = heap_copytuple(systable_getnext(scan));

	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return row != NULL ? (Form_pg_class) GETSTRUCT(row) : NULL;
}

/* Does the active snapshot know the relation with other storage, or not at all? */
static bool
differs_in_snapshot(Form_pg_class present)
{
	ScanKeyData key;
	Form_pg_class past;

	ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(present->oid));
	past = snapshot_find_class(GetActiveSnapshot(), ClassOidIndexId, 1, &key);

	/* A transaction that keeps its snapshot rightly finds tomorrow's partition empty. */
	if (past == NULL)
		return !(present->relispartition && IsolationUsesXactSnapshot());
	return past->relfilenode != present->relfilenode;
}

/* A materialized view is refreshed with frozen rows, which every snapshot sees. */
bool
snapshot_predates(Oid relation)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
	Form_pg_class form;
	bool predates;

	if (!HeapTupleIsValid(tuple))
		return false;
	form = (Form_pg_class) GETSTRUCT(tuple);
	predates =
		!TransactionIdPrecedes(HeapTupleHeaderGetXmin(tuple->t_data), GetActiveSnapshot()->xmin) &&
		(form->relkind == RELKIND_RELATION || form->relkind == RELKIND_VIEW) &&
		differs_in_snapshot(form);
	ReleaseSysCache(tuple);
	return predates;
}

/*
 * GetLatestSnapshot is refused during a parallel query.  The snapshot for a
 * relation that no system cache covers is just as new.
 */
void
snapshot_push_latest(void)
{
	PushActiveSnapshot(GetCatalogSnapshot(InvalidOid));
}

void
snapshot_raise_too_old(Oid table)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not serialize access to table \"%s\"", get_rel_name(table)),
			errdetail("It was created, truncated or rewritten after the snapshot was taken, and "
					  "would seem empty."),
			errhint("Run the transaction again."));
}
