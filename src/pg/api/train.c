/*
 * train.c
 *		recsys.train and recsys.retrain.
 *
 * Both read through the model's views, fit, and publish by inserting rows, so
 * readers are never blocked and an abort leaves no trace.  Everything that can
 * be refused without reading the data is refused first.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/model/format.h"
#include "core/train/ensemble.h"
#include "pg/api/arguments.h"
#include "pg/api/guards.h"
#include "pg/common/backend.h"
#include "pg/common/json_options.h"
#include "pg/source/kinds.h"
#include "pg/source/users.h"
#include "pg/store/advice.h"
#include "pg/store/loader.h"

PG_FUNCTION_INFO_V1(recsys_train);
PG_FUNCTION_INFO_V1(recsys_retrain);

static bool
asked_to_store_history(const Run *run)
{
	return json_has(run->given, "history", "stored");
}

static bool
stores_history(const Run *run)
{
	return asked_to_store_history(run) || algorithms[run->algorithm].needs_history;
}

static void
check_row_security(const Run *run)
{
	views_check_row_security(run->managed, &run->views,
							 stores_history(run) && !asked_to_store_history(run));
}

static void
begin_job(Run *run, const char *activity)
{
	const Views *views = &run->views;

	run->context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys training", ALLOCSET_SMALL_SIZES);
	run->job = backend_job(run->context);
	algorithm_check(run->job, run->algorithm, views->columns.feedback,
					OidIsValid(views->inputs.items.view));
	backend_check(run->job);
	kinds_check_target(&views->columns, &run->options);
	check_row_security(run);
	backend_report_begin(run->job, activity);
}

/* The trainer stored the source's rows, which are only a part of this history. */
static void
store_own_history(Run *run)
{
	Source *source = source_of_relation("history", run->views.inputs.history.view);
	Dataset history =
		reader_load_for_model(run->job, &run->model, source, &run->model.items, BAD_ROWS_FAIL);

	run->model.users = history.users;
	run->model.history = history.log;
}

static void
read_source(Run *run)
{
	const Views *views = &run->views;
	Source *items = OidIsValid(views->inputs.items.view) ?
						source_of_relation("items", views->inputs.items.view) :
						NULL;

	run->rows = reader_load(run->job, source_of_relation("source", views->inputs.source.view),
							&views->columns, items, &run->options, &run->dataset);
	if (OidIsValid(views->inputs.users.view))
		users_load(run->job, source_of_relation("users", views->inputs.users.view),
				   views->columns.user, NULL, &run->dataset);

	/* Only now is it known which tables the source's functions read. */
	check_row_security(run);
}

static void
fit(Run *run)
{
	train_model(run->job, &run->dataset, run->algorithm, &run->options, &run->settings, &run->model,
				&run->validation);
	backend_check(run->job);
	run->model.settings = settings_to_json(&run->settings, NULL);
	run->model.settings_length = strlen(run->model.settings);
	if (stores_history(run) && run->views.inputs.history.text != NULL)
		store_own_history(run);

	/* An algorithm that stores the neighbours' rows still reads the user's own live. */
	if (stores_history(run) && !asked_to_store_history(run))
		run->settings.used.history = HISTORY_LIVE;
}

static void
report_validation(const Run *run)
{
	char summary[SUMMARY_SIZE];

	if (validation_summary(&run->validation, summary) != NULL)
		ereport(NOTICE, errmsg("%s", summary));
	else if (run->options.validate == 1 && run->algorithm != ALGORITHM_AUTO)
		ereport(NOTICE, errmsg("there are too few interactions to validate the model"));

	if (run->options.rerank == 1 && !model_has_second_stage(&run->model))
		ereport(NOTICE, errmsg("there are too few held-out rows to learn a second stage"));
	else if (run->validation.overruled)
		ereport(NOTICE,
				errmsg("the model has no second stage, which would overrule the options given"),
				errhint("Leave those out, or settle it with the option \"rerank\"."));
}

static void
add_contest(StringInfo json, const Contest *contest, const char *metric, const char *counted)
{
	if (contest->count == 0)
		return;
	json_add_number(json, metric, round(contest->score * 1e4) / 1e4);
	json_add_number(json, psprintf("popularity_%s", metric),
					round(contest->popularity * 1e4) / 1e4);
	json_add_number(json, psprintf("%s_stderr", metric), round(contest->error * 1e4) / 1e4);
	json_add_number(json, counted, (double) contest->count);
}

static const char *
describe_scales(const Kinds *kinds)
{
	StringInfo json = json_begin();
	ListCell *cell;

	foreach(cell, kinds_names(kinds))
		json_add_number(json, lfirst(cell),
						round(kinds->scales[foreach_current_index(cell)] * 1e4) / 1e4);
	return json->data;
}

static const char *
describe_metrics(const Validation *validation, const Kinds *kinds)
{
	StringInfo json = json_begin();

	if (kinds_present(kinds))
		json_add(json, "event_weights", describe_scales(kinds));
	if (validation->chosen[0] != '\0')
		json_add_string(json, "chosen", validation->chosen);
	else if (!validation_has_metrics(validation) && !kinds_present(kinds))
		return "null";
	if (validation_has_metrics(validation))
	{
		json_add_string(json, "split", validation->split);
		json_add(json, "beats_popularity", validation_wins(validation) ? "true" : "false");
	}
	if (validation->reranked)
		json_add(json, "reranked", "true");
	add_contest(json, &validation->ndcg, "ndcg", "users");
	add_contest(json, &validation->short_ndcg, "short_ndcg", "short_users");
	add_contest(json, &validation->rmse, "rmse", "pairs");
	return json->data;
}

/* The facts that recsys_versions shows, and that retrain and its guards start from. */
static Jsonb *
describe_version(const Run *run, size_t size)
{
	const Model *model = &run->model;
	long duration = TimestampDifferenceMilliseconds(run->began, GetCurrentTimestamp());
	StringInfo json = json_begin();

	json_add_string(json, "algorithm", algorithms[run->algorithm].name);
	json_add_string(json, "feedback", feedback_name(model->feedback));
	json_add_number(json, "users", model->n_users);
	json_add_number(json, "items", model->items.count);
	json_add_number(json, "items_with_users", items_with_users(model));
	json_add_number(json, "listed", items_listed(run));
	json_add_number(json, "interactions", model->n_pairs);
	if (kinds_present(&model->kinds))
	{
		json_add_strings(json, "event_types", kinds_names(&model->kinds));
		json_add_number(json, "hits", log_count_hits(run->job, &run->dataset.log));
	}
	if (model->attributes.n_columns > 0)
		json_add_number(json, "attributes", attributes_known(run));
	json_add_number(json, "tuned_on", run->tuned_on > 0 ? run->tuned_on : model->n_pairs);
	json_add_number(json, "rows", run->rows.read - run->rows.skipped);
	json_add_number(json, "skipped", run->rows.skipped);
	json_add_string(json, "duration", psprintf("%ld ms", duration));
	json_add_number(json, "size", size);
	json_add(json, "options", json_to_text(run->given));
	json_add(json, "settings", settings_to_json(&run->settings, run->given));
	json_add(json, "metrics", describe_metrics(&run->validation, &model->kinds));
	return json_parse(json->data);
}

/* Ends the job, and returns the row of type recsys.training. */
static Datum
publish(Run *run)
{
	size_t size = 0;
	StoredVersion previous = store_latest(run->managed->table);
	const char *bytes;
	int64 version;
	Datum result;

	job_progress(run->job, "encoding", 0, 0);
	bytes = model_encode(run->job, &run->model, LAYOUT_STORED, &size);
	backend_check(run->job);
	version = managed_write(run->managed, run->job, bytes, size);
	result = MANAGED_QUERY(run->managed, "SELECT recsys._publish($1, $2, $3)", ARG_INT8(version),
						   ARG_JSONB(describe_version(run, size)));
	job_progress(run->job, "caching", 0, 0);
	loader_publish(run->managed, &previous, bytes);
	backend_report_end(run->job);
	report_validation(run);
	MemoryContextDelete(run->context);

	/* A composite value needs its full header back, which a tuple may have shortened. */
	return PointerGetDatum(PG_DETOAST_DATUM(result));
}

/* NULL for a new model, and for one that has lost its versions. */
static Jsonb *
facts_to_replace(const Managed *managed, bool replace)
{
	if (!OidIsValid(managed->table) || store_latest(managed->table).number == 0)
		return NULL;
	if (!replace)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("model \"%s\" already exists", managed->schema),
				errhint("Refresh it with recsys.retrain(%s), redefine it with replace => true, or "
						"name another model.",
						quote_literal_cstr(managed->schema)));
	return managed_find_facts(managed);
}

static void
refuse_if_pinned(const Managed *managed, const Jsonb *facts)
{
	if (json_has(facts, "pinned", "true"))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("model \"%s\" is pinned to version %s", managed->schema,
					   json_get_text(facts, "version")),
				errdetail("It has been rolled back."),
				errhint("To move on, repeat the call with force => true."));
}

/* Such a model works, so this is no error; but it can list nothing that it has learned of. */
static void
warn_if_catalogue_is_unrelated(const Run *run)
{
	if (run->dataset.catalogue != NULL && items_listed(run) <= 0)
		ereport(WARNING, errmsg("items has none of the source's items"),
				errdetail("Lists hold only items that it has."),
				errhint("Check that item_id is the same key in both."));
}

static void
notice_if_times_are_missing(const Run *run)
{
	const Options *options = &run->options;

	if (!OidIsValid(run->views.columns.time_type) &&
		(options->half_life > 0 || options->repeat_half_life > 0 ||
		 options->popularity_half_life > 0 || options->trend_half_life > 0 || options->trend > 0 ||
		 options->trending_days > 0))
		ereport(NOTICE, errmsg("half-lives and trends have no effect, since source has no times"),
				errhint("Select a timestamp or a date AS occurred_at."));
}

/* train('ratings', 'als') is valid, but seldom means what was intended. */
static void
notice_if_named_as_algorithm(const char *model)
{
	AlgorithmId named = algorithm_find(model);

	if (named != N_ALGORITHMS && named != ALGORITHM_AUTO)
		ereport(NOTICE, errmsg("\"%s\" is the model's name, and its algorithm is auto", model),
				errhint("To choose the algorithm, give algorithm => '%s'.", model));
}

/* A replace that changes nothing is a retrain by another name, and probably as unattended. */
static bool
repeats_version(const Run *run, const Jsonb *facts, const Inputs *former)
{
	return json_has(facts, "algorithm", algorithms[run->algorithm].name) &&
		   json_has(facts, "options", json_to_text(run->given)) &&
		   compareJsonbContainers(&inputs_to_json(former)->root,
								  &inputs_to_json(&run->views.inputs)->root) == 0;
}

/* train(source, model, algorithm, items, history, options, replace, force, users) */
Datum
recsys_train(PG_FUNCTION_ARGS)
{
	Run run = {.began = GetCurrentTimestamp(), .algorithm = ALGORITHM_AUTO};
	Inputs *inputs = &run.views.inputs;
	bool force = OPTIONAL_FLAG(7);
	bool is_new;
	Inputs former;
	Jsonb *facts;
	Datum result;

	if (!PG_ARGISNULL(2))
		run.algorithm = algorithm_from_name(text_to_cstring(PG_GETARG_TEXT_PP(2)));
	options_from_jsonb(OPTIONAL_JSONB(5), run.algorithm, NULL, &run.options);
	run.given = options_still_valid(OPTIONAL_JSONB(5));

	run.managed = managed_begin("train", OPTIONAL_TEXT(1), true);
	is_new = !OidIsValid(run.managed->table);
	facts = facts_to_replace(run.managed, OPTIONAL_FLAG(6));
	if (!force)
		refuse_if_pinned(run.managed, facts);
	if (is_new && run.algorithm == ALGORITHM_AUTO)
		notice_if_named_as_algorithm(run.managed->schema);
	*inputs = former = inputs_present(run.managed, facts);
	inputs->source = (Input){.text = OPTIONAL_STRING(0), .path = run.managed->caller_path};
	input_change(run.managed, &inputs->items, OPTIONAL_TEXT(3));
	input_change(run.managed, &inputs->history, OPTIONAL_TEXT(4));
	input_change(run.managed, &inputs->users, OPTIONAL_TEXT(8));
	views_stage(run.managed, &run.views, facts, feedback_of_option(run.options.feedback));

	/* A new model has no readers to block, and a name that is taken should fail early. */
	if (is_new)
		views_install(run.managed, &run.views);
	begin_job(&run, "train");
	notice_if_times_are_missing(&run);
	read_source(&run);
	fit(&run);
	if (facts != NULL && !force)
		guards_check(&run, facts, repeats_version(&run, facts, &former) ? ERROR : WARNING);
	warn_if_catalogue_is_unrelated(&run);
	if (!is_new)
		inputs_copy_to_versions(run.managed, &former);
	result = publish(&run);
	if (!is_new)
		views_install(run.managed, &run.views);

	if (!asked_to_store_history(&run))
		advise_on_history(inputs->history.view);
	advise_on_users(inputs->users.view);
	managed_end(run.managed);
	return result;
}

/* Is auto left to decide on a second stage? */
static bool
leaves_rerank_open(const Options *given)
{
	return !option_is_set(given->rerank) && !options_shape_formula(given);
}

/*
 * Settings that auto chose for one horizon and target, or without a say on rerank, do not
 * suit a change there.
 */
static bool
outdates_settings(const Options *before, const Options *given)
{
	return option_value(before->horizon, -1) != option_value(given->horizon, -1) ||
		   strcmp(before->target != NULL ? before->target : "",
				  given->target != NULL ? given->target : "") != 0 ||
		   (leaves_rerank_open(given) && !leaves_rerank_open(before));
}

/* Sets the options that the user has given by now, and those to train with.  Returns retune. */
static bool
choose_options(Run *run, const Jsonb *facts, Jsonb *changes, bool retune)
{
	Options *options = &run->options;
	Jsonb *former = options_still_valid(json_get_object(facts, "options"));
	Options before;
	Options given;

	options_from_jsonb(changes, run->algorithm, NULL, options);
	if (option_is_set(options->feedback) && options->feedback != run->views.columns.feedback)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("retrain cannot change the option \"feedback\""),
				errhint("Use recsys.train with replace => true."));

	run->given = options_still_valid(json_merge(former, changes));
	options_from_jsonb(former, ANY_ALGORITHM, NULL, &before);
	options_from_jsonb(run->given, ANY_ALGORITHM, NULL, &given);
	if (retune || (run->algorithm == ALGORITHM_AUTO && outdates_settings(&before, &given)))
	{
		*options = given;
		return true;
	}
	options_from_jsonb(options_still_valid(json_merge(json_get_object(facts, "settings"), changes)),
					   ANY_ALGORITHM, NULL, options);

	/* A second stage that auto chose gives way to the user's own weights. */
	if (options->rerank == 1 && !option_is_set(given.rerank) && options_shape_formula(&given))
		options->rerank = NAN;
	return false;
}

/* retrain(model, retune, force, options) */
Datum
recsys_retrain(PG_FUNCTION_ARGS)
{
	Run run = {.began = GetCurrentTimestamp()};
	bool force = OPTIONAL_FLAG(2);
	bool retune;
	Jsonb *facts;
	Datum result;

	run.managed = managed_begin("retrain", OPTIONAL_TEXT(0), false);
	facts = managed_facts(run.managed);
	views_open(run.managed, &run.views, facts);
	if (!force)
		refuse_if_pinned(run.managed, facts);
	run.algorithm = algorithm_from_name(json_get_text(facts, "algorithm"));
	retune = choose_options(&run, facts, OPTIONAL_JSONB(3), OPTIONAL_FLAG(1));

	begin_job(&run, "retrain");
	read_source(&run);
	if (!retune)
		guards_review_settings(&run, facts);
	fit(&run);
	if (!force)
		guards_check(&run, facts, ERROR);
	result = publish(&run);
	managed_end(run.managed);
	return result;
}
