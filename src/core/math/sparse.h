/*
 * sparse.h
 *		The threaded product of a sparse matrix and a dense one.
 */
#ifndef RECSYS_SPARSE_H
#define RECSYS_SPARSE_H

#include "core/data/matrix.h"
#include "core/kernels/dispatch.h"

/*
 * product (rows x width) = A B, for B of columns x width.  The width is a
 * multiple of ROW_ALIGNMENT.  If A's values are NULL, each entry is 1.
 */
extern Status sparse_product(Job *job, const Matrix *a, const float *b, size_t width,
							 float *product);

#endif
