/*
 * gradient_descent.c
 *		The algorithm gradient_descent: the textbook collaborative filter.
 *
 * Each item's plain mean is subtracted, the cost of descent.h is minimised from
 * small random values, and the mean is added back to predict.  There are no
 * biases.  The work is done on ratings divided by their deviation s, which has
 * the same minimum if the ridge is divided by s too; the cost is then J / s^2.
 */
#include <string.h>

#include "core/train/descent.h"
#include "core/train/trainers.h"

#define DEFAULT_FACTORS 16
#define DEFAULT_ITERATIONS 100
#define INITIAL_DEVIATION 0.01F

/* It has converged when an iteration lowers the cost by less than this share. */
#define TOLERANCE 1e-6

/* This ridge already shrinks the vectors to 0; with a larger one the gradient would overflow. */
#define GREATEST_RIDGE 1e12

static Status
descend(Training *training, Factors *factors)
{
	Job *job = training->job;
	Model *model = training->model;
	const Options *options = &training->settings->used;
	double deviation = model->baseline.deviation;
	uint32_t iterations = (uint32_t) RECORD_SETTING(training, iterations, DEFAULT_ITERATIONS);
	size_t width = PADDED(factors->rank);
	Matrix ratings[N_SIDES];
	Descent descent;

	if (standard_ratings(training, model->baseline.item_means, ratings) != JOB_OK)
		return job->status;
	RECORD_SETTING(training, regularization, MIN(default_ridge(ratings) * deviation, MAX_PENALTY));
	factors->regression = (Regression){
		.ridge = (float) MIN(options->regularization / deviation, GREATEST_RIDGE),
		.offset_ridge = NO_OFFSET,
	};
	descent_create(job, ratings, factors->rank, factors->regression.ridge, &descent);
	for (Side side = USERS; side < N_SIDES; side++)
		randomise_vectors(training, &ratings[side], side, INITIAL_DEVIATION, factors->rank, width,
						  descent.sides[side].vectors);

	descent_evaluate(&descent);
	for (uint32_t iteration = 0; iteration < iterations; iteration++)
	{
		double previous = descent.cost;

		job_progress(job, "descending", iteration, iterations);
		if (descent_step(&descent) != JOB_OK)
			return job->status;
		job_trace(job, "iteration %u: cost %.7g", iteration + 1,
				  descent.cost * deviation * deviation);
		if (!descent.cut_short && previous - descent.cost <= TOLERANCE * previous)
			break;
	}
	store_item_vectors(model, descent.sides[ITEMS].vectors, width, false);
	memcpy(model->predictor.prior, model->baseline.item_means, model->items.count * sizeof(float));
	return job->status;
}

Status
train_gradient_descent(Training *training)
{
	if (plain_item_means(training, training->model->baseline.item_means) != JOB_OK)
		return training->job->status;
	return fit_regression(training, DEFAULT_FACTORS, false, descend);
}
