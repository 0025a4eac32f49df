/*
 * similar.h
 *		Each item's most similar items.
 */
#ifndef RECSYS_SIMILAR_H
#define RECSYS_SIMILAR_H

#include "core/model/neighbours.h"
#include "core/similarity/measure.h"

/*
 * Fills one result, of the form NEIGHBOURS_ITEM_SUM, for each of count
 * settings, from a matrix of users by items.  Only scores above 0 are kept,
 * and among equals the item with more users.
 *
 * Consecutive settings that need the same sums share one pass over the pairs:
 * cosine and random_walk with one witness_exponent do, whatever their other
 * settings, as do jaccard and lift.
 */
extern Status find_similar_items(Job *job, const Matrix *matrix, const SimilaritySettings *settings,
								 size_t count, Neighbours *results);

#endif
