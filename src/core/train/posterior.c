/*
 * posterior.c
 *		Learns the prior that the users, or the items, of bayesian_mf share.
 *
 * The prior's mean is a ridge regression of the posterior means X on the
 * covariates F.  Its covariance is that of the residuals, plus the posteriors'
 * own variances.  One parallel pass sums F'X and X'X; the rest is small.
 */
#include "core/train/posterior.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/kernels/basic.h"
#include "core/math/blas.h"
#include "core/math/cholesky.h"
#include "core/math/dense.h"

#define INITIAL_VARIANCE 0.1
#define LEAST_VARIANCE 1e-5

/*
 * A ridge of k times the columns in a group says that together they explain
 * about 1/k as much as they leave unexplained.
 */
#define SPECTRAL_RIDGE (8.0 * SPECTRAL_COLUMNS)
#define CATALOGUE_RIDGE_PER_COLUMN 1.0
#define LIGHT_RIDGE 1.0

/*
 * A row with few ratings stays near its prior, and so holds the regression
 * where it was.  Going past each new solution makes up for that.
 */
#define OVERRELAXATION 1.6

/* A row's noise is taken for average until it has about this many ratings. */
#define NOISE_SHRINKAGE 80.0
#define WEIGHT_RANGE 10.0

#define ROW_GRAIN 2048

/* Sums over the rows, kept for each chunk as rows of the posterior's width. */
typedef struct Moments
{
	Posterior *posterior;
	const float *columns; /* F */
	size_t n_columns;
	double noise_precision; /* 0 leaves the weights alone */
	float *chunks;
	double *sums;
} Moments;

/* The rows of those sums after F'X. */
#define SQUARES_ROW(n_columns) (n_columns)
#define VARIANCES_ROW(n_columns, width) ((n_columns) + (width))
#define TOTALS_ROW(n_columns, width) ((n_columns) + (width) + 1)

enum
{
	TOTAL_ROWS,
	TOTAL_ERROR
};

static size_t
moments_size(const Moments *moments)
{
	size_t width = moments->posterior->width;

	return (TOTALS_ROW(moments->n_columns, width) + 1) * width;
}

static void
sum_chunk(void *argument, size_t begin, size_t end, int thread)
{
	const Moments *moments = argument;
	const Posterior *posterior = moments->posterior;
	size_t width = posterior->width;
	size_t n_columns = moments->n_columns;
	const float *means = posterior->rows + begin * 2 * width;
	float *sums = moments->chunks + begin / ROW_GRAIN * moments_size(moments);
	float *restrict variances = sums + VARIANCES_ROW(n_columns, width) * width;
	float *totals = sums + TOTALS_ROW(n_columns, width) * width;

	blas_gemm(TRANSPOSED, AS_IS, n_columns, width, end - begin, 1,
			  moments->columns + begin * n_columns, n_columns, means, 2 * width, 0, sums, width);
	blas_gemm(TRANSPOSED, AS_IS, width, width, end - begin, 1, means, 2 * width, means, 2 * width,
			  0, sums + SQUARES_ROW(n_columns) * width, width);

	for (size_t row = begin; row < end; row++)
	{
		uint32_t count = matrix_row(posterior->ratings, row).count;
		float error = posterior->errors[row];
		double weight =
			(NOISE_SHRINKAGE + count) / (NOISE_SHRINKAGE + moments->noise_precision * error);

		for (size_t d = 0; d < width; d++)
			variances[d] += posterior->rows[(2 * row + 1) * width + d];
		totals[TOTAL_ROWS] += count > 0;
		totals[TOTAL_ERROR] += error * posterior->weights[row];
		if (moments->noise_precision > 0)
			posterior->weights[row] = (float) MIN(MAX(weight, 1 / WEIGHT_RANGE), WEIGHT_RANGE);
	}
}

static Status
sum_moments(Job *job, Moments *moments)
{
	size_t n_rows = moments->posterior->ratings->n_rows;
	size_t size = moments_size(moments);

	moments->chunks = NEW_ZERO_ROWS(job, float, n_rows / ROW_GRAIN + 1, size);
	moments->sums = NEW_ZERO(job, double, size);
	if (parallel_for(job, n_rows, ROW_GRAIN, sum_chunk, moments) != JOB_OK)
		return job->status;
	for (size_t chunk = 0; chunk * ROW_GRAIN < n_rows; chunk++)
		for (size_t i = 0; i < size; i++)
			moments->sums[i] += moments->chunks[chunk * size + i];
	return JOB_OK;
}

/* The coefficients of coordinate d, given the factor of F'F plus a ridge. */
static void
regress(const Moments *moments, const double *factor, size_t d, double *coefficients)
{
	for (size_t c = 0; c < moments->n_columns; c++)
		coefficients[c] = moments->sums[c * moments->posterior->width + d];
	cholesky_solve(moments->n_columns, factor, coefficients);
}

/* Derives the precision and the pulls. */
static Status
invert_covariance(Job *job, Posterior *posterior)
{
	size_t size = posterior->size;
	size_t n_columns = posterior->covariates->width;
	double *factor = NEW_ROWS(job, double, size + 1, size);
	double *x;

	if (factor == NULL)
		return job->status;
	x = factor + size * size;
	memcpy(factor, posterior->covariance, size * size * sizeof(double));
	cholesky_factor(size, factor);
	for (size_t i = 0; i < size + n_columns; i++)
	{
		float *result = i < size ? posterior->precision + i * posterior->width :
								   posterior->pulls + (i - size) * posterior->width;

		for (size_t d = 0; d < size; d++)
			x[d] = i < size ? d == i : posterior->coefficients[d * n_columns + i - size];
		cholesky_solve(size, factor, x);
		for (size_t d = 0; d < size; d++)
			result[d] = (float) x[d];
	}
	job_free(job, factor);
	return JOB_OK;
}

static double
column_ridge(size_t column, size_t n_columns)
{
	if (column < SPECTRAL_COLUMNS)
		return SPECTRAL_RIDGE;
	if (column < PATTERN_COLUMNS)
		return LIGHT_RIDGE;
	return CATALOGUE_RIDGE_PER_COLUMN * (double) (n_columns - PATTERN_COLUMNS);
}

Status
posterior_create(Job *job, const Matrix *ratings, const Covariates *covariates, size_t rank,
				 Posterior *posterior)
{
	size_t n_rows = ratings->n_rows;
	size_t n_columns = covariates->width;
	size_t size = rank + 1;
	size_t width = PADDED(size);

	*posterior = (Posterior){
		.ratings = ratings,
		.covariates = covariates,
		.size = size,
		.width = width,
		.rows = NEW_ZERO_ROWS(job, float, n_rows * 2, width),
		.errors = NEW_ZERO(job, float, n_rows),
		.weights = NEW(job, float, n_rows),
		.coefficients = NEW_ZERO_ROWS(job, double, size, n_columns),
		.covariance = NEW_ZERO_ROWS(job, double, size, size),
		.precision = NEW_ZERO_ROWS(job, float, size, width),
		.pulls = NEW_ZERO_ROWS(job, float, n_columns, width),
		.gramian = NEW_ROWS(job, double, n_columns, n_columns),
		.factor = NEW_ROWS(job, double, n_columns, n_columns),
	};
	if (dense_gramian(job, covariates->values, n_rows, n_columns, posterior->gramian) != JOB_OK)
		return job->status;

	memcpy(posterior->factor, posterior->gramian, n_columns * n_columns * sizeof(double));
	for (size_t c = 0; c < n_columns; c++)
		posterior->factor[c * n_columns + c] += column_ridge(c, n_columns);
	cholesky_factor(n_columns, posterior->factor);

	for (size_t row = 0; row < n_rows; row++)
		posterior->weights[row] = 1;
	for (size_t d = 0; d < size; d++)
		posterior->covariance[d * size + d] = INITIAL_VARIANCE;
	return invert_covariance(job, posterior);
}

/*
 * With W the coefficients, the residuals' products are
 *
 *		X'X - W'F'X - X'F W + W'F'F W
 *
 * One imagined row with the initial variance keeps a few rows from collapsing it.
 */
static void
fit_covariance(const Moments *moments, double *fitted)
{
	Posterior *posterior = moments->posterior;
	size_t size = posterior->size;
	size_t width = posterior->width;
	size_t n_columns = moments->n_columns;
	const double *sums = moments->sums;
	double rows = sums[TOTALS_ROW(n_columns, width) * width + TOTAL_ROWS] + 1;

	for (size_t d = 0; d < size; d++)
	{
		const double *of_d = posterior->coefficients + d * n_columns;
		double *row = posterior->covariance + d * size;

		/* F'F w - F'x, for this coordinate. */
		for (size_t c = 0; c < n_columns; c++)
			fitted[c] = -sums[c * width + d];
		for (size_t k = 0; k < n_columns; k++)
			for (size_t c = 0; c < n_columns; c++)
				fitted[c] += posterior->gramian[k * n_columns + c] * of_d[k];

		for (size_t e = d; e < size; e++)
		{
			const double *of_e = posterior->coefficients + e * n_columns;
			double product = sums[(SQUARES_ROW(n_columns) + d) * width + e];

			for (size_t c = 0; c < n_columns; c++)
				product += of_e[c] * fitted[c] - of_d[c] * sums[c * width + e];
			row[e] = product / rows;
		}
		row[d] = MAX(row[d], 0) + LEAST_VARIANCE +
				 (sums[VARIANCES_ROW(n_columns, width) * width + d] + INITIAL_VARIANCE) / rows;
	}
}

Status
posterior_learn(Job *job, Posterior *posterior, double noise_precision, bool is_first)
{
	JobMark mark = job_mark(job);
	size_t n_columns = posterior->covariates->width;
	Moments moments = {posterior, posterior->covariates->values, n_columns, noise_precision};
	double *work = NEW(job, double, n_columns);

	if (sum_moments(job, &moments) != JOB_OK)
		return job->status;
	for (size_t d = 0; d < posterior->size; d++)
	{
		double *coefficients = posterior->coefficients + d * n_columns;

		regress(&moments, posterior->factor, d, work);
		for (size_t c = 0; c < n_columns; c++)
			coefficients[c] += (is_first ? 1 : OVERRELAXATION) * (work[c] - coefficients[c]);
	}
	fit_covariance(&moments, work);
	posterior->error =
		moments.sums[TOTALS_ROW(n_columns, posterior->width) * posterior->width + TOTAL_ERROR];
	job_release(job, mark);
	return invert_covariance(job, posterior);
}

/*
 * to = from times the root of each row's weight.  A weight grows as the root of
 * the row's count, and they average 1 over the rows that have ratings.
 */
static void
weigh_rows(const Matrix *ratings, const float *from, size_t width, float *to)
{
	double total = 0;
	double rated = 0;

	for (size_t row = 0; row < ratings->n_rows; row++)
	{
		total += sqrt(matrix_row(ratings, row).count);
		rated += matrix_row(ratings, row).count > 0;
	}
	for (size_t row = 0; row < ratings->n_rows; row++)
	{
		float root = (float) sqrt(sqrt(matrix_row(ratings, row).count) * rated / total);

		for (size_t c = 0; c < width; c++)
			to[row * width + c] = root * from[row * width + c];
	}
}

/* How many of a row's coordinates its ratings do not decide.  The offset is the last. */
static size_t
cold_coordinates(const Posterior *posterior, size_t row, uint32_t cold_ratings)
{
	uint32_t count = matrix_row(posterior->ratings, row).count;

	return count > cold_ratings ? 0 : posterior->size - (count > 0);
}

/*
 * A cold item has no raters to describe it, and in the prior's regression they
 * take the credit that they share with the catalogue.  So it gets a regression
 * of its own, on the catalogue alone.  Items with more ratings weigh more there:
 * their posteriors say more, and they are more like what will be asked about.
 */
static Status
predict_cold_means(Job *job, Posterior *posterior, uint32_t cold_ratings,
				   const ItemFeatures *catalogue)
{
	const Matrix *ratings = posterior->ratings;
	size_t count = PADDED(catalogue->count);
	float *weighted = NEW_ROWS(job, float, ratings->n_rows, count);
	double *factor = NEW_ROWS(job, double, count, count);
	double *solution = NEW(job, double, count);
	float *coefficients = NEW_ROWS(job, float, posterior->size, count);
	Moments moments = {posterior, weighted, count};

	if (job_failed(job))
		return job->status;
	weigh_rows(ratings, catalogue->values, count, weighted);
	dense_gramian(job, weighted, ratings->n_rows, count, factor);
	weigh_rows(ratings, weighted, count, weighted);
	if (sum_moments(job, &moments) != JOB_OK)
		return job->status;

	for (size_t c = 0; c < count; c++)
		factor[c * count + c] +=
			c == 0 ? LIGHT_RIDGE : CATALOGUE_RIDGE_PER_COLUMN * catalogue->count;
	cholesky_factor(count, factor);
	for (size_t d = 0; d < posterior->size; d++)
	{
		regress(&moments, factor, d, solution);
		for (size_t c = 0; c < count; c++)
			coefficients[d * count + c] = (float) solution[c];
	}
	for (size_t row = 0; row < posterior->ratings->n_rows && job_poll(job) == JOB_OK; row++)
		for (size_t d = 0; d < cold_coordinates(posterior, row, cold_ratings); d++)
			posterior->rows[2 * row * posterior->width + d] = basic_kernels()->dot(
				catalogue->values + row * count, coefficients + d * count, count);
	return job->status;
}

Status
posterior_fill_cold(Job *job, Posterior *posterior, uint32_t cold_ratings,
					const ItemFeatures *catalogue)
{
	size_t size = posterior->size;

	if (catalogue->count > 0 &&
		predict_cold_means(job, posterior, cold_ratings, catalogue) != JOB_OK)
		return job->status;
	for (size_t row = 0; row < posterior->ratings->n_rows; row++)
		for (size_t d = 0; d < cold_coordinates(posterior, row, cold_ratings); d++)
		{
			if (catalogue->count == 0)
				posterior->rows[2 * row * posterior->width + d] = 0;
			posterior->rows[(2 * row + 1) * posterior->width + d] =
				(float) posterior->covariance[d * size + d];
		}
	return job->status;
}
