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
#include "pg/api/arguments.h"
#include "pg/api/backend.h"
#include "pg/api/guards.h"
#include "pg/api/json_options.h"
#include "pg/store/advice.h"

PG_FUNCTION_INFO_V1(recsys_train);
PG_FUNCTION_INFO_V1(recsys_retrain);

static bool
stores_history(const Run *run)
{
	return run->options.history == HISTORY_STORED || algorithms[run->algorithm].needs_history;
}

static void
check_row_security(const Run *run)
{
	Options given;

	options_from_jsonb(run->given, ANY_ALGORITHM, NULL, &given);
	views_check_row_security(run->managed, &run->views,
							 stores_history(run) && given.history != HISTORY_STORED);
}

static void
begin_job(Run *run, const char *activity)
{
	const Views *views = &run->views;

	run->context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys training", ALLOCSET_SMALL_SIZES);
	run->job = backend_job(run->context);
	algorithm_check(run->job, run->algorithm, views->columns.feedback,
					OidIsValid(views->items.view));
	backend_check(run->job);
	check_row_security(run);
	backend_report_begin(run->job, activity);
}

/* The trainer stored the source's rows, which are only a part of this history. */
static void
store_own_history(Run *run)
{
	Source *source = source_of_relation("history", run->views.history.view);
	Dataset history =
		reader_load_for_model(run->job, &run->model, source, &run->model.items, BAD_ROWS_FAIL);

	run->model.users = history.users;
	run->model.history = history.log;
}

static void
read_source(Run *run)
{
	const Views *views = &run->views;
	Source *items =
		OidIsValid(views->items.view) ? source_of_relation("items", views->items.view) : NULL;

	run->rows = reader_load(run->job, source_of_relation("source", views->source.view),
							&views->columns, items, &run->options, &run->dataset);

	/* Only now is it known which tables the source's functions read. */
	check_row_security(run);
}

static void
fit(Run *run)
{
	train_model(run->job, &run->dataset, run->algorithm, &run->options, &run->model,
				&run->validation);
	backend_check(run->job);
	if (stores_history(run) && run->views.history.text != NULL)
		store_own_history(run);
}

static void
report_validation(const Run *run)
{
	const char *summary = validation_summary(run->job, &run->validation);

	if (summary != NULL)
		ereport(NOTICE, errmsg("%s", summary));
	else if (run->options.validate == 1 && run->algorithm != ALGORITHM_AUTO)
		ereport(NOTICE, errmsg("there are too few interactions to validate the model"));
}

/* The JSON that recsys_versions shows, and that retrain starts from. */
static char *
describe_version(const Run *run, size_t size)
{
	const Model *model = &run->model;
	const char *settings = options_to_json(run->job, &run->options);
	const char *metrics = validation_to_json(run->job, &run->validation);

	backend_check(run->job);
	return psprintf("{\"algorithm\": \"%s\", \"feedback\": \"%s\", \"users\": %u, \"items\": %u, "
					"%s, \"interactions\": %lld, \"skipped\": %lld, "
					"\"duration\": \"%ld ms\", \"size\": %zu, \"options\": %s, \"settings\": %s, "
					"\"metrics\": %s}",
					algorithms[run->algorithm].name, feedback_name(model->feedback), model->n_users,
					model->items.count, guards_facts(run), (long long) model->n_pairs,
					(long long) run->rows.skipped,
					TimestampDifferenceMilliseconds(run->began, GetCurrentTimestamp()), size,
					run->given != NULL ? JsonbToCString(NULL, &run->given->root, 0) : "{}",
					settings, metrics != NULL ? metrics : "null");
}

/* Ends the job, and returns the row of type recsys.training. */
static Datum
publish(Run *run)
{
	size_t size = 0;
	const char *bytes;
	int64 version;
	Datum result;

	job_progress(run->job, "encoding", 0, 0);
	bytes = model_encode(run->job, &run->model, LAYOUT_STORED, &size);
	backend_check(run->job);
	version = managed_write(run->managed, run->job, bytes, size);
	result = MANAGED_QUERY(run->managed, "SELECT recsys._publish($1, $2::bigint, $3::jsonb)",
						   psprintf("%lld", (long long) version), describe_version(run, size));
	backend_report_end(run->job);
	report_validation(run);
	MemoryContextDelete(run->context);

	/* A composite value needs its full header back, which a tuple may have shortened. */
	return PointerGetDatum(PG_DETOAST_DATUM(result));
}

static Jsonb *
facts_to_replace(const Managed *managed, bool replace)
{
	if (!OidIsValid(managed->table))
		return NULL;
	if (!replace)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("model \"%s\" already exists", managed->schema),
				errhint("Refresh it with recsys.retrain(%s), redefine it with replace => true, or "
						"name another model.",
						quote_literal_cstr(managed->schema)));
	return managed_facts(managed);
}

/* Such a model works, so this is no error; but it can list nothing that it has learned of. */
static void
warn_if_catalogue_is_unrelated(const Run *run)
{
	const Catalogue *catalogue = run->dataset.catalogue;

	if (catalogue != NULL &&
		items_with_users(&run->model) + catalogue->n_listed <= run->model.items.count)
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
		 options->popularity_half_life > 0 || options->trend_half_life > 0 || options->trend > 0))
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

/* train(source, model, algorithm, items, history, options, replace) */
Datum
recsys_train(PG_FUNCTION_ARGS)
{
	Run run = {.began = GetCurrentTimestamp(), .algorithm = ALGORITHM_AUTO};
	Views *views = &run.views;
	Jsonb *facts;
	Datum result;

	if (!PG_ARGISNULL(2))
		run.algorithm = algorithm_from_name(text_to_cstring(PG_GETARG_TEXT_PP(2)));
	run.given = OPTIONAL_JSONB(5);
	options_from_jsonb(run.given, run.algorithm, NULL, &run.options);

	run.managed = managed_begin("train", OPTIONAL_TEXT(1), true);
	facts = facts_to_replace(run.managed, OPTIONAL_FLAG(6));
	if (facts == NULL && run.algorithm == ALGORITHM_AUTO)
		notice_if_named_as_algorithm(run.managed->schema);
	views->source = input_from(run.managed, OPTIONAL_TEXT(0), NULL, "source");
	views->items = input_from(run.managed, OPTIONAL_TEXT(3), NULL, "items");
	views->history = input_from(run.managed, OPTIONAL_TEXT(4), NULL, "history");
	views_stage(run.managed, views, facts, feedback_of_option(run.options.feedback));

	/* A new model has no readers to block, and a name that is taken should fail early. */
	if (facts == NULL)
		views_install(run.managed, views);
	begin_job(&run, "train");
	notice_if_times_are_missing(&run);
	read_source(&run);
	fit(&run);
	warn_if_catalogue_is_unrelated(&run);
	result = publish(&run);
	if (facts != NULL)
		views_install(run.managed, views);

	if (!stores_history(&run))
		advise_on_history(views->history.view);
	managed_end(run.managed);
	return result;
}

/* retrain(model, retune, force) */
Datum
recsys_retrain(PG_FUNCTION_ARGS)
{
	Run run = {.began = GetCurrentTimestamp()};
	bool force = OPTIONAL_FLAG(2);
	const char *algorithm;
	Jsonb *facts;
	Datum result;

	run.managed = managed_begin("retrain", OPTIONAL_TEXT(0), false);
	facts = managed_facts(run.managed);
	views_open(run.managed, &run.views, facts);
	MANAGED_QUERY(run.managed, "SELECT recsys._check_retrain($1, $2::boolean)",
				  force ? "true" : "false");

	algorithm = facts_text(facts, "algorithm");
	run.algorithm = algorithm_from_name(algorithm != NULL ? algorithm : "");
	run.given = facts_object(facts, "options");
	options_from_jsonb(OPTIONAL_FLAG(1) ? run.given : facts_object(facts, "settings"),
					   ANY_ALGORITHM, NULL, &run.options);

	begin_job(&run, "retrain");
	read_source(&run);
	if (!OPTIONAL_FLAG(1))
		guards_review_settings(&run, facts);
	fit(&run);
	if (!force)
		guards_check(&run, facts);
	result = publish(&run);
	managed_end(run.managed);
	return result;
}
