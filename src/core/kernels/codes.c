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
#define ROWS_AHEAD 12

/* Flipping this bit of each byte adds 128, and so makes it unsigned. */
#define SIGN_BITS 0x80808080U

ALWAYS_INLINE int32_t
sum_lanes(IntVector vector)
{
	int32_t sum = 0;

	for (int lane = 0; lane < LANES; lane++)
		sum += vector[lane];
	return sum;
}

static void
dot_rows(const int8_t *query, const int8_t *table, size_t width, const uint32_t *rows, size_t count,
		 int32_t *products)
{
	IntVector excess = {0};

	for (size_t i = 0; i < width; i += sizeof(WordVector))
		excess += dot_bytes((WordVector){0} + SIGN_BITS, words_load(query + i));
	for (size_t first = 0; first < count; first += ROWS_AT_ONCE)
	{
		const int8_t *codes[ROWS_AT_ONCE];
		const int8_t *ahead[ROWS_AT_ONCE];
		IntVector sums[ROWS_AT_ONCE];

		for (size_t r = 0; r < ROWS_AT_ONCE; r++)
		{
			codes[r] = table + rows[MIN(first + r, count - 1)] * width;
			ahead[r] = table + rows[MIN(first + ROWS_AHEAD + r, count - 1)] * width;
			sums[r] = -excess;
		}
		for (size_t i = 0; i < width; i += sizeof(WordVector))
			for (size_t r = 0; r < ROWS_AT_ONCE; r++)
			{
				__builtin_prefetch(ahead[r] + i);
				sums[r] += dot_bytes(words_load(codes[r] + i) ^ SIGN_BITS, words_load(query + i));
			}
		for (size_t r = 0; r < ROWS_AT_ONCE; r++)
			products[MIN(first + r, count - 1)] = sum_lanes(sums[r]);
	}
}

const CodeKernels KERNEL_TABLE(code_kernels) = {dot_rows};
