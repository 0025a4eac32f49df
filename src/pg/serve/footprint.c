/*
 * footprint.c
 *		Everything on which the rows of a catalogue's view depend.
 *
 * That is read from the view's rewritten query, in which other views and the
 * current role's policies have been expanded.  Whatever is not understood here
 * counts as drift, which costs time and never a wrong answer.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_am_d.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "pg/common/walker.h"
#include "pg/serve/footprint.h"
#include "pg/serve/pruning.h"
#include "pg/source/shortcut.h"
#include "pg/source/source.h"
#include "pg/source/watch.h"

typedef struct Survey
{
	Footprint *footprint;
	const RangeTblEntry *keyed; /* the table that item_id comes from, or NULL */
	const char *key_name;
	IdType key_type;
} Survey;

static Node *
strip_widening(Node *expression)
{
	const FuncExpr *cast = (const FuncExpr *) strip_relabeling(expression);

	if (IsA(cast, FuncExpr) &&
		(cast->funcid == F_INT8_INT4 || cast->funcid == F_INT8_INT2 || cast->funcid == F_INT4_INT2))
		return strip_widening(linitial(cast->args));
	return (Node *) cast;
}

/* Can a row that the query reads bear on its rows for other items? */
static bool
mixes_items(const Query *query)
{
	return query->setOperations != NULL || query->hasWindowFuncs || query->hasDistinctOn ||
		   query->limitCount != NULL || query->limitOffset != NULL;
}

/* Follows an expression of a query down to a table's column, if it is no more than that. */
static void
find_key(Survey *survey, const Query *query, Node *expression, IdKind kind)
{
	const Var *column = (const Var *) strip_widening(expression);
	const RangeTblEntry *entry;

	check_stack_depth();
	if (mixes_items(query) || !IsA(column, Var) || column->varlevelsup > 0 || column->varattno <= 0)
		return;
	entry = rt_fetch(column->varno, query->rtable);
	if (entry->rtekind == RTE_SUBQUERY)
		find_key(survey, entry->subquery,
				 (Node *) get_tle_by_resno(entry->subquery->targetList, column->varattno)->expr,
				 kind);
	else if (entry->rtekind == RTE_JOIN)
		find_key(survey, query, list_nth(entry->joinaliasvars, column->varattno - 1), kind);
#if PG_VERSION_NUM >= 180000
	else if (entry->rtekind == RTE_GROUP)
		find_key(survey, query, list_nth(entry->groupexprs, column->varattno - 1), kind);
#endif
	else if (entry->rtekind == RTE_RELATION && id_type_find(column->vartype, &survey->key_type) &&
			 survey->key_type.kind == kind)
	{
		survey->keyed = entry;
		survey->key_name = get_attname(entry->relid, column->varattno, false);
		survey->footprint->is_keyed = true;
	}
}

/* A system catalog is sometimes updated in place, and a generated column may not be stored. */
static void
add_table(Survey *survey, Relation relation, bool keyed)
{
	Footprint *footprint = survey->footprint;
	BaseTable *table = palloc0(sizeof(BaseTable));

	table->relation = RelationGetRelid(relation);
	if (relation->rd_rel->relam != HEAP_TABLE_AM_OID || table->relation < FirstNormalObjectId)
	{
		footprint->drifts = true;
		footprint->is_keyed &= !keyed;
		return;
	}
	if (keyed)
	{
		AttrNumber key = get_attnum(table->relation, survey->key_name);
		char generated = TupleDescAttr(RelationGetDescr(relation), key - 1)->attgenerated;

		if (generated == '\0' || generated == ATTRIBUTE_GENERATED_STORED)
			*table = (BaseTable){table->relation, key, survey->key_type};
		else
			footprint->is_keyed = false;
	}
	footprint->tables = lappend(footprint->tables, table);
}

static void
add_tables(Survey *survey, const RangeTblEntry *entry)
{
	List *relations = entry->inh ? find_all_inheritors(entry->relid, AccessShareLock, NULL) :
								   list_make1_oid(entry->relid);
	ListCell *cell;

	survey->footprint->has_policies |= entry->securityQuals != NIL;
	survey->footprint->drifts |= entry->tablesample != NULL;
	foreach(cell, relations)
	{
		Relation relation = relation_open(lfirst_oid(cell), AccessShareLock);

		if (relation->rd_rel->relkind != RELKIND_PARTITIONED_TABLE &&
			!RELATION_IS_OTHER_TEMP(relation))
			add_table(survey, relation, entry == survey->keyed);
		relation_close(relation, NoLock);
	}
}

static bool
reads_setting(Oid function)
{
	return function == F_CURRENT_SETTING_TEXT || function == F_CURRENT_SETTING_TEXT_BOOL;
}

/* The name in current_setting('name'), or NULL for any other expression. */
static char *
named_setting(const Node *node)
{
	const Const *name;

	if (!IsA(node, FuncExpr) || !reads_setting(((const FuncExpr *) node)->funcid))
		return NULL;
	name = linitial(((const FuncExpr *) node)->args);
	return IsA(name, Const) && !name->constisnull ? TextDatumGetCString(name->constvalue) : NULL;
}

static bool
note_function(Oid function, void *argument)
{
	Footprint *footprint = argument;

	if (func_volatile(function) != PROVOLATILE_IMMUTABLE)
	{
		footprint->drifts = true;
		footprint->is_personal |= function >= FirstNormalObjectId || reads_setting(function);
	}
	return false;
}

static void
note_keyword(Footprint *footprint, const SQLValueFunction *keyword)
{
	if (keyword->op == SVFOP_CURRENT_USER || keyword->op == SVFOP_CURRENT_ROLE ||
		keyword->op == SVFOP_USER || keyword->op == SVFOP_SESSION_USER)
		footprint->names_role = true;
	else if (keyword->op == SVFOP_CURRENT_SCHEMA)
		footprint->drifts = footprint->is_personal = true;
	else
		footprint->drifts = true;
}

static bool
survey_node(Node *node, void *argument)
{
	Survey *survey = argument;
	char *setting;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, AS_WALKER(survey_node), survey,
								 QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, RangeTblEntry))
	{
		const RangeTblEntry *entry = (const RangeTblEntry *) node;

		if (entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_VIEW)
			add_tables(survey, entry);
		return false;
	}

	setting = named_setting(node);
	if (setting != NULL)
		survey->footprint->settings = lappend(survey->footprint->settings, setting);
	else if (IsA(node, SQLValueFunction))
		note_keyword(survey->footprint, (const SQLValueFunction *) node);
	else
		check_functions_in_node(node, note_function, survey->footprint);
	return expression_tree_walker(node, AS_WALKER(survey_node), survey);
}

static bool has_custom_scan(const Plan *plan);

static bool
any_has_custom_scan(const List *plans)
{
	ListCell *cell;

	foreach(cell, plans)
	{
		if (has_custom_scan(lfirst(cell)))
			return true;
	}
	return false;
}

/* Another extension's scan may find rows that are not in the table, such as in its shards. */
static bool
has_custom_scan(const Plan *plan)
{
	check_stack_depth();
	if (plan == NULL)
		return false;
	if (IsA(plan, Append))
		return any_has_custom_scan(((const Append *) plan)->appendplans);
	if (IsA(plan, MergeAppend))
		return any_has_custom_scan(((const MergeAppend *) plan)->mergeplans);
	if (IsA(plan, SubqueryScan))
		return has_custom_scan(((const SubqueryScan *) plan)->subplan);
	return IsA(plan, CustomScan) || has_custom_scan(outerPlan(plan)) ||
		   has_custom_scan(innerPlan(plan));
}

static void
free_plan(void *argument)
{
	SPI_freeplan(argument);
}

static Node *
item_column(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		if (strcmp(target->resname, "item_id") == 0)
			return (Node *) target->expr;
	}
	elog(ERROR, "the catalogue has no column \"item_id\"");
}

/* The plan is never run.  The server invalidates it when any partition changes. */
static void
survey_view(Footprint *footprint, IdKind kind)
{
	CachedPlan *plan = scan_plan(&footprint->scan, NULL);
	const PlannedStmt *statement = linitial_node(PlannedStmt, plan->stmt_list);
	Query *query = linitial_node(Query, footprint->scan.source->query_list);
	Survey survey = {footprint};

	if (has_custom_scan(statement->planTree) || any_has_custom_scan(statement->subplans))
		footprint->drifts = true;
	else
		find_key(&survey, query, item_column(query), kind);
	survey_node((Node *) query, &survey);
	footprint->is_personal |= footprint->has_policies && footprint->drifts;
	ReleaseCachedPlan(plan, CurrentResourceOwner);
}

Footprint *
footprint_create(Oid view, IdKind kind, bool spare_partitions)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys footprint", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Footprint *footprint = palloc0(sizeof(Footprint));

	footprint->context = context;
	footprint->generation = watch_generation();
	footprint->scan =
		scan_prepare(psprintf("SELECT * FROM %s", relation_name(view)), view, InvalidOid);
	footprint->cleanup = (MemoryContextCallback){.func = free_plan, .arg = footprint->scan.plan};
	MemoryContextRegisterResetCallback(context, &footprint->cleanup);

	if (spare_partitions && pruning_is_possible(footprint->scan.source->relationOids))
		footprint->drifts = true;
	else
		survey_view(footprint, kind);
	MemoryContextSwitchTo(caller);
	return footprint;
}

bool
footprint_is_current(const Footprint *footprint, Oid view)
{
	const CachedPlanSource *source = footprint->scan.source;
	ListCell *cell;

	if (footprint->scan.relation != view)
		return false;
	foreach(cell, source->relationOids)
		LockRelationOid(lfirst_oid(cell), AccessShareLock);

	/* A partition can be attached to a table that was locked already. */
	AcceptInvalidationMessages();
	if (source->dependsOnRLS &&
		(source->rewriteRoleId != GetUserId() || source->rewriteRowSecurity != row_security))
		return false;
	return source->is_valid && (source->gplan == NULL || source->gplan->is_valid) &&
		   footprint->generation == watch_generation();
}

void
footprint_describe_reader(const Footprint *footprint, StringInfo reader)
{
	ListCell *cell;

	if (footprint->names_role || footprint->drifts)
		appendStringInfo(reader, "%u %u", GetUserId(), GetSessionUserId());
	foreach(cell, footprint->settings)
	{
		const char *value = GetConfigOption(lfirst(cell), true, false);

		if (value == NULL)
			appendStringInfoString(reader, " unset");
		else
			appendStringInfo(reader, " %zu:%s", strlen(value), value);
	}
}

bool
footprint_allows_recall(const Footprint *footprint)
{
	return !footprint->drifts && !footprint->has_policies && !footprint->names_role &&
		   footprint->settings == NIL &&
		   shortcut_admit(linitial_node(PlannedStmt, footprint->scan.source->gplan->stmt_list));
}
