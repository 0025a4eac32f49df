/*
 * users.c
 *		Reads the argument "users": for a dataset, and a row at a time.
 *
 * Training and serving hand rows to the core by the same code, and no value is an error in
 * either.  A value's text depends on no setting, so every session reads the same attributes.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/common/backend.h"
#include "pg/source/columns.h"
#include "pg/source/encoding.h"
#include "pg/source/hints.h"
#include "pg/source/language.h"
#include "pg/source/scan.h"
#include "pg/source/users.h"

/* Only the start of a longer value counts. */
#define MAX_VALUE_BYTES 1000

typedef enum UserColumnUse
{
	USE_NOTHING,
	USE_QUANTITY,
	USE_VALUE,
	USE_VALUES
} UserColumnUse;

struct UserColumn
{
	UserColumnUse use;
	Oid type;	   /* the base type of the value, or of an array's elements */
	bool is_label; /* then it has a label_type */
	IdType label_type;
	Bytes name; /* in UTF-8 */
};

static UserColumn
classify_column(const Source *users, int position)
{
	const char *name = source_column_name(users, position);
	Oid type = getBaseType(TupleDescAttr(users->columns, position)->atttypid);
	Oid element = get_element_type(type);
	UserColumn column = {
		.type = OidIsValid(element) ? getBaseType(element) : type,
		.name = encoding_to_utf8((Bytes){pstrdup(name), strlen(name)}),
	};

	column.is_label = label_type_find(column.type, &column.label_type);
	if (column.is_label)
		column.use = OidIsValid(element) ? USE_VALUES : USE_VALUE;
	else if (type == BOOLOID || (is_key_name(name) && (type_is_number(type) || type == UUIDOID)))
		column.use = USE_VALUE;
	else if (type_is_number(type))
		column.use = USE_QUANTITY;
	return column;
}

UserColumns
users_columns(const Source *users, IdKind kind)
{
	UserColumns columns = {
		list_make1(pstrdup("user_id")),
		{kind, columns_find_key(users, "user_id", kind).type},
		palloc(users->columns->natts * sizeof(UserColumn)),
	};
	int n_quantities = 0;

	for (int position = 0; position < users->columns->natts; position++)
	{
		const char *name = source_column_name(users, position);
		UserColumn column = classify_column(users, position);

		if (column.use == USE_NOTHING || strcmp(name, "user_id") == 0)
			continue;
		/* This refuses a name that stands twice. */
		source_find_column(users, name);
		columns.others[list_length(columns.names) - 1] = column;
		columns.names = lappend(columns.names, pstrdup(name));
		n_quantities += column.use == USE_QUANTITY;
	}
	if (n_quantities > MAX_QUANTITIES)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("users has %d columns of numbers, but at most %d are allowed", n_quantities,
					   MAX_QUANTITIES),
				errhint("Select fewer in a query."));
	return columns;
}

char *
users_select(const Source *users, IdType user_type)
{
	List *names = users_columns(users, user_type.kind).names;

	source_report_unused(users, names);
	return columns_select_keyed(users, user_type, names);
}

/* Equal values have one spelling, whatever their types. */
static const char *
spell_value(const UserColumn *column, Datum datum)
{
	switch (column->type)
	{
		case BOOLOID:
			return DatumGetBool(datum) ? "true" : "false";
		case INT8OID:
			return psprintf("%lld", (long long) DatumGetInt64(datum));
		case UUIDOID:
			return DatumGetCString(DirectFunctionCall1(uuid_out, datum));
		case NUMERICOID:
			return DatumGetCString(
				DirectFunctionCall1(numeric_out, DirectFunctionCall1(numeric_trim_scale, datum)));
		default:
			if (!column->is_label)
				return double_to_shortest_decimal(value_from_datum(column->type, datum) + 0.0);
			return label_to_cstring(column->label_type, datum);
	}
}

static void
add_value(const UserColumn *column, Datum datum, AttributeBuilder *builder, uint32 row)
{
	bool is_nan = type_is_number(column->type) && isnan(value_from_datum(column->type, datum));
	const char *spelling = is_nan ? "" : spell_value(column, datum);
	Bytes value = language_normalise(spelling, strlen(spelling));
	StringInfoData term;

	if (value.length == 0)
		return;
	initStringInfo(&term);
	appendBinaryStringInfo(&term, column->name.data, (int) column->name.length);
	appendStringInfoString(&term, " = ");
	appendBinaryStringInfo(
		&term, value.data,
		pg_encoding_mbcliplen(PG_UTF8, value.data, (int) value.length, MAX_VALUE_BYTES));
	attributes_add_value(builder, row, (Bytes){term.data, term.len});
}

static void
add_values(const UserColumn *column, ArrayType *array, AttributeBuilder *builder, uint32 row)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys element", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Datum element;
	bool is_null;

	while (array_iterate(iterator, &element, &is_null))
	{
		CHECK_FOR_INTERRUPTS();
		if (!is_null)
			add_value(column, element, builder, row);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

bool
users_decode_id(const UserColumns *columns, const TupleTableSlot *slot, Id *user)
{
	return !slot->tts_isnull[0] && id_from_datum(columns->user, slot->tts_values[0], user);
}

void
users_decode(const UserColumns *columns, const TupleTableSlot *slot, AttributeBuilder *builder,
			 uint32 row)
{
	for (int i = 1; i < list_length(columns->names); i++)
	{
		const UserColumn *column = &columns->others[i - 1];
		UserColumnUse use = slot->tts_isnull[i] ? USE_NOTHING : column->use;
		Datum datum = slot->tts_values[i];

		if (use == USE_QUANTITY)
			attributes_add_quantity(builder, row, column->name,
									value_from_datum(column->type, datum));
		else if (use == USE_VALUE)
			add_value(column, datum, builder, row);
		else if (use == USE_VALUES)
			add_values(column, DatumGetArrayTypeP(datum), builder, row);
	}
}

typedef struct UsersReader
{
	Job *job;
	UserColumns columns;
	const Ids *wanted;
	AttributeBuilder *builder;
} UsersReader;

static void
read_row(void *argument, TupleTableSlot *slot)
{
	const UsersReader *reader = argument;
	Id user;
	uint32 row =
		users_decode_id(&reader->columns, slot, &user) ? ids_find(reader->wanted, &user) : NO_INDEX;

	if (row != NO_INDEX)
		users_decode(&reader->columns, slot, reader->builder, row);
	backend_check(reader->job);
}

void
users_load(Job *job, const Source *users, IdType user_type, const Attributes *known,
		   Dataset *dataset)
{
	UsersReader reader = {job, users_columns(users, user_type.kind), &dataset->users,
						  attributes_begin(job, known)};

	ids_prepare(job, &dataset->users);
	job_progress(job, "reading users", 0, 0);
	backend_check(job);
	scan_query(columns_select_keyed(users, user_type, reader.columns.names), users->relation,
			   read_row, &reader);
	attributes_finish(reader.builder, NULL, dataset->users.count, &dataset->attributes,
					  &dataset->user_attributes);
	backend_check(job);

	if (known != NULL)
		dataset->attributes = *known;
	else if (dataset->attributes.n_columns == 0)
		ereport(NOTICE,
				errmsg("users has no attribute that %d of the source's users share", LEAST_SHARERS),
				errhint("Check that user_id is the same key in both."));
}

text *
attribute_to_text(const Attributes *attributes, uint32 column)
{
	bool is_value = column < attributes->values.count;
	Id name = is_value ?
				  ids_get(&attributes->values, column) :
				  ids_get(&attributes->quantities, attributes_quantity_of(attributes, column));
	Bytes native = encoding_from_utf8(name.key);

	if (is_value)
		return cstring_to_text_with_len(native.data, (int) native.length);
	return cstring_to_text(psprintf("%s near %.7g", pnstrdup(native.data, native.length),
									attributes->knots[column - attributes->values.count]));
}
