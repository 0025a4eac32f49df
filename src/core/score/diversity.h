/*
 * diversity.h
 *		Reorders a list by maximal marginal relevance.
 */
#ifndef RECSYS_DIVERSITY_H
#define RECSYS_DIVERSITY_H

#include "core/score/formula.h"

/*
 * Items are drawn from consecutive windows of this many, so that a page of a
 * list is the same whatever length is asked for.
 */
#define DIVERSITY_WINDOW 100

/*
 * Fills order[0 .. wanted) with positions in the list, which must hold whole
 * windows unless it holds every eligible item.  diversity is from 0 to 1.
 * Entries whose item is NO_INDEX are like nothing.  Unlike the rest of scoring,
 * this polls the job, so it belongs on the thread that made it.
 */
extern Status diversify(Scorer *scorer, const Ranked *list, uint32_t count, double diversity,
						uint32_t wanted, uint32_t *order);

#endif
