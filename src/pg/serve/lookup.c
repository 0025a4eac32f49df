/*
 * lookup.c
 *		Prepared reads of one of a model's views: by key, or whole.
 *
 * Every name in a query is qualified, and the key is compared in its column's
 * own type with that type's operator, so an index applies and no search_path
 * changes the result.
 *
 * The plans are generic, so no call plans; except where the key chooses among
 * partitions or shards.  A generic plan locks them all, at every call.
 *
 * Costs are counted in rows of a sequential scan.  The planner says how many a
 * pass takes, and whether a lookup is itself a scan.  For lookups through an
 * index its estimates assume a cold disk, so those are counted as they happen.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "pg/common/backend.h"
#include "pg/serve/lookup.h"
#include "pg/serve/pruning.h"
#include "pg/source/source.h"
#include "pg/source/watch.h"

#define QUERY_COST 150
#define PLANNING_COST 1500	/* of a query that is planned each time */
#define KEY_COST 12			/* descending an index */
#define COMPARISON_COST 0.1 /* of a scanned row with one key of a list */
#define FETCH_COST 4		/* of a row that an index found */
#define KEEP_COST 2			/* of a row that a pass returns */

/* A lookup that the planner prices at this share of a pass is a scan. */
#define SCAN_SHARE 0.8

/* A statement's first lookup of up to so many keys needs no estimate. */
#define FEW_KEYS 64

typedef enum LookupKind
{
	LOOKUP_ONE_KEY,
	LOOKUP_KEY_ARRAY,
	LOOKUP_ALL_ROWS,
	N_LOOKUP_KINDS
} LookupKind;

typedef struct LookupPlan
{
	PreparedScan scan;
	bool planned;
	double cost; /* the planner's */
	double rows;
} LookupPlan;

struct Lookup
{
	Oid view;
	char *columns;
	char *condition;
	char *key_name;
	IdType column_type;
	IdType key_type; /* of the parameter */
	LookupPlan prepared[N_LOOKUP_KINDS];
	MemoryContextCallback cleanup;

	/* What a trial plan for one key showed. */
	bool tried;
	Pruning pruning;

	/* What the view's functions were seen to read, when, and for whom. */
	Oid secured;
	uint64 watched_generation;
	Oid watched_role;

	/* The statement's lookups so far. */
	LookupKind last_kind;
	double queries;
	double keys;
	double rows;
};

static void
free_plans(void *argument)
{
	const Lookup *lookup = argument;

	for (int kind = 0; kind < N_LOOKUP_KINDS; kind++)
	{
		if (lookup->prepared[kind].scan.plan != NULL)
			SPI_freeplan(lookup->prepared[kind].scan.plan);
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
	for (int kind = 0; kind < N_LOOKUP_KINDS; kind++)
	{
		const CachedPlanSource *source = lookup->prepared[kind].scan.source;

		if (source != NULL && !source->is_valid)
			return false;
	}
	return lookup->view == view;
}

static Oid
parameter_type(const Lookup *lookup, LookupKind kind)
{
	if (kind == LOOKUP_ALL_ROWS)
		return InvalidOid;
	return kind == LOOKUP_KEY_ARRAY ? get_array_type(lookup->key_type.type) : lookup->key_type.type;
}

/* The cast only takes a domain off, so that no operator on the domain is chosen. */
static char *
query_text(const Lookup *lookup, LookupKind kind)
{
	char *all = psprintf("SELECT %s FROM %s WHERE %s", lookup->columns, relation_name(lookup->view),
						 lookup->condition);

	if (kind == LOOKUP_ALL_ROWS)
		return all;
	return psprintf("%s AND %s::%s %s %s", all, lookup->key_name, id_type_name(lookup->column_type),
					id_type_operator(lookup->column_type),
					kind == LOOKUP_KEY_ARRAY ? "ANY ($1)" : "$1");
}

static LookupPlan *
prepare(Lookup *lookup, LookupKind kind)
{
	LookupPlan *prepared = &lookup->prepared[kind];

	if (prepared->scan.plan == NULL)
		prepared->scan =
			scan_prepare(query_text(lookup, kind), lookup->view, parameter_type(lookup, kind));
	return prepared;
}

static ParamListInfo
bind_key(const PreparedScan *scan, Datum key)
{
	ParamListInfo parameters = makeParamList(1);

	parameters->params[0] =
		(ParamExternData){key, false, PARAM_FLAG_CONST, scan->source->param_types[0]};
	return parameters;
}

/* A key of zeros, for a trial in which its value does not matter. */
static ParamListInfo
bind_any_key(const Lookup *lookup)
{
	Id zero = {.key = {"0", 1}, .label = {"0", 1}};

	return bind_key(&lookup->prepared[LOOKUP_ONE_KEY].scan, id_to_datum(lookup->key_type, &zero));
}

/* Only a partitioned table or another extension's planner can make use of the key's value. */
static const Pruning *
find_pruning(Lookup *lookup)
{
	PreparedScan trial;
	CachedPlan *custom;

	if (lookup->tried)
		return &lookup->pruning;
	trial = prepare(lookup, LOOKUP_ONE_KEY)->scan;
	if (planner_hook != NULL || pruning_is_possible(trial.source->relationOids))
	{
		trial.plans_each_time = true;
		custom = scan_plan(&trial, bind_any_key(lookup));
		lookup->pruning =
			pruning_of_plan(linitial_node(PlannedStmt, custom->stmt_list), lookup->key_type.kind);
		ReleaseCachedPlan(custom, CurrentResourceOwner);
	}
	lookup->tried = true;
	return &lookup->pruning;
}

/* A statement that is planned for each key has no estimates. */
static const LookupPlan *
plan(Lookup *lookup, LookupKind kind)
{
	LookupPlan *prepared = prepare(lookup, kind);

	if (prepared->planned)
		return prepared;
	prepared->scan.plans_each_time = kind != LOOKUP_ALL_ROWS && find_pruning(lookup)->by_key;
	if (!prepared->scan.plans_each_time)
	{
		CachedPlan *generic = scan_plan(&prepared->scan, NULL);
		const Plan *top = linitial_node(PlannedStmt, generic->stmt_list)->planTree;

		prepared->cost = top->total_cost;
		prepared->rows = top->plan_rows;
		ReleaseCachedPlan(generic, CurrentResourceOwner);
	}
	prepared->planned = true;
	return prepared;
}

static void
report_watching(void *argument)
{
	errcontext("looking for row-level security behind the functions that the model reads");
}

/*
 * What a function reads shows only when it runs.  A lookup runs each function
 * in FROM, and the first row of all runs those in columns and conditions.
 */
static void
watch_functions(void *argument)
{
	Lookup *lookup = argument;
	const PreparedScan *one = &plan(lookup, LOOKUP_ONE_KEY)->scan;
	uint64 generation = watch_generation();
	ErrorContextCallback context = {error_context_stack, report_watching};
	ScanResult by_key;
	ScanResult of_all = {0};

	error_context_stack = &context;
	by_key = scan_run(one, bind_any_key(lookup), NULL, NULL);
	if (!OidIsValid(by_key.secured))
		of_all = scan_run(&plan(lookup, LOOKUP_ALL_ROWS)->scan, NULL, NULL, NULL);
	error_context_stack = context.previous;
	lookup->secured = OidIsValid(by_key.secured) ? by_key.secured : of_all.secured;

	/* Without a row, a function may have returned early or never run. */
	if (by_key.n_rows + of_all.n_rows > 0 || OidIsValid(lookup->secured))
		lookup->watched_generation = generation;
	lookup->watched_role = GetUserId();
}

static Oid
secured_behind_functions(Lookup *lookup, bool denial_ok)
{
	ErrorData *error = NULL;

	if (lookup->watched_generation == watch_generation() && lookup->watched_role == GetUserId())
		return lookup->secured;
	lookup->watched_generation = 0;
	lookup->secured = InvalidOid;
	if (!watch_finds_policies())
		return InvalidOid;

	if (denial_ok && !IsInParallelMode())
		error = backend_try(watch_functions, lookup);
	else
		watch_functions(lookup);
	if (error != NULL && error->sqlerrcode != ERRCODE_INSUFFICIENT_PRIVILEGE)
		ReThrowError(error);
	return lookup->secured;
}

Oid
lookup_secured_table(Lookup *lookup, bool denial_ok)
{
	const PreparedScan *scan = &prepare(lookup, LOOKUP_ONE_KEY)->scan;
	ListCell *cell;

	foreach(cell, scan->source->dependsOnRLS ? scan->source->relationOids : NIL)
	{
		if (check_enable_rls(lfirst_oid(cell), InvalidOid, true) == RLS_ENABLED)
			return lfirst_oid(cell);
	}
	return scan->calls_functions ? secured_behind_functions(lookup, denial_ok) : InvalidOid;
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
	const LookupPlan *pass;
	double scanned;
	double spent;

	if (queries == 1 && n_keys <= FEW_KEYS)
		return false;

	/* Even planning a pass locks every partition. */
	if (keys <= find_pruning(lookup)->n_pruned)
		return false;

	/* A scan's cost is about half for its tuples, and half for their pages. */
	pass = plan(lookup, LOOKUP_ALL_ROWS);
	scanned = pass->cost / Max(2 * cpu_tuple_cost, 1e-6);
	spent = queries * (lookup->pruning.by_key ? PLANNING_COST : QUERY_COST);
	if (plan(lookup, n_keys > 1 ? LOOKUP_KEY_ARRAY : lookup->last_kind)->cost >=
		SCAN_SHARE * pass->cost)
		spent += scanned * (queries + keys * COMPARISON_COST);
	else
		spent += keys * KEY_COST + lookup->rows * FETCH_COST;
	return spent >= QUERY_COST + scanned + pass->rows * KEEP_COST;
}

static void
look_up(Lookup *lookup, LookupKind kind, Datum key, size_t n_keys, RowVisitor visitor,
		void *argument)
{
	const PreparedScan *scan = &plan(lookup, kind)->scan;

	lookup->rows += (double) scan_run(scan, bind_key(scan, key), visitor, argument).n_rows;
	lookup->last_kind = kind;
	lookup->queries++;
	lookup->keys += (double) n_keys;
}

void
lookup_one(Lookup *lookup, const Id *key, RowVisitor visitor, void *argument)
{
	look_up(lookup, LOOKUP_ONE_KEY, id_to_datum(lookup->key_type, key), 1, visitor, argument);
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
	look_up(lookup, LOOKUP_KEY_ARRAY, PointerGetDatum(array), n_keys, visitor, argument);
}

void
lookup_all(Lookup *lookup, RowVisitor visitor, void *argument)
{
	scan_run(&plan(lookup, LOOKUP_ALL_ROWS)->scan, NULL, visitor, argument);
}
