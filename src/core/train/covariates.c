/*
 * covariates.c
 *		What bayesian_mf knows of a user or an item before it sees the values of
 *		the ratings.
 *
 * What people choose to rate says much about their taste, and who rates an item
 * says much about the item.  With B the 0/1 matrix of who rated what, and its
 * rows scaled by count^-1/2 decomposed as U S V', the spectral columns are U S
 * for the users, and B'U scaled by count^-1/2 for the items.
 */
#include "core/train/covariates.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/math/dense.h"
#include "core/math/sparse.h"
#include "core/math/svd.h"

/* Only the span matters, and roughly. */
#define SPECTRAL_ITERATIONS 2

#define MAX_GIVEN_COLUMNS 63
#define TEXT_COLUMNS 31

/* Columns that vary by less than this share of their mean square are constant. */
#define LEAST_VARIATION 1e-4

#define ROW_GRAIN 4096

typedef struct Pattern
{
	float *scales; /* by user */
	Matrix scaled[N_SIDES];
} Pattern;

typedef struct Filling
{
	const Matrix *ratings;
	float *raw;					   /* rows x PATTERN_COLUMNS */
	const float *singular_values;  /* to divide by, for items; or NULL */
	const ItemFeatures *catalogue; /* or NULL */
	Covariates *covariates;
} Filling;

/* Appends a group of columns, scaled to a mean square of 1. */
static void
append_group(Job *job, const ItemFeatures *group, size_t n_items, size_t first,
			 const ItemFeatures *all)
{
	double variance = features_variance(job, group, n_items);
	float scale = variance > 0 ? (float) (1 / sqrt(variance)) : 0;

	for (size_t item = 0; item < n_items && !job_stops_at(job, item); item++)
		for (size_t c = 0; c < group->count; c++)
			all->values[item * PADDED(all->count) + first + c] =
				scale * group->values[item * PADDED(group->count) + c];
}

Status
catalogue_covariates(const Training *training, ItemFeatures *catalogue)
{
	Job *job = training->job;
	size_t n_items = training->dataset->log.n_items;
	ItemFeatures given;
	ItemFeatures text;

	*catalogue = (ItemFeatures){0};
	if (given_features(training, MAX_GIVEN_COLUMNS, true, &given) != JOB_OK ||
		text_features(training, TEXT_COLUMNS, &text) != JOB_OK || given.count + text.count == 0)
		return job->status;

	catalogue->count = 1 + given.count + text.count;
	catalogue->values = NEW_ZERO_ROWS(job, float, n_items, PADDED(catalogue->count));
	if (job_failed(job))
		return job->status;
	for (size_t item = 0; item < n_items; item++)
		catalogue->values[item * PADDED(catalogue->count)] = 1;
	append_group(job, &given, n_items, 1, catalogue);
	append_group(job, &text, n_items, 1 + given.count, catalogue);
	job_free(job, given.values);
	job_free(job, text.values);
	return job->status;
}

static void
scale_by_user(void *argument, size_t begin, size_t end, int thread)
{
	const Pattern *pattern = argument;
	const Matrix *scaled = &pattern->scaled[USERS];

	for (size_t user = begin; user < end; user++)
	{
		float scale = 1 / sqrtf((float) MAX(matrix_row(scaled, user).count, 1));

		pattern->scales[user] = scale;
		for (uint64_t k = scaled->starts[user]; k < scaled->starts[user + 1]; k++)
			scaled->values[k] = scale;
	}
}

static void
scale_by_item(void *argument, size_t begin, size_t end, int thread)
{
	const Pattern *pattern = argument;
	const Matrix *scaled = &pattern->scaled[ITEMS];

	for (size_t k = begin; k < end; k++)
		scaled->values[k] = pattern->scales[scaled->columns[k]];
}

static Status
decompose_pattern(const Training *training, const Matrix ratings[N_SIDES], Svd *svd)
{
	Job *job = training->job;
	uint64_t entries = matrix_entries(&ratings[USERS]);
	Pattern pattern = {NEW(job, float, ratings[USERS].n_rows), {ratings[USERS], ratings[ITEMS]}};
	SvdRequest request = {SPECTRAL_COLUMNS, 0, SPECTRAL_ITERATIONS, training_seed(training)};

	pattern.scaled[USERS].values = NEW(job, float, entries);
	pattern.scaled[ITEMS].values = NEW(job, float, entries);
	parallel_rows(job, ratings[USERS].starts, ratings[USERS].n_rows, LOG_GRAIN, scale_by_user,
				  &pattern);
	parallel_for(job, entries, LOG_GRAIN, scale_by_item, &pattern);
	svd_truncated(job, &pattern.scaled[USERS], &pattern.scaled[ITEMS], request, svd);
	job_free(job, pattern.scales);
	job_free(job, pattern.scaled[USERS].values);
	job_free(job, pattern.scaled[ITEMS].values);
	return job->status;
}

static void
fill_raw(void *argument, size_t begin, size_t end, int thread)
{
	const Filling *work = argument;

	for (size_t row = begin; row < end; row++)
	{
		float *raw = work->raw + row * PATTERN_COLUMNS;
		float count = (float) matrix_row(work->ratings, row).count;

		for (size_t c = 0; work->singular_values != NULL && c < SPECTRAL_COLUMNS; c++)
			if (raw[c] != 0)
				raw[c] /= work->singular_values[c] * sqrtf(count);
		raw[LOG_COUNT_COLUMN] = logf(1 + count);
		raw[CONSTANT_COLUMN] = count > 0;
	}
}

/* Centres each column of a group, and gives the group as a whole a variance of 1. */
static void
measure_group(const double *gramian, size_t first, size_t end, Covariates *covariates)
{
	const double *sums = gramian + CONSTANT_COLUMN * PATTERN_COLUMNS;
	double rows = MAX(sums[CONSTANT_COLUMN], 1);
	double squares = 0;
	double variance = 0;

	for (size_t c = first; c < end; c++)
	{
		double mean = sums[c] / rows;
		double square = gramian[c * PATTERN_COLUMNS + c] / rows;

		covariates->centres[c] = (float) mean;
		squares += square;
		variance += square - mean * mean;
	}
	for (size_t c = first; c < end && variance > LEAST_VARIATION * squares; c++)
		covariates->scales[c] = (float) sqrt((double) (end - first) / variance);
}

static void
fill_standardised(void *argument, size_t begin, size_t end, int thread)
{
	const Filling *work = argument;
	const Covariates *covariates = work->covariates;
	size_t extra = covariates->width - PATTERN_COLUMNS;

	for (size_t row = begin; row < end; row++)
	{
		const float *raw = work->raw + row * PATTERN_COLUMNS;
		float *values = covariates->values + row * covariates->width;

		if (matrix_row(work->ratings, row).count == 0)
			continue;
		for (size_t c = 0; c < PATTERN_COLUMNS; c++)
			values[c] = (raw[c] - covariates->centres[c]) * covariates->scales[c];
		if (extra > 0)
			memcpy(values + PATTERN_COLUMNS, work->catalogue->values + row * extra,
				   extra * sizeof(float));
	}
}

/* Consumes the raw columns.  Without a catalogue they are standardised in place. */
static Status
finish_covariates(Job *job, Filling *work, bool has_constant)
{
	Covariates *covariates = work->covariates;
	size_t n_rows = work->ratings->n_rows;
	size_t extra = work->catalogue != NULL ? PADDED(work->catalogue->count) : 0;
	double gramian[PATTERN_COLUMNS * PATTERN_COLUMNS];

	*covariates = (Covariates){.width = PATTERN_COLUMNS + extra, .values = work->raw};
	parallel_for(job, n_rows, ROW_GRAIN, fill_raw, work);
	if (dense_gramian(job, work->raw, n_rows, PATTERN_COLUMNS, gramian) != JOB_OK)
		return job->status;
	measure_group(gramian, 0, SPECTRAL_COLUMNS, covariates);
	measure_group(gramian, LOG_COUNT_COLUMN, LOG_COUNT_COLUMN + 1, covariates);
	covariates->scales[CONSTANT_COLUMN] = has_constant;

	if (extra > 0)
		covariates->values = NEW_ZERO_ROWS(job, float, n_rows, covariates->width);
	parallel_for(job, n_rows, ROW_GRAIN, fill_standardised, work);
	if (extra > 0)
		job_free(job, work->raw);
	return job->status;
}

/*
 * The users have no constant.  That makes the average user's vector 0, so an
 * item's offset is its expected rating.
 */
Status
make_covariates(const Training *training, const Matrix ratings[N_SIDES],
				const ItemFeatures *catalogue, Covariates covariates[N_SIDES], float **item_terms)
{
	Job *job = training->job;
	Matrix raters = ratings[ITEMS];
	Filling users = {.ratings = &ratings[USERS], .covariates = &covariates[USERS]};
	Filling items = {.ratings = &ratings[ITEMS], .covariates = &covariates[ITEMS]};
	Svd svd;

	if (decompose_pattern(training, ratings, &svd) != JOB_OK)
		return job->status;
	*item_terms = svd.right;
	users.raw = svd.left;
	items.raw = NEW_ROWS(job, float, raters.n_rows, PATTERN_COLUMNS);
	items.singular_values = svd.values;
	items.catalogue = catalogue;

	raters.values = NULL;
	sparse_product(job, &raters, svd.left, PATTERN_COLUMNS, items.raw);
	finish_covariates(job, &items, true);
	return finish_covariates(job, &users, false);
}
