/*
 * covariates.h
 *		What bayesian_mf knows of a user or an item before it sees the values of
 *		the ratings: who rated what, and the catalogue.
 */
#ifndef RECSYS_COVARIATES_H
#define RECSYS_COVARIATES_H

#include "core/train/item_features.h"
#include "core/train/ratings.h"

/* The columns of a row.  For items, the catalogue's follow. */
#define SPECTRAL_COLUMNS 30
#define LOG_COUNT_COLUMN 30
#define CONSTANT_COLUMN 31
#define PATTERN_COLUMNS 32

typedef struct Covariates
{
	size_t width;  /* a multiple of ROW_ALIGNMENT */
	float *values; /* rows x width; zeros for a row without ratings */

	/* A pattern column holds (its raw value - centre) * scale. */
	float centres[PATTERN_COLUMNS];
	float scales[PATTERN_COLUMNS];
} Covariates;

/*
 * The catalogue's columns for all items, in groups of mean square 1, after a
 * first column of ones.  The count is 0 without any.
 */
extern Status catalogue_covariates(const Training *training, ItemFeatures *catalogue);

/*
 * A user's raw spectral columns are the sum of the rated items' rows of
 * item_terms (items x PATTERN_COLUMNS), over the root of their number.
 */
extern Status make_covariates(const Training *training, const Matrix ratings[N_SIDES],
							  const ItemFeatures *catalogue, Covariates covariates[N_SIDES],
							  float **item_terms);

#endif
