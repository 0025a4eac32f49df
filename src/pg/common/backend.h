/*
 * backend.h
 *		Runs the core's jobs inside a backend.
 *
 * A job lives exactly as long as a memory context, so an error at any point
 * frees all that the core allocated.  The jobs of one backend share one
 * budget, recsys.max_memory, unless they are exempt.  Interrupts are served at
 * the core's checkpoints, when no other thread exists: any core call that polls
 * may raise an error.
 */
#ifndef RECSYS_BACKEND_H
#define RECSYS_BACKEND_H

#include "core/base/job.h"

/* The job is destroyed when the context is reset or deleted, and only so. */
extern Job *backend_job(MemoryContext context);

/*
 * The same outside recsys.max_memory, for a loaded model and what scoring it
 * takes: the limit never refuses to serve a model that has been trained.
 * The job's own budget has no limit, and measures it for a caller that has one.
 */
extern Job *backend_exempt_job(MemoryContext context);

/* For ASSERT in what the core calls back: is this the backend's own thread? */
extern bool backend_owns_thread(void);

/*
 * Between these two calls the job's phases show in pg_stat_activity, after the
 * activity (a string constant such as "train"), and in messages.  An error or
 * the end of the job's context also ends the report.
 */
extern void backend_report_begin(Job *job, const char *activity);
extern void backend_report_end(Job *job);

/* Raises the failure of a job as an error. */
[[noreturn]] extern void backend_raise(const Job *job);

static inline void
backend_check(const Job *job)
{
	if (job_failed(job))
		backend_raise(job);
}

/*
 * Calls attempt in a subtransaction that is rolled back, and returns its error
 * or NULL.  A parallel query allows no subtransaction.
 */
extern ErrorData *backend_try(void (*attempt)(void *argument), void *argument);

/* Grows an array of any size, or for NULL makes one in the context.  The new bytes are zeros. */
extern void *backend_extend(MemoryContext context, void *array, size_t old_size, size_t new_size);

#endif
