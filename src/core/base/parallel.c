/*
 * parallel.c
 *		Loops shared between threads.
 *
 * Threads live only as long as one loop, and start with every signal blocked.
 * The calling thread works too, and watches for interruptions between chunks.
 * On one, the others finish their chunks and are joined before the host is
 * called, so the host never runs beside a thread and may jump out at will.  If
 * it lets the job go on, the loop resumes with new threads.
 */
#include "core/base/parallel.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#define STACK_SIZE ((size_t) 2 << 20)

typedef struct Loop
{
	Job *job;
	size_t count;
	size_t grain;
	ParallelBody body;
	void *argument;
	_Atomic size_t next;
	_Atomic bool paused;
} Loop;

typedef struct Worker
{
	Loop *loop;
	int thread;
	pthread_t handle;
} Worker;

static void *
work(void *argument)
{
	Worker *worker = argument;
	Loop *loop = worker->loop;

	while (!loop->paused && !job_failed(loop->job))
	{
		size_t begin = atomic_fetch_add(&loop->next, loop->grain);

		if (begin >= loop->count)
			break;
		loop->body(loop->argument, begin, MIN(begin + loop->grain, loop->count), worker->thread);
		if (worker->thread == 0 && job_interrupted(loop->job))
			loop->paused = true;
	}
	return NULL;
}

/* Starts workers 1 .. wanted - 1, or as many as the system allows. */
static int
start_workers(Loop *loop, Worker *workers, int wanted)
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t saved;
	int started;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (started = 1; started < wanted; started++)
	{
		Worker *worker = &workers[started];

		worker->loop = loop;
		worker->thread = started;
		if (pthread_create(&worker->handle, &attributes, work, worker) != 0)
			break;
	}
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	return started;
}

Status
parallel_for(Job *job, size_t count, size_t grain, ParallelBody body, void *argument)
{
	Loop loop = {job, count, MAX(grain, 1), body, argument, 0, false};
	Worker workers[MAX_THREADS];

	workers[0].loop = &loop;
	workers[0].thread = 0;
	while (job_poll(job) == JOB_OK && loop.next < count)
	{
		size_t chunks = (count - loop.next - 1) / loop.grain + 1;
		int running = (int) MIN(chunks, (size_t) job->threads);

		loop.paused = false;
		job->in_loop = true;
		if (running > 1)
			running = start_workers(&loop, workers, running);
		work(&workers[0]);
		for (int i = 1; i < running; i++)
			pthread_join(workers[i].handle, NULL);
		job->in_loop = false;
	}
	return job->status;
}

typedef struct RowLoop
{
	const uint64_t *starts;
	size_t n_rows;
	ParallelBody body;
	void *argument;
} RowLoop;

/*
 * A row costs its entries and one more, so row r begins at starts[r] + r.
 * Returns the first row that begins at the position or later.
 */
static size_t
row_from(const RowLoop *rows, size_t position)
{
	size_t low = 0;
	size_t high = rows->n_rows;

	while (low < high)
	{
		size_t middle = low + (high - low) / 2;

		if (rows->starts[middle] - rows->starts[0] + middle < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
run_rows(void *argument, size_t begin, size_t end, int thread)
{
	const RowLoop *rows = argument;
	size_t first = row_from(rows, begin);
	size_t last = row_from(rows, end);

	if (first < last)
		rows->body(rows->argument, first, last, thread);
}

Status
parallel_rows(Job *job, const uint64_t *starts, size_t n_rows, size_t grain, ParallelBody body,
			  void *argument)
{
	RowLoop rows = {starts, n_rows, body, argument};

	if (job_failed(job))
		return job->status;
	return parallel_for(job, starts[n_rows] - starts[0] + n_rows, grain, run_rows, &rows);
}

#define TOUCH_STEP 4096
#define TOUCH_GRAIN ((size_t) 8 << 20)

static void
touch_pages(void *memory, size_t begin, size_t end, int thread)
{
	for (size_t offset = begin; offset < end; offset += TOUCH_STEP)
		((char *) memory)[offset] = 0;
}

Status
parallel_touch(Job *job, void *memory, size_t size)
{
	return parallel_for(job, memory != NULL ? size : 0, TOUCH_GRAIN, touch_pages, memory);
}

/* Each slice does this many entries between chances to stop. */
#define SCATTER_ROUND ((size_t) 1 << 20)

typedef struct Scatter
{
	size_t count;
	size_t slice_size;
	size_t done; /* of each slice */
	uint32_t n_buckets;
	uint64_t *cursors; /* slices x buckets */
	ScatterBody body;
	void *argument;
} Scatter;

static void
scatter_round(void *argument, size_t slice, size_t end, int thread)
{
	const Scatter *scatter = argument;
	size_t first = slice * scatter->slice_size + scatter->done;
	size_t last = MIN(first + SCATTER_ROUND, end * scatter->slice_size);

	last = MIN(last, scatter->count);
	if (first < last)
		scatter->body(scatter->argument, first, last,
					  scatter->cursors + slice * scatter->n_buckets);
}

static Status
scatter_pass(Job *job, Scatter *scatter, size_t n_slices, ScatterBody body)
{
	scatter->body = body;
	for (scatter->done = 0; scatter->done < scatter->slice_size; scatter->done += SCATTER_ROUND)
		parallel_for(job, n_slices, 1, scatter_round, scatter);
	return job->status;
}

Status
parallel_scatter(Job *job, size_t count, uint32_t n_buckets, uint64_t *starts,
				 ScatterBody count_body, ScatterBody place_body, void *argument)
{
	/* A slice must have enough entries to pay for its own cursors. */
	size_t n_slices = MIN(count / (4 * (size_t) n_buckets + 65536) + 1, (size_t) job->threads);
	Scatter scatter = {
		.count = count,
		.slice_size = count / n_slices + 1,
		.n_buckets = n_buckets,
		.argument = argument,
	};
	uint64_t position = 0;

	scatter.cursors = NEW_ZERO_ROWS(job, uint64_t, n_slices, n_buckets);
	if (scatter_pass(job, &scatter, n_slices, count_body) != JOB_OK)
		return job->status;

	for (uint32_t bucket = 0; bucket < n_buckets; bucket++)
	{
		starts[bucket] = position;
		for (size_t slice = 0; slice < n_slices; slice++)
		{
			uint64_t *cursor = &scatter.cursors[slice * n_buckets + bucket];
			uint64_t entries = *cursor;

			*cursor = position;
			position += entries;
		}
	}
	starts[n_buckets] = position;

	scatter_pass(job, &scatter, n_slices, place_body);
	job_free(job, scatter.cursors);
	return job->status;
}
