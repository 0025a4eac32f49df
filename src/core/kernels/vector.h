/*
 * vector.h
 *		One register of floats, as wide as the instruction set being compiled.
 *
 * Only kernels include this.  LANES divides ROW_ALIGNMENT.
 */
#ifndef RECSYS_VECTOR_H
#define RECSYS_VECTOR_H

#include <string.h>

#include "core/base/dispatch.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#else
#define LANES 4
#endif

/* Inlining into a caller with constant sizes is what specialises a kernel. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef float Vector __attribute__((vector_size(LANES * 4)));
typedef int32_t IntVector __attribute__((vector_size(LANES * 4)));
typedef uint32_t WordVector __attribute__((vector_size(LANES * 4)));

/* Picks lanes of a and b, where b's are numbered from LANES. */
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (IntVector) {__VA_ARGS__})
#endif

ALWAYS_INLINE Vector
vector_load(const float *from)
{
	Vector vector;

	memcpy(&vector, from, sizeof(vector));
	return vector;
}

ALWAYS_INLINE WordVector
words_load(const void *from)
{
	WordVector words;

	memcpy(&words, from, sizeof(words));
	return words;
}

ALWAYS_INLINE void
vector_store(float *to, Vector vector)
{
	memcpy(to, &vector, sizeof(vector));
}

/* Lane by lane, condition ? yes : no, for the result of a comparison. */
ALWAYS_INLINE Vector
vector_select(IntVector condition, Vector yes, Vector no)
{
	return (Vector) ((condition & (IntVector) yes) | (~condition & (IntVector) no));
}

ALWAYS_INLINE float
vector_sum(Vector vector)
{
#if LANES == 16
	return _mm512_reduce_add_ps(vector);
#else
#if LANES == 8
	vector += SHUFFLE(vector, vector, 4, 5, 6, 7, 0, 1, 2, 3);
#endif
	return (vector[0] + vector[2]) + (vector[1] + vector[3]);
#endif
}

/* In each lane, the dot product of four unsigned bytes with four signed ones of 7 bits. */
ALWAYS_INLINE IntVector
dot_bytes(WordVector items, WordVector query)
{
#if LANES == 16
	return (IntVector) _mm512_madd_epi16(_mm512_maddubs_epi16((__m512i) items, (__m512i) query),
										 _mm512_set1_epi16(1));
#elif LANES == 8
	return (IntVector) _mm256_madd_epi16(_mm256_maddubs_epi16((__m256i) items, (__m256i) query),
										 _mm256_set1_epi16(1));
#else
	typedef int16_t Shorts __attribute__((vector_size(LANES * 4)));
	typedef uint16_t Halves __attribute__((vector_size(LANES * 4)));
	Shorts even = (Shorts) ((Halves) items & 0xff) * ((Shorts) ((Halves) query << 8) >> 8);
	Shorts odd = (Shorts) ((Halves) items >> 8) * ((Shorts) query >> 8);
	WordVector pairs = (WordVector) (even + odd);

	return ((IntVector) (pairs << 16) >> 16) + ((IntVector) pairs >> 16);
#endif
}

/* Bit i says whether lane i is at least the threshold. */
ALWAYS_INLINE uint32_t
vector_at_least(Vector vector, float threshold)
{
#if LANES == 16
	return _mm512_cmp_ps_mask(vector, _mm512_set1_ps(threshold), _CMP_GE_OQ);
#elif LANES == 8
	return (uint32_t) _mm256_movemask_ps((Vector) (vector >= threshold));
#else
	IntVector bits = (vector >= threshold) & (IntVector) {1, 2, 4, 8};

	return (uint32_t) (bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

#endif
