/*
 * scan.c
 *		Runs a query and visits its rows, without storing them.
 *
 * The steps are those of any query: lock and plan, settle the snapshot, run.
 * SPI would allow nothing between them, so it only prepares.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "executor/executor.h"
#include "jit/jit.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/common/settings.h"
#include "pg/source/scan.h"
#include "pg/source/shortcut.h"
#include "pg/source/snapshot.h"
#include "pg/source/source.h"
#include "pg/source/watch.h"

typedef struct Execution
{
	DestReceiver receiver;
	RowVisitor visitor;
	void *argument;
	MemoryContext row_context;
	ScanResult result;

	const PreparedScan *scan;
	PlannedStmt *plan;
	ParamListInfo parameters;
} Execution;

static bool
receive_row(TupleTableSlot *slot, DestReceiver *receiver)
{
	Execution *execution = (Execution *) receiver;
	MemoryContext outer;

	execution->result.n_rows++;
	if (execution->visitor == NULL)
		return false;
	slot_getallattrs(slot);
	outer = MemoryContextSwitchTo(execution->row_context);
	execution->visitor(execution->argument, slot);
	MemoryContextSwitchTo(outer);
	if (!execution->row_context->isReset)
		MemoryContextReset(execution->row_context);
	return true;
}

PreparedScan
scan_prepare(const char *query, Oid relation, Oid parameter_type)
{
	PreparedScan scan = {.relation = relation};

	SPI_connect();
	scan.plan = SPI_prepare(query, OidIsValid(parameter_type) ? 1 : 0, &parameter_type);
	if (scan.plan == NULL)
		elog(ERROR, "could not prepare \"%s\": %s", query, SPI_result_code_string(SPI_result));

	/* Visitors decode rows by the types that they were made for. */
	scan.source = linitial(SPI_plan_get_plan_sources(scan.plan));
	scan.source->fixed_result = true;
	scan.calls_functions = watch_is_needed(scan.source->query_list);
	SPI_keepplan(scan.plan);
	SPI_finish();
	return scan;
}

static CachedPlan *
plan_for_values(CachedPlanSource *source, ParamListInfo parameters)
{
	int nest_level = NewGUCNestLevel();
	CachedPlan *plan;

	set_locally("plan_cache_mode", "force_custom_plan");
	plan = GetCachedPlan(source, parameters, CurrentResourceOwner, NULL);
	AtEOXact_GUC(true, nest_level);
	return plan;
}

CachedPlan *
scan_plan(const PreparedScan *scan, ParamListInfo parameters)
{
	CachedPlanSource *source = scan->source;
	CachedPlan *plan = scan->plans_each_time ?
						   plan_for_values(source, parameters) :
						   GetCachedPlan(source, NULL, CurrentResourceOwner, NULL);

	ASSERT(ActiveSnapshotSet());

	/* The text is parsed again after a change, and the name may have passed to another. */
	if (OidIsValid(scan->relation) && !list_member_oid(source->relationOids, scan->relation))
		raise_renamed();

	/* JIT cannot be cancelled, and would have little to compile. */
	linitial_node(PlannedStmt, plan->stmt_list)->jitFlags = PGJIT_NONE;
	return plan;
}

static Oid
find_newer_table(const PlannedStmt *plan)
{
	ListCell *cell;

	foreach(cell, plan->relationOids)
	{
		if (snapshot_predates(lfirst_oid(cell)) &&
			get_rel_relkind(lfirst_oid(cell)) != RELKIND_VIEW)
			return lfirst_oid(cell);
	}
	return InvalidOid;
}

static void
execute(void *argument)
{
	Execution *execution = argument;
	QueryDesc *query =
		CreateQueryDesc(execution->plan, execution->scan->source->query_string, GetActiveSnapshot(),
						InvalidSnapshot, &execution->receiver, execution->parameters, NULL, 0);

	if (!CommandIsReadOnly(execution->plan))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a model cannot read through a view that locks rows"),
				errhint("Remove FOR UPDATE or FOR SHARE from the view."));
	ExecutorStart(query, EXEC_FLAG_SKIP_TRIGGERS);
#if PG_VERSION_NUM >= 180000
	ExecutorRun(query, ForwardScanDirection, 0);
#else
	ExecutorRun(query, ForwardScanDirection, 0, true);
#endif
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

ScanResult
scan_run_plan(const PreparedScan *scan, PlannedStmt *plan, ParamListInfo parameters,
			  RowVisitor visitor, void *argument)
{
	Execution execution = {
		*None_Receiver,
		visitor,
		argument,
		AllocSetContextCreate(CurrentMemoryContext, "recsys row", ALLOCSET_DEFAULT_SIZES),
		{0},
		scan,
		plan,
		parameters,
	};
	Oid newer = find_newer_table(execution.plan);

	execution.receiver.receiveSlot = receive_row;
	execution.receiver.mydest = DestTuplestore;
	if (OidIsValid(newer))
	{
		if (IsolationUsesXactSnapshot())
			snapshot_raise_too_old(newer);
		snapshot_push_latest();
	}

	if (scan->calls_functions)
		execution.result.secured = watch_reads(execute, &execution);
	else if (!shortcut_run(execution.plan, scan->source->resultDesc, parameters,
						   &execution.receiver))
		execute(&execution);

	if (OidIsValid(newer))
		PopActiveSnapshot();
	MemoryContextDelete(execution.row_context);
	return execution.result;
}

ScanResult
scan_run(const PreparedScan *scan, ParamListInfo parameters, RowVisitor visitor, void *argument)
{
	CachedPlan *plan = scan_plan(scan, parameters);
	ScanResult result = scan_run_plan(scan, linitial_node(PlannedStmt, plan->stmt_list), parameters,
									  visitor, argument);

	ReleaseCachedPlan(plan, CurrentResourceOwner);
	return result;
}

void
scan_query(const char *query, Oid relation, RowVisitor visitor, void *argument)
{
	PreparedScan scan = scan_prepare(query, relation, InvalidOid);

	PG_TRY();
	{
		scan_run(&scan, NULL, visitor, argument);
	}
	PG_FINALLY();
	{
		SPI_freeplan(scan.plan);
	}
	PG_END_TRY();
}
