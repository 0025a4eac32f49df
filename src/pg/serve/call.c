/*
 * call.c
 *		Checks and converts the arguments and results of a serving function.
 *
 * Anybody can call the entry points, with anything, so no type is taken on
 * trust.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/serve/call.h"

/* Stand for types among the parameters. */
#define AN_ID ANYELEMENTOID
#define SOME_IDS ANYARRAYOID

static const struct
{
	const char *name;
	Oid type;
} parameters[N_PARAMETERS] = {
	[PARAMETER_USER] = {"user_id", AN_ID},
	[PARAMETER_ITEM] = {"item_id", AN_ID},
	[PARAMETER_USERS] = {"user_ids", SOME_IDS},
	[PARAMETER_ITEMS] = {"item_ids", SOME_IDS},
	[PARAMETER_AMONG] = {"among", SOME_IDS},
	[PARAMETER_EXCLUDE] = {"exclude", SOME_IDS},
	[PARAMETER_VALUES] = {"item_values", FLOAT8ARRAYOID},
	[PARAMETER_EVENT_TYPES] = {"event_types", TEXTARRAYOID},
	[PARAMETER_N] = {"n", INT8OID},
	[PARAMETER_SKIP] = {"skip", INT8OID},
	[PARAMETER_INCLUDE_SEEN] = {"include_seen", BOOLOID},
	[PARAMETER_DIVERSITY] = {"diversity", FLOAT8OID},
	[PARAMETER_OPTIONS] = {"options", JSONBOID},
};

const char *
parameter_name(Parameter parameter)
{
	return parameters[parameter].name;
}

/* The types that generated functions pass are known without the catalogs. */
static bool
find_id_type(Oid type, IdType *id_type)
{
	if (type == INT8OID)
		*id_type = id_type_served(ID_INTEGER);
	else if (type == TEXTOID || type == UNKNOWNOID)
		*id_type = id_type_served(ID_TEXT);
	else
		return OidIsValid(type) && id_type_find(type, id_type);
	return true;
}

static Oid
element_type(Oid array)
{
	if (array == INT8ARRAYOID)
		return INT8OID;
	if (array == TEXTARRAYOID || array == UNKNOWNOID)
		return TEXTOID;
	return get_base_element_type(array);
}

static void
bind_argument(Call *call, Parameter parameter, int position)
{
	Argument *argument = &call->arguments[parameter];
	Oid wanted = parameters[parameter].type;
	Oid type = get_fn_expr_argtype(call->fcinfo->flinfo, position);
	bool takes_ids = wanted == AN_ID || wanted == SOME_IDS;

	*argument = (Argument){position, type};
	if (takes_ids ? find_id_type(wanted == AN_ID ? type : element_type(type), &argument->id_type) :
					type == wanted || (OidIsValid(type) && getBaseType(type) == wanted))
		return;
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("%s cannot have type %s", parameters[parameter].name, format_type_be(type)),
			!takes_ids ? errhint("Cast it to %s.", format_type_be(wanted)) :
						 errhint("Pass %s: integer, uuid, numeric or text.",
								 wanted == AN_ID ? "an id" : "an array of ids"));
}

void
call_bind(Call *call, const Operation *operation, int position)
{
	int count = 0;

	while (count < MAX_PARAMETERS && operation->parameters[count] != NO_PARAMETER)
		count++;
	if (call->fcinfo->nargs != position + count || get_fn_expr_variadic(call->fcinfo->flinfo))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("operation \"%s\" takes %d separate arguments", operation->name, count));
	for (int i = 0; i < count; i++)
		bind_argument(call, operation->parameters[i], position + i);
}

/* A value's functions return every id as text. */
static Oid
result_type(const ServeState *state, Oid column)
{
	if (column != USER_ID_COLUMN && column != ITEM_ID_COLUMN)
		return column;
	if (!OidIsValid(state->table))
		return TEXTOID;
	return id_type_served(column == USER_ID_COLUMN ? state->model->user_kind :
													 state->model->items.kind)
		.type;
}

void
call_check_columns(const Call *call, const Operation *operation)
{
	TupleDesc columns = call->columns;
	bool match = columns->natts <= MAX_COLUMNS;

	for (int i = 0; match && i < MAX_COLUMNS; i++)
	{
		Oid wanted = result_type(call->state, operation->columns[i]);

		match = i < columns->natts ?
					OidIsValid(wanted) && TupleDescAttr(columns, i)->atttypid == wanted :
					!OidIsValid(wanted);
	}
	if (!match)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the query expects other columns than \"%s\" returns for this model",
					   operation->name));
}

/* NULL for an argument that is NULL, or that the operation lacks. */
static const Datum *
given(const Call *call, Parameter parameter)
{
	int position = call->arguments[parameter].position;

	if (position == 0 || call->fcinfo->args[position].isnull)
		return NULL;
	return &call->fcinfo->args[position].value;
}

Jsonb *
call_options(const Call *call)
{
	const Datum *options = given(call, PARAMETER_OPTIONS);

	return options != NULL ? DatumGetJsonbP(*options) : NULL;
}

bool
call_is_constant(const Call *call, Parameter parameter)
{
	return get_fn_expr_arg_stable(call->fcinfo->flinfo, call->arguments[parameter].position);
}

static IdKind
kind_of(const Call *call, Parameter parameter)
{
	const Model *model = call->state->model;

	return parameter == PARAMETER_USER || parameter == PARAMETER_USERS ? model->user_kind :
																		 model->items.kind;
}

/* An id of another kind than the model's is read from its text. */
static const Id *
convert_id(IdType type, Datum datum, IdKind kind, Id *id)
{
	if (type.kind == ID_TEXT && kind != ID_TEXT)
		return id_from_text(kind, DatumGetTextPP(datum), id) ? id : NULL;

	/* 1.0 is the integer 1. */
	if (type.kind == ID_NUMERIC && kind == ID_INTEGER)
		datum = DirectFunctionCall1(numeric_trim_scale, datum);
	if (!id_from_datum(type, datum, id))
		return NULL;
	return type.kind == kind || id_from_text(kind, id_to_text(type.kind, id), id) ? id : NULL;
}

const Id *
call_id(const Call *call, Parameter parameter, Id *id)
{
	const Argument *argument = &call->arguments[parameter];
	const Datum *datum = given(call, parameter);

	if (datum == NULL)
		return NULL;
	return convert_id(argument->id_type,
					  argument->type == UNKNOWNOID ? CStringGetTextDatum(DatumGetCString(*datum)) :
													 *datum,
					  kind_of(call, parameter), id);
}

ArrayType *
call_array(const Call *call, Parameter parameter)
{
	const Datum *datum = given(call, parameter);
	ArrayType *array;

	if (datum == NULL)
		return NULL;
	array = DatumGetArrayTypeP(
		call->arguments[parameter].type == UNKNOWNOID ?
			OidInputFunctionCall(F_ARRAY_IN, DatumGetCString(*datum), TEXTOID, -1) :
			*datum);
	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > MAX_ARRAY_LENGTH)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("%s has more than %d elements", parameters[parameter].name, MAX_ARRAY_LENGTH),
			errhint("Pass it in several calls, or filter in the catalogue."));
	return array;
}

IdIterator
call_ids(const Call *call, Parameter parameter)
{
	ArrayType *array = call_array(call, parameter);
	IdIterator ids = {call->arguments[parameter].id_type, kind_of(call, parameter)};

	if (array == NULL)
		return ids;

	/* The default is '[0:0]={NULL}'. */
	ids.omitted = ARR_NDIM(array) == 1 && ARR_DIMS(array)[0] == 1 && ARR_LBOUND(array)[0] == 0 &&
				  array_contains_nulls(array);
	if (!ids.omitted)
	{
		ids.count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
		ids.iterator = array_create_iterator(array, 0, NULL);
	}
	return ids;
}

const Id *
id_iterator_next(IdIterator *ids, Id *id)
{
	Datum datum;
	bool is_null;

	CHECK_FOR_INTERRUPTS();
	if (!array_iterate(ids->iterator, &datum, &is_null) || is_null)
		return NULL;
	return convert_id(ids->type, datum, ids->kind, id);
}

uint32
call_count(const Call *call, Parameter parameter)
{
	const Datum *datum = given(call, parameter);
	int64 count = datum != NULL ? DatumGetInt64(*datum) : 0;

	if (datum == NULL && parameter == PARAMETER_N)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("n must not be null"),
				errhint("Omit it for the default, or pass %d for every row.", MAX_COUNT));
	if (count < 0 || count > MAX_COUNT)
		ereport(
			ERROR,
			errcode(count < 0 ? ERRCODE_INVALID_PARAMETER_VALUE : ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("%s must be from 0 to %d", parameters[parameter].name, MAX_COUNT),
			parameter == PARAMETER_N ? errhint("Pass %d for every row.", MAX_COUNT) :
									   errhint("Pass the number of rows on the earlier pages."));
	return (uint32) count;
}

bool
call_include_seen(const Call *call)
{
	const Datum *datum = given(call, PARAMETER_INCLUDE_SEEN);

	return datum != NULL && DatumGetBool(*datum);
}

double
call_diversity(const Call *call)
{
	const Datum *datum = given(call, PARAMETER_DIVERSITY);
	double diversity = datum != NULL ? DatumGetFloat8(*datum) : 0;

	if (!(diversity >= 0 && diversity <= 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("diversity must be from 0 to 1"),
				errhint("0 keeps the order of the scores; try 0.3."));
	return diversity;
}

static Datum
id_datum(const Call *call, IdKind kind, Id id)
{
	if (!OidIsValid(call->state->table))
		return PointerGetDatum(id_to_text(kind, &id));
	return id_to_datum(id_type_served(kind), &id);
}

Datum
call_user_datum(const Call *call, const Ids *users, uint32 user)
{
	return id_datum(call, users->kind, ids_get(users, user));
}

Datum
call_item_datum(const Call *call, uint32 item)
{
	const Numbering *numbering = &call->state->numbering;

	return id_datum(call, numbering->known->kind, numbering_id(numbering, item));
}

void
call_emit(const Call *call, ResultRow *row)
{
	CHECK_FOR_INTERRUPTS();
	tuplestore_putvalues(call->rows, call->columns, row->values, row->nulls);
}
