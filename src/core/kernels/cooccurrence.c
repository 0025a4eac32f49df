/*
 * cooccurrence.c
 *		Kernels that take one subject's sums with many others.
 *
 * A pair's sums lie side by side, so that one short vector operation updates
 * them all.  Each is a polynomial in the other subject's value y, whose
 * coefficients are fixed for the length of a list.
 */
#include "core/kernels/cooccurrence.h"

#include "core/kernels/vector.h"

/* How many witnesses ahead their lists are fetched. */
#define LOOKAHEAD 8
#define PREFETCH_BYTES 1024

typedef float Two __attribute__((vector_size(8), may_alias));
typedef float Four __attribute__((vector_size(16), may_alias));

ALWAYS_INLINE void
add_pair(void *sums, SumsKind kind, size_t other, float x, float y, float weight)
{
	if (kind == SUMS_COUNT)
		((uint32_t *) sums)[other]++;
	else if (kind == SUMS_PRODUCTS)
		((Two *) sums)[other] += (Two){0, x * weight} * y + (Two){1, 0};
	else
	{
		Four *cell = (Four *) sums + other * (SUMS_WIDTH(kind) / 4);

		cell[0] += ((Four){0, 0, 0, 1} * y + (Four){0, x, 0, 0}) * y + (Four){1, 0, x * x, 0};
		if (kind == SUMS_MOMENTS)
			cell[1] += (Four){0, 1, 0, 0} * y + (Four){x, 0, 0, 0};
	}
}

ALWAYS_INLINE void
add_pairs(void *sums, SumsKind kind, const void *subjects, bool narrow, const float *values,
		  bool has_values, size_t count, float x, float weight)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		add_pair(sums, kind,
				 narrow ? ((const uint16_t *) subjects)[i] : ((const uint32_t *) subjects)[i], x,
				 has_values ? values[i] : 1, weight);
}

/* Gives each kind of sums a loop of its own. */
ALWAYS_INLINE void
add_any_pairs(void *sums, SumsKind kind, const void *subjects, bool narrow, const float *values,
			  size_t count, float x, float weight)
{
	if (kind == SUMS_COUNT)
		add_pairs(sums, SUMS_COUNT, subjects, narrow, values, false, count, x, weight);
	else if (values == NULL)
		add_pairs(sums, SUMS_PRODUCTS, subjects, narrow, values, false, count, x, weight);
	else if (kind == SUMS_PRODUCTS)
		add_pairs(sums, SUMS_PRODUCTS, subjects, narrow, values, true, count, x, weight);
	else if (kind == SUMS_SQUARES)
		add_pairs(sums, SUMS_SQUARES, subjects, narrow, values, true, count, x, weight);
	else
		add_pairs(sums, SUMS_MOMENTS, subjects, narrow, values, true, count, x, weight);
}

ALWAYS_INLINE void
prefetch(const void *array, size_t bytes)
{
	for (size_t line = 0; line < MIN(bytes, PREFETCH_BYTES) + 64; line += 64)
		__builtin_prefetch((const char *) array + line);
}

ALWAYS_INLINE const void *
list_at(const Lists *lists, bool narrow, uint64_t start)
{
	return narrow ? (const void *) (lists->narrow + start) : lists->wide + start;
}

ALWAYS_INLINE void
add_earlier_lists(void *sums, const Lists *shared, bool narrow, Row places)
{
	const Lists lists = *shared; /* a copy, which the sums cannot alias */

	for (uint32_t i = 0; i < places.count; i++)
	{
		uint32_t witness = places.columns[i];
		uint32_t place = (uint32_t) places.values[i];
		uint64_t start = lists.starts[witness];
		const float *values = lists.values != NULL ? lists.values + start : NULL;

		if (i + 2 * LOOKAHEAD < places.count)
			__builtin_prefetch(&lists.starts[places.columns[i + 2 * LOOKAHEAD]]);
		if (i + LOOKAHEAD < places.count)
		{
			uint64_t ahead = lists.starts[places.columns[i + LOOKAHEAD]];
			size_t length = (uint32_t) places.values[i + LOOKAHEAD];

			prefetch(list_at(&lists, narrow, ahead), length * (narrow ? 2 : 4));
			if (values != NULL)
				prefetch(lists.values + ahead, length * sizeof(float));
		}
		add_any_pairs(sums, lists.sums, list_at(&lists, narrow, start), narrow, values, place,
					  values != NULL ? values[place] : 1,
					  lists.weights != NULL ? lists.weights[witness] : 1);
	}
}

static void
add_earlier(void *sums, const Lists *lists, Row places)
{
	if (lists->narrow != NULL)
		add_earlier_lists(sums, lists, true, places);
	else
		add_earlier_lists(sums, lists, false, places);
}

static void
add_list(void *sums, SumsKind kind, Row list, float value, float weight)
{
	add_any_pairs(sums, kind, list.columns, false, list.values, list.count, value, weight);
}

/* A full adder at every bit: adds a and b to a plane, and returns the carry. */
ALWAYS_INLINE WordVector
add_bits(WordVector *plane, WordVector a, WordVector b)
{
	WordVector partial = *plane ^ a;
	WordVector carry = (*plane & a) | (partial & b);

	*plane = partial ^ b;
	return carry;
}

ALWAYS_INLINE WordVector
witness_bits(const uint32_t *lines, Row places, uint32_t i)
{
	if (i + 4 * LOOKAHEAD < places.count)
		__builtin_prefetch(lines + (size_t) places.columns[i + 4 * LOOKAHEAD] * ROW_ALIGNMENT);
	if (i >= places.count)
		return (WordVector){0};
	return words_load(lines + (size_t) places.columns[i] * ROW_ALIGNMENT);
}

ALWAYS_INLINE WordVector
add_four_witnesses(WordVector *planes, const uint32_t *lines, Row places, uint32_t i)
{
	WordVector first =
		add_bits(planes, witness_bits(lines, places, i), witness_bits(lines, places, i + 1));
	WordVector second =
		add_bits(planes, witness_bits(lines, places, i + 2), witness_bits(lines, places, i + 3));

	return add_bits(planes + 1, first, second);
}

/*
 * Plane p holds bit p of every subject's count, so a few logical operations
 * add a witness to hundreds of counts (the Harley-Seal method).
 */
static void
count_line(uint32_t *counts, const uint32_t *lines, Row places)
{
	int n_planes = 32 - __builtin_clz(places.count | 4);

	for (int word = 0; word < ROW_ALIGNMENT; word += LANES)
	{
		WordVector planes[32];

		memset(planes, 0, n_planes * sizeof(WordVector));
		for (uint32_t i = 0; i < places.count; i += 8)
		{
			WordVector first = add_four_witnesses(planes, lines + word, places, i);
			WordVector second = add_four_witnesses(planes, lines + word, places, i + 4);
			WordVector carry = add_bits(planes + 2, first, second);

			for (int plane = 3; plane < n_planes; plane++)
				carry = add_bits(planes + plane, carry, (WordVector){0});
		}
		for (int bit = 0; bit < 32; bit++)
		{
			WordVector count = {0};

			for (int plane = n_planes - 1; plane >= 0; plane--)
				count += count + (planes[plane] >> bit & 1);
			memcpy(counts + bit * ROW_ALIGNMENT + word, &count, sizeof(count));
		}
	}
}

const CooccurrenceKernels KERNEL_TABLE(cooccurrence_kernels) = {add_earlier, add_list, count_line};
