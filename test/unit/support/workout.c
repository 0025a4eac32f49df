/*
 * Puts an algorithm through all that the core does with a model.
 */
#include "support/workout.h"

#include <stdio.h>

#include "core/eval/evaluate.h"
#include "core/eval/validation.h"
#include "core/list/bulk.h"
#include "core/math/blas.h"
#include "core/model/format.h"

#define LIST_LENGTH 5
#define SERVED_USERS 3

static Options
choose_options(const Workout *workout, bool has_times)
{
	Options options;

	options_init(&options);
	options.factors = 4;
	options.iterations = 5;
	options.validate = workout->with_extras;
	if (workout->with_extras)
	{
		options.trend = options.repeat_weight = options.content_weight = 0.5;
		options.half_life = 60;
		options.dimensions = 3;
		options.exact_items = 8;
		if (has_times && workout->algorithm == ALGORITHM_AUTO)
			options.horizon = HORIZON_NEXT;
	}
	return options;
}

static void
serve_user(Scorer *scorer, const Log *log, uint32_t user, Workout *workout)
{
	const Model *model = scorer->model;
	Request request = {.count = LIST_LENGTH,
					   .history = {log_events(log, user), .stored_user = user},
					   .include_seen = true,
					   .diversity = 0.5};
	Profile *predicting = profile_create(scorer, model_predictor(model), &request.history);
	Explanation explanation;

	if (predicting == NULL)
		return;
	for (int similar = 0; similar <= 1; similar++)
	{
		const uint32_t first = 0;
		ListPage page;

		request.like = similar ? &first : NULL;
		page = list_page(scorer, &request);
		for (uint32_t k = 0; k < page.count; k++)
			workout->not_finite |= !isfinite(page.items[k].score) ||
								   !isfinite(predict_item(scorer, predicting, page.items[k].item));
		page_free(scorer, &page);
	}

	explain_item(scorer, predicting, 0, &explanation);
	job_free(scorer->job, explanation.reasons);
	profile_free(scorer, predicting);
}

/* The first round makes the scorer's scratch space, which the second must reuse. */
static void
serve_users(Job *job, const Model *model, const Log *log, Workout *workout)
{
	Scorer scorer = scorer_for(job, model);
	size_t available = 0;

	for (int round = 0; round < 2; round++)
	{
		available = job_available(job);
		for (uint32_t user = 0; user < MIN(log->n_users, SERVED_USERS); user++)
			serve_user(&scorer, log, user, workout);
	}
	workout->leaked |= job_available(job) < available;
}

static void
serve_bulk(Job *job, const Model *model, const Log *log)
{
	Holdout holdout = {.history = *log, .test = *log};
	Evaluation evaluation = {0};
	Scored entries[LIST_LENGTH];
	Bulk bulk;
	Top top;

	bulk_init(&bulk, job, model, log, NULL);
	top_init(&top, entries, LIST_LENGTH);
	bulk_audience(&bulk, 0, &top);
	top_init(&top, entries, LIST_LENGTH);
	bulk_similar_users(&bulk, 0, &top);
	evaluate_model(job, model, &holdout,
				   &(Criteria){LIST_LENGTH, 0, true, model_order(model) != NULL}, &evaluation);
}

static Status
pass_through(Job *job, Model *model, Layout layout)
{
	size_t size;
	char *bytes = model_encode(job, model, layout, &size);

	return bytes != NULL ? model_decode(job, bytes, size, layout, model) : job->status;
}

Status
workout_run(Job *job, Workout *workout)
{
	Dataset dataset = fixture_dataset(job, workout->feedback, workout->rows, workout->n_rows);
	Options options = choose_options(workout, dataset.log.times != NULL);
	Validation validation;
	Settings settings;
	Model model;

	fixture_catalogue(job, &dataset, describe_both_ways);
	if (job_failed(job) || train_model(job, &dataset, workout->algorithm, &options, &settings,
									   &model, &validation) != JOB_OK)
		return job->status;
	if (workout->with_extras && workout->algorithm == ALGORITHM_AUTO)
		fixture_add_second_stage(job, &dataset, &model);
	if (pass_through(job, &model, LAYOUT_STORED) != JOB_OK ||
		model_prepare(job, &model) != JOB_OK || pass_through(job, &model, LAYOUT_IMAGE) != JOB_OK)
		return job->status;
	serve_users(job, &model, &dataset.log, workout);
	serve_bulk(job, &model, &dataset.log);
	return job->status;
}

void
workout_each(void (*check)(Workout workout, const char *label))
{
	/* An emulator keeps memory for each time that OpenBLAS is loaded, so it is loaded once. */
	Job *holder = job_create(1, NULL, NULL);

	blas_hold(holder);
	for (AlgorithmId algorithm = 0; algorithm < N_ALGORITHMS; algorithm++)
		for (Feedback feedback = 0; feedback < FEEDBACK_KINDS; feedback++)
		{
			Job *job = job_create(1, NULL, NULL);
			char label[64];

			(void) snprintf(label, sizeof(label), "%s on feedback %d", algorithms[algorithm].name,
							feedback);
			if (algorithm_check(job, algorithm, feedback, true) == JOB_OK)
				check((Workout){algorithm, feedback}, label);
			job_destroy(job);
		}
	job_destroy(holder);
}
