/*
 * order_regression.c
 *		A ridge regression of each moment on those before it.
 *
 * In long histories every item is met near every other, and counts cannot tell an item
 * that leads to another from one that merely keeps its company.  A regression can.  The
 * past is x = sum over the moments at distances d of d^-0.8 times their items, and
 *
 *		weights = inverse(X'X + penalty) X'Y
 *
 * An entry of X'X depends only on the distances between two items, so both products
 * come from walks, as the counts do.  Only the most popular items take part.
 */
#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/base/sort.h"
#include "core/math/blas.h"
#include "core/math/triangle.h"
#include "core/similarity/top_weights.h"
#include "core/train/order.h"

#define PAST_MOMENTS 24
#define PAST_EXPONENT (-0.8F)

/* It pays where users have so many moments, and a typical step's is no larger than this. */
#define LEAST_MOMENTS 20
#define LARGEST_BASKET 8

/* The items that take part, unless this share of the memory or the root of the steps allows fewer.
 */
#define MOST_ITEMS 4000
#define MEMORY_SHARE 0.25
#define ITEMS_PER_ROOT 10

/* The penalty is these multiples of an item's own diagonal entry, and of their mean. */
#define OWN_PENALTY 0.5F
#define MEAN_PENALTY 5

#define ROWS_PER_CHUNK 64

typedef struct Regressing
{
	const Moments *moments;
	uint32_t size;
	uint32_t *items;				  /* by falling users */
	uint32_t *places;				  /* by item: its position among those */
	float weights[PAST_MOMENTS + 1];  /* by distance, for X'Y */
	float overlaps[PAST_MOMENTS + 1]; /* and for X'X */

	Triangle gram;
	float *products; /* X'Y */
	float *scratch;	 /* by thread: ROWS_PER_CHUNK rows of the inverse, and as many of weights */
	TopWeights top;
} Regressing;

static inline void
add_moment(const Regressing *work, uint32_t moment, float weight, uint32_t end, float *sums)
{
	Row items = matrix_row(&work->moments->items, moment);

	for (uint32_t k = 0; k < items.count; k++)
		if (work->places[items.columns[k]] < end)
			sums[work->places[items.columns[k]]] += weight * items.values[k];
}

static void
sum_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Regressing *work = argument;
	const Moments *moments = work->moments;

	for (uint32_t row = (uint32_t) begin; row < end; row++)
	{
		Row places = matrix_row(&moments->places, work->items[row]);
		float *gram = triangle_row(&work->gram, row);

		for (uint32_t k = 0; k < places.count; k++)
			for (int distance = -PAST_MOMENTS; distance <= PAST_MOMENTS; distance++)
			{
				uint32_t from = places.columns[k];
				uint32_t moment = from - (uint32_t) distance;

				if (moment >= moments->items.n_rows ||
					moments->users[moment] != moments->users[from])
					continue;
				add_moment(work, moment, places.values[k] * work->overlaps[abs(distance)], row + 1,
						   gram);
				if (distance > 0)
					add_moment(work, moment, places.values[k] * work->weights[distance], work->size,
							   work->products + (size_t) row * work->size);
			}
	}
}

static void
solve_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Regressing *work = argument;
	size_t size = work->size;
	float *inverse = work->scratch + (size_t) thread * 2 * ROWS_PER_CHUNK * size;
	float *weights = inverse + ROWS_PER_CHUNK * size;
	Selector *selector = &work->top.selectors[thread];

	for (size_t column = 0; column < size; column++)
		for (size_t row = begin; row < end; row++)
			inverse[(row - begin) * size + column] =
				triangle_row(&work->gram, MAX(row, column))[MIN(row, column)];
	blas_gemm(AS_IS, AS_IS, end - begin, size, size, -1, inverse, size, work->products, size, 0,
			  weights, size);
	for (size_t row = begin; row < end; row++, weights += size)
	{
		for (uint32_t column = 0; column < size; column++)
			if (column != row)
				shortlist_offer(&selector->own, candidate_of(weights[column], column, 0));
		selector_close_row(selector, (uint32_t) row);
	}
}

static bool
has_long_trails(const Model *model, const Moments *moments)
{
	double steps = (double) matrix_entries(&moments->items);
	double squares = 0;

	for (uint32_t moment = 0; moment < moments->items.n_rows; moment++)
		squares += pow(matrix_row(&moments->items, moment).count, 2);
	return moments->items.n_rows >= (double) LEAST_MOMENTS * model->n_users &&
		   squares <= LARGEST_BASKET * steps;
}

static Status
choose_items(Job *job, const Model *model, Regressing *work)
{
	uint32_t n_items = model->items.count;
	double affordable = sqrt(MEMORY_SHARE * (double) job_available(job) / (1.5 * sizeof(float)));
	double useful = ITEMS_PER_ROOT * sqrt((double) matrix_entries(&work->moments->items));
	float *users = NEW(job, float, n_items);

	work->places = NEW(job, uint32_t, n_items);
	if (job_failed(job))
		return job->status;
	for (uint32_t item = 0; item < n_items; item++)
	{
		users[item] = (float) model->item_users[item];
		work->size += !item_is_cold(model, item);
	}
	work->size = (uint32_t) MIN(MIN(work->size, MOST_ITEMS), MIN(affordable, useful));
	work->items = order_by_value(job, users, n_items);
	for (uint32_t k = 0; k < n_items && work->items != NULL; k++)
		work->places[work->items[k]] = k;
	job_free(job, users);
	return job->status;
}

/* Leaves minus the inverse in the triangle.  The penalty is ample, so the sweep may round. */
static Status
invert_gram(Job *job, Regressing *work)
{
	float mean = 0;

	for (int d = 1; d <= PAST_MOMENTS; d++)
	{
		work->weights[d] = powf((float) d, PAST_EXPONENT);
		for (int nearer = 1; nearer <= d; nearer++)
			work->overlaps[d - nearer] += work->weights[d] * work->weights[nearer];
	}
	triangle_create(job, work->size, &work->gram);
	work->products = NEW_ZERO_ROWS(job, float, work->size, work->size);
	if (parallel_for(job, work->size, 1, sum_rows, work) != JOB_OK)
		return job->status;

	for (uint32_t k = 0; k < work->size; k++)
		mean += triangle_row(&work->gram, k)[k] / (float) work->size;
	for (uint32_t k = 0; k < work->size; k++)
		triangle_row(&work->gram, k)[k] +=
			OWN_PENALTY * triangle_row(&work->gram, k)[k] + MEAN_PENALTY * mean + 1;
	return triangle_sweep(job, &work->gram, 0);
}

static void
solve(Job *job, uint32_t n_items, Regressing *work, ItemWeights *result)
{
	uint32_t *bounds = NEW_ZERO(job, uint32_t, n_items);

	work->scratch = NEW_ROWS(job, float, 2UL * ROWS_PER_CHUNK * job->threads, work->size);
	for (uint32_t k = 0; k < work->size && bounds != NULL; k++)
		bounds[k] = work->size;
	if (!job_failed(job) &&
		top_weights_create(job, n_items, ORDER_KEPT, bounds, &work->top) == JOB_OK)
		parallel_for(job, work->size, ROWS_PER_CHUNK, solve_rows, work);
	top_weights_finish(job, &work->top, work->items, false, result);
	job_free(job, bounds);
	job_free(job, work->scratch);
}

Status
regress_order(Job *job, const Model *model, const Moments *moments, Matrix *weights)
{
	Regressing work = {moments};
	ItemWeights result = {0};

	if (has_long_trails(model, moments) && choose_items(job, model, &work) == JOB_OK &&
		work.size > 1 && invert_gram(job, &work) == JOB_OK)
		solve(job, model->items.count, &work, &result);
	job_free(job, work.items);
	job_free(job, work.places);
	job_free(job, work.gram.entries);
	job_free(job, work.products);
	*weights = result.weights;
	return job->status;
}
