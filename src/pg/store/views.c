/*
 * views.c
 *		Turns the inputs that a user gives into the views of a model.
 *
 * A view binds each name in the user's text once, under the search_path that
 * the text was written for.  From then on training and serving read only the
 * views, so no later search_path can redirect them.
 */
#include "postgres.h"

#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "pg/api/settings.h"
#include "pg/source/catalogue.h"
#include "pg/store/views.h"

Input
input_from(const Managed *model, const text *argument, const Jsonb *facts, const char *name)
{
	const Jsonb *recorded = facts_object(facts_object(facts, "inputs"), name);
	const char *path = facts_text(recorded, "search_path");

	if (argument != NULL)
		return (Input){.text = text_to_cstring(argument), .path = model->caller_path};
	return (Input){.text = facts_text(recorded, "text"), .path = path != NULL ? path : ""};
}

static Source *
parse_input(const char *name, const Input *input)
{
	Source *source;

	if (input->text == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be null", name),
				errhint("Give the name of a table or view, or a query."));
	set_locally("search_path", input->path);
	source = source_parse(name, input->text);
	set_locally("search_path", PINNED_SEARCH_PATH);

	if (isQueryUsingTempRelation(source->tree))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s reads a temporary table", name),
				errdetail("A managed model outlives the session, and reads its tables again."),
				errhint("Use an ordinary table, or train with the aggregate recsys.fit."));
	return source;
}

static void
check_history(Views *views, Feedback feedback)
{
	Source *history = parse_input("history", &views->history);
	Columns columns = columns_find(history, feedback);

	columns_require_kinds(history, &columns, views->columns.user.kind, views->columns.item.kind);
	if (columns.feedback != views->columns.feedback)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("history and source have different feedback"),
				errdetail("That of history is \"%s\", and that of source is \"%s\".",
						  feedback_name(columns.feedback), feedback_name(views->columns.feedback)),
				errhint("Give history the same columns as source."));
	if (OidIsValid(views->columns.time_type) && !OidIsValid(columns.time_type))
		ereport(NOTICE, errmsg("history has no column \"occurred_at\", so old events will count "
							   "as much as recent ones"));
	views->history.query = columns_select(history, &columns);
}

static IdKind
recorded_kind(const Jsonb *facts, const char *key)
{
	return (IdKind) ((uint64) facts_count(facts, key) % ID_KINDS);
}

static void
check_inputs(Views *views, const Jsonb *facts, Feedback feedback)
{
	Source *source = parse_input("source", &views->source);

	views->columns = columns_find(source, feedback);
	views->source.query = columns_select(source, &views->columns);
	if (facts != NULL)
		columns_require_kinds(source, &views->columns, recorded_kind(facts, "user_kind"),
							  recorded_kind(facts, "item_kind"));

	if (views->history.text != NULL)
		check_history(views, feedback);
	else
		views->history = (Input){.path = views->source.path, .query = views->source.query};

	if (views->items.text != NULL)
		views->items.query =
			catalogue_select(parse_input("items", &views->items), views->columns.item);
}

static Oid
create_model(const Managed *model, const Columns *columns)
{
	if (IsReservedName(model->schema) || strcmp(model->schema, "recsys") == 0)
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("a model cannot live in schema \"%s\"", model->schema),
				errhint("Name another, as in model => 'shop'."));
	return DatumGetObjectId(MANAGED_QUERY(model, "SELECT recsys._create_model($2, $3::jsonb)",
										  model->schema,
										  psprintf("{\"user_kind\": %d, \"item_kind\": %d}",
												   columns->user.kind, columns->item.kind)));
}

static void
stage_view(const Managed *model, const char *name, Input *input)
{
	if (input->query != NULL)
		input->view = DatumGetObjectId(MANAGED_QUERY(
			model, "SELECT recsys._stage_view($1, $2, $3, $4)", name, input->query, input->path));
}

void
views_stage(Managed *model, Views *views, const Jsonb *facts, Feedback feedback)
{
	check_inputs(views, facts, feedback);
	if (!OidIsValid(model->table))
		model->table = create_model(model, &views->columns);
	stage_view(model, "source", &views->source);
	stage_view(model, "history", &views->history);
	stage_view(model, "items", &views->items);
}

static void
record_input(StringInfo json, const char *name, const Input *input)
{
	if (input->text == NULL)
		return;
	appendStringInfo(json, "%s\"%s\": {\"text\": ", json->len > 0 ? ", " : "", name);
	escape_json(json, input->text);
	appendStringInfoString(json, ", \"search_path\": ");
	escape_json(json, input->path);
	appendStringInfoChar(json, '}');
}

static void
find_views(const Managed *model, Views *views)
{
	views->history.view = store_view(model->table, HISTORY_VIEW);
	if (views->items.text != NULL)
		views->items.view = store_view(model->table, ITEMS_VIEW);
	views->source.view = store_view(model->table, SOURCE_VIEW);
}

void
views_install(const Managed *model, Views *views)
{
	StringInfoData inputs;

	initStringInfo(&inputs);
	record_input(&inputs, "source", &views->source);
	record_input(&inputs, "history", &views->history);
	record_input(&inputs, "items", &views->items);
	MANAGED_QUERY(model, "SELECT recsys._create_wrappers($1, $2::regtype, $3::regtype)",
				  format_type_be(id_type_served(views->columns.user.kind).type),
				  format_type_be(id_type_served(views->columns.item.kind).type));
	MANAGED_QUERY(model, "SELECT recsys._install_views($1, $2::jsonb)",
				  psprintf("{%s}", inputs.data));
	find_views(model, views);
}

void
views_open(const Managed *model, Views *views, const Jsonb *facts)
{
	Source *source;

	views->history = input_from(model, NULL, facts, "history");
	views->items = input_from(model, NULL, facts, "items");
	find_views(model, views);
	source = source_of_relation("source", views->source.view);
	views->columns = columns_find(source, FEEDBACK_BY_NAME);
	columns_require_kinds(source, &views->columns, recorded_kind(facts, "user_kind"),
						  recorded_kind(facts, "item_kind"));
}

void
views_check_row_security(const Managed *model, const Views *views, bool stores_history_unasked)
{
	MANAGED_QUERY(model,
				  "SELECT recsys._check_row_security($2::oid, $3::oid, $4::boolean, $5::boolean)",
				  psprintf("%u", views->source.view), psprintf("%u", views->history.view),
				  OidIsValid(views->items.view) ? "true" : "false",
				  stores_history_unasked ? "true" : "false");
}
