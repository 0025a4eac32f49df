/*
 * codes.h
 *		Dot products of vectors that are rounded to a byte for each number.
 */
#ifndef RECSYS_KERNELS_CODES_H
#define RECSYS_KERNELS_CODES_H

#include "core/base/dispatch.h"

/* A row is a multiple of this many bytes wide, and a query's codes lie within the limit. */
#define CODES_ALIGNMENT 64
#define EMBEDDING_CODE_LIMIT 63

typedef struct CodeKernels
{
	/* The query's product with each listed row of a table. */
	void (*dot_rows)(const int8_t *query, const int8_t *table, size_t width, const uint32_t *rows,
					 size_t count, int32_t *products);
} CodeKernels;

DECLARE_KERNELS(CodeKernels, code_kernels)

#endif
