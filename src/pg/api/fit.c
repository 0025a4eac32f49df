/*
 * fit.c
 *		The aggregates fit and item_similarity, which train a model as a value.
 *
 * After the two ids come a value, a time and options, each if wanted, and their
 * types say which is which.  Each group feeds a dataset builder in a job of its
 * own, which ends with the aggregate's memory context; so all groups count
 * against recsys.max_memory, however the server schedules them.
 *
 * Training consumes the builder.  The aggregates declare that, so the server
 * refuses them as window functions.  It still finalises a hashed group again
 * on a rescan, so the job keeps the model's bytes in the builder's place.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/math/blas.h"
#include "core/model/format.h"
#include "core/tune/auto.h"
#include "pg/common/backend.h"
#include "pg/common/json_options.h"
#include "pg/source/reader.h"

/* pg_dump doubles a bytea's size, and cannot pass 1 GB. */
#define MAX_VALUE_MEGABYTES 500

#define MAX_ROW_COLUMNS 4

/* Where the arguments of one call stand; the same for all groups. */
typedef struct Arguments
{
	Columns columns; /* all but the feedback */
	int n_columns;
	int positions[MAX_ROW_COLUMNS];
	bool is_literal[MAX_ROW_COLUMNS]; /* an untyped id, which is a C string */
	int options;					  /* 0 without them */
	Oid options_type;
} Arguments;

typedef struct Group
{
	Job *job;
	const char *function; /* the aggregate's name */
	Columns columns;
	AlgorithmId algorithm;
	Options options;
	text *options_given; /* the first row's, as passed; or NULL */

	ValueRange values;
	DatasetBuilder *builder; /* NULL once trained */
	bytea *model;			 /* the job's; NULL if there was nothing to learn */
} Group;

static IdType
add_id(Arguments *arguments, FunctionCallInfo fcinfo, const char *what)
{
	int column = arguments->n_columns++;
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, column + 1);

	arguments->positions[column] = column + 1;
	arguments->is_literal[column] = type == UNKNOWNOID;
	return id_type_require(type == UNKNOWNOID ? TEXTOID : type, PG_GET_COLLATION(), what);
}

static Arguments
find_arguments(FunctionCallInfo fcinfo, const char *function, bool takes_time)
{
	Arguments arguments = {0};
	Columns *columns = &arguments.columns;

	columns->user = add_id(&arguments, fcinfo, psprintf("the first argument of %s", function));
	columns->item = add_id(&arguments, fcinfo, psprintf("the second argument of %s", function));
	for (int position = 3; position < PG_NARGS(); position++)
	{
		Oid type = getBaseType(get_fn_expr_argtype(fcinfo->flinfo, position));

		if (position == PG_NARGS() - 1 && (type == JSONBOID || type == JSONOID || type == TEXTOID))
		{
			arguments.options = position;
			arguments.options_type = type;
			break;
		}
		if (position == 3 && (type == BOOLOID || type_is_number(type)))
		{
			columns->value_name = "value";
			columns->value_type = type;
		}
		else if (takes_time && type_is_time(type) && !OidIsValid(columns->time_type))
			columns->time_type = type;
		else
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("argument %d of %s cannot have type %s", position, function,
						   format_type_be(type)),
					errhint("Call %s(user_id, item_id [, value]%s [, options]), with a number or "
							"a boolean as the value.",
							function, takes_time ? " [, occurred_at]" : ""));
		arguments.positions[arguments.n_columns++] = position;
	}
	return arguments;
}

/* The options as they were passed, or NULL.  A jsonb is a varlena as text is. */
static text *
get_options(FunctionCallInfo fcinfo, const Arguments *arguments)
{
	if (arguments->options == 0 || PG_ARGISNULL(arguments->options))
		return NULL;
	return PG_GETARG_TEXT_PP(arguments->options);
}

static Jsonb *
options_as_jsonb(const text *given, Oid type)
{
	if (given == NULL)
		return NULL;
	if (type == JSONBOID)
		return DatumGetJsonbP(PointerGetDatum(given));
	return json_parse(text_to_cstring(given));
}

/* Otherwise the model would depend on the order of the rows. */
static void
require_same_options(const Group *group, const text *given)
{
	const text *first = group->options_given;

	if (first == NULL && given == NULL)
		return;
	if (first == NULL || given == NULL || VARSIZE_ANY_EXHDR(first) != VARSIZE_ANY_EXHDR(given) ||
		memcmp(VARDATA_ANY(first), VARDATA_ANY(given), VARSIZE_ANY_EXHDR(given)) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the options of %s differ between the rows of a group", group->function),
				errhint("Pass a constant, or a column that is in GROUP BY."));
}

static Feedback
find_feedback(const Group *group)
{
	Oid type = group->columns.value_type;
	double option = group->options.feedback;
	Feedback implied = type == BOOLOID ? FEEDBACK_LIKES : FEEDBACK_EVENTS;

	if (OidIsValid(type) && type != BOOLOID)
	{
		if (option != FEEDBACK_RATINGS && option != FEEDBACK_EVENTS)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("%s needs to know whether the values are ratings or weights of events",
						   group->function),
					errhint("Add the options '{\"feedback\": \"rating\"}' or "
							"'{\"feedback\": \"events\"}'. For likes, pass a boolean."));
		return (Feedback) option;
	}
	if (option_is_set(option) && option != implied)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("feedback \"%s\" does not fit the arguments of %s",
					   feedback_name((Feedback) option), group->function),
				errhint("After the ids, pass a number for ratings, a boolean for likes, and a "
						"number or nothing for events."));
	return implied;
}

static void
read_options(Group *group, Jsonb *json, HistoryChoice history)
{
	static const OptionSpec reserved[] = {{"algorithm", OPTION_TEXT}, {0}};

	if (history == HISTORY_STORED)
	{
		char name[TEXT_OPTION_SIZE] = "auto";

		options_read_specs(json, reserved, name);
		group->algorithm = algorithm_from_name(name);
		options_from_jsonb(json, group->algorithm, reserved, &group->options);
	}
	else
	{
		group->algorithm = ALGORITHM_ITEM_KNN;
		options_from_jsonb(json, group->algorithm, NULL, &group->options);
	}

	if (algorithms[group->algorithm].needs_catalogue)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("algorithm \"%s\" needs a catalogue, which %s does not take",
					   algorithms[group->algorithm].name, group->function),
				errhint("Use recsys.train, with items."));
	if (group->options.target != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"target\" needs kinds of event, which %s does not take",
					   group->function),
				errhint("Use recsys.train, on a source with the column event_type."));
	if (option_fill(&group->options.history, history) != history)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"history\" does not apply to %s", group->function),
				errhint("Leave it out: fit stores its users' history, and item_similarity "
						"holds no users."));
	group->columns.feedback = find_feedback(group);
	group->options.feedback = group->columns.feedback;

	/* An analyst expects the plain cosine, which can be checked by counting. */
	if (history == HISTORY_LIVE && group->columns.feedback == FEEDBACK_EVENTS)
		option_fill(&group->options.shrinkage, 0);
}

static Group *
begin_group(FunctionCallInfo fcinfo, const char *function, HistoryChoice history)
{
	const Arguments *arguments = fcinfo->flinfo->fn_extra;
	const text *given = get_options(fcinfo, arguments);
	MemoryContext context;
	Group *group;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "%s called outside an aggregate", function);
	group = MemoryContextAllocZero(context, sizeof(Group));
	group->function = function;
	group->columns = arguments->columns;
	group->values = EMPTY_RANGE;
	read_options(group, options_as_jsonb(given, arguments->options_type), history);
	if (given != NULL)
		group->options_given =
			memcpy(MemoryContextAlloc(context, VARSIZE_ANY(given)), given, VARSIZE_ANY(given));

	group->job = backend_job(context);
	algorithm_check(group->job, group->algorithm, group->columns.feedback, false);
	backend_check(group->job);
	group->builder = reader_begin(group->job, &group->columns, NULL);
	return group;
}

static Datum
add_row(FunctionCallInfo fcinfo, const char *function, HistoryChoice history)
{
	Arguments *arguments = fcinfo->flinfo->fn_extra;
	Datum values[MAX_ROW_COLUMNS];
	bool nulls[MAX_ROW_COLUMNS];
	Interaction row;
	Group *group;

	if (arguments == NULL)
	{
		arguments = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof(Arguments));
		*arguments = find_arguments(fcinfo, function, history == HISTORY_STORED);
		fcinfo->flinfo->fn_extra = arguments;
	}
	group =
		PG_ARGISNULL(0) ? begin_group(fcinfo, function, history) : (Group *) PG_GETARG_POINTER(0);
	require_same_options(group, get_options(fcinfo, arguments));

	for (int column = 0; column < arguments->n_columns; column++)
	{
		values[column] = PG_GETARG_DATUM(arguments->positions[column]);
		nulls[column] = PG_ARGISNULL(arguments->positions[column]);
		if (arguments->is_literal[column] && !nulls[column])
			values[column] = CStringGetTextDatum(DatumGetCString(values[column]));
	}
	if (!reader_decode(&group->columns, values, nulls, BAD_ROWS_FAIL, &row))
		PG_RETURN_POINTER(group);
	if (!reader_add(group->builder, &group->columns, &row))
		backend_raise(group->job);
	range_add(&group->values, row.value);
	PG_RETURN_POINTER(group);
}

/* Returns NULL if no pair happened. */
static bytea *
train_group(Group *group)
{
	Job *job = group->job;
	Dataset dataset;
	Settings settings;
	Model model;
	const char *bytes;
	size_t size;
	bytea *value;

	range_check(group->values, group->columns.feedback);
	dataset_finish(group->builder, &dataset, NULL);
	backend_check(job);
	if (log_size(&dataset.log) == 0)
		return NULL;

	train_model(job, &dataset, group->algorithm, &group->options, &settings, &model, NULL);
	backend_check(job);
	model.settings = settings_to_json(&settings, NULL);
	model.settings_length = strlen(model.settings);
	bytes = model_encode(job, &model, LAYOUT_STORED, &size);
	backend_check(job);
	if (size > MAX_VALUE_MEGABYTES * (size_t) 1024 * 1024)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the model takes %zu MB, but %s returns at most %d MB", size / 1024 / 1024,
					   group->function, MAX_VALUE_MEGABYTES),
				errdetail("pg_dump could not back up a larger value."),
				errhint("Use recsys.train, which stores a model in parts."));

	value = palloc(VARHDRSZ + size);
	SET_VARSIZE(value, VARHDRSZ + size);
	memcpy(VARDATA(value), bytes, size);
	return value;
}

PG_FUNCTION_INFO_V1(recsys_fit_step);
Datum
recsys_fit_step(PG_FUNCTION_ARGS)
{
	return add_row(fcinfo, "fit", HISTORY_STORED);
}

PG_FUNCTION_INFO_V1(recsys_item_similarity_step);
Datum
recsys_item_similarity_step(PG_FUNCTION_ARGS)
{
	return add_row(fcinfo, "item_similarity", HISTORY_LIVE);
}

PG_FUNCTION_INFO_V1(recsys_fit_final);
Datum
recsys_fit_final(PG_FUNCTION_ARGS)
{
	Group *group = (Group *) PG_GETARG_POINTER(0);
	bytea *value;

	if (group->builder == NULL)
	{
		if (group->model == NULL)
			PG_RETURN_NULL();
		PG_RETURN_BYTEA_P(DatumGetByteaPCopy(PointerGetDatum(group->model)));
	}

	/* Loading OpenBLAS for each group would take longer than many a group does. */
	if (fcinfo->flinfo->fn_extra == NULL)
	{
		fcinfo->flinfo->fn_extra = backend_job(fcinfo->flinfo->fn_mcxt);
		blas_hold(fcinfo->flinfo->fn_extra);
	}

	backend_report_begin(group->job, group->function);
	value = train_group(group);
	backend_report_end(group->job);
	group->builder = NULL;
	job_release(group->job, 0);
	if (value == NULL)
		PG_RETURN_NULL();

	group->model = job_alloc(group->job, VARSIZE(value), 1);
	backend_check(group->job);
	memcpy(group->model, value, VARSIZE(value));
	PG_RETURN_BYTEA_P(value);
}
