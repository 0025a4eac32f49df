/*
 * manage.c
 *		What is done to a model between trainings: rollback, grants, detach,
 *		attach and drop_model.
 *
 * Each takes the model's lock and becomes its owner; the statements themselves
 * are in the extension's script.
 */
#include "postgres.h"

#include "utils/acl.h"
#include "utils/builtins.h"

#include "pg/api/arguments.h"
#include "pg/api/json_options.h"
#include "pg/store/cache.h"
#include "pg/store/advice.h"
#include "pg/store/views.h"

PG_FUNCTION_INFO_V1(recsys_rollback);
PG_FUNCTION_INFO_V1(recsys_grant_usage);
PG_FUNCTION_INFO_V1(recsys_revoke_usage);
PG_FUNCTION_INFO_V1(recsys_detach);
PG_FUNCTION_INFO_V1(recsys_attach);
PG_FUNCTION_INFO_V1(recsys_drop_model);

/* rollback(model, version) */
Datum
recsys_rollback(PG_FUNCTION_ARGS)
{
	Managed *model = managed_begin("rollback", OPTIONAL_TEXT(0), false);
	const char *wanted = PG_ARGISNULL(1) ? NULL : psprintf("%lld", (long long) PG_GETARG_INT64(1));
	Datum version = MANAGED_QUERY(model, "SELECT recsys._rollback($1, $2::bigint)", wanted);

	managed_end(model);
	return version;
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
	MANAGED_QUERY(model, query, psprintf("%u", role));
	managed_end(model);
	PG_RETURN_VOID();
}

Datum
recsys_grant_usage(PG_FUNCTION_ARGS)
{
	return change_usage(fcinfo, "grant_usage", "SELECT recsys._grant_usage($1, $2::oid)");
}

Datum
recsys_revoke_usage(PG_FUNCTION_ARGS)
{
	return change_usage(fcinfo, "revoke_usage", "SELECT recsys._revoke_usage($1, $2::oid)");
}

Datum
recsys_detach(PG_FUNCTION_ARGS)
{
	Managed *model = managed_begin("detach", OPTIONAL_TEXT(0), false);

	managed_query(model, "SELECT recsys._detach($1)", 0, NULL);
	managed_end(model);
	PG_RETURN_VOID();
}

static void
require_same_feedback(const Jsonb *facts, Feedback feedback)
{
	const char *trained = facts_text(facts, "feedback");

	if (trained != NULL && strcmp(trained, feedback_name(feedback)) != 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("source has other feedback than the model was trained on"),
				errdetail("That of source is \"%s\", and that of the model is \"%s\".",
						  feedback_name(feedback), trained),
				errhint("To change the feedback, use recsys.train with replace => true."));
}

/* attach(model, source, items, history) */
Datum
recsys_attach(PG_FUNCTION_ARGS)
{
	Managed *model = managed_begin("attach", OPTIONAL_TEXT(0), false);
	Jsonb *facts = managed_facts(model);
	Views views = {
		.source = input_from(model, OPTIONAL_TEXT(1), facts, "source"),
		.items = input_from(model, OPTIONAL_TEXT(2), facts, "items"),
		.history = input_from(model, OPTIONAL_TEXT(3), facts, "history"),
	};
	Options given;
	Options settings;

	options_from_jsonb(facts_object(facts, "options"), ANY_ALGORITHM, NULL, &given);
	options_from_jsonb(facts_object(facts, "settings"), ANY_ALGORITHM, NULL, &settings);
	views_stage(model, &views, facts, feedback_of_option(given.feedback));
	require_same_feedback(facts, views.columns.feedback);
	views_check_row_security(model, &views,
							 settings.history == HISTORY_STORED && given.history != HISTORY_STORED);
	views_install(model, &views);
	if (settings.history != HISTORY_STORED)
		advise_on_history(views.history.view);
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
		cache_forget(model->table);
	}
	else
		ereport(NOTICE, errmsg("model \"%s\" does not exist, skipping", model->schema));
	managed_end(model);
	PG_RETURN_VOID();
}
