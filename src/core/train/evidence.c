/*
 * evidence.c
 *		Keeps a model from saying more than its users bear out.
 *
 * All that can be learnt of an item with one user is that user's history.  It
 * makes a poor list, and anybody who can name the item could read it.  Trainers
 * need not know: what they made of such items is removed afterwards, so it is
 * in no function's result and not in the stored bytes.
 */
#include "core/train/evidence.h"

#include <string.h>

#include "core/kernels/basic.h"
#include "core/similarity/item_weights.h"

#define DEFAULT_MIN_USERS 2

/* The further users with whom an item's behaviour wholly replaces its description. */
#define USERS_TO_KNOW 29

/* The users with whom a rating model's cosine counts for half. */
#define COSINE_SHRINKAGE 25

/* All of a user's dislikes together count against no more than this many likes. */
#define MOST_DISLIKE 1.5F

/* The parts of a series correlate more than this, and mere neighbours seldom do. */
#define TWIN_CORRELATION 0.47F

/* A vector shorter than this share of a typical pair's has yet to converge to zero. */
#define NEGLIGIBLE_LENGTH 1e-3

uint32_t
cold_users(const Options *options)
{
	return (uint32_t) option_value(options->min_users, DEFAULT_MIN_USERS) - 1;
}

void
fit_item_evidence(Training *training)
{
	const Options *options = &training->settings->used;
	ItemEvidence *evidence = &training->model->evidence;

	evidence->cold_users = cold_users(options);
	evidence->known_users = evidence->cold_users + USERS_TO_KNOW;
	if (training->algorithm == ALGORITHM_AUTO)
		evidence->min_support = (uint32_t) option_value(options->min_support, 0);
	if (training->model->feedback != FEEDBACK_EVENTS)
		evidence->shrinkage = COSINE_SHRINKAGE;
}

/*
 * Under the other algorithms a low_strength is always the user's own, and it
 * then holds for every low rating.  auto finds one by itself: see tune/auto.c.
 */
void
fit_dislikes(Training *training)
{
	const Options *options = &training->settings->used;
	Model *model = training->model;
	const Baseline *baseline = &model->baseline;
	bool as_given = training->algorithm != ALGORITHM_AUTO && options->low_strength > 0;
	float below;

	model->dislikes = (Dislikes){0};
	if (model->feedback == FEEDBACK_EVENTS || !model_links_items(model))
		return;
	below = (float) option_value(options->dislike_below,
								 as_given ? baseline->low : model_indifference(model));
	below = MIN(below, model->weighting.threshold);
	if (below > baseline->low)
		model->dislikes =
			(Dislikes){below, below - baseline->low, MOST_DISLIKE, TWIN_CORRELATION,
					   (uint32_t) option_value(options->dislike_twins, DEFAULT_DISLIKE_TWINS)};
}

static double
square_length(const Factors *factors, uint32_t item)
{
	const float *vector = factors_vector(factors, item);

	return basic_kernels()->dot(vector, vector, PADDED(factors->rank));
}

static void
forget_vectors(Job *job, const uint32_t *item_users, uint32_t n_items, uint32_t cold_users,
			   Factors *factors)
{
	size_t width = PADDED(factors->rank);
	double squares = 0;
	double pairs = 0;
	double least = 0;

	for (uint32_t item = 0; item < n_items && !job_stops_at(job, item * 16UL); item++)
	{
		squares += item_users[item] * square_length(factors, item);
		pairs += item_users[item];
	}
	if (factors->fold_in != FOLD_IN_REGRESSION && pairs > 0)
		least = NEGLIGIBLE_LENGTH * NEGLIGIBLE_LENGTH * squares / pairs;

	for (uint32_t item = 0; item < n_items && !job_stops_at(job, item * 16UL); item++)
		if (item_users[item] <= cold_users || square_length(factors, item) < least)
			memset(factors->vectors + item * width, 0, width * sizeof(float));
}

Status
forget_cold_items(Job *job, const uint32_t *item_users, uint32_t n_items, uint32_t cold_users,
				  Estimator *estimator)
{
	for (uint32_t i = 0; i < estimator->n_signals && !job_failed(job); i++)
	{
		Signal *signal = &estimator->signals[i];

		if (signal->form == FORM_NEIGHBOURS)
			item_weights_prune(job, &signal->neighbours.items, item_users, cold_users + 1, 0);

		/* A learned prior comes with vectors that suit cold items: see posterior_fill_cold. */
		if (signal->form == FORM_FACTORS && signal->factors.regression.learned.precision == NULL)
			forget_vectors(job, item_users, n_items, cold_users, &signal->factors);
	}
	return job->status;
}

/* A ranker has not seen the users whose rating has no strength. */
static Status
settle_ranker(Training *training)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	Model *model = training->model;
	Signal *signal = estimator_find(&model->ranker, FORM_NEIGHBOURS);
	JobMark mark = job_mark(job);
	const uint32_t *users = model->item_users;
	Matrix strengths;

	if (model->feedback != FEEDBACK_EVENTS &&
		log_to_strengths(job, log, &model->weighting, &strengths) == JOB_OK)
		users = matrix_column_counts(job, &strengths);
	forget_cold_items(job, users, log->n_items, model->evidence.cold_users, &model->ranker);
	job_release(job, mark);

	/* Only the similarities count users as they go. */
	if (signal != NULL &&
		(signal->neighbours.items.supports == NULL || training->algorithm == ALGORITHM_AUTO))
		count_supports(job, log, &signal->neighbours.items);
	return job->status;
}

Status
apply_evidence(Training *training)
{
	Model *model = training->model;

	if (!model_links_items(model))
		return training->job->status;
	if (model->ranker.prior != NULL)
		settle_ranker(training);
	else
		model->dislikes = (Dislikes){0};
	return forget_cold_items(training->job, model->item_users, model->items.count,
							 model->evidence.cold_users, &model->predictor);
}
