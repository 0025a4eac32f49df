/*
 * dense.h
 *		Threaded products of tall row-major matrices.  They load OpenBLAS.
 */
#ifndef RECSYS_DENSE_H
#define RECSYS_DENSE_H

#include "core/base/job.h"

/* gramian (width x width, both triangles) = A' A, for A of n_rows x width */
extern Status dense_gramian(Job *job, const float *a, size_t n_rows, size_t width, double *gramian);

/*
 * product (n_rows x n_out) = A (n_rows x width) B', for B of n_out x width.
 * product may be A itself when n_out equals width.
 */
extern Status dense_transform(Job *job, const float *a, size_t n_rows, size_t width, const float *b,
							  size_t n_out, float *product);

#endif
