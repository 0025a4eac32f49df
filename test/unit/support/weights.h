/*
 * Helpers for the tests of item-item weights.
 */
#ifndef RECSYS_TEST_WEIGHTS_H
#define RECSYS_TEST_WEIGHTS_H

#include "core/similarity/item_weights.h"

/* Users by items, from fixture_random, with values from 1 to 5 or all 1. */
extern Matrix weights_sample(Job *job, uint32_t n_users, uint32_t n_items, size_t count,
							 bool unary);

/*
 * Does the row hold the kept weights of largest magnitude among the expected?
 * The tolerance is relative to the largest of them, if that is above 1.
 */
extern bool row_holds_largest(Row row, const double *expected, uint32_t kept, uint32_t n_items,
							  double tolerance);

/* Are the two the same, to the last bit? */
extern bool weights_equal(const ItemWeights *a, const ItemWeights *b);

#endif
