/*
 * content_regression.c
 *		The algorithm content_regression: a ridge regression for each user, of
 *		the ratings on the items' features, with an unpenalised intercept.
 *
 * The regression is the fold-in, so training only stores the features and
 * chooses the ridge.  They are stored centred and divided by one common scale,
 * with the ridge divided by its square, which changes no prediction.
 */
#include "core/base/random.h"
#include "core/kernels/basic.h"
#include "core/score/signals.h"
#include "core/train/item_features.h"
#include "core/train/ratings.h"
#include "core/train/trainers.h"

#define TEXT_DIMENSIONS 64
#define GREATEST_RIDGE 1e30

/* The ridges tried are the number of features times these, by steps of a factor of 4. */
#define GREATEST_CANDIDATE 256.0
#define CANDIDATES 12

/* They are tried on about this many ratings, of which one in five is held out. */
#define TRIAL_RATINGS 20000
#define TRIAL_USERS 50
#define HELD_OUT_SHARE 0.2F

/* Adds each candidate's squared error on some of one user's ratings. */
static void
try_user(Training *training, Row ratings, uint64_t seed, Profile *profile, double *errors)
{
	Scorer scorer = scorer_for(training->job, training->model);
	Factors *factors = estimator_factors(&training->model->predictor);
	size_t width = PADDED(factors->rank);
	uint32_t first_held = ratings.count;

	/* The held-out ratings stand after the profile's own. */
	profile->count = 0;
	for (uint32_t k = 0; k < ratings.count; k++)
	{
		uint32_t place = random_unit(seed, k) < HELD_OUT_SHARE ? --first_held : profile->count++;

		profile->items[place] = ratings.columns[k];
		profile->values[place] = ratings.values[k];
	}
	if (profile->count == 0 || profile->count == ratings.count)
		return;

	for (int c = 0; c < CANDIDATES && job_poll(training->job) == JOB_OK; c++)
	{
		factors->regression.ridge = (float) ldexp(GREATEST_CANDIDATE * factors->rank, -2 * c);
		regression_fold_in(&scorer, profile);
		for (uint32_t k = first_held; k < ratings.count; k++)
		{
			const float *vector = factors->vectors + profile->items[k] * width;
			double error = profile->offset + training->model->baseline.mean - profile->values[k] +
						   basic_kernels()->dot(profile->vector, vector, width);

			errors[c] += error * error;
		}
	}
}

/* The candidate that best predicts held-out ratings; without any, the number of features. */
static double
choose_ridge(Training *training)
{
	Job *job = training->job;
	const Factors *factors = estimator_factors(&training->model->predictor);
	size_t rank = factors->rank;
	uint64_t seed = training_seed(training);
	JobMark mark = job_mark(job);
	Profile profile = {
		.estimator = &training->model->predictor,
		.items = NEW(job, uint32_t, TRIAL_RATINGS),
		.values = NEW(job, float, TRIAL_RATINGS),
		.vector = NEW(job, float, PADDED(rank)),
		.factors = factors,
	};
	double errors[CANDIDATES] = {0};
	Matrix ratings;
	double share;
	int best = 0;

	if (log_to_values(job, &training->dataset->log, &ratings) != JOB_OK)
		return 1;
	share = MAX(TRIAL_RATINGS / (double) matrix_entries(&ratings),
				TRIAL_USERS / (double) ratings.n_rows);
	for (uint32_t user = 0; user < ratings.n_rows && !job_stops_at(job, user); user++)
	{
		Row row = matrix_row(&ratings, user);

		row.count = MIN(row.count, TRIAL_RATINGS);
		if (random_unit(seed, user) < share)
			try_user(training, row, random_bits(~seed, user), &profile, errors);
	}
	job_release(job, mark);

	for (int c = 1; c < CANDIDATES; c++)
		best = errors[c] < errors[best] ? c : best;
	return errors[0] > 0 ? ldexp(GREATEST_CANDIDATE * (double) rank, -2 * best) : (double) rank;
}

static Status
fit_content_regression(Training *training)
{
	Job *job = training->job;
	Model *model = training->model;
	const Options *options = &training->settings->used;
	Factors *factors = &estimator_add(&model->predictor, FORM_FACTORS)->factors;
	ItemFeatures features;
	double variance;
	size_t size;

	if (given_features(training, MAX_REGRESSION_RANK, false, &features) == JOB_OK &&
		features.count == 0)
		embedded_features(training, TEXT_DIMENSIONS, &features);
	if (!job_failed(job) && features.count == 0)
		text_features(training, TEXT_DIMENSIONS, &features);
	if (job_failed(job))
		return job->status;
	if (features.count == 0)
		return job_fail(
			job, JOB_BAD_INPUT,
			"Give items a column \"features\" or \"embedding\" of type real[], or a text column.",
			"content_regression found no features, embeddings or text in the catalogue");

	variance = features_variance(job, &features, model->items.count);
	variance = variance > 0 ? variance : 1;
	size = (size_t) model->items.count * PADDED(features.count);
	for (size_t i = 0; i < size && !job_stops_at(job, i); i++)
		features.values[i] = (float) (features.values[i] / sqrt(variance));
	*factors = (Factors){FOLD_IN_REGRESSION, features.count, features.values};
	for (uint32_t item = 0; item < model->items.count; item++)
		model->predictor.prior[item] = model->baseline.mean;
	model->predictor.cold_weight = 0;

	if (!option_is_set(options->regularization))
		RECORD_SETTING(training, regularization,
					   fmin(choose_ridge(training) * variance, MAX_PENALTY));
	factors->regression.ridge = (float) MIN(options->regularization / variance, GREATEST_RIDGE);
	return plain_item_means(training, model->baseline.item_means);
}

Status
train_content_regression(Training *training)
{
	return train_calibrated(training, fit_content_regression);
}
