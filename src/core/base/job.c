/*
 * job.c
 *		The memory, threads and outcome of one piece of work.
 *
 * Each block has a header that links it into its job's list, newest first.
 * Large blocks are mapped on their own, so that they get huge pages, grow
 * without copying, and go back to the system when freed: a backend is no
 * larger after a training than before.
 */
#include "core/base/job.h"

#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ALIGNMENT 64
#define LARGE_BLOCK ((size_t) 1 << 20)

/* A job that has had so many bytes of small blocks may leave the heap full of holes. */
#define TRIMMED_BYTES ((size_t) 16 << 20)

typedef struct Block
{
	alignas(ALIGNMENT) struct Block *older;
	struct Block *newer;
	size_t size; /* with this header */
	JobMark serial;
} Block;

typedef struct JobState
{
	Job job;
	pthread_mutex_t lock; /* guards the list and the report of a failure */
	Block *newest;
	JobMark next_serial;
	size_t small_bytes;
} JobState;

Job *
job_create(int threads, Budget *budget, const JobHooks *hooks)
{
	JobState *state = calloc(1, sizeof(JobState));

	if (state == NULL)
		return NULL;
	pthread_mutex_init(&state->lock, NULL);
	state->job.threads = MIN(MAX(threads, 1), MAX_THREADS);
	state->job.budget = budget;
	state->job.hooks = hooks;
	return &state->job;
}

void
job_destroy(Job *job)
{
	if (job == NULL)
		return;
	if (job->at_end != NULL)
		job->at_end();
	job_release(job, 0);
#ifdef __GLIBC__
	if (((JobState *) job)->small_bytes > TRIMMED_BYTES)
		malloc_trim(0);
#endif
	pthread_mutex_destroy(&((JobState *) job)->lock);
	free(job);
}

Status
job_fail(Job *job, Status status, const char *hint, const char *format, ...)
{
	JobState *state = (JobState *) job;
	va_list arguments;

	pthread_mutex_lock(&state->lock);
	if (!job_failed(job))
	{
		va_start(arguments, format);
		(void) vsnprintf(job->message, sizeof(job->message), format, arguments);
		va_end(arguments);
		job->hint = hint;
		job->status = status;
	}
	pthread_mutex_unlock(&state->lock);
	return job->status;
}

size_t
job_available(const Job *job)
{
	size_t used;

	if (job->budget == NULL)
		return SIZE_MAX / 2;
	used = job->budget->used;
	return job->budget->limit - MIN(used, job->budget->limit);
}

Status
job_expect(Job *job, double bytes)
{
	JobState *state = (JobState *) job;

	if (bytes <= (double) job_available(job))
		return job->status;

	if (job->budget != NULL)
		bytes += (double) job->budget->used;
	pthread_mutex_lock(&state->lock);
	if (job->wanted == 0)
		job->wanted = (size_t) MIN(bytes, (double) (SIZE_MAX / 2));
	pthread_mutex_unlock(&state->lock);
	return job_fail(job, JOB_OVER_BUDGET, NULL, "%.0f bytes of memory are needed", bytes);
}

static void
charge(Job *job, size_t added, size_t removed)
{
	if (job->budget != NULL)
		atomic_fetch_add(&job->budget->used, added - removed);
}

static Block *
system_alloc(size_t size)
{
	void *memory;

	if (size < LARGE_BLOCK)
		return aligned_alloc(ALIGNMENT, size);

	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return NULL;
#ifdef MADV_HUGEPAGE
	madvise(memory, size, MADV_HUGEPAGE);
#endif
	return memory;
}

static void
system_free(Block *block)
{
	if (block->size < LARGE_BLOCK)
		free(block);
	else
		munmap(block, block->size);
}

/* Returns the block at its new size, or NULL, leaving it as it was. */
static Block *
system_resize(Block *block, size_t size)
{
	Block *moved;

#ifdef MREMAP_MAYMOVE
	if (block->size >= LARGE_BLOCK && size >= LARGE_BLOCK)
	{
		moved = mremap(block, block->size, size, MREMAP_MAYMOVE);
		return moved == MAP_FAILED ? NULL : moved;
	}
#endif
	moved = system_alloc(size);
	if (moved != NULL)
	{
		memcpy(moved, block, MIN(block->size, size));
		system_free(block);
	}
	return moved;
}

/* The size of a block for the request, or 0 if the budget cannot bear it. */
static size_t
admit(Job *job, size_t count, size_t size, size_t replaced)
{
	double bytes = (double) count * (double) size - (double) replaced;

	if (job_expect(job, bytes) != JOB_OK)
		return 0;
	return sizeof(Block) + ROUND_UP(count * size, ALIGNMENT);
}

static void *
refused(Job *job, size_t size)
{
	job_fail(job, JOB_NO_MEMORY, NULL, "the system refused %zu bytes", size);
	return NULL;
}

/* Points the neighbours of a block at it. */
static void
link_block(JobState *state, Block *block)
{
	if (block->older != NULL)
		block->older->newer = block;
	*(block->newer != NULL ? &block->newer->older : &state->newest) = block;
}

void *
job_alloc(Job *job, size_t count, size_t size)
{
	JobState *state = (JobState *) job;
	size_t total = admit(job, count, size, 0);
	Block *block;

	if (total == 0)
		return NULL;
	block = system_alloc(total);
	if (block == NULL)
		return refused(job, total);
	charge(job, total, 0);

	pthread_mutex_lock(&state->lock);
	*block = (Block){state->newest, NULL, total, state->next_serial++};
	state->small_bytes += total < LARGE_BLOCK ? total : 0;
	link_block(state, block);
	pthread_mutex_unlock(&state->lock);
	return block + 1;
}

void *
job_alloc_zero(Job *job, size_t count, size_t size)
{
	Block *memory = job_alloc(job, count, size);

	/* A fresh mapping is zero already. */
	if (memory != NULL && memory[-1].size < LARGE_BLOCK)
		memset(memory, 0, count * size);
	return memory;
}

void *
job_resize(Job *job, void *memory, size_t count, size_t size)
{
	JobState *state = (JobState *) job;
	Block *block;
	size_t total;

	if (memory == NULL)
		return job_alloc(job, count, size);
	block = (Block *) memory - 1;
	total = admit(job, count, size, block->size);
	if (total == 0)
		return NULL;

	pthread_mutex_lock(&state->lock);
	block = system_resize(block, total);
	if (block != NULL)
	{
		charge(job, total, block->size);
		block->size = total;
		link_block(state, block);
	}
	pthread_mutex_unlock(&state->lock);
	return block != NULL ? block + 1 : refused(job, total);
}

void
job_free(Job *job, void *memory)
{
	JobState *state = (JobState *) job;
	Block *block;

	if (memory == NULL)
		return;
	block = (Block *) memory - 1;

	pthread_mutex_lock(&state->lock);
	if (block->older != NULL)
		block->older->newer = block->newer;
	*(block->newer != NULL ? &block->newer->older : &state->newest) = block->older;
	pthread_mutex_unlock(&state->lock);

	charge(job, 0, block->size);
	system_free(block);
}

JobMark
job_mark(Job *job)
{
	return ((JobState *) job)->next_serial;
}

void
job_release(Job *job, JobMark mark)
{
	JobState *state = (JobState *) job;
	Block *block = state->newest;

	ASSERT(!job->in_loop);
	while (block != NULL && block->serial >= mark)
	{
		Block *older = block->older;

		job_free(job, block + 1);
		block = older;
	}
}

static Status
checkpoint(Job *job)
{
	if (!job_failed(job) && job->hooks != NULL && !job->hooks->checkpoint(job))
		job_fail(job, JOB_STOPPED, NULL, "the work was stopped");
	return job->status;
}

Status
job_progress(Job *job, const char *phase, uint32_t step, uint32_t steps)
{
	ASSERT(!job->in_loop);
	job->phase = phase;
	job->step = step;
	job->steps = steps;
	return checkpoint(job);
}

Status
job_poll(Job *job)
{
	ASSERT(!job->in_loop);
	return job_interrupted(job) ? checkpoint(job) : job->status;
}

void
job_trace(Job *job, const char *format, ...)
{
	char message[256];
	va_list arguments;

	if (job->hooks == NULL || job->hooks->trace == NULL)
		return;
	va_start(arguments, format);
	(void) vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	job->hooks->trace(job, message);
}
