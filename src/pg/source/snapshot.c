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

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/source/snapshot.h"

/* Does the active snapshot know the relation with other storage, or not at all? */
static bool
differs_in_snapshot(Form_pg_class present)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple past;
	bool differs;

	ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(present->oid));
	scan = systable_beginscan(catalog, ClassOidIndexId, true, GetActiveSnapshot(), 1, &key);
	past = systable_getnext(scan);

	/* A transaction that keeps its snapshot rightly finds tomorrow's partition empty. */
	if (past == NULL)
		differs = !(present->relispartition && IsolationUsesXactSnapshot());
	else
		differs = ((Form_pg_class) GETSTRUCT(past))->relfilenode != present->relfilenode;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return differs;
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
