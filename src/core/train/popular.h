/*
 * popular.h
 *		What a pair adds to its item's popularity.
 */
#ifndef RECSYS_POPULAR_H
#define RECSYS_POPULAR_H

#include "core/model/model.h"

/* From 0 to 1, under a half-life in days, or 0 for none. */
extern double pair_popularity(const Model *model, const Events *events, const Pair *pair,
							  double half_life);

#endif
