/*
 * als_ratings.c
 *		The algorithm als on ratings and likes: biased matrix factorisation.
 *
 * Over standardised ratings z it minimises
 *
 *		sum (z_ui - b_u - b_i - p_u . q_i)^2
 *			+ regularization (|P|^2 + |Q|^2) + BIAS_RIDGE |b|^2
 *
 * by solving exactly for all users and then for all items, in turn.
 */
#include "core/train/ratings.h"
#include "core/train/trainers.h"

#define DEFAULT_FACTORS 31
#define DEFAULT_ITERATIONS 12
#define BIAS_RIDGE 4.0F
#define INITIAL_DEVIATION 0.1F

static Status
alternate(Training *training, Factors *factors)
{
	Job *job = training->job;
	const Baseline *baseline = &training->model->baseline;
	uint32_t iterations = (uint32_t) RECORD_SETTING(training, iterations, DEFAULT_ITERATIONS);
	size_t rank = factors->rank;
	size_t width = PADDED(rank + 1);
	float *precision = NEW_ZERO_ROWS(job, float, rank + 1, width);
	float *rows[N_SIDES] = {
		NEW_ZERO_ROWS(job, float, training->dataset->log.n_users, width),
		NEW_ZERO_ROWS(job, float, training->dataset->log.n_items, width),
	};
	Matrix ratings[N_SIDES];

	if (standard_ratings(training, NULL, ratings) != JOB_OK)
		return job->status;
	factors->regression = (Regression){
		.ridge = (float) RECORD_SETTING(training, regularization, default_ridge(ratings)),
		.offset_ridge = BIAS_RIDGE,
	};
	for (size_t d = 0; d <= rank; d++)
		precision[d * width + d] = d < rank ? factors->regression.ridge : BIAS_RIDGE;

	randomise_vectors(training, &ratings[ITEMS], ITEMS, INITIAL_DEVIATION, rank, width,
					  rows[ITEMS]);
	for (size_t item = 0; item < ratings[ITEMS].n_rows; item++)
		rows[ITEMS][item * width + rank] =
			(baseline->item_means[item] - baseline->mean) / baseline->deviation;

	for (uint32_t step = 0; step < 2 * iterations && !job_failed(job); step++)
	{
		Side side = step % 2;
		const float *partners = rows[OTHER(side)];
		Sweep sweep = {
			.ratings = &ratings[side],
			.partners = {rank, width, partners, .offset_stride = width, .offsets = partners + rank},
			.scale = 1,
			.precision = precision,
			.solutions = rows[side],
		};

		job_progress(job, "factorising", step / 2, iterations);
		run_sweep(job, &sweep);
	}
	store_item_vectors(training->model, rows[ITEMS], width, true);
	return job->status;
}

static Status
fit_als(Training *training)
{
	return fit_regression(training, DEFAULT_FACTORS, false, alternate);
}

Status
train_als_ratings(Training *training)
{
	return train_calibrated(training, fit_als);
}
