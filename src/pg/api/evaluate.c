/*
 * evaluate.c
 *		recsys.evaluate: the metrics of a managed model on test rows.
 *
 * The history is read whole, with the caller's rights, as serving would read
 * it; the core then takes out of it any rows that are the test's own.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "core/eval/evaluate.h"
#include "core/eval/overlap.h"
#include "pg/api/arguments.h"
#include "pg/common/backend.h"
#include "pg/common/json_options.h"
#include "pg/source/reader.h"
#include "pg/source/users.h"
#include "pg/store/cache.h"

typedef struct EvaluateOptions
{
	double relevant;
	double include_seen;
	double horizon;
} EvaluateOptions;

static const OptionSpec evaluate_specs[] = {
	{"relevant", OPTION_REAL, offsetof(EvaluateOptions, relevant), -MAX_VALUE, MAX_VALUE},
	{"include_seen", OPTION_BOOLEAN, offsetof(EvaluateOptions, include_seen)},
	{"horizon", OPTION_CHOICE, offsetof(EvaluateOptions, horizon), .choices = horizon_names},
	{0},
};

static Criteria
read_criteria(FunctionCallInfo fcinfo, const Model *model, const Source *test)
{
	Jsonb *json = OPTIONAL_JSONB(3);
	bool has_times = source_find_column(test, "occurred_at") >= 0;
	EvaluateOptions options = {model->weighting.threshold, false, NAN};

	options_check_keys(json, evaluate_specs);
	options_read_specs(json, evaluate_specs, &options);
	if (options.horizon == HORIZON_NEXT && !has_times)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("the horizon \"next\" needs the column \"occurred_at\""),
				errhint("Select it in the test."));
	option_fill(&options.horizon,
				model_order(model) != NULL && has_times ? HORIZON_NEXT : HORIZON_LATER);
	return (Criteria){get_cutoff(fcinfo, 2), options.relevant, options.include_seen != 0,
					  options.horizon == HORIZON_NEXT};
}

static void
put_metrics(const ReturnSetInfo *result, const Evaluation *evaluation, bool rated)
{
	for (Metric metric = 0; metric < N_METRICS; metric++)
	{
		Measure measure = evaluation_measure(evaluation, metric);
		Datum values[] = {CStringGetTextDatum(metric_names[metric]), Float8GetDatum(measure.value),
						  Float8GetDatum(measure.error)};
		bool nulls[] = {false, isnan(measure.value), isnan(measure.error)};

		if (metric == METRIC_STEPS ? !nulls[1] :
									 rated || (metric != METRIC_RMSE && metric != METRIC_MAE))
			tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
}

static void
report_overlap(const Overlap *overlap)
{
	if (overlap->learnt)
		ereport(WARNING, errmsg("the model appears to have been trained on the test rows"),
				errdetail("Its figures then say little about rows that it has not seen."),
				errhint("Train on the other rows only, or let recsys.compare split the source."));
	else if (overlap->doubtful > 0)
		ereport(WARNING,
				errmsg("cannot tell whether users had %llu of the test's pairs before the test",
					   (unsigned long long) overlap->doubtful),
				errdetail("The history has them, and has changed since training. They stay in it, "
						  "as when lists are served, so the figures may be too low."),
				errhint("Select occurred_at in both the source and the test, or keep the test's "
						"rows out of the history."));
	else if (overlap->repeats > 0)
		ereport(NOTICE,
				errmsg("the history already has %llu of the test's pairs, which count as repeats",
					   (unsigned long long) overlap->repeats),
				errdetail("They are hits only under include_seen. Without times, evaluate cannot "
						  "tell a repeat from a row that the model was trained on."),
				errhint("Select occurred_at in both the source and the test."));
}

static Dataset
read_history(Job *job, Oid table, const Model *model)
{
	const Source *history = source_of_relation("history", store_view(table, HISTORY_VIEW));

	if (kinds_present(&model->kinds))
		columns_require_event_type(history);
	return reader_load_for_model(job, model, history, &model->items, BAD_ROWS_SKIP);
}

static void
run_evaluation(FunctionCallInfo fcinfo, Job *job, Oid table, bool has_users,
			   const CachedModel *cached)
{
	const Model *model = &cached->model;
	const Source *source = source_parse("test", get_required(fcinfo, 0, "test"));
	Criteria criteria = read_criteria(fcinfo, model, source);
	Dataset test = reader_load_for_model(job, model, source, NULL, BAD_ROWS_FAIL);
	Dataset history = {.users = model->users, .log = model->history};
	Evaluation evaluation = {0};
	Holdout holdout;
	Overlap overlap;

	if (test.users.count == 0)
		ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND), errmsg("test has no interactions"),
				errhint("Give rows that the model was not trained on."));
	if (model->feedback == FEEDBACK_EVENTS && !kinds_present(&model->kinds) &&
		source_find_column(source, KIND_COLUMN) >= 0)
		ereport(NOTICE, errmsg("the model has no kinds of event, so every row of test counts"),
				errhint("Select only the events that lists should find."));
	if (!cached->stores_history)
		history = read_history(job, table, model);
	if (has_users && model->attributes.n_columns > 0)
		users_load(job, source_of_relation("users", store_view(table, USERS_VIEW)),
				   id_type_served(model->user_kind), &model->attributes, &test);

	overlap = holdout_match(job, model, &history.users, &history.log, &test, &holdout);
	backend_check(job);
	report_overlap(&overlap);
	evaluate_model(job, model, &holdout, &criteria, &evaluation);
	backend_check(job);
	put_metrics((ReturnSetInfo *) fcinfo->resultinfo, &evaluation,
				model->feedback != FEEDBACK_EVENTS);
}

PG_FUNCTION_INFO_V1(recsys_evaluate);

/* The job and all else go with the memory of this call, which the executor resets. */
Datum
recsys_evaluate(PG_FUNCTION_ARGS)
{
	Oid table = store_find(store_schema_name(OPTIONAL_TEXT(1)), false);
	StoredVersion version = store_current(table);
	Job *job = backend_job(CurrentMemoryContext);
	CachedModel *cached;

	InitMaterializedSRF(fcinfo, 0);
	backend_report_begin(job, "evaluate");
	cached = cache_find_version(table, &version);
	cache_pin(cached);
	PG_TRY();
	{
		run_evaluation(fcinfo, job, table, version.has_users, cached);
	}
	PG_FINALLY();
	{
		cache_unpin(cached);
	}
	PG_END_TRY();
	backend_report_end(job);
	return (Datum) 0;
}
