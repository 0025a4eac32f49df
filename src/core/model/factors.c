/*
 * factors.c
 *		The stored fields of the factor form, and its scan index.
 */
#include <math.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/sort.h"
#include "core/kernels/basic.h"
#include "core/model/model.h"

#define INDEX_GRAIN 4096

/* A shorter vector counts as none, and a longer one is not bounded. */
#define LEAST_LENGTH 1e-30
#define GREATEST_LENGTH 1e30F

static void
archive_index(Archive *archive, Factors *factors, uint32_t n_items)
{
	ScanIndex *index = &factors->index;
	size_t n_positions = ROUND_UP((size_t) n_items, SCAN_BLOCK);

	archive_floats(archive, &factors->norms, n_items);
	archive_float(archive, &index->error);
	archive_indexes(archive, &index->items, n_items, n_items);
	archive_bytes(archive, &index->codes, n_positions * PADDED(factors->rank));
	archive_floats(archive, &index->steps, n_positions);
	archive_floats(archive, &index->norms, n_positions);
	archive_floats(archive, &index->scaled_norms, n_positions);
	archive_floats(archive, &index->priors, n_positions);
	archive_floats(archive, &index->shrinks, n_positions);
	archive_floats(archive, &index->later_priors, n_positions / SCAN_BLOCK);
}

static bool
archive_factors(Archive *archive, const Model *model, Signal *signal)
{
	Factors *factors = &signal->factors;
	uint32_t n_items = model->items.count;

	archive_count(archive, &factors->fold_in, FOLD_IN_KINDS - 1);
	if (factors->fold_in == FOLD_IN_NONE)
		return false;

	archive_count(archive, &factors->rank, MAX_FACTORS);
	archive_require(archive, factors->rank > 0, "it has no factors");
	archive_floats(archive, &factors->vectors, (uint64_t) n_items * PADDED(factors->rank));
	if (factors->fold_in == FOLD_IN_CONFIDENCE)
	{
		archive_float(archive, &factors->alpha);
		archive_floats_within(archive, &factors->diagonal, PADDED(factors->rank), FLT_MIN, FLT_MAX);
	}
	if (factors->fold_in == FOLD_IN_REGRESSION)
		archive_regression(archive, &factors->regression, n_items, factors->rank);
	if (archive->is_image)
		archive_index(archive, factors, n_items);
	return true;
}

/* In double, where no square of a float overflows or vanishes. */
static double
length_of(const float *vector, size_t width)
{
	double sums[ROW_ALIGNMENT] = {0};
	double sum = 0;

	for (size_t start = 0; start < width; start += ROW_ALIGNMENT)
		for (size_t i = 0; i < ROW_ALIGNMENT; i++)
			sums[i] += (double) vector[start + i] * vector[start + i];
	for (size_t i = 0; i < ROW_ALIGNMENT; i++)
		sum += sums[i];
	return sum > LEAST_LENGTH * LEAST_LENGTH ? sqrt(sum) : 0;
}

Rounding
round_vector(const float *vector, size_t width, int limit, int8_t *codes)
{
	double length = length_of(vector, width);
	float misses[MAX(MAX_FACTORS, MAX_EMBEDDING_SIZE)];
	uint32_t bits = 0;
	float largest;
	float scale;
	float sine;
	int squares = 0;

	/* Magnitudes order as their bits do, and integers vectorise. */
	for (size_t i = 0; i < width; i++)
	{
		uint32_t magnitude;

		memcpy(&magnitude, vector + i, sizeof(magnitude));
		bits = MAX(bits, magnitude & INT32_MAX);
	}
	memcpy(&largest, &bits, sizeof(largest));
	if (!(length > 0 && length < GREATEST_LENGTH))
	{
		memset(codes, 0, width);
		return length == 0 ? (Rounding){0} : (Rounding){GREATEST_LENGTH, 0, (float) M_PI};
	}

	scale = (float) limit / largest;
	for (size_t i = 0; i < width; i++)
	{
		float scaled = vector[i] * scale;
		int code = (int) (scaled + copysignf(0.5F, scaled));

		codes[i] = (int8_t) code;
		squares += code * code;
		misses[i] = scaled - (float) code;
	}
	sine = sqrtf(basic_kernels()->dot(misses, misses, width)) / (float) (scale * length);
	return (Rounding){(float) length, 1 / sqrtf((float) squares), asinf(sine)};
}

typedef struct Indexing
{
	const Model *model;
	const Estimator *estimator;
	Factors *factors;
	float *scaled_norms; /* by item */
	float errors[MAX_THREADS];
} Indexing;

static void
measure_items(void *argument, size_t begin, size_t end, int thread)
{
	Indexing *work = argument;
	Factors *factors = work->factors;
	const float *multipliers = work->estimator->multipliers;
	size_t width = PADDED(factors->rank);

	for (size_t item = begin; item < end; item++)
	{
		double length = length_of(factors->vectors + item * width, width);

		factors->norms[item] = (float) MIN(length, FLT_MAX);
		work->scaled_norms[item] =
			(float) MIN(length * (multipliers != NULL ? multipliers[item] : 1), FLT_MAX);
	}
}

static void
index_items(void *argument, size_t begin, size_t end, int thread)
{
	Indexing *work = argument;
	Factors *factors = work->factors;
	ScanIndex *index = &factors->index;
	size_t width = PADDED(factors->rank);
	float error = work->errors[thread];

	for (size_t position = begin; position < end; position++)
	{
		size_t item = index->items[position];
		size_t lane = position % SCAN_BLOCK;
		uint8_t *block = (uint8_t *) index->codes + (position - lane) * width;
		int8_t codes[MAX_FACTORS];
		Rounding rounding =
			round_vector(factors->vectors + item * width, width, ITEM_CODE_LIMIT, codes);

		for (size_t group = 0; group < width; group += CODE_GROUP)
			for (size_t i = 0; i < CODE_GROUP; i++)
				block[group * SCAN_BLOCK + lane * CODE_GROUP + i] =
					(uint8_t) (codes[group + i] + CODE_ZERO);
		index->steps[position] = rounding.step;
		index->norms[position] = factors->norms[item];
		index->scaled_norms[position] = work->scaled_norms[item];
		index->priors[position] = work->estimator->prior[item];
		index->shrinks[position] =
			evidence_shrink(&work->model->evidence, work->model->item_users[item]);
		error = MAX(error, rounding.error);
	}
	work->errors[thread] = error;
}

static Status
prepare_factors(Job *job, const Model *model, const Estimator *estimator, Signal *signal)
{
	uint32_t n_items = model->items.count;
	Factors *factors = &signal->factors;
	ScanIndex *index = &factors->index;
	size_t n_positions = ROUND_UP((size_t) n_items, SCAN_BLOCK);
	Indexing work = {model, estimator, factors};
	float later = -FLT_MAX;

	factors->norms = NEW(job, float, n_items);
	work.scaled_norms = NEW(job, float, n_items);
	parallel_for(job, n_items, INDEX_GRAIN, measure_items, &work);
	*index = (ScanIndex){
		.items = order_by_value(job, work.scaled_norms, n_items),
		.codes = NEW_ZERO_ROWS(job, char, n_positions, PADDED(factors->rank)),
		.steps = NEW_ZERO(job, float, n_positions),
		.norms = NEW_ZERO(job, float, n_positions),
		.scaled_norms = NEW_ZERO(job, float, n_positions),
		.priors = NEW_ZERO(job, float, n_positions),
		.shrinks = NEW_ZERO(job, float, n_positions),
		.later_priors = NEW(job, float, n_positions / SCAN_BLOCK),
	};
	if (parallel_for(job, n_items, INDEX_GRAIN, index_items, &work) != JOB_OK)
		return job->status;

	for (int thread = 0; thread < job->threads; thread++)
		index->error = MAX(index->error, work.errors[thread]);
	for (size_t position = n_items; position-- > 0;)
	{
		later = MAX(later, index->priors[position]);
		index->later_priors[position / SCAN_BLOCK] = later;
	}
	job_free(job, work.scaled_norms);
	return JOB_OK;
}

static void
free_factors(Job *job, Signal *signal)
{
	job_free(job, signal->factors.vectors);
	job_free(job, signal->factors.diagonal);
}

const FormStorage factors_storage = {archive_factors, prepare_factors, free_factors};
