/*
 * cholesky.h
 *		Small symmetric systems, in double precision and without OpenBLAS.
 *
 * A matrix is n x n, row-major and unpadded.  It need only be positive
 * semidefinite: an unknown whose column the earlier ones already span is
 * dropped, and comes out as 0 in every solution.
 */
#ifndef RECSYS_CHOLESKY_H
#define RECSYS_CHOLESKY_H

#include <stddef.h>

/*
 * Replaces the upper triangle of A by U, where A = U'U, except that the
 * diagonal holds reciprocals.  The lower triangle is not touched.
 */
extern void cholesky_factor(size_t n, double *a);

/* x = inverse(U') x */
extern void cholesky_forward(size_t n, const double *factor, double *x);

/* x = inverse(A) x */
extern void cholesky_solve(size_t n, const double *factor, double *x);

#endif
