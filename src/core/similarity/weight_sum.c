/*
 * weight_sum.c
 *		Sums of item-item weights.
 */
#include "core/base/parallel.h"
#include "core/similarity/measure.h"
#include "core/similarity/top_weights.h"

#define ROWS_PER_CHUNK 256

typedef struct Cell
{
	float weight;
	uint32_t support;
} Cell;

typedef struct Summing
{
	const ItemWeights *parts;
	const float *factors;
	size_t count;
	TopWeights top;
	Cell *sums; /* by thread and item; zero between rows */
} Summing;

static void
add_row(Cell *sums, const ItemWeights *part, size_t item, float factor)
{
	const Matrix *weights = &part->weights;

	for (uint64_t at = weights->starts[item]; at < weights->starts[item + 1]; at++)
	{
		Cell *sum = &sums[weights->columns[at]];

		sum->weight += factor * weights->values[at];
		if (part->supports != NULL)
			sum->support = MAX(sum->support, part->supports[at]);
	}
}

static void
sum_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Summing *work = argument;
	Selector *selector = &work->top.selectors[thread];
	Cell *sums = work->sums + (size_t) thread * work->top.n_subjects;

	for (size_t item = begin; item < end; item++)
	{
		for (size_t part = 0; part < work->count; part++)
			add_row(sums, &work->parts[part], item, work->factors[part]);
		for (size_t part = 0; part < work->count; part++)
		{
			Row row = matrix_row(&work->parts[part].weights, item);

			/* An item met again has a sum of 0, which no list takes. */
			for (uint32_t i = 0; i < row.count; i++)
			{
				Cell *sum = &sums[row.columns[i]];

				if (fabsf(sum->weight) <= MAX_SIMILARITY)
					shortlist_offer(&selector->own,
									candidate_of(sum->weight, row.columns[i], sum->support));
				*sum = (Cell){0};
			}
		}
		selector_close_row(selector, item);
	}
}

Status
item_weights_sum(Job *job, const ItemWeights *parts, const float *factors, size_t count,
				 uint32_t kept, ItemWeights *sum)
{
	uint32_t n_items = parts[0].weights.n_rows;
	Summing work = {parts, factors, count};
	uint32_t *bounds = NEW_ZERO(job, uint32_t, n_items);
	bool with_supports = false;

	for (size_t part = 0; bounds != NULL && part < count; part++)
	{
		with_supports |= parts[part].supports != NULL;
		for (uint32_t item = 0; item < n_items; item++)
			bounds[item] += matrix_row(&parts[part].weights, item).count;
	}
	top_weights_create(job, n_items, kept, bounds, &work.top);
	work.sums = NEW_ZERO_ROWS(job, Cell, n_items, job->threads);
	parallel_for(job, n_items, ROWS_PER_CHUNK, sum_rows, &work);
	job_free(job, work.sums);
	job_free(job, bounds);
	return top_weights_finish(job, &work.top, NULL, with_supports, sum);
}
