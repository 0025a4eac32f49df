/*
 * factors.h
 *		The factor form: an item scores the dot product of its vector with the
 *		user's, which is solved from the history at the time of the call.
 */
#ifndef RECSYS_FACTORS_H
#define RECSYS_FACTORS_H

#include "core/kernels/scan.h"
#include "core/model/regression.h"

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

/* Rounds a padded vector to codes from -limit to limit. */
extern Rounding round_vector(const float *vector, size_t width, int limit, int8_t *codes);

static inline const float *
factors_vector(const Factors *factors, size_t item)
{
	return factors->vectors + item * PADDED(factors->rank);
}

#endif
