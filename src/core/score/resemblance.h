/*
 * resemblance.h
 *		How alike two descriptions are, and the search for those most like one.
 *
 * The resemblance of another item to a described one is the cosine of their vectors, that of
 * their embeddings, or the mean of both: whichever the described one has.
 */
#ifndef RECSYS_RESEMBLANCE_H
#define RECSYS_RESEMBLANCE_H

#include "core/score/newcomer.h"

/* The cosine of a query with each item's embedding, times a factor, is added a stride apart. */
extern void embedding_add_cosines(const Scorer *scorer, Coded query, float factor,
								  const uint32_t *items, uint32_t count, float *sums,
								  size_t stride);

/* Each item's resemblance to a description.  Here and above they may be newcomers. */
extern void measure_resemblance(Scorer *scorer, Description description, const uint32_t *items,
								uint32_t count, float *resemblances);

/*
 * Fills an array with so many of the items whose embeddings may be nearest to a query, or with
 * all if there are no more, and returns their number.
 */
extern uint32_t embedding_candidates(const Model *model, Coded query, bool only_warm, uint32_t most,
									 uint32_t *items);

typedef struct FoundAnalogues
{
	uint32_t items[MAX_ANALOGUES];
	float weights[MAX_ANALOGUES];
} FoundAnalogues;

/*
 * analogue_search.c: a description's analogues, of which the item left out is none.  The row
 * points into found.  The search is one of so many, and the more they are, the less it reads.
 */
extern Row find_analogues(Scorer *scorer, Description description, uint32_t left_out,
						  uint32_t n_searches, FoundAnalogues *found);

#endif
