/*
 * top_weights.h
 *		The largest weights in every row of a matrix that is never stored.
 */
#ifndef RECSYS_TOP_WEIGHTS_H
#define RECSYS_TOP_WEIGHTS_H

#include "core/base/selector.h"
#include "core/similarity/item_weights.h"

typedef struct TopWeights
{
	uint32_t n_subjects;
	SharedList *lists;
	Candidate *candidates;
	Selector *selectors; /* by thread */
} TopWeights;

/* bounds, unless NULL, has the most weights that each subject may be offered. */
extern Status top_weights_create(Job *job, uint32_t n_subjects, uint32_t kept,
								 const uint32_t *bounds, TopWeights *top);

/*
 * Consumes the lists, and makes weights in which subject s is the item order[s].
 * NULL keeps the numbers.
 */
extern Status top_weights_finish(Job *job, TopWeights *top, const uint32_t *order,
								 bool with_supports, ItemWeights *similar);

#endif
