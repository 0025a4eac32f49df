/*
 * bounded.c
 *		Reads an input of any size at a small cost: exactly where it can, or else by a sample.
 *
 * A query is planned, and run only if the planner finds it cheap.  That covers
 * whatever an index, a partition or a small table makes so.
 *
 * SQL cannot sample a view.  So the TABLESAMPLE clause is put into the rewritten
 * query, on the table that the rows chiefly come from.  The view's joins and
 * filters, and the caller's privileges and policies, all apply as usual.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/pg_inherits.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/common/settings.h"
#include "pg/common/walker.h"
#include "pg/source/bounded.h"
#include "pg/source/quota.h"
#include "pg/source/watch.h"

/* The most that a plan may cost, where any page costs 1.  A sample is the last resort. */
#define EXACT_COST 10000
#define SAMPLE_COST 50000

/* The most rows that they may be expected to give. */
#define EXACT_ROWS 100000
#define SAMPLE_ROWS 500000

/* A sample is cut down to so many pages, to make its joins cheap. */
#define LEAST_PAGES 32

/* Tables that can be sampled together, so that a query gives a part of its rows. */
typedef struct Sampled
{
	List *entries; /* RangeTblEntry */
	double pages;
} Sampled;

typedef struct Traits
{
	bool reads_function; /* in FROM, which may hide a table of any size */
	bool has_policies;
} Traits;

static double
count_pages(const RangeTblEntry *entry)
{
	List *tables = entry->inh ? find_all_inheritors(entry->relid, AccessShareLock, NULL) :
								list_make1_oid(entry->relid);
	double pages = 0;
	ListCell *cell;

	foreach(cell, tables)
	{
		Relation table = relation_open(lfirst_oid(cell), NoLock);

		if (RELKIND_HAS_STORAGE(table->rd_rel->relkind) && !RELATION_IS_OTHER_TEMP(table) &&
			(RelationIsPermanent(table) || !RecoveryInProgress()))
			pages += RelationGetNumberOfBlocks(table);
		relation_close(table, NoLock);
	}
	return pages;
}

static Sampled choose_under(const Query *query, Node *node, Spread spread);

static Sampled
larger(Sampled a, Sampled b)
{
	return a.pages >= b.pages ? a : b;
}

/* A group of some of its rows still has an item and a time, but its sums are wrong. */
static Sampled
choose_in_query(const Query *query, Spread spread)
{
	if (query->limitCount != NULL || query->limitOffset != NULL || query->havingQual != NULL ||
		query->hasWindowFuncs || query->hasRecursive ||
		(query->hasAggs && (spread == SPREAD_EVEN || query->groupClause == NIL)))
		return (Sampled){0};
	return choose_under(
		query, query->setOperations != NULL ? query->setOperations : (Node *) query->jointree,
		spread);
}

static Sampled
choose_in_entry(const Query *query, RangeTblEntry *entry, Spread spread)
{
	ListCell *cell;

	if (entry->rtekind == RTE_RELATION && entry->tablesample == NULL)
		return (Sampled){list_make1(entry), count_pages(entry)};
	if (entry->rtekind == RTE_SUBQUERY && !entry->lateral)
		return choose_in_query(entry->subquery, spread);
	foreach(cell, query->cteList)
	{
		const CommonTableExpr *cte = lfirst(cell);

		if (entry->rtekind == RTE_CTE && cte->cterefcount == 1 &&
			strcmp(cte->ctename, entry->ctename) == 0)
			return choose_in_query((Query *) cte->ctequery, spread);
	}
	return (Sampled){0};
}

/* Takes the larger side of a join, unless rows are made up for it; and both sides of a union. */
static Sampled
choose_under(const Query *query, Node *node, Spread spread)
{
	Sampled chosen = {0};
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return choose_in_entry(query, rt_fetch(((RangeTblRef *) node)->rtindex, query->rtable),
							   spread);
	if (IsA(node, FromExpr))
	{
		foreach(cell, ((FromExpr *) node)->fromlist)
			chosen = larger(chosen, choose_under(query, lfirst(cell), spread));
	}
	else if (IsA(node, JoinExpr))
	{
		const JoinExpr *join = (JoinExpr *) node;

		if (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT)
			chosen = choose_under(query, join->larg, spread);
		if (join->jointype == JOIN_INNER || join->jointype == JOIN_RIGHT)
			chosen = larger(chosen, choose_under(query, join->rarg, spread));
	}
	else if (IsA(node, SetOperationStmt) && ((SetOperationStmt *) node)->op == SETOP_UNION)
	{
		Sampled left = choose_under(query, ((SetOperationStmt *) node)->larg, spread);
		Sampled right = choose_under(query, ((SetOperationStmt *) node)->rarg, spread);

		chosen = (Sampled){list_concat(left.entries, right.entries), left.pages + right.pages};
	}
	return chosen;
}

/* Returns false if that leaves out nothing. */
static bool
sample_query(const Query *query, int n_pages, Spread spread)
{
	Sampled chosen = choose_in_query(query, spread);
	ListCell *cell;

	if (chosen.pages <= n_pages)
		return false;
	foreach(cell, chosen.entries)
		lfirst_node(RangeTblEntry, cell)->tablesample =
			pages_clause(n_pages / chosen.pages, spread);
	return true;
}

static bool
find_traits(Node *node, void *context)
{
	Traits *traits = context;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, AS_WALKER(find_traits), context,
								 QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, AS_WALKER(find_traits), context);
	traits->reads_function |= watch_is_needed(((RangeTblEntry *) node)->functions);
	traits->has_policies |= ((RangeTblEntry *) node)->securityQuals != NIL;
	return false;
}

static bool
reads_foreign_table(const PlannedStmt *plan)
{
	ListCell *cell;

	foreach(cell, plan->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->relkind == RELKIND_FOREIGN_TABLE)
			return true;
	}
	return false;
}

static PlannedStmt *
plan_query(Query *query, const char *text, ParamListInfo parameters)
{
	int nest_level = NewGUCNestLevel();
	PlannedStmt *plan;

	set_locally("seq_page_cost", "1");
	set_locally("random_page_cost", "1");
	set_locally("enable_seqscan", "on");
	plan = pg_plan_query(query, text, 0, parameters);
	plan->jitFlags = PGJIT_NONE;
	AtEOXact_GUC(true, nest_level);
	return plan;
}

static ParamListInfo
bind_array(ArrayType *array)
{
	ParamListInfo parameters = makeParamList(1);

	parameters->params[0] = (ParamExternData){PointerGetDatum(array), false, PARAM_FLAG_CONST,
											  get_array_type(ARR_ELEMTYPE(array))};
	return parameters;
}

void
bounded_raise(const BoundedReader *reader)
{
	ereport(
		ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		errmsg("%s may be too large to read, and cannot be sampled", reader->input->argument),
		errhint(
			"Index the columns on which it joins, or give it as a table or a materialized view."));
}

static void
visit_row(void *argument, TupleTableSlot *slot)
{
	BoundedReader *reader = argument;

	if (++reader->n_rows > QUOTA_ROWS)
		bounded_raise(reader);
	reader->visitor(reader->argument, slot);
}

/* n_pages is 0 for an exact read. */
static bool
run_if_cheap(BoundedReader *reader, const PreparedScan *scan, ParamListInfo parameters, int n_pages,
			 Spread spread)
{
	Query *query = copyObjectImpl(linitial(scan->source->query_list));
	Traits traits = {0};
	bool is_sampled;
	PlannedStmt *plan;

	if (!list_member_oid(scan->source->relationOids, scan->relation))
		raise_renamed();
	find_traits((Node *) query, &traits);
	is_sampled = n_pages > 0 && sample_query(query, n_pages, spread);
	plan = plan_query(query, scan->source->query_string, parameters);

	if (plan->planTree->total_cost > (is_sampled ? SAMPLE_COST : EXACT_COST) ||
		plan->planTree->plan_rows > (is_sampled ? SAMPLE_ROWS : EXACT_ROWS) ||
		((traits.reads_function || reads_foreign_table(plan)) &&
		 reader->presumed_rows > EXACT_ROWS))
		return false;

	quota_impose(plan);
	reader->is_sampled = is_sampled;
	if (OidIsValid(scan_run_plan(scan, plan, parameters, visit_row, reader).secured) ||
		traits.has_policies)
		reader->under_policies = true;
	return true;
}

static bool
read_if_cheap(BoundedReader *reader, const char *query, ParamListInfo parameters, int n_pages,
			  Spread spread)
{
	PreparedScan scan = scan_prepare(query, reader->input->relation,
									 parameters != NULL ? parameters->params[0].ptype : InvalidOid);
	volatile bool done = false;

	PG_TRY();
	{
		done = run_if_cheap(reader, &scan, parameters, n_pages, spread);
	}
	PG_FINALLY();
	{
		SPI_freeplan(scan.plan);
	}
	PG_END_TRY();
	return done;
}

bool
bounded_read(BoundedReader *reader, const char *query, ArrayType *array)
{
	return read_if_cheap(reader, query, array != NULL ? bind_array(array) : NULL, 0, SPREAD_EVEN);
}

bool
bounded_sample(BoundedReader *reader, const char *query, Spread spread, int n_pages)
{
	while (!read_if_cheap(reader, query, NULL, n_pages, spread))
	{
		n_pages /= 4;
		if (n_pages < LEAST_PAGES)
			return false;
	}
	return true;
}
