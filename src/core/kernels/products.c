/*
 * products.c
 *		The kernel under the inversion of a large matrix.
 *
 * A BLAS call repacks both of its operands, which weighs on calls short enough
 * to cancel, and a BLAS older than the CPU falls back to narrower vectors.
 * Here the operands are packed once for all tiles and threads.  That also
 * makes it cheap to round them to 16-bit integers, of which x86 multiplies
 * twice as many in an instruction, and sums them exactly.
 */
#include "core/kernels/products.h"

#include <float.h>

#include "core/kernels/vector.h"

/* A patch of ROWS by two vectors stays in registers, of which these have 32. */
#if LANES == 16 || defined(__aarch64__)
#define ROWS 8
#else
#define ROWS 4
#endif

#if LANES == 16
#define MULTIPLY_PAIRS(a, b) _mm512_madd_epi16((__m512i) (a), (__m512i) (b))
#elif LANES == 8
#define MULTIPLY_PAIRS(a, b) _mm256_madd_epi16((__m256i) (a), (__m256i) (b))
#endif

typedef enum Arithmetic
{
	IN_FLOATS,
	IN_PAIRS,	   /* each lane holds two 16-bit factors */
	IN_FUSED_PAIRS /* the same in one instruction, of AVX-512 VNNI */
} Arithmetic;

ALWAYS_INLINE IntVector
add_pair_products(IntVector sums, const float *left, Vector right, Arithmetic arithmetic)
{
#ifdef MULTIPLY_PAIRS
	IntVector pairs;
	int32_t pair;

	memcpy(&pair, left, sizeof(pair));
	pairs = (IntVector){0} + pair;
	if (arithmetic == IN_FUSED_PAIRS)
		__asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(pairs), "v"(right));
	else
		sums += (IntVector) MULTIPLY_PAIRS(pairs, right);
#endif
	return sums;
}

ALWAYS_INLINE void
subtract_patch(float *patch, size_t stride, const float *left, const float *right, size_t depth,
			   Arithmetic arithmetic)
{
	size_t end = (arithmetic == IN_FLOATS ? depth : depth / 2) * TILE;
	Vector sums[2 * ROWS] = {0};
	IntVector pair_sums[2 * ROWS] = {0};

#pragma GCC unroll 16
	for (int i = 0; i < 2 * ROWS; i++)
		__builtin_prefetch(patch + i / 2 * stride + i % 2 * LANES, 1);

	for (size_t k = 0; k < end; k += TILE)
	{
#pragma GCC unroll 16
		for (int i = 0; i < 2 * ROWS; i++)
		{
			Vector factors = vector_load(right + k + i % 2 * LANES);

			if (arithmetic == IN_FLOATS)
				sums[i] += left[k + i / 2] * factors;
			else
				pair_sums[i] =
					add_pair_products(pair_sums[i], left + k + i / 2, factors, arithmetic);
		}
	}

#pragma GCC unroll 16
	for (int i = 0; i < 2 * ROWS; i++)
	{
		float *to = patch + i / 2 * stride + i % 2 * LANES;

		if (arithmetic != IN_FLOATS)
			sums[i] = __builtin_convertvector(pair_sums[i], Vector) * left[end + i / 2] *
					  vector_load(right + end + i % 2 * LANES);
		vector_store(to, vector_load(to) - sums[i]);
	}
}

ALWAYS_INLINE void
subtract_patches(float *tile, size_t stride, const float *left, const float *right, size_t depth,
				 Arithmetic arithmetic)
{
	for (size_t row = 0; row < TILE; row += ROWS)
		for (size_t column = 0; column < TILE; column += 2 * LANES)
			subtract_patch(tile + row * stride + column, stride, left + row, right + column, depth,
						   arithmetic);
}

static void
subtract_product(float *tile, size_t stride, const float *left, const float *right, size_t depth)
{
	subtract_patches(tile, stride, left, right, depth, IN_FLOATS);
}

#ifdef MULTIPLY_PAIRS

/* A column of this length fits 16 bits, and a product of two such fits 32. */
#define ROUNDED_LENGTH 32767

/* Adding this leaves a float's nearest integer in its low bits. */
#define ROUNDING 0x1.8p23F

/* Two rows become one of pairs, and the row after those holds each column's unit. */
static void
round_strip(float *strip, size_t depth)
{
	for (float *column = strip; column < strip + TILE; column += LANES)
	{
		Vector units = (Vector){0} + FLT_MIN;
		Vector scales;

		for (size_t k = 0; k < depth * TILE; k += TILE)
			units += vector_load(column + k) * vector_load(column + k);
		for (int lane = 0; lane < LANES; lane++)
			units[lane] = __builtin_sqrtf(units[lane]) / ROUNDED_LENGTH;
		scales = 1 / units;

		for (size_t k = 0; k < depth * TILE; k += 2 * TILE)
		{
			WordVector low = (WordVector) (vector_load(column + k) * scales + ROUNDING);
			WordVector high = (WordVector) (vector_load(column + k + TILE) * scales + ROUNDING);

			vector_store(column + k / 2, (Vector) ((low & 0xFFFF) | high << 16));
		}
		vector_store(column + depth / 2 * TILE, units);
	}
}

static void
subtract_rounded(float *tile, size_t stride, const float *left, const float *right, size_t depth)
{
	if (LANES == 16 && __builtin_cpu_supports("avx512vnni"))
		subtract_patches(tile, stride, left, right, depth, IN_FUSED_PAIRS);
	else
		subtract_patches(tile, stride, left, right, depth, IN_PAIRS);
}

const ProductKernels KERNEL_TABLE(product_kernels) = {subtract_product, round_strip,
													  subtract_rounded};

#else

static void
keep_strip(float *strip, size_t depth)
{
}

const ProductKernels KERNEL_TABLE(product_kernels) = {subtract_product, keep_strip,
													  subtract_product};

#endif
