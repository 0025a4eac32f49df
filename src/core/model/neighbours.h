/*
 * neighbours.h
 *		The neighbour forms: sparse item-item weights, and user neighbours.
 */
#ifndef RECSYS_NEIGHBOURS_H
#define RECSYS_NEIGHBOURS_H

#include "core/model/archive.h"
#include "core/similarity/item_weights.h"

/* These numbers are stored in models. */
typedef enum NeighbourForm
{
	NEIGHBOURS_NONE = 0,
	NEIGHBOURS_ITEM_SUM = 1,  /* p_j = sum over the history of x_i w_ij */
	NEIGHBOURS_ITEM_MEAN = 2, /* a weighted mean of the user's residuals */
	NEIGHBOURS_USER_SUM = 3,  /* the strengths of similar users */
	NEIGHBOURS_USER_MEAN = 4, /* a weighted mean of their residuals */
	NEIGHBOUR_FORMS
} NeighbourForm;

/* What a neighbour's rating is measured from.  Stored in models. */
typedef enum Centering
{
	CENTERING_BASELINE,
	CENTERING_MEAN,
	CENTERING_NONE
} Centering;

/* The stored history, laid out to find a profile's most similar users. */
typedef struct UserIndex
{
	SimilarityMeasure measure; /* its settings are stored; all else here is derived */
	ScoringRule rule;
	Matrix compared; /* items by users: the weighed values */
	float *votes;	 /* the strength or the residual of each of those entries */
} UserIndex;

typedef struct Neighbours
{
	uint32_t form;	   /* a NeighbourForm */
	ItemWeights items; /* the user forms have them only to list similar items */

	/*
	 * The mean forms give sum (w * residual) / (sum w + regularization), over
	 * the nearest neighbours that have a residual, or over all if that is 0.
	 */
	uint32_t centering; /* a Centering */
	uint32_t nearest;
	float regularization;

	UserIndex users;

	/*
	 * Derived: the items that each neighbour has a say on.  That is the
	 * transposed weights for ITEM_MEAN, and each user's votes for the user forms.
	 */
	Matrix targets;
} Neighbours;

typedef struct Model Model;

/* user_index.c */
extern Status user_index_build(Job *job, const Model *model, Neighbours *neighbours);

/*
 * residuals.c: what is left of a user's ratings without the baseline, the
 * user's own mean, or for CENTERING_NONE the mean of all.  The offset is the
 * user's own part of that.  residuals may be the row's values.
 */
extern double user_offset(const Model *model, Centering centering, Row ratings);
extern void user_residuals(const Model *model, Centering centering, Row ratings, float *residuals);
extern Status subtract_centres(Job *job, const Model *model, Centering centering, Matrix *ratings);

static inline bool
neighbours_are_users(const Neighbours *neighbours)
{
	return neighbours->form == NEIGHBOURS_USER_SUM || neighbours->form == NEIGHBOURS_USER_MEAN;
}

static inline bool
neighbours_take_mean(const Neighbours *neighbours)
{
	return neighbours->form == NEIGHBOURS_ITEM_MEAN || neighbours->form == NEIGHBOURS_USER_MEAN;
}

#endif
