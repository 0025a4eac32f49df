/*
 * regression.h
 *		What FOLD_IN_REGRESSION needs besides the item vectors.
 *
 * A user's vector and offset are the regression of the ratings, less the
 * predictor's prior, on the item vectors: see kernels/least_squares.h.  They
 * come out in the ratings' own units.
 */
#ifndef RECSYS_REGRESSION_H
#define RECSYS_REGRESSION_H

#include "core/base/dispatch.h"
#include "core/model/archive.h"

/* A fold-in takes time in proportion to the cube of the rank. */
#define MAX_REGRESSION_RANK 256

/*
 * A learned Gaussian prior over users, and the uncertainty of the items.  Its
 * rows are PADDED(rank + 1) wide, and end with the offset.  The pull on a user
 * with n ratings, where c is n clamped into the range of counts, is
 *
 *		base + log(1 + c) per_log_count + sum of their item_pulls / sqrt(n)
 */
typedef struct LearnedPrior
{
	float *precision; /* rank + 1 rows; NULL without a learned prior */
	float *base;
	float *per_log_count;
	uint32_t least_count;
	uint32_t greatest_count;

	/* By item. */
	float *item_pulls;
	float *variances; /* PADDED(rank) wide, as the vectors are */
	float *weights;	  /* the precision of one rating */
} LearnedPrior;

typedef struct Regression
{
	LearnedPrior learned;

	/* Otherwise a ridge: these multiply |vector|^2 and offset^2. */
	float ridge;
	float offset_ridge; /* NO_OFFSET holds the offset at 0 */
} Regression;

#define NO_OFFSET (-1.0F)

extern void archive_regression(Archive *archive, Regression *regression, uint32_t n_items,
							   uint32_t rank);

#endif
