/*
 * pairs.h
 *		The sums of every pair of subjects that share a witness.
 *
 * Subjects are renumbered by falling count of witnesses, and each is paired
 * only with those before it.  That halves the work, and puts most of what is
 * left in the start of the array of sums, which stays in the nearest cache.
 * One thread takes a subject's sums, in the order of its witnesses, so they do
 * not depend on the number of threads.
 */
#ifndef RECSYS_PAIRS_H
#define RECSYS_PAIRS_H

#include "core/similarity/measure.h"
#include "core/similarity/top_weights.h"

typedef struct Pairs
{
	SimilarityMeasure measure;
	uint32_t n_subjects;
	Lists lists;
	Matrix places; /* by column: its witnesses, and its place in their lists */

	/* By subject. */
	uint32_t *order; /* its column in the matrix */
	Totals *totals;
	uint32_t *bounds; /* on the number of others that it meets */
	uint64_t *work;	  /* running total of the cost of the rows */
} Pairs;

typedef void (*PairsBody)(void *argument, const SumsRow *row, int thread);

/* The matrix is of witnesses by subjects, and must outlive the pairs. */
extern Status pairs_create(Job *job, const Matrix *matrix, const SimilaritySettings *settings,
						   Pairs *pairs);

/* Leaves order, which top_weights_finish needs, for the caller to free. */
extern void pairs_free(Job *job, Pairs *pairs);

/* Calls the body, from many threads, for each subject in [begin, end). */
extern Status pairs_visit(Job *job, const Pairs *pairs, uint32_t begin, uint32_t end,
						  PairsBody body, void *argument);

/* Offers the scores of all subjects from begin, under the rule. */
extern Status pairs_select(Job *job, const Pairs *pairs, uint32_t begin, const ScoringRule *rule,
						   TopWeights *top);

static inline Row
pairs_witnesses(const Pairs *pairs, uint32_t subject)
{
	return matrix_row(&pairs->places, pairs->order[subject]);
}

#endif
