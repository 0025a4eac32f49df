/*
 * item_features.h
 *		The catalogue as dense columns, for the models that regress on it.
 */
#ifndef RECSYS_ITEM_FEATURES_H
#define RECSYS_ITEM_FEATURES_H

#include "core/train/train.h"

/* Each column has mean 0 over the items. */
typedef struct ItemFeatures
{
	uint32_t count; /* 0 if the catalogue has none of the kind */
	float *values;	/* items x PADDED(count) */
} ItemFeatures;

/*
 * The catalogue's features, where a missing one takes its column's mean.  If
 * standardised, each is divided by its deviation.  More than limit are reduced
 * to that many principal components.
 */
extern Status given_features(const Training *training, uint32_t limit, bool standardised,
							 ItemFeatures *features);

/* The same of its embeddings, each of length 1, or 0 where it is missing. */
extern Status embedded_features(const Training *training, uint32_t limit, ItemFeatures *features);

/* The leading singular directions of the content vectors, if the catalogue has terms. */
extern Status text_features(const Training *training, uint32_t count, ItemFeatures *features);

/* The mean square of an entry. */
extern double features_variance(Job *job, const ItemFeatures *features, size_t n_items);

#endif
