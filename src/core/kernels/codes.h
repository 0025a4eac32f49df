/*
 * codes.h
 *		Dot products of vectors that are rounded to a byte for each number.
 */
#ifndef RECSYS_KERNELS_CODES_H
#define RECSYS_KERNELS_CODES_H

#include "core/base/dispatch.h"

typedef struct CodeKernels
{
	/* The query's product with each listed row of a table.  Its numbers would fit a byte. */
	void (*dot_rows)(const int16_t *query, const int8_t *table, size_t width, const uint32_t *rows,
					 size_t count, int32_t *products);
} CodeKernels;

DECLARE_KERNELS(CodeKernels, code_kernels)

#endif
