/*
 * sparse.h
 *		Dense tables with a row for each row of a sparse matrix, filled on threads.
 */
#ifndef RECSYS_SPARSE_H
#define RECSYS_SPARSE_H

#include "core/base/dispatch.h"
#include "core/base/matrix.h"

/*
 * product (rows x width) = A B, for B of columns x width.  The width is a
 * multiple of ROW_ALIGNMENT.  If A's values are NULL, each entry is 1.
 */
extern Status sparse_product(Job *job, const Matrix *a, const float *b, size_t width,
							 float *product);

/*
 * Starts the vectors of a matrix's rows: the first rank columns of each row that
 * has entries get random values of mean 0.  The other rows are left alone.
 */
extern Status random_rows(Job *job, const Matrix *matrix, uint64_t seed, float deviation,
						  size_t rank, size_t stride, float *vectors);

#endif
