/*
 * sparse.c
 *		The threaded product of a sparse matrix and a dense one.
 */
#include "core/math/sparse.h"

#include <string.h>

#include "core/kernels/basic.h"
#include "core/math/parallel.h"

/* Multiplications per chunk. */
#define PRODUCT_GRAIN ((size_t) 1 << 21)

typedef struct SparseProduct
{
	const Matrix *a;
	const float *b;
	size_t width;
	float *product;
} SparseProduct;

static void
multiply_rows(void *argument, size_t begin, size_t end, int thread)
{
	const SparseProduct *work = argument;
	const BasicKernels *kernels = basic_kernels();
	const Matrix *a = work->a;

	for (size_t row = begin; row < end; row++)
	{
		float *sum = work->product + row * work->width;
		uint64_t start = a->starts[row];

		memset(sum, 0, work->width * sizeof(float));
		kernels->add_rows(sum, work->b, work->width, a->columns + start,
						  a->values != NULL ? a->values + start : NULL, a->starts[row + 1] - start);
	}
}

Status
sparse_product(Job *job, const Matrix *a, const float *b, size_t width, float *product)
{
	SparseProduct work = {a, b, width, product};

	return parallel_rows(job, a->starts, a->n_rows, PRODUCT_GRAIN / width, multiply_rows, &work);
}
