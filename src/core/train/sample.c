/*
 * sample.c
 *		Some of the pairs of some of a log's users, as a matrix.
 *
 * A user's row is made twice: to count, and then to fill.
 */
#include "core/train/sample.h"

#include "core/base/parallel.h"
#include "core/base/random.h"

#define SAMPLE_SEED 0x5a3b1e

typedef struct Drawing
{
	const Log *log;
	const Sampling *sampling;
	uint32_t *lengths; /* by user, before thinning */
	Matrix *pairs;	   /* NULL while counting */
} Drawing;

static void
draw_user(const Drawing *work, uint32_t user)
{
	const Sampling *sampling = work->sampling;
	Events events = log_events(work->log, user);
	uint64_t at = work->pairs != NULL ? work->pairs->starts[user] : 0;
	uint32_t left = work->lengths[user];

	for (Pair pair = {0}; events_next_pair(work->log->feedback, &events, &pair);)
	{
		float value = sampling->value(sampling->argument, user, &events, &pair);

		if (!(value > 0))
			continue;

		/* Selection sampling: a pair's chance is the places left over the pairs left. */
		if (work->pairs == NULL)
			work->lengths[user]++;
		else if (random_bits(user, pair.item) % left-- < work->pairs->starts[user + 1] - at)
		{
			work->pairs->columns[at] = pair.item;
			work->pairs->values[at++] = value;
		}
	}
}

static void
draw_users(void *argument, size_t begin, size_t end, int thread)
{
	const Drawing *work = argument;
	double share = work->sampling->events / (double) log_size(work->log);

	for (size_t user = begin; user < end; user++)
		if (random_unit(SAMPLE_SEED, user) < share)
			draw_user(work, (uint32_t) user);
}

Status
sample_pairs(Job *job, const Log *log, const Sampling *sampling, Matrix *pairs)
{
	Drawing work = {log, sampling, NEW_ZERO(job, uint32_t, log->n_users)};
	uint64_t count = 0;

	*pairs = (Matrix){0};
	if (parallel_rows(job, log->starts, log->n_users, LOG_GRAIN, draw_users, &work) != JOB_OK)
		return job->status;
	for (uint32_t user = 0; user < log->n_users; user++)
		count += MIN(work.lengths[user], sampling->longest);
	if (matrix_create(job, log->n_users, log->n_items, count, pairs) != JOB_OK)
		return job->status;
	for (uint32_t user = 0; user < log->n_users; user++)
		pairs->starts[user + 1] = pairs->starts[user] + MIN(work.lengths[user], sampling->longest);

	work.pairs = pairs;
	parallel_rows(job, log->starts, log->n_users, LOG_GRAIN, draw_users, &work);
	job_free(job, work.lengths);
	return job->status;
}
