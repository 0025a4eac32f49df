/*
 * blend.c
 *		Sums of item-item weights.
 */
#include "core/similarity/blend.h"

#include "core/math/parallel.h"
#include "core/similarity/measure.h"
#include "core/similarity/selection.h"

#define ROWS_PER_CHUNK 256

typedef struct Blended
{
	float weight;
	uint32_t support;
} Blended;

typedef struct Blend
{
	const Neighbours *parts;
	const float *factors;
	size_t count;
	Selection selection;
	Blended *sums; /* by thread and item; zero between rows */
} Blend;

static void
add_row(Blended *sums, const Neighbours *part, size_t item, float factor)
{
	const Matrix *weights = &part->weights;

	for (uint64_t at = weights->starts[item]; at < weights->starts[item + 1]; at++)
	{
		Blended *sum = &sums[weights->columns[at]];

		sum->weight += factor * weights->values[at];
		if (part->supports)
			sum->support = MAX(sum->support, part->supports[at]);
	}
}

static void
blend_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Blend *blend = argument;
	Sieve *sieve = &blend->selection.sieves[thread];
	Blended *sums = blend->sums + (size_t) thread * blend->selection.n_subjects;

	for (size_t item = begin; item < end; item++)
	{
		for (size_t part = 0; part < blend->count; part++)
			add_row(sums, &blend->parts[part], item, blend->factors[part]);
		for (size_t part = 0; part < blend->count; part++)
		{
			Row row = matrix_row(&blend->parts[part].weights, item);

			/* An item met again has a sum of 0, which no list takes. */
			for (uint32_t i = 0; i < row.count; i++)
			{
				Blended *sum = &sums[row.columns[i]];

				if (fabsf(sum->weight) <= MAX_SIMILARITY)
					shortlist_offer(&sieve->own,
									candidate_of(sum->weight, row.columns[i], sum->support));
				*sum = (Blended){0};
			}
		}
		sieve_close_row(sieve, item);
	}
}

Status
neighbours_blend(Job *job, const Neighbours *parts, const float *factors, size_t count,
				 uint32_t kept, Neighbours *sum)
{
	uint32_t n_items = parts[0].weights.n_rows;
	Blend blend = {parts, factors, count};
	uint32_t *bounds = NEW_ZERO(job, uint32_t, n_items);
	bool with_supports = false;

	for (size_t part = 0; bounds && part < count; part++)
	{
		with_supports |= parts[part].supports != NULL;
		for (uint32_t item = 0; item < n_items; item++)
			bounds[item] += matrix_row(&parts[part].weights, item).count;
	}
	selection_create(job, n_items, kept, bounds, &blend.selection);
	blend.sums = NEW_ZERO_ROWS(job, Blended, n_items, job->threads);
	parallel_for(job, n_items, ROWS_PER_CHUNK, blend_rows, &blend);
	job_free(job, blend.sums);
	job_free(job, bounds);
	return selection_finish(job, &blend.selection, NULL, with_supports, sum);
}
