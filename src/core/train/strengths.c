/*
 * strengths.c
 *		Chooses the weighting that turns pairs into strengths.
 */
#include "core/base/sort.h"
#include "core/data/present.h"
#include "core/train/sample.h"
#include "core/train/trainers.h"

#define DEFAULT_DAMPING 0.5
#define DEFAULT_DECAY_FLOOR 0.1

#define SAMPLED_EVENTS 2e6

/* The mean rating, but no more than three quarters of the way up the scale. */
static double
default_threshold(Job *job, const Matrix *ratings)
{
	uint64_t count = matrix_entries(ratings);
	double sum = 0;
	float low = INFINITY;
	float high = -INFINITY;

	if (count == 0)
		return 0;
	for (uint64_t k = 0; k < count && !job_stops_at(job, k); k++)
	{
		sum += ratings->values[k];
		low = MIN(low, ratings->values[k]);
		high = MAX(high, ratings->values[k]);
	}
	return MIN(sum / (double) count, low + 0.75 * ((double) high - low));
}

double
relevant_rating(Job *job, const Log *log, const Options *options)
{
	double threshold = options->relevant;
	Matrix ratings;

	if (log->feedback == FEEDBACK_EVENTS)
		return 0;
	if (log->feedback == FEEDBACK_LIKES)
		return 0.5;
	if (!option_is_set(threshold) && log_to_values(job, log, &ratings) == JOB_OK)
	{
		threshold = default_threshold(job, &ratings);
		matrix_free(job, &ratings);
	}
	return threshold;
}

static float
best_target_weight(const void *argument, uint32_t user, const Events *events, const Pair *pair)
{
	return pair_part(argument, events, pair, true).worth == 1 ? pair->value : 0;
}

/* With kinds it is of the pairs that have the best target, however many the lesser are. */
static float
median_weight(Job *job, const Log *log, const Kinds *kinds)
{
	Matrix weights;
	float median;

	if (log->values == NULL && log->times == NULL)
		return 1;
	if (log->kinds != NULL)
		sample_pairs(job, log, &(Sampling){best_target_weight, kinds, SAMPLED_EVENTS, UINT32_MAX},
					 &weights);
	else
		log_to_values(job, log, &weights);
	if (job_failed(job))
		return 1;
	median = quantile(job, weights.values, matrix_entries(&weights), 0.5);
	matrix_free(job, &weights);
	return median > 0 ? median : 1;
}

/* Sets those fields of a weighting that do not depend on the events. */
static void
weighting_follow_settings(const Training *training)
{
	const Log *log = &training->dataset->log;
	const Options *options = &training->settings->used;
	Weighting *weighting = &training->model->weighting;

	if (log->feedback == FEEDBACK_EVENTS)
		weighting->damping = (float) RECORD_SETTING(training, damping, DEFAULT_DAMPING);
	else
		weighting->low_strength = (float) RECORD_SETTING(training, low_strength, 0);
	if (log->times == NULL)
		return;

	weighting->half_life = (float) option_value(options->half_life, 0);
	weighting->repeat_half_life = (float) option_value(options->repeat_half_life, 0);
	if (weighting->half_life > 0)
		weighting->decay_floor = (float) RECORD_SETTING(training, decay_floor, DEFAULT_DECAY_FLOOR);
}

Status
fit_weighting(Training *training)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	double threshold = relevant_rating(job, log, &training->settings->used);

	if (log->feedback == FEEDBACK_RATINGS)
		RECORD_SETTING(training, relevant, threshold);
	training->model->weighting = (Weighting){
		.unit = log->feedback == FEEDBACK_EVENTS ?
					median_weight(job, log, &training->dataset->kinds) :
					1,
		.threshold = (float) threshold,
		.reference_time = log_latest_time(job, log),
	};
	weighting_follow_settings(training);
	return job->status;
}
