/*
 * walks.c
 *		Random walks from the items of one matrix, through their users, to those of another.
 *
 * These have a direction, so no pair can stand for its opposite as in pairs.h.  One thread
 * takes a row's sums, in the order of its users, so they do not depend on the threads.
 */
#include "core/similarity/walks.h"

#include "core/base/parallel.h"
#include "core/similarity/top_weights.h"

#define SOURCE_EXPONENT 0.7F
#define STEPS_PER_CHUNK 500000

typedef struct Walking
{
	const Matrix *from;
	const Matrix *to;
	Matrix users;	/* the transpose of from */
	float *scales;	/* by item: |to_j| ^ -0.3 */
	float *sums;	/* by thread and item; all 0 between rows */
	uint32_t *ends; /* by thread: the items whose sum is not */
	TopWeights top;
} Walking;

/* Returns the number of items that the walks from one reach. */
static uint32_t
sum_walks(const Walking *work, Row users, float *sums, uint32_t *ends)
{
	uint32_t count = 0;

	for (uint32_t k = 0; k < users.count; k++)
	{
		Row row = matrix_row(work->to, users.columns[k]);
		float links = (float) matrix_row(work->from, users.columns[k]).count * (float) row.count;
		float share = users.values[k] / sqrtf(MAX(links, 1));

		for (uint32_t i = 0; i < row.count; i++)
		{
			ends[count] = row.columns[i];
			count += sums[row.columns[i]] == 0;
			sums[row.columns[i]] += MAX(share * row.values[i], FLT_MIN);
		}
	}
	return count;
}

static void
walk_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Walking *work = argument;
	size_t room = work->to->n_columns + 1UL;
	float *sums = work->sums + thread * room;
	uint32_t *ends = work->ends + thread * room;

	for (size_t item = begin; item < end; item++)
	{
		Row users = matrix_row(&work->users, item);
		uint32_t count = sum_walks(work, users, sums, ends);
		float scale = count > 0 ? powf((float) users.count, -SOURCE_EXPONENT) : 0;

		for (const uint32_t *other = ends; other < ends + count; other++)
		{
			if (*other != item)
				shortlist_offer(
					&work->top.lists[item].list,
					candidate_of(sums[*other] * scale * work->scales[*other], *other, 0));
			sums[*other] = 0;
		}
	}
}

/* Fills the running total of the rows' steps, and the most items that each can reach. */
static void
count_steps(Job *job, const Walking *work, uint64_t *steps, uint32_t *bounds)
{
	for (uint32_t item = 0; item < work->users.n_rows && job_poll(job) == JOB_OK; item++)
	{
		Row users = matrix_row(&work->users, item);
		uint64_t count = 0;

		for (uint32_t k = 0; k < users.count; k++)
			count += matrix_row(work->to, users.columns[k]).count;
		steps[item + 1] = steps[item] + count + 1;
		bounds[item] = (uint32_t) MIN(count, work->users.n_rows);
	}
}

Status
find_walks(Job *job, const Matrix *from, const Matrix *to, uint32_t kept, Matrix *walks)
{
	uint32_t n_items = to->n_columns;
	uint32_t *counts = job_failed(job) ? NULL : matrix_column_counts(job, to);
	uint64_t *steps = NEW_ZERO(job, uint64_t, n_items + 1UL);
	uint32_t *bounds = NEW(job, uint32_t, n_items);
	Walking work = {from, to, .scales = NEW(job, float, n_items),
					.sums = NEW_ZERO_ROWS(job, float, job->threads, n_items + 1UL),
					.ends = NEW_ROWS(job, uint32_t, job->threads, n_items + 1UL)};
	ItemWeights found;

	if (counts == NULL || matrix_transpose(job, from, &work.users) != JOB_OK)
		return job->status;
	for (uint32_t item = 0; item < n_items; item++)
		work.scales[item] = powf((float) MAX(counts[item], 1), SOURCE_EXPONENT - 1);
	count_steps(job, &work, steps, bounds);
	if (job_failed(job) || top_weights_create(job, n_items, kept, bounds, &work.top) != JOB_OK)
		return job->status;
	parallel_rows(job, steps, n_items, STEPS_PER_CHUNK, walk_rows, &work);
	top_weights_finish(job, &work.top, NULL, false, &found);
	*walks = found.weights;

	matrix_free(job, &work.users);
	job_free(job, work.ends);
	job_free(job, work.sums);
	job_free(job, work.scales);
	job_free(job, bounds);
	job_free(job, steps);
	job_free(job, counts);
	return job->status;
}
