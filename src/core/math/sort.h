/*
 * sort.h
 *		Radix sorting of indexes by a key.
 */
#ifndef RECSYS_SORT_H
#define RECSYS_SORT_H

#include "core/job.h"

/* Sorts words by their upper 32 bits, stably.  scratch holds count words. */
extern void sort_words(uint64_t *words, uint64_t *scratch, size_t count);

/* The indexes 0 .. count - 1 by falling value, and rising among equals. */
extern uint32_t *order_by_value(Job *job, const float *values, uint32_t count);

/* The value at a fraction of the way up, from an even sample if many. */
extern float quantile(Job *job, const float *values, size_t count,
					  double fraction);

#endif
