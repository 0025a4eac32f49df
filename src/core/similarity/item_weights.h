/*
 * item_weights.h
 *		Each item's most similar items.
 */
#ifndef RECSYS_ITEM_WEIGHTS_H
#define RECSYS_ITEM_WEIGHTS_H

#include "core/model/neighbours.h"
#include "core/similarity/measure.h"

/*
 * Makes weights of the form NEIGHBOURS_ITEM_SUM from a matrix of users by items.
 * Only scores above 0 are kept, and among equals the item with more users.
 */
extern Status find_similar_items(Job *job, const Matrix *matrix, const SimilaritySettings *settings,
								 Neighbours *result);

#endif
