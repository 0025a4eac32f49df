/*
 * cursors.c
 *		Refuses to truncate a table that an open cursor reads through a model.
 *
 * Locks keep other sessions out, and a plain cursor stops its own session by
 * keeping its tables open.  A serving function opens them only for a lookup,
 * and has not even been called before the first FETCH.  But declaring the
 * cursor has loaded this library, and its plan names the model's table.
 */
#include "postgres.h"

#include "catalog/partition.h"
#include "executor/executor.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/portal.h"

#include "pg/serve/cursors.h"
#include "pg/source/source.h"
#include "pg/store/store.h"

/* The server shows its portals only as the rows of pg_cursors. */
static List *
open_portals(void)
{
	ReturnSetInfo set = {T_ReturnSetInfo, CreateStandaloneExprContext(),
						 .allowedModes = SFRM_Materialize, .returnMode = SFRM_ValuePerCall};
	LOCAL_FCINFO(fcinfo, 0);
	FmgrInfo function;
	TupleTableSlot *slot;
	List *portals = NIL;
	bool is_null;

	fmgr_info(F_PG_CURSOR, &function);
	InitFunctionCallInfoData(*fcinfo, &function, 0, InvalidOid, NULL, (Node *) &set);
	FunctionCallInvoke(fcinfo);
	slot = MakeSingleTupleTableSlot(set.setDesc, &TTSOpsMinimalTuple);
	while (tuplestore_gettupleslot(set.setResult, true, false, slot))
		portals =
			lappend(portals, GetPortalByName(TextDatumGetCString(slot_getattr(slot, 1, &is_null))));
	ExecDropSingleTupleTableSlot(slot);
	tuplestore_end(set.setResult);
	FreeExprContext(set.econtext, true);
	return portals;
}

static List *
relations_under(Oid model, const char *name)
{
	Oid view = store_find_view(model, name);

	return OidIsValid(view) ? source_relations(source_of_relation(name, view)) : NIL;
}

static bool
model_reads(Oid model, Oid table)
{
	const char *name = get_rel_name(model);
	List *read;
	ListCell *cell;

	if (name == NULL || strcmp(name, MODEL_TABLE) != 0)
		return false;
	read = list_concat(relations_under(model, HISTORY_VIEW), relations_under(model, ITEMS_VIEW));
	foreach(cell, lappend_oid(get_partition_ancestors(table), table))
	{
		if (list_member_oid(read, lfirst_oid(cell)))
			return true;
	}
	return table == model;
}

static void
check_portal(Portal portal, Oid table)
{
	ListCell *cell;

	/* A cursor that is held past its transaction has run to its end. */
	if (portal == NULL || portal->queryDesc == NULL)
		return;
	foreach(cell, portal->queryDesc->plannedstmt->relationOids)
	{
		if (model_reads(lfirst_oid(cell), table))
			ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
					errmsg("cannot TRUNCATE \"%s\" because it is being used by active queries in "
						   "this session",
						   get_rel_name(table)),
					errdetail("Cursor \"%s\" reads it through model \"%s\".", portal->name,
							  store_model_name(lfirst_oid(cell))),
					errhint("Close the cursor first."));
	}
}

void
cursors_refuse_truncate(Oid table)
{
	ListCell *cell;

	foreach(cell, open_portals())
		check_portal(lfirst(cell), table);
}
