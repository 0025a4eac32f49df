/*
 * lookup.c
 *		Prepared reads of one of a model's views: by key, or whole.
 *
 * The plans are generic, so no call plans.  Every name in a query is
 * qualified, and the key is compared in its column's own type with that type's
 * operator, so an index applies and no search_path changes the result.
 *
 * Costs are counted in rows of a sequential scan.  The planner says how many a
 * pass takes, and whether a lookup is itself a scan.  For lookups through an
 * index its estimates assume a cold disk, so those are counted as they happen.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "pg/api/settings.h"
#include "pg/source/lookup.h"

#define QUERY_COST 150
#define KEY_COST 12			/* descending an index */
#define COMPARISON_COST 0.1 /* of a scanned row with one key of a list */
#define FETCH_COST 4		/* of a row that an index found */
#define KEEP_COST 2			/* of a row that a pass returns */

/* A lookup that the planner prices at this share of a pass is a scan. */
#define SCAN_SHARE 0.8

/* A statement's first lookup of up to so many keys needs no estimate. */
#define FEW_KEYS 64

typedef enum Reach
{
	REACH_ONE,
	REACH_MANY,
	REACH_ALL,
	N_REACHES
} Reach;

typedef struct Prepared
{
	SPIPlanPtr plan;
	CachedPlanSource *source;
	bool planned;
	double cost; /* the planner's */
	double rows;
} Prepared;

struct Lookup
{
	Oid view;
	char *columns;
	char *condition;
	char *key_name;
	IdType column_type;
	IdType key_type; /* of the parameter */
	Prepared prepared[N_REACHES];
	MemoryContextCallback cleanup;

	/* The statement's lookups so far. */
	Reach reach;
	double queries;
	double keys;
	double rows;
};

static void
free_plans(void *argument)
{
	const Lookup *lookup = argument;

	for (int reach = 0; reach < N_REACHES; reach++)
	{
		if (lookup->prepared[reach].plan != NULL)
			SPI_freeplan(lookup->prepared[reach].plan);
	}
}

Lookup *
lookup_create(Oid view, const char *columns, const char *condition, const char *key_name,
			  IdType key_type)
{
	Lookup *lookup = palloc0(sizeof(Lookup));

	lookup->view = view;
	lookup->columns = pstrdup(columns);
	lookup->condition = pstrdup(condition != NULL ? condition : "true");
	lookup->key_name = pstrdup(key_name);
	lookup->column_type = key_type;

	/* Integers compare across widths, and a key may be too wide for the column. */
	lookup->key_type = key_type.kind == ID_INTEGER ? id_type_served(ID_INTEGER) : key_type;

	lookup->cleanup = (MemoryContextCallback){.func = free_plans, .arg = lookup};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &lookup->cleanup);
	return lookup;
}

bool
lookup_is_current(const Lookup *lookup, Oid view)
{
	for (int reach = 0; reach < N_REACHES; reach++)
	{
		const CachedPlanSource *source = lookup->prepared[reach].source;

		if (source != NULL && !source->is_valid)
			return false;
	}
	return lookup->view == view;
}

static Oid
parameter_type(const Lookup *lookup, Reach reach)
{
	return reach == REACH_MANY ? get_array_type(lookup->key_type.type) : lookup->key_type.type;
}

/* The cast only takes a domain off, so that no operator on the domain is chosen. */
static char *
query_text(const Lookup *lookup, Reach reach)
{
	char *view = quote_qualified_identifier(get_namespace_name(get_rel_namespace(lookup->view)),
											get_rel_name(lookup->view));
	char *all = psprintf("SELECT %s FROM %s WHERE %s", lookup->columns, view, lookup->condition);

	if (reach == REACH_ALL)
		return all;
	return psprintf("%s AND %s::%s %s %s", all, lookup->key_name, id_type_name(lookup->column_type),
					id_type_operator(lookup->column_type), reach == REACH_MANY ? "ANY ($1)" : "$1");
}

static Prepared *
prepare(Lookup *lookup, Reach reach)
{
	Prepared prepared = lookup->prepared[reach];
	const char *query;
	Oid type;

	if (prepared.plan != NULL)
		return &lookup->prepared[reach];

	SPI_connect();
	type = parameter_type(lookup, reach);
	query = query_text(lookup, reach);
	prepared.plan = SPI_prepare_cursor(query, reach != REACH_ALL, &type, CURSOR_OPT_GENERIC_PLAN);
	if (prepared.plan == NULL)
		elog(ERROR, "could not prepare \"%s\": %s", query, SPI_result_code_string(SPI_result));

	/* Rows are decoded by the view's types, so a name that has moved must not be followed. */
	prepared.source = linitial(SPI_plan_get_plan_sources(prepared.plan));
	prepared.source->fixed_result = true;
	if (!list_member_oid(prepared.source->relationOids, lookup->view))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("the model was renamed while it was being read"),
				errhint("Run the statement again."));

	SPI_keepplan(prepared.plan);
	lookup->prepared[reach] = prepared;
	SPI_finish();
	return &lookup->prepared[reach];
}

/* Without JIT, which cannot be cancelled and would have little to compile. */
static const Prepared *
plan(Lookup *lookup, Reach reach)
{
	Prepared *prepared = prepare(lookup, reach);
	int nest_level;
	CachedPlan *generic;
	const Plan *top;

	if (prepared->planned)
		return prepared;
	nest_level = NewGUCNestLevel();
	set_locally("jit", "off");
	generic = GetCachedPlan(prepared->source, NULL, NULL, NULL);
	top = linitial_node(PlannedStmt, generic->stmt_list)->planTree;
	prepared->cost = top->total_cost;
	prepared->rows = top->plan_rows;
	prepared->planned = true;
	ReleaseCachedPlan(generic, NULL);
	AtEOXact_GUC(true, nest_level);
	return prepared;
}

Oid
lookup_secured_table(Lookup *lookup)
{
	const CachedPlanSource *source = prepare(lookup, REACH_ONE)->source;
	ListCell *cell;

	if (!source->dependsOnRLS)
		return InvalidOid;
	foreach(cell, source->relationOids)
	{
		if (check_enable_rls(lfirst_oid(cell), InvalidOid, true) == RLS_ENABLED)
			return lfirst_oid(cell);
	}
	return InvalidOid;
}

void
lookup_begin(Lookup *lookup)
{
	lookup->queries = lookup->keys = lookup->rows = 0;
}

bool
lookup_prefers_all(Lookup *lookup, size_t n_keys)
{
	double queries = lookup->queries + 1;
	double keys = lookup->keys + (double) n_keys;
	const Prepared *pass;
	double scanned;
	double spent;

	if (queries == 1 && n_keys <= FEW_KEYS)
		return false;

	/* A scan's cost is about half for its tuples, and half for their pages. */
	pass = plan(lookup, REACH_ALL);
	scanned = pass->cost / Max(2 * cpu_tuple_cost, 1e-6);
	spent = queries * QUERY_COST;
	if (plan(lookup, n_keys > 1 ? REACH_MANY : lookup->reach)->cost >= SCAN_SHARE * pass->cost)
		spent += scanned * (queries + keys * COMPARISON_COST);
	else
		spent += keys * KEY_COST + lookup->rows * FETCH_COST;
	return spent >= QUERY_COST + scanned + pass->rows * KEEP_COST;
}

typedef struct Counter
{
	Lookup *lookup;
	RowVisitor visitor;
	void *argument;
} Counter;

static void
count_row(void *argument, TupleTableSlot *slot)
{
	const Counter *counter = argument;

	counter->lookup->rows++;
	counter->visitor(counter->argument, slot);
}

static void
look_up(Lookup *lookup, Reach reach, Datum key, size_t n_keys, RowVisitor visitor, void *argument)
{
	const Prepared *prepared = plan(lookup, reach);
	ParamListInfo parameters = makeParamList(1);
	Counter counter = {lookup, visitor, argument};

	parameters->params[0] =
		(ParamExternData){key, false, PARAM_FLAG_CONST, prepared->source->param_types[0]};
	scan_plan(prepared->plan, parameters, count_row, &counter);
	lookup->reach = reach;
	lookup->queries++;
	lookup->keys += (double) n_keys;
}

void
lookup_one(Lookup *lookup, const Id *key, RowVisitor visitor, void *argument)
{
	look_up(lookup, REACH_ONE, id_to_datum(lookup->key_type, key), 1, visitor, argument);
}

void
lookup_many(Lookup *lookup, const Id *keys, size_t n_keys, RowVisitor visitor, void *argument)
{
	Datum *datums = palloc(n_keys * sizeof(Datum));
	int16 length;
	bool by_value;
	char alignment;
	ArrayType *array;

	for (size_t i = 0; i < n_keys; i++)
	{
		CHECK_FOR_INTERRUPTS();
		datums[i] = id_to_datum(lookup->key_type, &keys[i]);
	}
	get_typlenbyvalalign(lookup->key_type.type, &length, &by_value, &alignment);
	array =
		construct_array(datums, (int) n_keys, lookup->key_type.type, length, by_value, alignment);
	look_up(lookup, REACH_MANY, PointerGetDatum(array), n_keys, visitor, argument);
}

void
lookup_all(Lookup *lookup, RowVisitor visitor, void *argument)
{
	scan_plan(plan(lookup, REACH_ALL)->plan, NULL, visitor, argument);
}
