/*
 * codes.c
 *		Dot products of vectors that are rounded to a byte for each number.
 *
 * The sums are integers, so every instruction set gives the same.
 */
#include "core/kernels/codes.h"

#include "core/kernels/vector.h"

/* The rows that share each load of the query. */
#define ROWS_AT_ONCE 4
#define CACHE_LINE 64

static void
dot_rows(const int16_t *query, const int8_t *table, size_t width, const uint32_t *rows,
		 size_t count, int32_t *products)
{
	for (size_t first = 0; first < count; first += ROWS_AT_ONCE)
	{
		const int8_t *codes[ROWS_AT_ONCE];
		int32_t sums[ROWS_AT_ONCE] = {0};

		for (size_t r = 0; r < ROWS_AT_ONCE; r++)
		{
			const int8_t *ahead = table + rows[MIN(first + ROWS_AT_ONCE + r, count - 1)] * width;

			codes[r] = table + rows[MIN(first + r, count - 1)] * width;
			for (size_t i = 0; i < width; i += CACHE_LINE)
				__builtin_prefetch(ahead + i);
		}
		for (size_t i = 0; i < width; i++)
			for (size_t r = 0; r < ROWS_AT_ONCE; r++)
				sums[r] += query[i] * codes[r][i];
		for (size_t r = 0; r < ROWS_AT_ONCE && first + r < count; r++)
			products[first + r] = sums[r];
	}
}

const CodeKernels KERNEL_TABLE(code_kernels) = {dot_rows};
