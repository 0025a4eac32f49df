/*
 * sparse.c
 *		Dense tables with a row for each row of a sparse matrix, filled on threads.
 */
#include "core/math/sparse.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/kernels/basic.h"

/* Multiplications per chunk. */
#define PRODUCT_GRAIN ((size_t) 1 << 21)

/* Floats per chunk. */
#define RANDOM_GRAIN ((size_t) 1 << 18)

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

typedef struct RandomRows
{
	const Matrix *matrix;
	uint64_t seed;
	float deviation;
	size_t rank;
	size_t stride;
	float *vectors;
} RandomRows;

static void
draw_rows(void *argument, size_t begin, size_t end, int thread)
{
	const RandomRows *work = argument;

	for (size_t row = begin; row < end; row++)
		for (size_t d = 0; d < work->rank && matrix_row(work->matrix, row).count > 0; d++)
			work->vectors[row * work->stride + d] =
				work->deviation * random_centred(work->seed, row * work->rank + d);
}

Status
random_rows(Job *job, const Matrix *matrix, uint64_t seed, float deviation, size_t rank,
			size_t stride, float *vectors)
{
	RandomRows work = {matrix, seed, deviation, rank, stride, vectors};

	return parallel_for(job, matrix->n_rows, RANDOM_GRAIN / stride, draw_rows, &work);
}
