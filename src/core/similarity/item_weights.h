/*
 * item_weights.h
 *		Sparse weights between items, and the users behind them.
 */
#ifndef RECSYS_ITEM_WEIGHTS_H
#define RECSYS_ITEM_WEIGHTS_H

#include "core/data/log.h"
#include "core/similarity/measure.h"

typedef struct ItemWeights
{
	Matrix weights;		/* row i holds the items most like i, never i itself */
	uint32_t *supports; /* users in common, per weight; NULL or 0 if unknown */
} ItemWeights;

extern void item_weights_free(Job *job, ItemWeights *similar);

/*
 * Compares the columns of a matrix of users by items.  Only scores above 0 are
 * kept, and among equals the item with more users.
 */
extern Status find_similar_items(Job *job, const Matrix *matrix, const SimilaritySettings *settings,
								 ItemWeights *result);

/* supports.c: gives each weight the number of the log's users who have both its items. */
extern Status count_supports(Job *job, const Log *log, ItemWeights *similar);

/*
 * Drops the weights from and to the items with fewer than min_users users, and,
 * if min_support is above 0, those that have less support.
 */
extern Status item_weights_prune(Job *job, ItemWeights *similar, const uint32_t *item_users,
								 uint32_t min_users, uint32_t min_support);

/*
 * weight_sum.c: sum = the parts, each times its factor, cut to the kept weights of
 * largest magnitude in each row.  A support is the largest that a part knows,
 * and 0 if none does.
 */
extern Status item_weights_sum(Job *job, const ItemWeights *parts, const float *factors,
							   size_t count, uint32_t kept, ItemWeights *sum);

#endif
