/*
 * top.h
 *		The best n of a stream of scored indexes.
 */
#ifndef RECSYS_TOP_H
#define RECSYS_TOP_H

#include "core/base/job.h"

/* Entries order by falling score, then by rising tie, which is unique. */
typedef struct Scored
{
	double score;
	uint32_t tie;
	uint32_t index;
} Scored;

typedef struct Top
{
	Scored *entries; /* a heap with the worst first, until top_sort */
	uint32_t count;
	uint32_t capacity;
	double threshold; /* a lower score cannot enter; -inf until full */
} Top;

extern void top_init(Top *top, Scored *entries, uint32_t capacity);
extern void top_insert(Top *top, Scored entry);

/* Puts the entries best first.  Nothing may be offered afterwards. */
extern void top_sort(Top *top);

static inline void
top_offer(Top *top, double score, uint32_t tie, uint32_t index)
{
	if (score >= top->threshold)
		top_insert(top, (Scored) {score, tie, index});
}

#endif
