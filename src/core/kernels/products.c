/*
 * products.c
 *		The kernel under the inversion of a large matrix.
 *
 * A BLAS call repacks both of its operands, which weighs on calls short enough
 * to cancel, and a BLAS older than the CPU falls back to narrower vectors.
 * Here the operands are packed once for all tiles and threads.
 */
#include "core/kernels/products.h"

#include "core/kernels/vector.h"

/* A patch of ROWS by two vectors stays in registers, of which these have 32. */
#if LANES == 16 || defined(__aarch64__)
#define ROWS 8
#else
#define ROWS 4
#endif

ALWAYS_INLINE void
subtract_patch(float *patch, size_t stride, const float *left, const float *right, size_t depth)
{
	Vector sums[ROWS][2] = {0};

	for (int row = 0; row < ROWS; row++)
	{
		__builtin_prefetch(patch + row * stride, 1);
		__builtin_prefetch(patch + row * stride + LANES, 1);
	}
#pragma GCC unroll 2
	for (size_t k = 0; k < depth * TILE; k += TILE)
	{
		Vector low = vector_load(right + k);
		Vector high = vector_load(right + k + LANES);

		for (int row = 0; row < ROWS; row++)
		{
			sums[row][0] += left[k + row] * low;
			sums[row][1] += left[k + row] * high;
		}
	}
	for (int row = 0; row < ROWS; row++)
	{
		float *to = patch + row * stride;

		vector_store(to, vector_load(to) - sums[row][0]);
		vector_store(to + LANES, vector_load(to + LANES) - sums[row][1]);
	}
}

static void
subtract_product(float *tile, size_t stride, const float *left, const float *right, size_t depth)
{
	for (size_t row = 0; row < TILE; row += ROWS)
		for (size_t column = 0; column < TILE; column += 2 * LANES)
			subtract_patch(tile + row * stride + column, stride, left + row, right + column, depth);
}

const ProductKernels KERNEL_TABLE(product_kernels) = {subtract_product};
