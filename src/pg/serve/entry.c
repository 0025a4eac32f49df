/*
 * entry.c
 *		The SQL entry points of the serving functions.
 *
 * Each place in a query that calls one has a CallSite, which holds a ServeState
 * for as long as the statement and its model stay the same.  So a call per row
 * reads the model's version once, and shares what earlier rows have read.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/common/json_options.h"
#include "pg/serve/operations.h"

/* A model value up to this size is compared whole with the last one; a larger by its start. */
#define SMALL_VALUE_BYTES 16384
#define VALUE_START_BYTES 128

typedef struct CallSite
{
	Call call;
	const Operation *operation;
	bool is_managed;
	MemoryContextCallback cleanup;

	/* What the state was begun for. */
	Snapshot snapshot;
	Oid role;
	const struct varlena *value;
	char *value_start;

	/* A stream that is under way. */
	MemoryContext stream_context;
	void *stream;
} CallSite;

static const Operation *const operations[] = {
	&recommend_operation,	  &predict_operation,		&similar_items_operation,
	&recommend_all_operation, &similar_users_operation, &recommend_for_items_operation,
	&audience_operation,	  &explain_score_operation, &item_factors_operation,
	&user_factors_operation,  &similarities_operation,	&recommend_next_operation,
	&trending_operation,
};

static const Node *
argument_expression(FunctionCallInfo fcinfo, int position)
{
	const Node *call = fcinfo->flinfo->fn_expr;

	if (call == NULL || !IsA(call, FuncExpr))
		elog(ERROR, "a recsys function was called from outside a query");
	return list_nth(((const FuncExpr *) call)->args, position);
}

static const Operation *
find_operation(FunctionCallInfo fcinfo)
{
	const char *name;

	if (PG_ARGISNULL(1) || !IsA(argument_expression(fcinfo, 1), Const))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("operation must be a constant that is not null"));
	name = text_to_cstring(PG_GETARG_TEXT_PP(1));
	for (size_t i = 0; i < lengthof(operations); i++)
	{
		if (strcmp(operations[i]->name, name) == 0)
			return operations[i];
	}
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("this release of recsys has no operation \"%s\"", name),
			errhint("Install the release that trained the model, or a later one."));
}

static void
end_state(CallSite *site)
{
	if (site->call.state != NULL)
		serve_end(site->call.state);
	site->call.state = NULL;
}

static void
end_site(void *argument)
{
	end_state(argument);
	cache_trim();
}

static TupleDesc
expected_columns(FunctionCallInfo fcinfo, const Operation *operation)
{
	const ReturnSetInfo *set = (const ReturnSetInfo *) fcinfo->resultinfo;

	if (operation->score != NULL && !fcinfo->flinfo->fn_retset)
		return NULL;
	if (operation->score != NULL || !fcinfo->flinfo->fn_retset || set == NULL ||
		!IsA(set, ReturnSetInfo) || set->expectedDesc == NULL ||
		(set->allowedModes & SFRM_Materialize) == 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("operation \"%s\" cannot return what the query expects", operation->name));
	return set->expectedDesc;
}

/* The operation is NULL for a managed model, whose second argument names it. */
static CallSite *
site_create(FunctionCallInfo fcinfo, const Operation *operation)
{
	MemoryContext context = fcinfo->flinfo->fn_mcxt;
	CallSite *site = MemoryContextAllocZero(context, sizeof(CallSite));

	site->is_managed = operation == NULL;
	site->operation = site->is_managed ? find_operation(fcinfo) : operation;
	site->call.fcinfo = fcinfo;
	site->call.columns = expected_columns(fcinfo, site->operation);
	call_bind(&site->call, site->operation,
			  site->is_managed ? 2 + site->operation->n_type_arguments : 1);

	site->cleanup = (MemoryContextCallback){.func = end_site, .arg = site};
	MemoryContextRegisterResetCallback(context, &site->cleanup);
	fcinfo->flinfo->fn_extra = site;
	return site;
}

/*
 * An executor's sites last for one statement, whose snapshot it has registered.
 * PL/pgSQL keeps those of simple expressions for longer: under the transaction's
 * context, or else for a block that takes a new snapshot for each evaluation.
 */
static bool
is_same_statement(const CallSite *site)
{
	return site->snapshot == GetActiveSnapshot() && site->snapshot->regd_count > 0 &&
		   site->role == GetUserId() &&
		   MemoryContextGetParent(site->call.fcinfo->flinfo->fn_mcxt) != TopTransactionContext;
}

static size_t
compared_bytes(const struct varlena *value)
{
	return VARSIZE_ANY(value) <= SMALL_VALUE_BYTES ? VARSIZE_ANY(value) : VALUE_START_BYTES;
}

/*
 * Compares datums without detoasting.  A large one in memory is the same if it
 * has stayed in its place with the same header, and nothing computed it anew.
 */
static bool
is_same_value(const CallSite *site, const struct varlena *value)
{
	const Node *expression = argument_expression(site->call.fcinfo, 0);

	if (VARATT_IS_EXTERNAL(value) && !VARATT_IS_EXTERNAL_ONDISK(value))
		return false;
	if (VARSIZE_ANY(value) != VARSIZE_ANY(site->value_start) ||
		memcmp(value, site->value_start, compared_bytes(value)) != 0)
		return false;
	return VARSIZE_ANY(value) <= SMALL_VALUE_BYTES ||
		   (value == site->value &&
			(IsA(expression, Var) || IsA(expression, Param) || IsA(expression, Const)));
}

static void
remember_value(CallSite *site, const struct varlena *value)
{
	if (site->value_start != NULL)
		pfree(site->value_start);
	site->value_start = NULL;
	site->value_start =
		MemoryContextAlloc(site->call.fcinfo->flinfo->fn_mcxt, compared_bytes(value));
	memcpy(site->value_start, value, compared_bytes(value));
	site->value = value;
}

/* Gives the site a state for this call's model. */
static void
find_state(CallSite *site, Datum model)
{
	Call *call = &site->call;
	struct varlena *value = (struct varlena *) DatumGetPointer(model);

	if (call->state != NULL && !call->state->in_call && is_same_statement(site) &&
		(site->is_managed ? call->state->table == DatumGetObjectId(model) :
							is_same_value(site, value)))
		return;

	end_state(site);
	if (!ActiveSnapshotSet())
		elog(ERROR, "a recsys function was called without a snapshot");
	site->snapshot = GetActiveSnapshot();
	site->role = GetUserId();
	if (!site->is_managed)
		remember_value(site, value);
	call->state =
		site->is_managed ? serve_begin_table(DatumGetObjectId(model)) : serve_begin_value(value);
	call->state->in_call = true;
	serve_check_policies(call->state);
}

static void
begin_call(CallSite *site, Datum model)
{
	options_check_keys(call_options(&site->call), site->operation->options);
	find_state(site, model);
	if (site->call.columns != NULL)
		call_check_columns(&site->call, site->operation);
}

static void
return_list(CallSite *site, ReturnSetInfo *set)
{
	MemoryContext caller = MemoryContextSwitchTo(set->econtext->ecxt_per_query_memory);

	site->call.rows =
		tuplestore_begin_heap((set->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
	MemoryContextSwitchTo(caller);
	site->operation->list(&site->call);
	set->returnMode = SFRM_Materialize;
	set->setResult = site->call.rows;
}

/* Also called by the executor, when it wants no more rows or starts again. */
static void
end_stream(Datum argument)
{
	CallSite *site = (CallSite *) DatumGetPointer(argument);

	MemoryContextDelete(site->stream_context);
	site->stream = NULL;
}

static void
start_stream(CallSite *site, const ReturnSetInfo *set)
{
	MemoryContext caller;

	BlessTupleDesc(site->call.columns);
	site->stream_context = AllocSetContextCreate(site->call.fcinfo->flinfo->fn_mcxt,
												 "recsys stream", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(site->stream_context);
	site->stream = site->operation->start(&site->call);
	MemoryContextSwitchTo(caller);
	RegisterExprContextCallback(set->econtext, end_stream, PointerGetDatum(site));
}

static Datum
return_next(CallSite *site, ReturnSetInfo *set)
{
	ResultRow row = {0};

	if (site->stream == NULL)
		start_stream(site, set);
	if (site->operation->next(&site->call, site->stream, &row))
	{
		set->isDone = ExprMultipleResult;
		return HeapTupleGetDatum(heap_form_tuple(site->call.columns, row.values, row.nulls));
	}
	UnregisterExprContextCallback(set->econtext, end_stream, PointerGetDatum(site));
	end_stream(PointerGetDatum(site));
	set->isDone = ExprEndResult;
	site->call.fcinfo->isnull = true;
	return (Datum) 0;
}

static Datum
serve(FunctionCallInfo fcinfo, const Operation *operation)
{
	CallSite *site = fcinfo->flinfo->fn_extra;
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	Datum result = 0;

	if (site == NULL)
		site = site_create(fcinfo, operation);
	site->call.fcinfo = fcinfo;

	/* A NULL model gives what a strict function would. */
	if (PG_ARGISNULL(0))
	{
		if (site->operation->score == NULL)
			set->isDone = ExprEndResult;
		PG_RETURN_NULL();
	}

	if (site->stream == NULL)
		begin_call(site, PG_GETARG_DATUM(0));
	site->call.state->in_call = true;
	if (site->operation->score != NULL)
		result = Float8GetDatum(site->operation->score(&site->call));
	else if (site->operation->list != NULL)
		return_list(site, set);
	else
		result = return_next(site, set);
	site->call.state->in_call = false;
	return result;
}

#define ENTRY_POINT(function, operation) \
	PG_FUNCTION_INFO_V1(function); \
	Datum function(PG_FUNCTION_ARGS) \
	{ \
		return serve(fcinfo, operation); \
	}

ENTRY_POINT(recsys_serve, NULL)
ENTRY_POINT(recsys_recommend, &recommend_operation)
ENTRY_POINT(recsys_predict, &predict_operation)
ENTRY_POINT(recsys_recommend_for_items, &recommend_for_items_operation)
ENTRY_POINT(recsys_recommend_next, &recommend_next_operation)
ENTRY_POINT(recsys_similar_items, &similar_items_operation)
ENTRY_POINT(recsys_similarities, &similarities_operation)
ENTRY_POINT(recsys_describe, &describe_operation)
