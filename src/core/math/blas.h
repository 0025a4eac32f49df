/*
 * blas.h
 *		OpenBLAS, loaded while jobs use it and called single-threaded.
 *
 * Matrices are row-major; a stride is the distance between rows; symmetric
 * and triangular matrices use the lower triangle.  After blas_load these may
 * be called from any thread.  No call can be interrupted, so callers cut
 * large problems into blocks under parallel_for.
 */
#ifndef RECSYS_BLAS_H
#define RECSYS_BLAS_H

#include "core/base/job.h"

typedef enum Transpose
{
	AS_IS,
	TRANSPOSED
} Transpose;

/* Comes before each batch of calls.  The library stays loaded until the job ends. */
extern Status blas_load(Job *job);

/* Keeps it loaded for as long as this job lasts, should another job load it. */
extern void blas_hold(Job *job);

/* C (m x n) = alpha op(A) (m x k) op(B) (k x n) + beta C */
extern void blas_gemm(Transpose op_a, Transpose op_b, size_t m, size_t n, size_t k, float alpha,
					  const float *a, size_t a_stride, const float *b, size_t b_stride, float beta,
					  float *c, size_t c_stride);

/* C (n x n) = alpha op(A) (n x k) op(A)' + beta C */
extern void blas_syrk(Transpose op, size_t n, size_t k, float alpha, const float *a,
					  size_t a_stride, float beta, float *c, size_t c_stride);

/* A = L, where A = L L'.  False unless A is positive definite. */
extern bool blas_potrf(size_t n, float *a, size_t stride);

/* L = inverse(L).  False if it is singular. */
extern bool blas_trtri(size_t n, float *lower, size_t stride);

/*
 * Replaces the rows of the symmetric A (n x n) by its eigenvectors, in order
 * of falling eigenvalue.
 */
extern Status blas_eigen(Job *job, size_t n, double *a, double *eigenvalues);

#endif
