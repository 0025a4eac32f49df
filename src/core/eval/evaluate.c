/*
 * evaluate.c
 *		Measures a model on held-out rows, through the scorers that serve it.
 *
 * Threads write each user's figures to that user's own place, and one thread
 * then takes the means, so the result does not depend on their number.
 */
#include "core/eval/evaluate.h"

#include <math.h>
#include <stdatomic.h>

/* The metrics before this one are found from a user's list alone. */
#define N_LIST_METRICS METRIC_DIVERSITY

Status
visit_lists(Job *job, const Model *model, const Answers *answers, uint32_t k, PageVisitor visitor,
			void *argument)
{
	JobMark mark = job_mark(job);
	Request request = {.count = k, .include_seen = answers->include_seen};
	Bulk bulk;

	if (job_failed(job))
		return job->status;
	answers_bulk(job, model, answers, &bulk);
	bulk_visit_pages(&bulk, answers->users, answers->count, &request, visitor, argument);
	job_release(job, mark);
	return job->status;
}

typedef struct Judging
{
	const Model *model;
	const Answers *answers;
	uint32_t k;
	double *figures;	 /* users x N_LIST_METRICS */
	atomic_bool *listed; /* by item */
} Judging;

/* Popularity's list for the user is the items whose place in its order is below this. */
static uint32_t
popular_list_end(const Judging *work, const Profile *profile)
{
	const Model *model = work->model;
	uint32_t end = 0;

	for (uint32_t taken = 0; taken < work->k && end < model->items.count; end++)
	{
		int64_t pair = profile_find(profile, model->by_popularity[end]);

		taken += work->answers->include_seen || pair < 0 || !profile_had_pair(profile, pair);
	}
	return end;
}

static void
judge_list(void *argument, const ListPage *page, size_t position)
{
	const Judging *work = argument;
	const Model *model = work->model;
	double *figures = work->figures + position * N_LIST_METRICS;
	Hits hits = answers_mark(work->answers, position, page->items, page->count);
	uint32_t popular_end = popular_list_end(work, page->profile);
	double surprises = 0;
	double bits = 0;

	for (Metric metric = 0; metric <= METRIC_MRR; metric++)
		figures[metric] = hits_metric(&hits, metric, work->answers->relevant[position], work->k);

	for (uint32_t place = 0; place < page->count; place++)
	{
		uint32_t item = page->items[place].item;

		surprises +=
			model->ties[item] >= popular_end && answers_contain(work->answers, position, item);
		bits += log2((model->n_users + 1.0) / (model->item_users[item] + 1.0));
		atomic_store_explicit(&work->listed[item], true, memory_order_relaxed);
	}
	figures[METRIC_SERENDIPITY] = surprises / work->k;
	figures[METRIC_NOVELTY] = page->count > 0 ? bits / page->count : NAN;
}

static void
evaluate_lists(Job *job, const Model *model, const Holdout *holdout, const Criteria *criteria,
			   Tally *tallies)
{
	Answers answers;
	Judging work = {model, &answers, criteria->k};
	double listed = 0;
	double users = 0;

	if (criteria->stepwise)
		steps_find(job, holdout, criteria->threshold, criteria->include_seen, UINT32_MAX, &answers);
	else
		answers_find(job, holdout, criteria->threshold, criteria->include_seen, &answers);
	work.figures = NEW_ROWS(job, double, answers.count, N_LIST_METRICS);
	work.listed = NEW_ZERO(job, atomic_bool, model->items.count);
	if (visit_lists(job, model, &answers, work.k, judge_list, &work) != JOB_OK)
		return;

	for (uint32_t k = 0; k < answers.count; k++)
		users += k == 0 || answers.askers[k] != answers.askers[k - 1];
	tally_add(&tallies[METRIC_USERS], users);
	if (criteria->stepwise)
		tally_add(&tallies[METRIC_STEPS], answers.count);
	if (answers.count == 0)
		return;
	for (size_t k = 0; k < (size_t) answers.count * N_LIST_METRICS && !job_stops_at(job, k); k++)
		tally_add(&tallies[k % N_LIST_METRICS], work.figures[k]);
	for (uint32_t item = 0; item < model->items.count; item++)
		listed += work.listed[item];
	tally_add(&tallies[METRIC_COVERAGE], listed / model->items.count);
	measure_diversity(job, model, holdout, &answers, work.k, &tallies[METRIC_DIVERSITY]);
}

typedef struct Predicting
{
	const Holdout *holdout;
	uint32_t *tested; /* the users of the test who have events in it */
	double *errors;
} Predicting;

static void
predict_user(void *argument, Scorer *scorer, const UserHistory *history, size_t position)
{
	const Predicting *work = argument;
	const Log *test = &work->holdout->test;
	Events events = log_events(test, work->tested[position]);
	double *errors = work->errors + test->starts[work->tested[position]];
	Profile *profile = profile_create(scorer, model_predictor(scorer->model), history);
	Pair pair = {0};

	for (uint32_t k = 0; k < events.count; k++)
		errors[k] = NAN;
	while (profile != NULL && events_next_pair(test->feedback, &events, &pair))
		errors[pair.first] =
			predict_item(scorer, profile, holdout_item(work->holdout, pair.item)) - pair.value;
	profile_free(scorer, profile);
}

double *
prediction_errors(Job *job, const Model *model, const Holdout *holdout)
{
	const Log *test = &holdout->test;
	double *errors = NEW(job, double, log_size(test));
	JobMark mark = job_mark(job);
	Predicting work = {holdout, NEW(job, uint32_t, test->n_users), errors};
	uint32_t *users = NEW(job, uint32_t, test->n_users);
	size_t count = 0;
	Bulk bulk;

	if (job_failed(job))
		return NULL;
	for (uint32_t user = 0; user < test->n_users; user++)
		if (log_events(test, user).count > 0)
		{
			work.tested[count] = user;
			users[count++] = holdout_user(holdout, user);
		}
	bulk_init(&bulk, job, model, &holdout->history, holdout->user_ids);
	bulk.attributes = holdout->attributes;
	bulk.attribute_rows = work.tested;
	bulk_visit(&bulk, users, count, predict_user, &work);
	job_release(job, mark);
	return job_failed(job) ? NULL : errors;
}

static void
evaluate_predictions(Job *job, const Model *model, const Holdout *holdout, Tally *tallies)
{
	double *errors = prediction_errors(job, model, holdout);

	for (uint64_t k = 0; errors != NULL && k < log_size(&holdout->test) && !job_stops_at(job, k);
		 k++)
	{
		tally_add(&tallies[METRIC_RMSE], errors[k] * errors[k]);
		tally_add(&tallies[METRIC_MAE], fabs(errors[k]));
	}
}

/* A row here is a hit.  It is cold if its user has no history, or its item no users. */
static void
count_rows(Job *job, const Model *model, const Holdout *holdout, Tally *tallies)
{
	double rows = 0;
	double cold_rows = 0;
	double cold_users = 0;

	for (uint32_t user = 0; user < holdout->test.n_users && job_poll(job) == JOB_OK; user++)
	{
		Events events = log_events(&holdout->test, user);
		bool cold = holdout_user(holdout, user) == NO_INDEX;
		double earlier_rows = rows;
		Pair pair = {0};

		while (events_next_hit(holdout->test.feedback, &events, &pair))
		{
			uint32_t item = holdout_item(holdout, pair.item);

			rows++;
			cold_rows += cold || item == NO_INDEX || model->item_users[item] == 0;
		}
		cold_users += cold && rows > earlier_rows;
	}
	tally_add(&tallies[METRIC_ROWS], rows);
	tally_add(&tallies[METRIC_COLD_ROWS], cold_rows);
	tally_add(&tallies[METRIC_COLD_USERS], cold_users);
}

Status
evaluate_model(Job *job, const Model *model, const Holdout *holdout, const Criteria *criteria,
			   Evaluation *evaluation)
{
	JobMark mark = job_mark(job);

	job_progress(job, "evaluating", 0, 0);
	count_rows(job, model, holdout, evaluation->tallies);
	evaluate_lists(job, model, holdout, criteria, evaluation->tallies);
	if (model->feedback != FEEDBACK_EVENTS && holdout->test.feedback == model->feedback)
		evaluate_predictions(job, model, holdout, evaluation->tallies);
	job_release(job, mark);
	return job->status;
}

Measure
evaluation_measure(const Evaluation *evaluation, Metric metric)
{
	const Tally *tally = &evaluation->tallies[metric];
	Measure measure = {tally->mean, tally_error(tally)};

	if (tally->count == 0)
		return (Measure){NAN, NAN};
	if (metric >= METRIC_USERS)
		return (Measure){round(tally->mean * tally->count), NAN};

	/* The root's error follows from the mean square's: d sqrt(x) = dx / (2 sqrt(x)). */
	if (metric == METRIC_RMSE && tally->mean > 0)
		return (Measure){sqrt(measure.value), measure.error / (2 * sqrt(measure.value))};
	return measure;
}
