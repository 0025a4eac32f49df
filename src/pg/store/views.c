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

#include "pg/source/catalogue.h"
#include "pg/source/users.h"
#include "pg/store/views.h"

static void
check_history(Views *views, Feedback feedback)
{
	Source *history = input_parse("history", &views->inputs.history);
	Columns columns = columns_find(history, feedback);

	columns_require_kinds(history, &columns, views->columns.user.kind, views->columns.item.kind);
	if (columns.feedback != views->columns.feedback)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("history and source have different feedback"),
				errdetail("That of history is \"%s\", and that of source is \"%s\".",
						  feedback_name(columns.feedback), feedback_name(views->columns.feedback)),
				errhint("Give history the same columns as source."));
	if (columns_have_kinds(&views->columns))
		columns_require_event_type(history);
	else if (columns_have_kinds(&columns))
		ereport(NOTICE,
				errmsg("source has no column \"%s\", so that of history is not used", KIND_COLUMN));
	if (OidIsValid(views->columns.time_type) && !OidIsValid(columns.time_type))
		ereport(NOTICE, errmsg("history has no column \"occurred_at\", so old events will count "
							   "as much as recent ones"));
	views->inputs.history.query = columns_select(history, &columns);
}

static void
require_recorded_kinds(const Source *source, const Columns *columns, const Jsonb *facts)
{
	columns_require_kinds(source, columns, (uint64) json_get_count(facts, "user_kind") % ID_KINDS,
						  (uint64) json_get_count(facts, "item_kind") % ID_KINDS);
}

static void
check_inputs(Views *views, const Jsonb *facts, Feedback feedback)
{
	Source *source = input_parse("source", &views->inputs.source);

	views->columns = columns_find(source, feedback);
	views->inputs.source.query = columns_select(source, &views->columns);
	if (facts != NULL)
		require_recorded_kinds(source, &views->columns, facts);

	if (views->inputs.history.text != NULL)
		check_history(views, feedback);
	else
		views->inputs.history =
			(Input){.path = views->inputs.source.path, .query = views->inputs.source.query};

	if (views->inputs.items.text != NULL)
		views->inputs.items.query =
			catalogue_select(input_parse("items", &views->inputs.items), views->columns.item);
	if (views->inputs.users.text != NULL)
		views->inputs.users.query =
			users_select(input_parse("users", &views->inputs.users), views->columns.user);
}

static Oid
create_model(const Managed *model, const Columns *columns)
{
	StringInfo facts = json_begin();
	Oid table;

	if (IsReservedName(model->schema) || strcmp(model->schema, "recsys") == 0)
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("a model cannot live in schema \"%s\"", model->schema),
				errhint("Name another, as in model => 'shop'."));
	json_add_number(facts, "user_kind", columns->user.kind);
	json_add_number(facts, "item_kind", columns->item.kind);
	table = DatumGetObjectId(MANAGED_QUERY(model, "SELECT recsys._create_model($2, $3)",
										   ARG_TEXT(model->schema),
										   ARG_JSONB(json_parse(facts->data))));
	if (OidIsValid(model->table) && table != model->table)
		raise_renamed();
	return table;
}

static void
stage_view(const Managed *model, const char *name, Input *input)
{
	if (input->query != NULL)
		input->view = DatumGetObjectId(
			MANAGED_QUERY(model, "SELECT recsys._stage_view($1, $2, $3, $4)", ARG_TEXT(name),
						  ARG_TEXT(input->query), ARG_TEXT(input->path)));
}

void
views_stage(Managed *model, Views *views, const Jsonb *facts, Feedback feedback)
{
	check_inputs(views, facts, feedback);
	if (facts == NULL)
		model->table = create_model(model, &views->columns);
	stage_view(model, "source", &views->inputs.source);
	stage_view(model, "history", &views->inputs.history);
	stage_view(model, "items", &views->inputs.items);
	stage_view(model, "users", &views->inputs.users);
}

static void
find_views(const Managed *model, Views *views)
{
	views->inputs.history.view = store_view(model->table, HISTORY_VIEW);
	if (views->inputs.items.text != NULL)
		views->inputs.items.view = store_view(model->table, ITEMS_VIEW);
	views->inputs.source.view = store_view(model->table, SOURCE_VIEW);
	if (views->inputs.users.text != NULL)
		views->inputs.users.view = store_view(model->table, USERS_VIEW);
}

void
views_install(const Managed *model, Views *views)
{
	MANAGED_QUERY(model, "SELECT recsys._create_wrappers($1, $2, $3)",
				  ARG_OID(REGTYPEOID, id_type_served(views->columns.user.kind).type),
				  ARG_OID(REGTYPEOID, id_type_served(views->columns.item.kind).type));
	MANAGED_QUERY(model, "SELECT recsys._install_views($1, $2)",
				  ARG_JSONB(inputs_to_json(&views->inputs)));
	inputs_clear_from_versions(model, &views->inputs);
	find_views(model, views);
}

void
views_open(const Managed *model, Views *views, const Jsonb *facts)
{
	Source *source;

	views->inputs = inputs_recorded(facts);
	find_views(model, views);
	inputs_refuse_swapped(model, facts);
	source = source_of_relation("source", views->inputs.source.view);
	views->columns = columns_find(source, FEEDBACK_BY_NAME);
	require_recorded_kinds(source, &views->columns, facts);
}

void
views_check_row_security(const Managed *model, const Views *views, bool stores_history_unasked)
{
	MANAGED_QUERY(model, "SELECT recsys._check_row_security($2, $3, $4, $5)",
				  ARG_OID(REGCLASSOID, views->inputs.source.view),
				  ARG_OID(REGCLASSOID, views->inputs.history.view),
				  ARG_BOOL(OidIsValid(views->inputs.items.view)), ARG_BOOL(stores_history_unasked));
}
