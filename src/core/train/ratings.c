/*
 * ratings.c
 *		The steps that the trainers of rating predictors share.
 *
 * They all work on ratings of variance 1, so that no default depends on the
 * scale, and they all store item vectors without a unit.
 */
#include "core/train/ratings.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/math/sparse.h"

/* A chunk of a sweep, in ratings; solving a row costs about its width in them. */
#define SWEEP_GRAIN 32768

/* default_ridge's share of the largest singular value of noise. */
#define RIDGE_SHARE 0.6

typedef struct Standardising
{
	const Baseline *baseline;
	const float *centres;
	const Matrix *ratings;
} Standardising;

static void
standardise_values(void *argument, size_t begin, size_t end, int thread)
{
	const Standardising *work = argument;
	const Matrix *ratings = work->ratings;
	double scale = 1.0 / work->baseline->deviation;
	double mean = work->baseline->mean;

	for (size_t k = begin; k < end; k++)
	{
		double centre = work->centres != NULL ? work->centres[ratings->columns[k]] : mean;

		ratings->values[k] = (float) ((ratings->values[k] - centre) * scale);
	}
}

Status
standard_ratings(const Training *training, const float *centres, Matrix ratings[N_SIDES])
{
	Job *job = training->job;
	Standardising work = {&training->model->baseline, centres, &ratings[USERS]};

	if (log_to_values(job, &training->dataset->log, &ratings[USERS]) != JOB_OK)
		return job->status;
	parallel_for(job, matrix_entries(&ratings[USERS]), LOG_GRAIN, standardise_values, &work);
	return matrix_transpose(job, &ratings[USERS], &ratings[ITEMS]);
}

/* The geometric mean, over the ratings, of the number of ratings in the row. */
static double
typical_count(const Matrix *ratings)
{
	double sum = 0;

	for (uint32_t row = 0; row < ratings->n_rows; row++)
	{
		float count = (float) matrix_row(ratings, row).count;

		sum += count > 1 ? count * logf(count) : 0;
	}
	return exp(sum / (double) MAX(matrix_entries(ratings), 1));
}

/*
 * A ridge on both sides is a threshold on singular values, so it must grow with
 * those of the noise, and they grow as the root of the ratings in a row.  In a
 * handful of ratings no pattern could stand out from that, so there it is eased.
 */
double
default_ridge(const Matrix ratings[N_SIDES])
{
	double count = (double) matrix_entries(&ratings[USERS]);
	double noise = sqrt(typical_count(&ratings[USERS])) + sqrt(typical_count(&ratings[ITEMS]));

	return MAX(round(10 * RIDGE_SHARE * noise * count / (count + FEW_RATINGS)), 1) / 10;
}

Status
randomise_vectors(const Training *training, const Matrix *ratings, Side side, float deviation,
				  size_t rank, size_t stride, float *vectors)
{
	return random_rows(training->job, ratings, random_bits(training_seed(training), side),
					   deviation, rank, stride, vectors);
}

typedef struct Sweeping
{
	const Sweep *sweep;
	float *scratch; /* by thread */
} Sweeping;

static void
sweep_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Sweeping *work = argument;
	size_t size = sweep_scratch_size(work->sweep->partners.rank);

	least_squares_kernels()->sweep(work->sweep, begin, end, work->scratch + thread * size);
}

Status
run_sweep(Job *job, const Sweep *sweep)
{
	const Matrix *ratings = sweep->ratings;
	size_t rank = sweep->partners.rank;
	Sweeping work = {sweep, NEW_ZERO_ROWS(job, float, job->threads, sweep_scratch_size(rank))};
	uint64_t *costs = NEW(job, uint64_t, (size_t) ratings->n_rows + 1);

	if (job_failed(job))
		return job->status;
	for (size_t row = 0; row <= ratings->n_rows; row++)
		costs[row] = ratings->starts[row] + row * PADDED(rank);
	parallel_rows(job, costs, ratings->n_rows, SWEEP_GRAIN, sweep_rows, &work);
	job_free(job, costs);
	job_free(job, work.scratch);
	return job->status;
}

static LearnedPrior
allocate_learned_prior(Job *job, size_t n_items, size_t rank)
{
	size_t width = PADDED(rank + 1);

	return (LearnedPrior){
		.precision = NEW_ROWS(job, float, rank + 1, width),
		.base = NEW_ZERO(job, float, width),
		.per_log_count = NEW(job, float, width),
		.item_pulls = NEW_ROWS(job, float, n_items, width),
		.variances = NEW_ZERO_ROWS(job, float, n_items, PADDED(rank)),
		.weights = NEW(job, float, n_items),
	};
}

Status
fit_regression(Training *training, uint32_t default_factors, bool learns_prior,
			   Status (*fill)(Training *training, Factors *factors))
{
	Job *job = training->job;
	Factors *factors = &estimator_add(&training->model->predictor, FORM_FACTORS)->factors;
	size_t n_items = training->model->items.count;
	uint32_t rank = (uint32_t) RECORD_SETTING(training, factors, default_factors);
	JobMark mark;

	if (rank > MAX_REGRESSION_RANK)
		return job_fail(job, JOB_LIMIT, "Lower the option \"factors\".",
						"a model of ratings can have at most %d factors", MAX_REGRESSION_RANK);
	*factors =
		(Factors){FOLD_IN_REGRESSION, rank, NEW_ZERO_ROWS(job, float, n_items, PADDED(rank))};
	if (learns_prior)
		factors->regression.learned = allocate_learned_prior(job, n_items, rank);

	mark = job_mark(job);
	if (!job_failed(job))
		fill(training, factors);
	job_release(job, mark);
	return job->status;
}

void
store_item_vectors(Model *model, const float *rows, size_t stride, bool with_offsets)
{
	Estimator *predictor = &model->predictor;
	const Factors *factors = estimator_factors(predictor);
	size_t rank = factors->rank;

	for (size_t item = 0; item < model->items.count; item++)
	{
		const float *row = rows + item * stride;

		memcpy(factors->vectors + item * PADDED(rank), row, rank * sizeof(float));
		if (with_offsets)
			predictor->prior[item] = model->baseline.mean + model->baseline.deviation * row[rank];
	}
}
