/*
 * inputs.c
 *		The texts that say what a model reads, as given and as recorded.
 *
 * Views are made again from the texts, which pick up new columns and follow a
 * name to a new table.  But only the views follow a rename.  So where a text no
 * longer gives what its view does, the view's definition takes its place.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/common/backend.h"
#include "pg/common/settings.h"
#include "pg/source/hints.h"
#include "pg/store/inputs.h"

static Input
input_recorded(const Jsonb *facts, const char *name)
{
	const Jsonb *recorded = json_get_object(json_get_object(facts, "inputs"), name);
	const char *path = json_get_text(recorded, "search_path");

	return (Input){.text = json_get_text(recorded, "text"), .path = path != NULL ? path : ""};
}

Inputs
inputs_recorded(const Jsonb *facts)
{
	return (Inputs){input_recorded(facts, "source"), input_recorded(facts, "history"),
					input_recorded(facts, "items"), input_recorded(facts, "users")};
}

void
input_change(const Managed *model, Input *input, const text *argument)
{
	if (argument != NULL)
		*input = (Input){.text = VARSIZE_ANY_EXHDR(argument) > 0 ? text_to_cstring(argument) : NULL,
						 .path = model->caller_path};
}

Source *
input_parse(const char *name, const Input *input)
{
	Source *source;

	if (input->text == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be null", name),
				errhint("Give the name of a table or view, or a query."));
	set_locally("search_path", input->path);
	source = source_parse(name, input->text);
	set_locally("search_path", SAFE_SEARCH_PATH);

	if (isQueryUsingTempRelation(source->tree))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s reads a temporary table", name),
				errdetail("A managed model outlives the session, and reads its tables again."),
				errhint("Use an ordinary table, or train with the aggregate recsys.fit."));
	return source;
}

static const char *
element_text(Jsonb *array, uint32 index)
{
	const char *text = json_string(getIthJsonbValueFromContainer(&array->root, index));

	return text != NULL ? text : "";
}

/* The recorded names are those of dependencies, so a row type that a function returns counts. */
static bool
view_depends_on(const Managed *model, const Source *view, Oid relation)
{
	return DatumGetBool(
		MANAGED_QUERY(model, "SELECT true FROM recsys._uses('pg_class', $2) WHERE used = $3",
					  ARG_OID(OIDOID, view->relation), ARG_OID(OIDOID, relation)));
}

/* A relation that the view does not read, under a name that it was made with; or InvalidOid. */
static Oid
find_swapped(const Managed *model, const Jsonb *facts, const Source *view)
{
	Jsonb *names = json_get_object(json_get_object(facts, "reads"), get_rel_name(view->relation));

	for (uint32 i = 0; names != NULL && JB_ROOT_IS_ARRAY(names) && i < JB_ROOT_COUNT(names); i++)
	{
		Jsonb *name = JsonbValueToJsonb(getIthJsonbValueFromContainer(&names->root, i));
		Oid named = get_relname_relid(element_text(name, 1),
									  get_namespace_oid(element_text(name, 0), true));

		if (OidIsValid(named) && !view_depends_on(model, view, named))
			return named;
	}
	return InvalidOid;
}

/* NULL if the view is missing. */
static Source *
find_view(const Managed *model, const char *name)
{
	Oid view = store_find_view(model->table, psprintf("recsys_%s", name));

	return OidIsValid(view) ? source_of_relation(name, view) : NULL;
}

void
inputs_refuse_swapped(const Managed *model, const Jsonb *facts)
{
	static const char *const names[] = {"history", "items", "source", "users"};

	for (size_t i = 0; i < lengthof(names); i++)
	{
		const Source *view = find_view(model, names[i]);
		Oid swapped = view != NULL ? find_swapped(model, facts, view) : InvalidOid;

		if (OidIsValid(swapped))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("model \"%s\" does not read the table that is now named %s",
						   model->schema, relation_name(swapped)),
					errdetail("It still reads the one that had that name before."),
					errhint("To follow the name, run: SELECT recsys.attach(%s)",
							quote_literal_cstr(model->schema)));
	}
}

typedef struct Comparison
{
	const Input *input;
	const Source *view;
} Comparison;

static void
require_columns_of_view(void *argument)
{
	const Comparison *comparison = argument;
	const Source *view = comparison->view;
	const Source *source = input_parse(view->argument, comparison->input);

	for (int column = 0; column < view->columns->natts; column++)
		source_require_column(source, source_column_name(view, column));
}

/* Are all the names in the text still there, and the view's columns among its own? */
static bool
text_is_current(const Input *input, const Source *view)
{
	ErrorData *error = backend_try(require_columns_of_view, &(Comparison){input, view});

	if (error != NULL && error->sqlerrcode != ERRCODE_UNDEFINED_SCHEMA &&
		ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
		ReThrowError(error);
	return error == NULL;
}

static Input
input_present(const Managed *model, const Jsonb *facts, const char *name)
{
	Input input = input_recorded(facts, name);
	const Source *view = facts == NULL || input.text != NULL ? find_view(model, name) : NULL;

	if (view == NULL || (facts != NULL && (OidIsValid(find_swapped(model, facts, view)) ||
										   text_is_current(&input, view))))
		return input;
	return (Input){.text = TextDatumGetCString(
					   DirectFunctionCall1(pg_get_viewdef, ObjectIdGetDatum(view->relation))),
				   .path = SAFE_SEARCH_PATH};
}

Inputs
inputs_present(const Managed *model, const Jsonb *facts)
{
	Inputs inputs = {0};

	if (!OidIsValid(model->table))
		return inputs;
	inputs.history = input_present(model, facts, "history");
	inputs.items = input_present(model, facts, "items");
	inputs.source = input_present(model, facts, "source");
	inputs.users = input_present(model, facts, "users");

	/* Without facts, a history that was never given shows only by being the source's twin. */
	if (facts == NULL && inputs.history.text != NULL && inputs.source.text != NULL &&
		strcmp(inputs.history.text, inputs.source.text) == 0)
		inputs.history.text = NULL;
	return inputs;
}

static void
add_input(StringInfo json, const char *name, const Input *input)
{
	StringInfo members = json_begin();

	if (input->text == NULL)
		return;
	json_add_string(members, "text", input->text);
	json_add_string(members, "search_path", input->path);
	json_add(json, name, members->data);
}

Jsonb *
inputs_to_json(const Inputs *inputs)
{
	StringInfo json = json_begin();

	add_input(json, "source", &inputs->source);
	add_input(json, "history", &inputs->history);
	add_input(json, "items", &inputs->items);
	add_input(json, "users", &inputs->users);
	return json_parse(json->data);
}

void
inputs_copy_to_versions(const Managed *model, const Inputs *old)
{
	MANAGED_QUERY(model,
				  "UPDATE %s SET facts = jsonb_build_object('inputs', $2) || facts "
				  "WHERE version > 0 AND part = 0",
				  ARG_JSONB(inputs_to_json(old)));
}

void
inputs_clear_from_versions(const Managed *model, const Inputs *new)
{
	MANAGED_QUERY(model,
				  "UPDATE %s SET facts = facts - 'inputs' "
				  "WHERE version > 0 AND facts -> 'inputs' = $2",
				  ARG_JSONB(inputs_to_json(new)));
}
