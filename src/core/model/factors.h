/*
 * factors.h
 *		The factor form: an item scores the dot product of its vector with the
 *		user's, which is solved from the history at the time of the call.
 */
#ifndef RECSYS_FACTORS_H
#define RECSYS_FACTORS_H

#include "core/kernels/dispatch.h"
#include "core/model/archive.h"
#include "core/model/regression.h"

#define MAX_FACTORS 512

/* How a history with strengths x becomes a vector.  Stored in models. */
typedef enum FoldIn
{
	FOLD_IN_NONE = 0, /* the model has no factors */

	/* u = sum x_i q_i */
	FOLD_IN_PROJECTION = 1,

	/* (diagonal + sum c_i q_i q_i') u = sum (1 + c_i) q_i,  c = alpha x */
	FOLD_IN_CONFIDENCE = 2,

	/* a regression of the ratings on the vectors: see regression.h */
	FOLD_IN_REGRESSION = 3,
	FOLD_IN_KINDS
} FoldIn;

/*
 * Bounds every item's score from one byte per factor.  Items stand in order
 * of falling reach, in blocks of SCAN_BLOCK.
 */
typedef struct ScanIndex
{
	float error;		 /* the widest angle by which rounding turned a vector */
	uint32_t *items;	 /* position -> item */
	char *codes;		 /* rounded unit vectors: see kernels/scan.h */
	float *steps;		 /* the value of one step of a code */
	float *norms;		 /* the length of the vector */
	float *reaches;		 /* the length times the trend */
	float *priors;		 /* the estimator's prior */
	float *shrinks;		 /* what the evidence leaves of a cosine with it */
	float *later_priors; /* per block: the largest prior from there on */
} ScanIndex;

typedef struct Factors
{
	uint32_t fold_in; /* a FoldIn */
	uint32_t rank;
	float *vectors; /* items x PADDED(rank); zeros where nothing is known */

	float alpha;	 /* FOLD_IN_CONFIDENCE */
	float *diagonal; /* FOLD_IN_CONFIDENCE: PADDED(rank), all above 0 */
	Regression regression;

	/* Derived. */
	float *norms; /* by item */
	ScanIndex index;
} Factors;

/* step * codes has length 1, and is at most error radians from the vector. */
typedef struct Rounding
{
	float length;
	float step;
	float error;
} Rounding;

typedef struct Estimator Estimator;
typedef struct Model Model;

/* Rounds a padded vector to codes from -limit to limit. */
extern Rounding round_vector(const float *vector, size_t width, int limit, int8_t *codes);

extern void archive_factors(Archive *archive, Factors *factors, uint32_t n_items);
extern Status factors_prepare(Job *job, const Model *model, Estimator *estimator);

static inline const float *
factors_vector(const Factors *factors, size_t item)
{
	return factors->vectors + item * PADDED(factors->rank);
}

#endif
