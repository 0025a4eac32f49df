/*
 * bayesian_mf.c
 *		The algorithm bayesian_mf: variational Bayesian matrix factorisation.
 *
 * A standardised rating is
 *
 *		z_ui = b_u + b_i + p_u . q_i + noise
 *
 * where the noise has the precision tau w_u w_i.  Every coordinate of every user
 * and item has a Gaussian posterior.  Given the items', a user's means solve a
 * small linear system in which an uncertain item counts for less, and likewise
 * the other way round: see kernels/least_squares.h.  After each sweep the prior
 * of that side is refitted (posterior.c), and so is the noise.  That learns all
 * that a ridge would have to be tuned for, and switches off the factors that the
 * data cannot support.
 *
 * The model keeps the items' posteriors and the users' prior, so folding a user
 * in is the same update as in training.
 */
#include <string.h>

#include "core/base/random.h"
#include "core/math/dense.h"
#include "core/train/posterior.h"
#include "core/train/ratings.h"
#include "core/train/trainers.h"

/* With the offset, these fill one and two aligned rows. */
#define DEFAULT_FACTORS 15
#define RICH_FACTORS 31

/* RICH_FACTORS needs this many ratings in all, and this many per user or item on average. */
#define RICH_RATINGS 4e6
#define RICH_RATINGS_PER_ROW 64

#define DEFAULT_ITERATIONS 40

/*
 * A factor that has not yet formed looks like noise, and would be switched off.
 * So the first iterations take the partners for certain, as plain alternating
 * least squares does, and keep the initial priors.
 */
#define CERTAIN_ITERATIONS 4
#define FIRST_LEARNING 3

/*
 * It has converged when an iteration moves the predictions for a sample of pairs
 * by less than this, as a root mean square in standard deviations.
 */
#define TOLERANCE 0.007
#define PROBES 1024

#define INITIAL_DEVIATION 0.2F
#define INITIAL_NOISE 0.4
#define ASSUMED_RATINGS 10
#define LEAST_NOISE 1e-4

typedef struct Bayes
{
	Job *job;
	size_t rank;
	Matrix ratings[N_SIDES];
	ItemFeatures catalogue;
	Covariates covariates[N_SIDES];
	float *item_terms;
	Posterior posteriors[N_SIDES];
	double noise; /* 1 / tau */
	float probes[PROBES];
} Bayes;

static uint32_t
default_factors(const Log *log)
{
	double ratings = (double) log_size(log);
	double rows = (double) log->n_users + log->n_items;

	return ratings >= MAX(RICH_RATINGS, RICH_RATINGS_PER_ROW * rows) ? RICH_FACTORS :
																	   DEFAULT_FACTORS;
}

/*
 * Items start from their spectral covariates, since who rates an item is close to
 * who likes it.  Random values stand in where those say nothing.
 */
static void
start_items(const Training *training, Bayes *bayes)
{
	const Baseline *baseline = &training->model->baseline;
	const Covariates *covariates = &bayes->covariates[ITEMS];
	const Posterior *items = &bayes->posteriors[ITEMS];
	size_t spectral = MIN(bayes->rank, SPECTRAL_COLUMNS);
	double squares[SPECTRAL_COLUMNS] = {0};
	float scales[SPECTRAL_COLUMNS];

	randomise_vectors(training, items->ratings, ITEMS, INITIAL_DEVIATION / 4, bayes->rank,
					  2 * items->width, items->rows);
	for (size_t item = 0; item < items->ratings->n_rows; item++)
	{
		const float *values = covariates->values + item * covariates->width;
		double count = matrix_row(items->ratings, item).count;

		for (size_t d = 0; d < spectral; d++)
			squares[d] += count * values[d] * values[d];
	}
	for (size_t d = 0; d < spectral; d++)
		scales[d] =
			INITIAL_DEVIATION /
			(float) sqrt(squares[d] / (double) MAX(matrix_entries(items->ratings), 1) + 1e-3);

	for (size_t item = 0; item < items->ratings->n_rows; item++)
	{
		float *means = items->rows + item * 2 * items->width;

		for (size_t d = 0; d < spectral; d++)
			means[d] += scales[d] * covariates->values[item * covariates->width + d];
		means[bayes->rank] = (baseline->item_means[item] - baseline->mean) / baseline->deviation;
	}
}

static Status
prepare(const Training *training, Bayes *bayes)
{
	Job *job = training->job;

	job_progress(job, "describing users and items", 0, 0);
	if (standard_ratings(training, NULL, bayes->ratings) != JOB_OK ||
		catalogue_covariates(training, &bayes->catalogue) != JOB_OK ||
		make_covariates(training, bayes->ratings, &bayes->catalogue, bayes->covariates,
						&bayes->item_terms) != JOB_OK)
		return job->status;
	for (Side side = USERS; side < N_SIDES; side++)
		posterior_create(job, &bayes->ratings[side], &bayes->covariates[side], bayes->rank,
						 &bayes->posteriors[side]);
	if (!job_failed(job))
		start_items(training, bayes);
	return job->status;
}

/*
 * A user's own weight does not enter the user's own update, because a fold-in
 * would need a second pass to learn it.
 */
static Status
update_posteriors(const Bayes *bayes, Side side, bool certain)
{
	const Posterior *own = &bayes->posteriors[side];
	const Posterior *other = &bayes->posteriors[OTHER(side)];
	size_t width = own->width;
	Sweep sweep = {
		.ratings = own->ratings,
		.partners =
			{
				.rank = bayes->rank,
				.stride = 2 * width,
				.vectors = other->rows,
				.variances = certain ? NULL : other->rows + width,
				.offset_stride = 2 * width,
				.offsets = other->rows + bayes->rank,
				.offset_variances = other->rows + width + bayes->rank,
				.weights = other->weights,
			},
		.scale = (float) (1 / bayes->noise),
		.scales = side == ITEMS ? own->weights : NULL,
		.precision = own->precision,
		.n_features = own->covariates->width,
		.features = own->covariates->values,
		.pulls = own->pulls,
		.solutions = own->rows,
		.variances = own->rows + width,
		.errors = own->errors,
	};

	return run_sweep(bayes->job, &sweep);
}

/* The posterior means of a user or an item, drawn in proportion to its ratings. */
static const float *
draw_member(const Bayes *bayes, Side side, uint64_t draw)
{
	const Matrix *by_partner = &bayes->ratings[OTHER(side)];
	const Posterior *posterior = &bayes->posteriors[side];
	size_t row = by_partner->columns[random_bits(side, draw) % matrix_entries(by_partner)];

	return posterior->rows + row * 2 * posterior->width;
}

/* Predicts the same sample of pairs again, and returns how far they moved. */
static double
measure_movement(Bayes *bayes)
{
	double squares = 0;

	for (size_t k = 0; k < PROBES; k++)
	{
		const float *user = draw_member(bayes, USERS, k);
		const float *item = draw_member(bayes, ITEMS, k);
		float prediction = user[bayes->rank] + item[bayes->rank];

		for (size_t d = 0; d < bayes->rank; d++)
			prediction += user[d] * item[d];
		squares += (prediction - bayes->probes[k]) * (prediction - bayes->probes[k]);
		bayes->probes[k] = prediction;
	}
	return sqrt(squares / PROBES);
}

static Status
iterate(Bayes *bayes, uint32_t iterations)
{
	Job *job = bayes->job;
	double n_ratings = (double) matrix_entries(&bayes->ratings[USERS]);

	for (uint32_t iteration = 0; iteration < iterations; iteration++)
	{
		bool certain = iteration < CERTAIN_ITERATIONS;
		bool learns = iteration >= FIRST_LEARNING;
		double movement;

		job_progress(job, "factorising", iteration, iterations);
		for (Side side = USERS; side < N_SIDES; side++)
			if (update_posteriors(bayes, side, certain) == JOB_OK && learns)
				posterior_learn(job, &bayes->posteriors[side], 1 / bayes->noise,
								iteration == FIRST_LEARNING);
		if (job_failed(job))
			break;
		if (learns)
			bayes->noise = MAX(LEAST_NOISE,
							   (bayes->posteriors[ITEMS].error + ASSUMED_RATINGS * INITIAL_NOISE) /
								   (n_ratings + ASSUMED_RATINGS));

		movement = measure_movement(bayes);
		job_trace(job, "iteration %u: predictions moved by %.3g deviations", iteration + 1,
				  movement);
		if (!certain && movement < TOLERANCE)
			break;
	}
	return job->status;
}

/*
 * A user's pull is linear in the covariates, and they are linear in the terms of
 * the rated items, so each item's share can be stored ready.  It is multiplied by
 * the deviation, which puts a fold-in in the ratings' own units.
 */
static Status
store_user_prior(const Bayes *bayes, float deviation, LearnedPrior *prior)
{
	const Posterior *users = &bayes->posteriors[USERS];
	const Covariates *covariates = users->covariates;
	size_t width = users->width;
	float *transform = NEW_ROWS(bayes->job, float, width, PATTERN_COLUMNS);

	if (transform == NULL)
		return bayes->job->status;
	memcpy(prior->precision, users->precision, users->size * width * sizeof(float));
	for (size_t d = 0; d < width; d++)
	{
		float *per_raw = transform + d * PATTERN_COLUMNS;

		for (size_t c = 0; c < PATTERN_COLUMNS; c++)
		{
			per_raw[c] = deviation * covariates->scales[c] * users->pulls[c * width + d];
			prior->base[d] -= covariates->centres[c] * per_raw[c];
		}
		prior->per_log_count[d] = per_raw[LOG_COUNT_COLUMN];
	}

	prior->least_count = UINT32_MAX;
	for (size_t user = 0; user < users->ratings->n_rows; user++)
	{
		uint32_t count = matrix_row(users->ratings, user).count;

		prior->least_count = count > 0 ? MIN(prior->least_count, count) : prior->least_count;
		prior->greatest_count = MAX(prior->greatest_count, count);
	}
	return dense_transform(bayes->job, bayes->item_terms, bayes->ratings[ITEMS].n_rows,
						   PATTERN_COLUMNS, transform, width, prior->item_pulls);
}

static Status
store_model(const Bayes *bayes, Model *model)
{
	const Posterior *items = &bayes->posteriors[ITEMS];
	LearnedPrior *prior = &estimator_factors(&model->predictor)->regression.learned;

	store_item_vectors(model, items->rows, 2 * items->width, true);
	for (size_t item = 0; item < model->items.count; item++)
	{
		memcpy(prior->variances + item * PADDED(bayes->rank),
			   items->rows + (2 * item + 1) * items->width, bayes->rank * sizeof(float));
		prior->weights[item] = (float) (items->weights[item] / bayes->noise);
		model->baseline.item_means[item] = model->predictor.prior[item];
	}
	if (bayes->catalogue.count > 0)
		model->predictor.cold_weight = 0;
	if (store_user_prior(bayes, model->baseline.deviation, prior) != JOB_OK)
		return bayes->job->status;

	/* A pull describes those who rated the item. */
	for (size_t item = 0; item < model->items.count; item++)
		if (item_is_cold(model, item))
			memset(prior->item_pulls + item * items->width, 0, items->width * sizeof(float));
	return JOB_OK;
}

static Status
infer(Training *training, Factors *factors)
{
	Job *job = training->job;
	uint32_t iterations = (uint32_t) RECORD_SETTING(training, iterations, DEFAULT_ITERATIONS);
	Bayes bayes = {.job = job, .rank = factors->rank, .noise = INITIAL_NOISE};

	if (prepare(training, &bayes) != JOB_OK || iterate(&bayes, iterations) != JOB_OK ||
		posterior_fill_cold(job, &bayes.posteriors[ITEMS], training->model->evidence.cold_users,
							&bayes.catalogue) != JOB_OK)
		return job->status;
	return store_model(&bayes, training->model);
}

static Status
fit_bayesian_mf(Training *training)
{
	return fit_regression(training, default_factors(&training->dataset->log), true, infer);
}

Status
train_bayesian_mf(Training *training)
{
	return train_calibrated(training, fit_bayesian_mf);
}
