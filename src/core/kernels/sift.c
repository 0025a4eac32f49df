/*
 * sift.c
 *		Kernels that turn one row into weights and pass on the few worth keeping.
 *
 * Weights are compared with their lists' floors a vector at a time, ties
 * included, so that even a row of equal weights stays in vector code.
 */
#include "core/kernels/sift.h"

#include "core/kernels/vector.h"

/* A difference below this share of its operands is rounding error. */
#define LEAST_DIFFERENCE 4e-6F

typedef enum Sum
{
	SUM_N,
	SUM_XY,
	SUM_XX,
	SUM_YY,
	SUM_X,
	SUM_Y
} Sum;

ALWAYS_INLINE IntVector
lane_numbers(uint32_t first)
{
	static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

	return (IntVector) words_load(numbers) + (int32_t) first;
}

ALWAYS_INLINE uint32_t
lanes_where(IntVector condition)
{
	return vector_at_least(vector_select(condition, (Vector){0} + 1, (Vector){0}), 1);
}

ALWAYS_INLINE Vector
only_where(IntVector condition, Vector vector)
{
	return (Vector) (condition & (IntVector) vector);
}

/* Finite magnitudes order as their bits do, and a lower index wins a tie. */
ALWAYS_INLINE uint32_t
lanes_above(Vector weights, IntVector indexes, Vector floors, IntVector ties)
{
	return lanes_where(((IntVector) weights & INT32_MAX) - (indexes < ties) > (IntVector) floors);
}

/* Offers the weights between a subject and the LANES others from first. */
ALWAYS_INLINE void
offer(Sieve *sieve, uint32_t subject, uint32_t first, Vector outward, Vector inward,
	  Vector supports)
{
	IntVector others = lane_numbers(first);
	uint32_t earlier = subject - first >= LANES ? UINT32_MAX : (1U << (subject - first)) - 1;
	uint32_t lanes =
		earlier & lanes_above(outward, others, (Vector){0} + key_magnitude(sieve->own.floor),
							  (IntVector){0} + (int32_t) key_index(sieve->own.floor));

	for (; lanes; lanes &= lanes - 1)
	{
		int lane = __builtin_ctz(lanes);

		shortlist_offer(&sieve->own, candidate_of(outward[lane], first + lane, supports[lane]));
	}
	if (!sieve->lists)
		return;

	lanes = earlier & lanes_above(inward, (IntVector){0} + (int32_t) subject,
								  vector_load(sieve->floors + first),
								  (IntVector) words_load(sieve->ties + first));
	for (; lanes; lanes &= lanes - 1)
	{
		int lane = __builtin_ctz(lanes);

		sieve_send(sieve, first + lane, candidate_of(inward[lane], subject, supports[lane]));
	}
}

/* Every second float of a and then b, starting from the first or the second. */
ALWAYS_INLINE Vector
alternate(Vector a, Vector b, bool odd)
{
#if LANES == 16
#define EVERY_SECOND(s) \
	s, 2 + (s), 4 + (s), 6 + (s), 8 + (s), 10 + (s), 12 + (s), 14 + (s), 16 + (s), 18 + (s), \
		20 + (s), 22 + (s), 24 + (s), 26 + (s), 28 + (s), 30 + (s)
#elif LANES == 8
#define EVERY_SECOND(s) s, 2 + (s), 4 + (s), 6 + (s), 8 + (s), 10 + (s), 12 + (s), 14 + (s)
#else
#define EVERY_SECOND(s) s, 2 + (s), 4 + (s), 6 + (s)
#endif
	return odd ? SHUFFLE(a, b, EVERY_SECOND(1)) : SHUFFLE(a, b, EVERY_SECOND(0));
}

/* One of the sums of LANES pairs. */
ALWAYS_INLINE Vector
load_sum(const float *cells, SumsKind kind, Sum sum)
{
	Vector parts[SUMS_WIDTH(SUMS_MOMENTS)];

	if (kind == SUMS_COUNT)
		return __builtin_convertvector((IntVector) vector_load(cells), Vector);
	for (size_t i = 0; i < SUMS_WIDTH(kind); i++)
		parts[i] = vector_load(cells + i * LANES);
	for (unsigned bit = 0; bit < kind; bit++)
		for (size_t i = 0; i < SUMS_WIDTH(kind) >> (bit + 1); i++)
			parts[i] = alternate(parts[2 * i], parts[2 * i + 1], sum >> bit & 1);
	return parts[0];
}

ALWAYS_INLINE Vector
positive_difference(Vector a, Vector b)
{
	return only_where(a - b > LEAST_DIFFERENCE * a, a - b);
}

/* xy / sqrt(xx yy), or 0 where that is undefined or not clearly above 0. */
ALWAYS_INLINE Vector
cosine(Vector xy, Vector xx, Vector yy)
{
	Vector norms = xx * yy;

	for (int lane = 0; lane < LANES; lane++)
		norms[lane] = __builtin_sqrtf(norms[lane]);
	return only_where((norms > 0) & (xy > LEAST_DIFFERENCE * norms), xy / norms);
}

ALWAYS_INLINE Vector
apply_formula(const float *cells, SumsKind kind, Formula formula, float shift, Vector shifts)
{
	Vector n = load_sum(cells, kind, SUM_N);
	Vector xy = load_sum(cells, kind, SUM_XY);

	if (kind == SUMS_MOMENTS)
	{
		Vector x = load_sum(cells, kind, SUM_X);
		Vector y = load_sum(cells, kind, SUM_Y);

		return cosine(n * xy - x * y, positive_difference(n * load_sum(cells, kind, SUM_XX), x * x),
					  positive_difference(n * load_sum(cells, kind, SUM_YY), y * y));
	}
	if (kind == SUMS_SQUARES)
		return cosine(xy, load_sum(cells, kind, SUM_XX), load_sum(cells, kind, SUM_YY));
	if (formula == FORMULA_PRODUCT)
		return xy;
	if (formula == FORMULA_JACCARD)
		return n / (shift + shifts - n);
	return positive_difference(xy, formula == FORMULA_LESS_SUM ? shift + shifts : shift * shifts);
}

ALWAYS_INLINE Vector
at_most(Vector vector, float ceiling)
{
	return vector_select(vector < ceiling, vector, (Vector){0} + ceiling);
}

ALWAYS_INLINE void
sift_sums_of(SumsKind kind, Sieve *sieve, const SumsRow *row, const ScoringRule *shared,
			 SubjectTerms terms)
{
	const ScoringRule rule = *shared; /* a copy, which offers cannot change */

	for (uint32_t i = 0; i < row->n_blocks; i++)
	{
		uint32_t start = (row->blocks ? row->blocks[i] : i) * ROW_ALIGNMENT;

		for (uint32_t first = start; first < start + ROW_ALIGNMENT && first < row->subject;
			 first += LANES)
		{
			const float *cells = (const float *) row->sums + first * SUMS_WIDTH(kind);
			Vector n = load_sum(cells, kind, SUM_N);
			Vector score = only_where(n >= rule.min_support,
									  apply_formula(cells, kind, rule.formula, terms.shift,
													vector_load(rule.shifts + first)));
			Vector outward = score * (terms.source * vector_load(rule.targets + first));
			Vector inward = score * (vector_load(rule.sources + first) * terms.target);

			outward = at_most(outward, rule.ceiling);
			inward = at_most(inward, rule.ceiling);

			/* Without shrinkage, two items that share one rater look identical. */
			if (rule.shrinkage > 0)
			{
				Vector trust = n / (n + rule.shrinkage);

				outward *= trust;
				inward *= trust;
			}
			offer(sieve, row->subject, first, outward, inward, n);
		}
	}
}

static void
sift_sums(Sieve *sieve, const SumsRow *row, const ScoringRule *rule, SubjectTerms terms)
{
	if (rule->sums == SUMS_COUNT)
		sift_sums_of(SUMS_COUNT, sieve, row, rule, terms);
	else if (rule->sums == SUMS_PRODUCTS)
		sift_sums_of(SUMS_PRODUCTS, sieve, row, rule, terms);
	else if (rule->sums == SUMS_SQUARES)
		sift_sums_of(SUMS_SQUARES, sieve, row, rule, terms);
	else
		sift_sums_of(SUMS_MOMENTS, sieve, row, rule, terms);
}

/* Also turns what is not a number into 0. */
ALWAYS_INLINE Vector
storable(Vector weights)
{
	return only_where((Vector) ((IntVector) weights & INT32_MAX) <= MAX_SIMILARITY, weights);
}

static void
sift_row(Sieve *sieve, uint32_t subject, const float *row, const float *targets)
{
	float target = targets[subject];

	for (uint32_t first = 0; first < subject; first += LANES)
	{
		Vector entries = vector_load(row + first);

		offer(sieve, subject, first, storable(entries * vector_load(targets + first)),
			  storable(entries * target), (Vector){0});
	}
}

const SiftKernels KERNEL_TABLE(sift_kernels) = {sift_sums, sift_row};
