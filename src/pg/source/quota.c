/*
 * quota.c
 *		Stops a plan that reads far more rows than the planner expected.
 *
 * The planner takes a filter's rows to be spread evenly, so a scan for the first
 * few looks cheap even if it must pass all the others.  Each scan therefore gets
 * a first condition that counts.  It is added to the finished plan, where it
 * changes no choice, and it sees nothing of a row.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "fmgr.h"
#include "nodes/makefuncs.h"
#include "parser/parse_func.h"

#include "pg/common/plans.h"
#include "pg/source/quota.h"

static int64 rows_read = 0;

PG_FUNCTION_INFO_V1(recsys_count_row);

Datum
recsys_count_row(PG_FUNCTION_ARGS)
{
	if (++rows_read > QUOTA_ROWS)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("that takes more than %d rows to find out", QUOTA_ROWS),
			errhint(
				"Run ANALYZE, or make an index that skips the rows which the query or a policy filters out."));
	PG_RETURN_BOOL(true);
}

static void
add_condition(void *condition, Plan *node)
{
	if (IsA(node, SeqScan) || IsA(node, SampleScan) || IsA(node, IndexScan) ||
		IsA(node, IndexOnlyScan) || IsA(node, BitmapHeapScan))
		node->qual = lcons(condition, list_copy(node->qual));
}

void
quota_impose(PlannedStmt *plan)
{
	Oid function =
		LookupFuncName(list_make2(makeString("recsys"), makeString("_count_row")), 0, NULL, false);

	plan_visit(plan, add_condition,
			   makeFuncExpr(function, BOOLOID, NIL, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
	rows_read = 0;
}
