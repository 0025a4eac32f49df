/*
 * parallel.h
 *		Loops shared between threads.
 */
#ifndef RECSYS_PARALLEL_H
#define RECSYS_PARALLEL_H

#include "core/base/job.h"

/* Does [begin, end).  thread is below job->threads, and indexes scratch. */
typedef void (*ParallelBody)(void *argument, size_t begin, size_t end, int thread);

/*
 * Runs body over [0, count) in chunks of grain.  The chunks do not depend on
 * the number of threads, so a reduction kept per chunk (begin / grain) is
 * deterministic.  The job can stop only between chunks: size them for 0.1 to
 * 50 milliseconds.  A loop of one chunk starts no thread.  Loops do not nest.
 */
extern Status parallel_for(Job *job, size_t count, size_t grain, ParallelBody body, void *argument);

/*
 * The same over the rows of a sparse matrix, in chunks of about grain entries
 * however unevenly the rows hold them.  starts has n_rows + 1 elements.
 */
extern Status parallel_rows(Job *job, const uint64_t *starts, size_t n_rows, size_t grain,
							ParallelBody body, void *argument);

/*
 * Has the system back memory that is about to be filled in no order.  Otherwise
 * the first chunk to write there would wait for every page.  NULL is fine.
 */
extern Status parallel_touch(Job *job, void *memory, size_t size);

/* Does entries [begin, end), advancing the cursor of each one's bucket. */
typedef void (*ScatterBody)(void *argument, size_t begin, size_t end, uint64_t *cursors);

/*
 * A stable counting sort of count entries into buckets.  count_body only
 * advances the cursors; place_body also stores each entry where its cursor
 * stood.  starts receives n_buckets + 1 elements.
 */
extern Status parallel_scatter(Job *job, size_t count, uint32_t n_buckets, uint64_t *starts,
							   ScatterBody count_body, ScatterBody place_body, void *argument);

#endif
