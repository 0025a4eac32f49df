/*
 * strengths.c
 *		Chooses the weighting that turns pairs into strengths.
 */
#include "core/train/strengths.h"

#include "core/data/present.h"
#include "core/math/sort.h"

#define DEFAULT_DAMPING 0.5
#define DEFAULT_DECAY_FLOOR 0.1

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
relevant_rating(Job *job, const Log *log, Options *options)
{
	Matrix ratings;

	if (log->feedback == FEEDBACK_EVENTS)
		return 0;
	if (log->feedback == FEEDBACK_LIKES)
		return 0.5;
	if (!option_is_set(options->relevant) && log_to_values(job, log, &ratings) == JOB_OK)
	{
		options->relevant = default_threshold(job, &ratings);
		matrix_free(job, &ratings);
	}
	return options->relevant;
}

static float
median_weight(Job *job, const Log *log)
{
	Matrix weights;
	float median;

	if ((log->values == NULL && log->times == NULL) || log_to_values(job, log, &weights) != JOB_OK)
		return 1;
	median = quantile(job, weights.values, matrix_entries(&weights), 0.5);
	matrix_free(job, &weights);
	return median > 0 ? median : 1;
}

void
weighting_follow_options(Weighting *weighting, const Log *log, Options *options)
{
	if (log->feedback == FEEDBACK_EVENTS)
		weighting->damping = (float) option_or(&options->damping, DEFAULT_DAMPING);
	else
		weighting->low_strength = (float) option_or(&options->low_strength, 0);
	if (log->times == NULL)
		return;

	weighting->half_life = (float) option_if_set(options->half_life, 0);
	weighting->repeat_half_life = (float) option_if_set(options->repeat_half_life, 0);
	if (weighting->half_life > 0)
		weighting->decay_floor = (float) option_or(&options->decay_floor, DEFAULT_DECAY_FLOOR);
}

Status
fit_weighting(Training *training)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	Weighting *weighting = &training->model->weighting;

	*weighting = (Weighting){
		.unit = log->feedback == FEEDBACK_EVENTS ? median_weight(job, log) : 1,
		.threshold = (float) relevant_rating(job, log, training->options),
		.reference_time = log_latest_time(job, log),
	};
	weighting_follow_options(weighting, log, training->options);
	return job->status;
}
