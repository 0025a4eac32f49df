/*
 * gram.h
 *		The dense matrix of products between the first subjects, and its inverse.
 */
#ifndef RECSYS_GRAM_H
#define RECSYS_GRAM_H

#include "core/math/triangle.h"
#include "core/similarity/pairs.h"

/* Pairs whose products weigh count ^ -user_exponent. */
extern Status gram_pairs(Job *job, const Matrix *matrix, float user_exponent, Pairs *pairs);

/* Fills all but the diagonal. */
extern Status gram_create(Job *job, const Pairs *pairs, uint32_t size, Triangle *gram);

/* A subject's diagonal entry, with regularization * count ^ exponent added. */
extern double gram_diagonal(const Totals *totals, double regularization, double exponent);

/*
 * Gives the Gram matrix that diagonal, and replaces it by minus its inverse.
 * may_round settles for about five digits, which is faster.
 */
extern Status gram_sweep(Job *job, const Pairs *pairs, const Triangle *gram, double regularization,
						 double exponent, bool may_round);

static inline float
gram_entry(const Pairs *pairs, const SumsRow *row, size_t other)
{
	if (pairs->lists.sums == SUMS_COUNT)
		return ((const int32_t *) row->sums)[other];
	return ((const float *) row->sums)[other * SUMS_WIDTH(SUMS_PRODUCTS) + 1];
}

#endif
