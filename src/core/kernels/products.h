/*
 * products.h
 *		The kernel under the inversion of a large matrix.
 */
#ifndef RECSYS_KERNELS_PRODUCTS_H
#define RECSYS_KERNELS_PRODUCTS_H

#include "core/base/dispatch.h"

/* The side of a tile.  A strip is any number of rows of this many floats. */
#define TILE 32

typedef struct ProductKernels
{
	/* tile -= left' right, for two strips of depth rows. */
	void (*subtract_product)(float *tile, size_t stride, const float *left, const float *right,
							 size_t depth);

	/*
	 * The same in two steps, for strips that are used many times.  Where that
	 * is faster, the first rounds each column to about 1e-5 of its length.
	 */
	void (*round_strip)(float *strip, size_t depth);
	void (*subtract_rounded)(float *tile, size_t stride, const float *left, const float *right,
							 size_t depth);
} ProductKernels;

DECLARE_KERNELS(ProductKernels, product_kernels)

#endif
