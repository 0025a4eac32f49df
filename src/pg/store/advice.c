/*
 * advice.c
 *		Tells the owner of a model when reading the rows of one user or item is slow.
 *
 * The planner knows best how far a condition on an id can be pushed into a
 * view.  So the lookup that serving makes is planned, with every way to read a
 * table but an index scan discouraged, since today's tables may be tiny.  Then
 * each scan in the plan shows whether the condition reached it, and whether an
 * index took it.
 */
#include "postgres.h"

#include "catalog/partition.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "pg/common/plans.h"
#include "pg/common/settings.h"
#include "pg/common/words.h"
#include "pg/source/columns.h"
#include "pg/source/shortcut.h"
#include "pg/store/advice.h"

typedef struct Findings
{
	const PlannedStmt *plan;
	bool pushed_down; /* the condition reached some scan */
	List *statements; /* CREATE INDEX */
	List *scanned;	  /* the tables that are read whole */
	List *unindexed;  /* those of them that no index is of any use for */
} Findings;

static bool
is_parameter(Node *node)
{
	node = strip_relabeling(node);
	return IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXTERN;
}

/* What one of the conditions compares with the id that is sought, or NULL. */
static Node *
compared_with_id(const List *conditions)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		OpExpr *condition = lfirst(cell);

		if (!IsA(condition, OpExpr) || list_length(condition->args) != 2)
			continue;
		if (is_parameter(lsecond(condition->args)))
			return strip_relabeling(linitial(condition->args));
		if (is_parameter(linitial(condition->args)))
			return strip_relabeling(lsecond(condition->args));
	}
	return NULL;
}

static List *
add_word(List *words, char *word)
{
	return has_word(words, word) ? words : lappend(words, word);
}

/* An index on a partitioned table covers all its partitions. */
static char *
name_to_index(Oid table)
{
	if (get_rel_relispartition(table))
		table = llast_oid(get_partition_ancestors(table));
	return relation_name(table);
}

static void
examine_scan(Findings *findings, const Scan *scan, const List *index_conditions)
{
	Oid table = rt_fetch(scan->scanrelid, findings->plan->rtable)->relid;
	Node *key = compared_with_id(list_concat_copy(scan->plan.qual, index_conditions));
	char *sql;

	if (key == NULL || contain_mutable_functions(key))
	{
		if (index_conditions == NIL)
			findings->scanned = add_word(findings->scanned, name_to_index(table));
		if (IsA(scan, SeqScan))
			findings->unindexed = add_word(findings->unindexed, name_to_index(table));
		return;
	}
	findings->pushed_down = true;
	key = copyObjectImpl(key);
	ChangeVarNodes(key, (int) scan->scanrelid, 1, 0);
	sql = deparse_expression(key, deparse_context_for(get_rel_name(table), table), false, false);
	sql = psprintf(IsA(key, Var) ? "CREATE INDEX ON %s (%s);" : "CREATE INDEX ON %s ((%s));",
				   name_to_index(table), sql);
	findings->statements = add_word(findings->statements, sql);
}

/* A B-tree takes a condition on any of its columns, but is read whole unless that is the first. */
static void
examine_index_scan(Findings *findings, const IndexScan *scan)
{
	Node *key = compared_with_id(scan->indexqual);

	if (key != NULL && IsA(key, Var) && ((Var *) key)->varattno == 1)
		findings->pushed_down = true;
	else
		examine_scan(findings, &scan->scan, scan->indexqualorig);
}

static void
examine_node(void *findings, Plan *node)
{
	if (IsA(node, SeqScan))
		examine_scan(findings, (Scan *) node, NIL);
	else if (IsA(node, IndexScan))
		examine_index_scan(findings, (IndexScan *) node);
}

static PlannedStmt *
plan_lookup(const Source *input, const char *key)
{
	static const char *const discouraged[] = {
		"enable_seqscan",  "enable_bitmapscan", "enable_indexonlyscan",
		"enable_hashjoin", "enable_mergejoin",
	};
	IdType id = columns_find_id(input, key);
	char *sql = psprintf("%s WHERE %s %s $1", input->query, key, id_type_operator(id));
	int nest_level = NewGUCNestLevel();
	List *queries;
	PlannedStmt *plan;

	for (size_t i = 0; i < lengthof(discouraged); i++)
		set_locally(discouraged[i], "off");
	queries =
		pg_analyze_and_rewrite_fixedparams(linitial(pg_parse_query(sql)), sql, &id.type, 1, NULL);
	plan = pg_plan_query(linitial(queries), sql, 0, NULL);
	AtEOXact_GUC(true, nest_level);
	return plan;
}

IndexAdvice
advice_find(const Source *input, const char *key)
{
	Findings findings = {.plan = plan_lookup(input, key)};

	plan_visit(findings.plan, examine_node, &findings);

	/* While tables are tiny, a join reads even a suitable index whole. */
	return (IndexAdvice){findings.statements,
						 findings.pushed_down ? findings.unindexed : findings.scanned,
						 findings.pushed_down};
}

/* The remedy is for a query that no index can help. */
static void
advise(const Source *input, const char *sought, const char *remedy)
{
	IndexAdvice advice = advice_find(input, "user_id");

	if (advice.statements != NIL)
		ereport(NOTICE, errmsg("serving needs an index to find a user's %s: %s", sought,
							   join_words(advice.statements, " ")));
	if (advice.scanned != NIL)
		ereport(NOTICE,
				errmsg("serving will read all of %s to find a user's %s",
					   join_words(advice.scanned, ", "), sought),
				advice.for_join ? errhint("Index the columns on which the query joins.") :
								  errhint("No index can help this query. %s", remedy));
}

void
advise_on_history(Oid view)
{
	advise(source_of_relation("history", view), "history",
		   "Give history => one that can be filtered by user_id, or the option "
		   "{\"history\": \"stored\"}.");
}

void
advise_on_users(Oid view)
{
	if (OidIsValid(view))
		advise(source_of_relation("users", view), "attributes",
			   "Give users => one that can be filtered by user_id.");
}
