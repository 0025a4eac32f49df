/*
 * manage.c
 *		What is done to a model between trainings: rollback, grants, detach,
 *		attach, drop_model, and the care of its cache files.
 *
 * Each that changes the model takes the model's lock and becomes its owner; the
 * statements themselves are in the extension's script.
 */
#include "postgres.h"

#include "utils/acl.h"
#include "utils/builtins.h"

#include "pg/api/arguments.h"
#include "pg/common/json_options.h"
#include "pg/store/advice.h"
#include "pg/store/loader.h"
#include "pg/store/views.h"

PG_FUNCTION_INFO_V1(recsys_rollback);
PG_FUNCTION_INFO_V1(recsys_grant_usage);
PG_FUNCTION_INFO_V1(recsys_revoke_usage);
PG_FUNCTION_INFO_V1(recsys_detach);
PG_FUNCTION_INFO_V1(recsys_attach);
PG_FUNCTION_INFO_V1(recsys_drop_model);
PG_FUNCTION_INFO_V1(recsys_warm);
PG_FUNCTION_INFO_V1(recsys_sweep_cache);

static void
require_same_feedback(const Jsonb *facts, Feedback feedback)
{
	const char *trained = json_get_text(facts, "feedback");

	if (trained != NULL && strcmp(trained, feedback_name(feedback)) != 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("source has other feedback than the model was trained on"),
				errdetail("That of source is \"%s\", and that of the model is \"%s\".",
						  feedback_name(feedback), trained),
				errhint("To change the feedback, use recsys.train with replace => true."));
}

/* The facts are a version's.  There may be no view, if the model is detached. */
static void
require_event_types(const Jsonb *facts, const char *name, Oid view)
{
	if (json_get(facts, "event_types") != NULL && OidIsValid(view))
		columns_require_event_type(source_of_relation(name, view));
}

/* Makes views of the inputs, to be installed, for the version that the facts describe. */
static Views
stage_for_version(Managed *model, Inputs inputs, const Jsonb *facts)
{
	Views views = {inputs};
	AlgorithmId algorithm = algorithm_from_name(json_get_text(facts, "algorithm"));
	Options given;

	options_from_jsonb(options_still_valid(json_get_object(facts, "options")), ANY_ALGORITHM, NULL,
					   &given);
	views_stage(model, &views, facts, feedback_of_option(given.feedback));
	require_same_feedback(facts, views.columns.feedback);
	views_check_row_security(
		model, &views, algorithms[algorithm].needs_history && given.history != HISTORY_STORED);
	return views;
}

static void
report_restoring(void *argument)
{
	errcontext("restoring the inputs of version %s", (const char *) argument);
}

/* rollback(model, version) */
Datum
recsys_rollback(PG_FUNCTION_ARGS)
{
	Managed *model = managed_begin("rollback", OPTIONAL_TEXT(0), false);
	StoredVersion previous = store_latest(model->table);
	StoredVersion wanted = {PG_ARGISNULL(1) ? previous.number - 1 : PG_GETARG_INT64(1)};
	char *number = psprintf("%lld", (long long) wanted.number);
	Jsonb *its_facts = wanted.number > 0 ? store_facts(model->table, &wanted) : NULL;
	bool has_own_inputs = json_get_object(its_facts, "inputs") != NULL;
	ErrorContextCallback context = {error_context_stack, report_restoring, number};
	Views views;

	if (has_own_inputs)
	{
		Jsonb *facts = managed_facts(model);
		Inputs present = inputs_present(model, facts);

		error_context_stack = &context;
		views = stage_for_version(model, inputs_recorded(its_facts), json_merge(facts, its_facts));
		error_context_stack = context.previous;
		inputs_copy_to_versions(model, &present);
		MANAGED_QUERY(model, "SELECT recsys._record($1, jsonb_build_object('feedback', $2))",
					  ARG_TEXT(feedback_name(views.columns.feedback)));
	}
	require_event_types(its_facts, "history",
						has_own_inputs ? views.inputs.history.view :
										 store_find_view(model->table, HISTORY_VIEW));
	MANAGED_QUERY(model, "SELECT recsys._rollback($1, $2)",
				  {INT8OID, PG_GETARG_DATUM(1), PG_ARGISNULL(1)});
	loader_publish(model, &previous, NULL);
	if (has_own_inputs)
		views_install(model, &views);
	managed_end(model);
	PG_RETURN_INT64(wanted.number);
}

/* Runs a query on the arguments (model, role). */
static Datum
change_usage(FunctionCallInfo fcinfo, const char *command, const char *query)
{
	Managed *model;
	Oid role;

	if (PG_ARGISNULL(1))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("role must not be null"),
				errhint("Name a role, or 'public' for all."));
	role = pg_strcasecmp(text_to_cstring(PG_GETARG_TEXT_PP(1)), "public") == 0 ?
			   ACL_ID_PUBLIC :
			   get_role_oid(store_unquote(PG_GETARG_TEXT_PP(1)), false);
	model = managed_begin(command, OPTIONAL_TEXT(0), false);
	MANAGED_QUERY(model, query, ARG_OID(OIDOID, role));
	managed_end(model);
	PG_RETURN_VOID();
}

Datum
recsys_grant_usage(PG_FUNCTION_ARGS)
{
	return change_usage(fcinfo, "grant_usage", "SELECT recsys._grant_usage($1, $2)");
}

Datum
recsys_revoke_usage(PG_FUNCTION_ARGS)
{
	return change_usage(fcinfo, "revoke_usage", "SELECT recsys._revoke_usage($1, $2)");
}

Datum
recsys_detach(PG_FUNCTION_ARGS)
{
	Managed *model = managed_begin("detach", OPTIONAL_TEXT(0), false);
	Inputs inputs = inputs_present(model, managed_find_facts(model));

	MANAGED_QUERY(model,
				  "SELECT recsys._record($1, jsonb_build_object('inputs', $2)), "
				  "recsys._detach($1)",
				  ARG_JSONB(inputs_to_json(&inputs)));
	managed_end(model);
	PG_RETURN_VOID();
}

/* attach(model, source, items, history, users) */
Datum
recsys_attach(PG_FUNCTION_ARGS)
{
	Managed *model = managed_begin("attach", OPTIONAL_TEXT(0), false);
	Jsonb *facts = managed_facts(model);
	Inputs inputs = inputs_present(model, facts);
	Views views;

	if (IS_GIVEN(1))
		inputs.source = (Input){.text = OPTIONAL_STRING(1), .path = model->caller_path};
	input_change(model, &inputs.items, OPTIONAL_TEXT(2));
	input_change(model, &inputs.history, OPTIONAL_TEXT(3));
	input_change(model, &inputs.users, OPTIONAL_TEXT(4));
	views = stage_for_version(model, inputs, facts);
	require_event_types(facts, "source", views.inputs.source.view);
	views_install(model, &views);
	if (!json_has(json_get_object(facts, "settings"), "history", "stored"))
		advise_on_history(views.inputs.history.view);
	advise_on_users(views.inputs.users.view);
	managed_end(model);
	PG_RETURN_VOID();
}

/* drop_model(model, if_exists) */
Datum
recsys_drop_model(PG_FUNCTION_ARGS)
{
	Managed *model = managed_begin("drop_model", OPTIONAL_TEXT(0), OPTIONAL_FLAG(1));

	if (OidIsValid(model->table))
	{
		managed_query(model, "SELECT recsys._drop_model($1)", 0, NULL);
		loader_sweep();
	}
	else
		ereport(NOTICE, errmsg("model \"%s\" does not exist, skipping", model->schema));
	managed_end(model);
	PG_RETURN_VOID();
}

/* warm(model) */
Datum
recsys_warm(PG_FUNCTION_ARGS)
{
	Oid table = store_find(store_schema_name(OPTIONAL_TEXT(0)), false);

	/* This is the permission check. */
	store_current(table);
	loader_warm(table);
	PG_RETURN_VOID();
}

Datum
recsys_sweep_cache(PG_FUNCTION_ARGS)
{
	loader_sweep();
	PG_RETURN_VOID();
}
