/*
 * basic.h
 *		Kernels over dense rows, whose width is a multiple of ROW_ALIGNMENT.
 */
#ifndef RECSYS_KERNELS_BASIC_H
#define RECSYS_KERNELS_BASIC_H

#include "core/base/dispatch.h"

typedef struct BasicKernels
{
	float (*dot)(const float *a, const float *b, size_t width);

	/*
	 * sum += the listed rows of a table, each times its weight, or as it is
	 * if weights is NULL: one row of a sparse-dense product.
	 */
	void (*add_rows)(float *sum, const float *table, size_t width, const uint32_t *rows,
					 const float *weights, size_t count);
} BasicKernels;

DECLARE_KERNELS(BasicKernels, basic_kernels)

#endif
