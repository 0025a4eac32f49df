/*
 * sort.h
 *		Radix sorting of indexes by a key.
 */
#ifndef RECSYS_SORT_H
#define RECSYS_SORT_H

#include <string.h>

#include "core/base/job.h"

/* A key and an index in one word, which sorts by the key. */
#define SORT_WORD(key, index) (((uint64_t) (key) << 32) | (uint32_t) (index))
#define WORD_KEY(word) ((uint32_t) ((word) >> 32))
#define WORD_INDEX(word) ((uint32_t) (word))

/* A key that rises with the value, and is the same for both zeros. */
static inline uint32_t
float_key(float value)
{
	uint32_t bits;

	value += 0.0F;
	memcpy(&bits, &value, sizeof(bits));
	return bits >> 31 ? ~bits : bits | UINT32_C(0x80000000);
}

/* Sorts words by their keys, stably.  scratch holds count words. */
extern void sort_words(uint64_t *words, uint64_t *scratch, size_t count);

/* The indexes 0 .. count - 1 by falling value, and rising among equals. */
extern uint32_t *order_by_value(Job *job, const float *values, uint32_t count);

/* A quantile, for a fraction from 0 to 1, estimated from an even sample; 0 of no values. */
extern float quantile(Job *job, const float *values, size_t count, double fraction);

/* The size of such a sample, and where its k'th member stands. */
#define SAMPLE_SIZE(count) MIN(count, 65536)
#define SAMPLE_POSITION(k, count) ((size_t) (k) * (count) / SAMPLE_SIZE(count))

#endif
