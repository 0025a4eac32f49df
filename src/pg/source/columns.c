/*
 * columns.c
 *		Finds the ids, the feedback, the time and the kind among a source's columns.
 *
 * Names alone decide.  Where a source could be read in two ways, that is an
 * error: a model trained on a wrong guess would look just as plausible.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/train/options.h"
#include "pg/common/words.h"
#include "pg/source/columns.h"
#include "pg/source/hints.h"

#define TIME_COLUMN "occurred_at"

/* By Feedback. */
static const char *const value_columns[FEEDBACK_KINDS] = {"weight", "rating", "liked"};

Feedback
feedback_of_option(double option)
{
	return option_is_set(option) ? (Feedback) option : FEEDBACK_BY_NAME;
}

const char *
feedback_name(Feedback feedback)
{
	return feedback == FEEDBACK_EVENTS ? "events" : value_columns[feedback];
}

static Oid
base_type(const Source *source, int column)
{
	return getBaseType(TupleDescAttr(source->columns, column)->atttypid);
}

IdType
columns_find_id(const Source *source, const char *name)
{
	Form_pg_attribute column = TupleDescAttr(source->columns, source_require_column(source, name));

	return id_type_require(column->atttypid, column->attcollation,
						   psprintf("column \"%s\" of %s", name, source->argument));
}

static void
refuse_type(const Source *source, int column, const char *wanted, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column \"%s\" of %s has type %s, but must be %s",
				   source_column_name(source, column), source->argument,
				   format_type_be(TupleDescAttr(source->columns, column)->atttypid), wanted),
			errhint("Convert it in a query, as in: %s", hint));
}

bool
is_key_name(const char *name)
{
	size_t length = strlen(name);

	return pg_strcasecmp(name, "id") == 0 ||
		   (length >= 3 && pg_strcasecmp(name + length - 3, "_id") == 0);
}

/* A source without feedback may not hold a column that could be meant as such. */
static void
refuse_unnamed_feedback(const Source *source)
{
	for (int column = 0; column < source->columns->natts; column++)
	{
		const char *name = source_column_name(source, column);
		const char *quoted = quote_identifier(name);
		const char *time = epoch_as_time(source, column);
		Oid type = base_type(source, column);

		if ((type != BOOLOID && !type_is_number(type)) || is_key_name(name) ||
			strcmp(name, TIME_COLUMN) == 0 || strcmp(name, KIND_COLUMN) == 0)
			continue;
		ereport(
			ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
			errmsg("cannot tell whether column \"%s\" of %s is feedback", name, source->argument),
			errdetail("Feedback is a column named rating, liked or weight."),
			errhint("In a query, select %s. To count each row as one event, leave the column "
					"out or give the option {\"feedback\": \"events\"}.",
					time != NULL	? time :
					type == BOOLOID ? psprintf("%s AS liked", quoted) :
									  psprintf("%s AS rating or %s AS weight", quoted, quoted)));
	}
}

static Feedback
feedback_by_name(const Source *source)
{
	Feedback found = FEEDBACK_BY_NAME;

	for (Feedback feedback = 0; feedback < FEEDBACK_KINDS; feedback++)
	{
		if (source_find_column(source, value_columns[feedback]) < 0)
			continue;
		if (found != FEEDBACK_BY_NAME)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("%s has two feedback columns, \"%s\" and \"%s\"", source->argument,
						   value_columns[found], value_columns[feedback]),
					errhint("Select only one of them in a query."));
		found = feedback;
	}
	if (found != FEEDBACK_BY_NAME)
		return found;
	refuse_unnamed_feedback(source);
	return FEEDBACK_EVENTS;
}

static void
find_value(const Source *source, Columns *columns)
{
	const char *name = value_columns[columns->feedback];
	int column = columns->feedback == FEEDBACK_EVENTS ? source_find_column(source, name) :
														source_require_column(source, name);

	if (column < 0)
		return;
	columns->value_name = name;
	columns->value_type = base_type(source, column);
	if (columns->feedback == FEEDBACK_LIKES && columns->value_type != BOOLOID)
		refuse_type(source, column, "boolean",
					type_is_number(columns->value_type) ? "liked > 0 AS liked" :
														  "liked::boolean AS liked");
	if (columns->feedback != FEEDBACK_LIKES && !type_is_number(columns->value_type))
		refuse_type(source, column, "a number",
					columns->value_type == BOOLOID ? psprintf("%s AS liked", name) :
													 psprintf("%s::numeric AS %s", name, name));
}

static void
find_time(const Source *source, Columns *columns)
{
	int column = source_find_column(source, TIME_COLUMN);

	if (column < 0)
		return;
	columns->time_type = base_type(source, column);
	if (!type_is_time(columns->time_type))
		refuse_type(source, column, "a timestamp or a date",
					type_is_number(columns->time_type) ?
						"to_timestamp(occurred_at) AS occurred_at" :
						"occurred_at::timestamptz AS occurred_at");
}

static void
find_kind(const Source *source, Columns *columns)
{
	int column =
		columns->feedback == FEEDBACK_EVENTS ? source_find_column(source, KIND_COLUMN) : -1;

	if (column >= 0 && !label_type_find(base_type(source, column), &columns->kind))
		refuse_type(source, column, "text or an enum", "event_type::text AS event_type");
}

Columns
columns_find(const Source *source, Feedback feedback)
{
	Columns columns = {0};

	columns.user = columns_find_id(source, "user_id");
	columns.item = columns_find_id(source, "item_id");
	columns.feedback = feedback == FEEDBACK_BY_NAME ? feedback_by_name(source) : feedback;
	find_value(source, &columns);
	find_time(source, &columns);
	find_kind(source, &columns);
	source_report_unused(source, columns_names(&columns));
	return columns;
}

static void
require_kind(const Source *source, const char *name, IdType found, IdKind wanted)
{
	static const char *const types[ID_KINDS] = {"bigint", "uuid",	"text",
												"bpchar", "citext", "numeric"};

	if (found.kind != wanted)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of %s has type %s, but the model's ids are %s", name,
					   source->argument, format_type_be(found.type), types[wanted]),
				errhint("Cast it in a query, as in %s::%s AS %s, or train a new model.", name,
						types[wanted], name));
}

void
columns_require_kinds(const Source *source, const Columns *columns, IdKind user_kind,
					  IdKind item_kind)
{
	require_kind(source, "user_id", columns->user, user_kind);
	require_kind(source, "item_id", columns->item, item_kind);
}

void
columns_suit_model(const Source *source, Columns *columns, const Model *model)
{
	columns_require_kinds(source, columns, model->user_kind, model->items.kind);
	if (kinds_present(&model->kinds))
		columns->known_kinds = &model->kinds;
	else
		columns->kind.type = InvalidOid;
}

void
columns_require_event_type(const Source *source)
{
	if (source_find_column(source, KIND_COLUMN) < 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("%s has no column \"%s\", but the model has kinds of event",
					   source->argument, KIND_COLUMN),
				errhint("Give it a %s that selects the kind of each event AS %s, or train it on a "
						"source without that column.",
						source->argument, KIND_COLUMN));
}

List *
columns_names(const Columns *columns)
{
	List *names = list_make2(pstrdup("user_id"), pstrdup("item_id"));

	if (columns->value_name != NULL)
		names = lappend(names, pstrdup(columns->value_name));
	if (OidIsValid(columns->time_type))
		names = lappend(names, pstrdup(TIME_COLUMN));
	if (columns_have_kinds(columns))
		names = lappend(names, pstrdup(KIND_COLUMN));
	return names;
}

char *
columns_select(const Source *source, const Columns *columns)
{
	return source_select(source, columns_names(columns));
}

IdType
columns_find_key(const Source *input, const char *name, IdKind kind)
{
	IdType type = columns_find_id(input, name);
	Oid served = id_type_served(kind).type;
	Oid declared = TupleDescAttr(input->columns, source_find_column(input, name))->atttypid;

	if (id_type_served(type.kind).type != served)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of %s has type %s, which does not match the source's", name,
					   input->argument, format_type_be(declared)),
				errhint("Cast it in a query: %s::%s AS %s", name, format_type_be(served), name));
	return type;
}

char *
columns_select_keyed(const Source *input, IdType key_type, const List *names)
{
	const char *key = linitial(names);
	const List *others = list_copy_tail(names, 1);
	char *query = source_select(input, names);

	if (columns_find_key(input, key, key_type.kind).kind == key_type.kind)
		return query;
	return psprintf("SELECT %s::%s AS %s%s%s FROM (%s) AS %s", key, id_type_name(key_type), key,
					others != NIL ? ", " : "", join_identifiers(others, ", "), query,
					input->argument);
}
