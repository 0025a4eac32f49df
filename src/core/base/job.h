/*
 * job.h
 *		The memory, threads and outcome of one piece of work.
 *
 * Everything that the core allocates belongs to a job and goes when the job
 * is destroyed, so a function that fails simply returns.  The first failure
 * sticks: afterwards job_alloc returns NULL and parallel_for does nothing,
 * which lets a function make several calls and test once.
 */
#ifndef RECSYS_JOB_H
#define RECSYS_JOB_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(n, step) (((n) + (step) - 1) / (step) * (step))
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

#define MAX_THREADS 64

/* Checked where RECSYS_ASSERT is defined, as it is in tests. */
#ifdef RECSYS_ASSERT
#include <assert.h>
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void) sizeof(condition))
#endif

typedef enum Status
{
	JOB_OK = 0,
	JOB_STOPPED,	 /* the host asked for it */
	JOB_OVER_BUDGET, /* see Job.wanted */
	JOB_NO_MEMORY,	 /* the system refused */
	JOB_NO_BLAS,
	JOB_BAD_INPUT,
	JOB_LIMIT,	 /* past a stated limit */
	JOB_CORRUPT, /* not a model, or a damaged one */
	JOB_NUMERIC	 /* a computation broke down */
} Status;

/* A memory limit in bytes, which several jobs may share. */
typedef struct Budget
{
	size_t limit;
	_Atomic size_t used;
} Budget;

typedef struct Job Job;

/* How a job reaches its host.  Only the thread that made the job calls. */
typedef struct JobHooks
{
	/* Is a checkpoint wanted?  Other threads may be running: only look. */
	bool (*interrupted)(Job *job);

	/*
	 * Called while no other thread exists, after an interruption and on each
	 * report of progress.  Returns false to stop the job.  It need not return
	 * at all, provided that the job is destroyed later.
	 */
	bool (*checkpoint)(Job *job);

	/* A line for whoever follows the work in detail, such as a cost. */
	void (*trace)(Job *job, const char *message);
} JobHooks;

struct Job
{
	_Atomic Status status;
	char message[256]; /* why it failed */
	const char *hint;  /* what to do about it, or NULL */
	size_t wanted;	   /* the bytes in all that a refused job needed */

	const char *phase; /* what it is doing, or NULL */
	uint32_t step;
	uint32_t steps;

	int threads;
	bool in_loop;		   /* parallel_for is running its body */
	Budget *budget;		   /* NULL for no limit */
	const JobHooks *hooks; /* NULL for none */
	void *host;			   /* for the hooks */
	void (*at_end)(void);  /* NULL, or gives back what the job holds beside memory */
};

/* A moment in a job's sequence of allocations. */
typedef uint64_t JobMark;

/* Returns NULL if there is no memory even for the job. */
extern Job *job_create(int threads, Budget *budget, const JobHooks *hooks);
extern void job_destroy(Job *job);

/*
 * Memory is aligned to 64 bytes and readable up to the next such boundary.  A
 * count of 0 is fine.  These may be called from any thread.  job_resize keeps the
 * contents, and the block's place in the sequence, and takes NULL for no block; on
 * failure the old block stays with the job.
 */
extern void *job_alloc(Job *job, size_t count, size_t size);
extern void *job_alloc_zero(Job *job, size_t count, size_t size);
extern void *job_resize(Job *job, void *memory, size_t count, size_t size);
extern void job_free(Job *job, void *memory);

#define NEW(job, type, count) ((type *) job_alloc(job, count, sizeof(type)))
#define NEW_ZERO(job, type, count) ((type *) job_alloc_zero(job, count, sizeof(type)))

/* The same for a row-major table. */
#define NEW_ROWS(job, type, rows, width) ((type *) job_alloc(job, rows, (width) * sizeof(type)))
#define NEW_ZERO_ROWS(job, type, rows, width) \
	((type *) job_alloc_zero(job, rows, (width) * sizeof(type)))

/* job_release frees all that was allocated since job_mark. */
extern JobMark job_mark(Job *job);
extern void job_release(Job *job, JobMark mark);

/* The bytes left in the budget, and an early refusal of an estimate. */
extern size_t job_available(const Job *job);
extern Status job_expect(Job *job, double bytes);

/* Records the first failure, and returns the job's status. */
extern Status job_fail(Job *job, Status status, const char *hint, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/*
 * job_progress names the phase, a string constant.  job_poll is for serial
 * loops, which must call it every few milliseconds.  job_trace passes a line to
 * the host.  All three belong outside parallel_for.
 */
extern Status job_progress(Job *job, const char *phase, uint32_t step, uint32_t steps);
extern Status job_poll(Job *job);
extern void job_trace(Job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool
job_failed(const Job *job)
{
	return job->status != JOB_OK;
}

static inline bool
job_interrupted(Job *job)
{
	return job->hooks != NULL && job->hooks->interrupted(job);
}

/* Polls on one in many passes of a cheap loop; true if it should end. */
static inline bool
job_stops_at(Job *job, size_t pass)
{
	return pass % 65536 == 0 && job_poll(job) != JOB_OK;
}

#endif
