/*
 * least_squares.h
 *		The regression of one row's ratings on the vectors of its partners.
 *
 * A user's partners are the items that the user rated, and an item's are its
 * raters.  With y_k a partner's vector followed by a 1, s_k its variances, w_k
 * its weight and t_k the rating less the partner's offset, the normal
 * equations are
 *
 *		G = sum w_k (y_k y_k' + diag(s_k)),		h = sum w_k t_k y_k
 *
 * and the row's vector, followed by its own offset, is the x that solves
 *
 *		(precision + scale G) x = pull + scale h
 *
 * for a Gaussian prior whose precision times its mean is the pull.
 */
#ifndef RECSYS_KERNELS_LEAST_SQUARES_H
#define RECSYS_KERNELS_LEAST_SQUARES_H

#include "core/base/dispatch.h"
#include "core/base/matrix.h"

/*
 * The share of its diagonal entry below which a pivot is taken for rounding
 * error.  The entries are sums of floats.
 */
#define PIVOT_TOLERANCE 2e-6F

typedef struct Partners
{
	size_t rank;
	size_t stride; /* of the vectors and variances; at least PADDED(rank) */
	const float *vectors;
	const float *variances; /* NULL when all are 0 */
	size_t offset_stride;
	const float *offsets;
	const float *offset_variances; /* NULL when all are 0 */
	const float *weights;		   /* NULL when all are 1 */
} Partners;

/* The normal equations.  Rows are PADDED(rank) wide, and their padding is undefined. */
typedef struct Equations
{
	float *gramian; /* G's lower triangle; row rank belongs to the offset */
	float *moments; /* h */
	float weight;	/* the offset's own entry in G */
	float target;	/* and in h */
	float squares;	/* sum w_k (t_k^2 + the variance of the partner's offset) */
} Equations;

/* The update of one side.  Its rows are PADDED(rank + 1) wide. */
typedef struct Sweep
{
	const Matrix *ratings; /* rows by partners */
	Partners partners;
	float scale;
	const float *scales;	/* by row, multiplying the scale; or NULL */
	const float *precision; /* rank + 1 rows */

	/* A row's pull is its features times the pulls, or 0 without features. */
	size_t n_features; /* even */
	const float *features;
	const float *pulls; /* n_features rows */

	/* The results, at the partners' stride.  A row without ratings is skipped. */
	float *solutions;
	float *variances; /* 1 / the diagonal of its system; or NULL */
	float *errors;	  /* by row: the expected sum of w_k residual^2; or NULL */
} Sweep;

typedef struct LeastSquaresKernels
{
	/* memory holds equations_size floats, and the result points into it. */
	Equations (*sum)(const Partners *partners, Row row, float *memory);

	/* scratch holds sweep_scratch_size floats, and is zeroed before its first use. */
	void (*sweep)(const Sweep *sweep, size_t begin, size_t end, float *scratch);
} LeastSquaresKernels;

DECLARE_KERNELS(LeastSquaresKernels, least_squares_kernels)

static inline size_t
equations_size(size_t rank)
{
	return (PADDED(rank) + 3) * PADDED(rank);
}

static inline size_t
sweep_scratch_size(size_t rank)
{
	return equations_size(rank) + (rank + 1) * (rank + 8) * ROW_ALIGNMENT;
}

#endif
