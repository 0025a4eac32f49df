/*
 * shortcut.c
 *		Runs the two simplest plans without the executor.
 *
 * Reading a user's rows is most of the cost of serving them, and the usual plan
 * for it does no more than fetch some columns of the rows under one key of a
 * B-tree.  Starting and ending the executor then costs more than the scan, and
 * the scan waits for memory once per row, as a user's rows are scattered.  Here
 * several pages are pinned first, so that those waits overlap.
 *
 * Reading a whole table is the one phase of training that threads cannot share,
 * and half of it is the executor's passing each row from slot to slot.
 *
 * The planner still decides what the query means.  Anything else in the plan,
 * such as a filter, a policy, a join or an expression, leaves it to the
 * executor.  Locks, privileges and visibility are the server's own checks.
 *
 * So does any extension that hooks the executor.  An auditor or a profiler
 * would miss these reads, or take their permission check for its caller's.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/tableam.h"
#include "catalog/pg_am_d.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "core/base/job.h"
#include "pg/source/shortcut.h"

#define BATCH_ROWS 64
#define BATCH_PAGES 8
#define MAX_TARGETS 32
#define PREFETCH_BYTES 768

/* SELECT columns FROM table [WHERE the index's first column = $1] */
typedef struct SimplePlan
{
	Oid table;
	Oid index; /* InvalidOid for the whole table */
	const OpExpr *comparison;
	int n_targets;
	AttrNumber targets[MAX_TARGETS];
} SimplePlan;

typedef struct Fetcher
{
	SimplePlan plan;
	Relation table;
	TupleTableSlot *slot;
	DestReceiver *receiver;

	/* The rows to fetch next, and the pinned pages that they are on. */
	int n_rows;
	int n_pages;
	ItemPointerData rows[BATCH_ROWS];
	Buffer row_pages[BATCH_ROWS];
	Buffer pages[BATCH_PAGES];
} Fetcher;

Node *
strip_relabeling(Node *expression)
{
	while (IsA(expression, RelabelType))
		expression = (Node *) ((RelabelType *) expression)->arg;
	return expression;
}

/* The column that an expression is, or 0 or less. */
static AttrNumber
column_of(Node *expression)
{
	expression = strip_relabeling(expression);
	return IsA(expression, Var) ? ((const Var *) expression)->varattno : InvalidAttrNumber;
}

/* Returns the index's conditions, or NIL if the plan is no scan through one index. */
static List *
find_index(const Plan *plan, Oid *index)
{
	if (IsA(plan, BitmapHeapScan) && IsA(outerPlan(plan), BitmapIndexScan))
	{
		*index = ((const BitmapIndexScan *) outerPlan(plan))->indexid;
		return ((const BitmapIndexScan *) outerPlan(plan))->indexqual;
	}
	if (IsA(plan, IndexScan))
	{
		*index = ((const IndexScan *) plan)->indexid;
		return ((const IndexScan *) plan)->indexqual;
	}
	return NIL;
}

static bool
recognise_lookup(const Plan *plan, SimplePlan *simple)
{
	const List *conditions = find_index(plan, &simple->index);

	if (list_length(conditions) != 1 || !IsA(linitial(conditions), OpExpr))
		return false;
	simple->comparison = linitial(conditions);
	return column_of(linitial(simple->comparison->args)) == 1 &&
		   IsA(strip_relabeling(lsecond(simple->comparison->args)), Param);
}

static bool
recognise(const PlannedStmt *statement, SimplePlan *simple)
{
	const Plan *plan = statement->planTree;
	ListCell *cell;

	*simple = (SimplePlan){0};
	if (plan->qual != NIL || statement->subplans != NIL ||
		list_length(plan->targetlist) > MAX_TARGETS ||
		!(IsA(plan, SeqScan) || recognise_lookup(plan, simple)))
		return false;

	simple->table = rt_fetch(((const Scan *) plan)->scanrelid, statement->rtable)->relid;
	foreach(cell, plan->targetlist)
	{
		const TargetEntry *target = lfirst(cell);

		if (target->resjunk || column_of((Node *) target->expr) <= 0)
			return false;
		simple->targets[simple->n_targets++] = column_of((Node *) target->expr);
	}
	return true;
}

static pg_attribute_always_inline void
send_row(const Fetcher *fetcher, HeapTuple tuple)
{
	TupleDesc columns = RelationGetDescr(fetcher->table);
	Datum *values = fetcher->slot->tts_values;
	bool *nulls = fetcher->slot->tts_isnull;

	/* Such a tuple has every column in place, and fastgetattr is inlined for it. */
	bool whole =
		HeapTupleNoNulls(tuple) && HeapTupleHeaderGetNatts(tuple->t_data) == columns->natts;

	for (int i = 0, n = fetcher->plan.n_targets; i < n; i++)
		values[i] = whole ? fastgetattr(tuple, fetcher->plan.targets[i], columns, &nulls[i]) :
							heap_getattr(tuple, fetcher->plan.targets[i], columns, &nulls[i]);
	fetcher->receiver->receiveSlot(fetcher->slot, fetcher->receiver);
}

/* The scan checks for interrupts at each page. */
static void
scan_table(const Fetcher *fetcher)
{
	TableScanDesc scan = table_beginscan(fetcher->table, GetActiveSnapshot(), 0, NULL);
	HeapTuple tuple;

	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		/* Tuples fill a page from its end. */
		__builtin_prefetch((char *) tuple->t_data - PREFETCH_BYTES, 0, 0);
		send_row(fetcher, tuple);
	}
	table_endscan(scan);
}

/* Sends the version of a row that the snapshot sees, if there is one. */
static void
fetch_row(const Fetcher *fetcher, ItemPointer row, Buffer page)
{
	HeapTupleData tuple;
	bool visible;

	LockBuffer(page, BUFFER_LOCK_SHARE);
	visible =
		heap_hot_search_buffer(row, fetcher->table, page, GetActiveSnapshot(), &tuple, NULL, true);
	LockBuffer(page, BUFFER_LOCK_UNLOCK);
	if (!visible)
		return;

	pgstat_count_heap_fetch(fetcher->table);
	send_row(fetcher, &tuple);
}

static ItemId
line_pointer(Buffer page, ItemPointer row)
{
	return PageGetItemId(BufferGetPage(page), ItemPointerGetOffsetNumber(row));
}

static void
fetch_batch(Fetcher *fetcher)
{
	/* A line pointer may change while the page is not locked, but this is only a hint. */
	for (int i = 0; i < fetcher->n_rows; i++)
		__builtin_prefetch((char *) BufferGetPage(fetcher->row_pages[i]) +
						   ItemIdGetOffset(line_pointer(fetcher->row_pages[i], &fetcher->rows[i])));
	for (int i = 0; i < fetcher->n_rows; i++)
		fetch_row(fetcher, &fetcher->rows[i], fetcher->row_pages[i]);
	for (int i = 0; i < fetcher->n_pages; i++)
		ReleaseBuffer(fetcher->pages[i]);
	fetcher->n_rows = fetcher->n_pages = 0;
	CHECK_FOR_INTERRUPTS();
}

static void
add_row(Fetcher *fetcher, ItemPointer row)
{
	BlockNumber block = ItemPointerGetBlockNumber(row);
	Buffer page;

	if (fetcher->n_rows == BATCH_ROWS)
		fetch_batch(fetcher);
	if (fetcher->n_rows == 0 ||
		block != ItemPointerGetBlockNumber(&fetcher->rows[fetcher->n_rows - 1]))
	{
		if (fetcher->n_pages == BATCH_PAGES)
			fetch_batch(fetcher);
		fetcher->pages[fetcher->n_pages++] = ReadBuffer(fetcher->table, block);
	}
	page = fetcher->pages[fetcher->n_pages - 1];
	__builtin_prefetch(BufferGetPage(page));
	__builtin_prefetch(line_pointer(page, row));
	fetcher->rows[fetcher->n_rows] = *row;
	fetcher->row_pages[fetcher->n_rows++] = page;
}

static void
scan_index(Fetcher *fetcher, Relation index, Datum key)
{
	const OpExpr *comparison = fetcher->plan.comparison;
	ScanKeyData scan_key;
	IndexScanDesc scan;
	ItemPointer row;
	int strategy;
	Oid left_type;
	Oid right_type;

	get_op_opfamily_properties(comparison->opno, index->rd_opfamily[0], false, &strategy,
							   &left_type, &right_type);
	ScanKeyEntryInitialize(&scan_key, 0, 1, strategy, right_type, comparison->inputcollid,
						   comparison->opfuncid, key);
#if PG_VERSION_NUM >= 180000
	scan = index_beginscan(fetcher->table, index, GetActiveSnapshot(), NULL, 1, 0);
#else
	scan = index_beginscan(fetcher->table, index, GetActiveSnapshot(), 1, 0);
#endif
	index_rescan(scan, &scan_key, 1, NULL, 0);
	while ((row = index_getnext_tid(scan, ForwardScanDirection)) != NULL)
		add_row(fetcher, row);
	fetch_batch(fetcher);
	index_endscan(scan);
}

static bool
check_privileges(const PlannedStmt *statement, bool raise)
{
#if PG_VERSION_NUM >= 160000
	return ExecCheckPermissions(statement->rtable, statement->permInfos, raise);
#else
	return ExecCheckRTPerms(statement->rtable, raise);
#endif
}

static bool
run(const PlannedStmt *statement, Fetcher *fetcher, TupleDesc columns, ParamListInfo parameters)
{
	Relation table = table_open(fetcher->plan.table, NoLock);
	Relation index =
		OidIsValid(fetcher->plan.index) ? index_open(fetcher->plan.index, AccessShareLock) : NULL;
	bool plain = (index == NULL || index->rd_rel->relam == BTREE_AM_OID) &&
				 table->rd_rel->relam == HEAP_TABLE_AM_OID && RelationIsScannable(table);

	ASSERT(CheckRelationLockedByMe(table, AccessShareLock, true));
	if (plain)
	{
		check_privileges(statement, true);
		fetcher->table = table;
		fetcher->slot = ExecStoreVirtualTuple(MakeSingleTupleTableSlot(columns, &TTSOpsVirtual));
		if (index != NULL)
			scan_index(fetcher, index, parameters->params[0].value);
		else
			scan_table(fetcher);
		ExecDropSingleTupleTableSlot(fetcher->slot);
	}
	if (index != NULL)
		index_close(index, NoLock);
	table_close(table, NoLock);
	return plain;
}

static bool
executor_is_hooked(void)
{
	return ExecutorStart_hook != NULL || ExecutorRun_hook != NULL || ExecutorFinish_hook != NULL ||
		   ExecutorEnd_hook != NULL || ExecutorCheckPerms_hook != NULL;
}

bool
shortcut_admit(const PlannedStmt *statement)
{
	return !executor_is_hooked() && check_privileges(statement, false);
}

bool
shortcut_run(const PlannedStmt *statement, TupleDesc columns, ParamListInfo parameters,
			 DestReceiver *receiver)
{
	Fetcher fetcher = {.receiver = receiver};

	return !executor_is_hooked() && recognise(statement, &fetcher.plan) &&
		   IsMVCCSnapshot(GetActiveSnapshot()) && run(statement, &fetcher, columns, parameters);
}
