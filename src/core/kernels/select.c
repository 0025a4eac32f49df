/*
 * select.c
 *		Kernels that turn one row into weights and pass on the few worth keeping.
 *
 * Weights are compared with their lists' floors a vector at a time, ties
 * included, so that even a row of equal weights stays in vector code.
 *
 * A first look at a long row deals its weights into groups.  The k'th largest
 * of the groups' peaks is a floor that little more than k weights pass, even
 * in a row that rises from start to end.
 */
#include "core/kernels/select.h"

#include "core/kernels/vector.h"

/* A difference below this share of its operands is rounding error. */
#define LEAST_DIFFERENCE 4e-6F

#define MAX_PEAKS 2048

/* The exponent of a floor, and enough of its fraction to be within 1%. */
#define FLOOR_BITS 15

typedef enum Sum
{
	SUM_N,
	SUM_XY,
	SUM_XX,
	SUM_YY,
	SUM_X,
	SUM_Y
} Sum;

/* Between a row's subject and LANES others. */
typedef struct Weights
{
	Vector outward;
	Vector inward;
	Vector supports;
} Weights;

/* The largest magnitude in each of some groups of a row's weights. */
typedef struct Peaks
{
	uint32_t count; /* of vectors */
	uint32_t next;
	IntVector bits[MAX_PEAKS / LANES];
} Peaks;

ALWAYS_INLINE IntVector
lane_numbers(uint32_t first)
{
	static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

	return (IntVector) words_load(numbers) + (int32_t) first;
}

/* Bit i says whether a > b in lane i.  A true comparison, as a float, is a NaN. */
ALWAYS_INLINE uint32_t
lanes_greater(IntVector a, IntVector b)
{
#if LANES == 16
	return _mm512_cmpgt_epi32_mask((__m512i) a, (__m512i) b);
#else
	return vector_at_least((Vector) (a <= b), 0);
#endif
}

ALWAYS_INLINE Vector
only_where(IntVector condition, Vector vector)
{
	return (Vector) (condition & (IntVector) vector);
}

/* Finite magnitudes order as their bits do. */
ALWAYS_INLINE IntVector
magnitude_bits(Vector weights)
{
	return (IntVector) weights & INT32_MAX;
}

/* Returns whether a row is long enough to be worth a first look. */
ALWAYS_INLINE bool
peaks_start(Peaks *peaks, const Selector *selector, uint32_t n_vectors)
{
	peaks->count = MIN(5 * selector->own.kept / 2, MAX_PEAKS - LANES) / LANES + 1;
	peaks->next = 0;
	if (n_vectors < peaks->count || selector->own.kept > MAX_PEAKS / 2)
		return false;
	memset(peaks->bits, 0, peaks->count * sizeof(IntVector));
	return true;
}

ALWAYS_INLINE void
peaks_add(Peaks *peaks, Vector weights)
{
	IntVector *peak = &peaks->bits[peaks->next];
	IntVector bits = magnitude_bits(weights);

	*peak = (IntVector) vector_select(bits > *peak, (Vector) bits, (Vector) *peak);
	peaks->next = peaks->next + 1 < peaks->count ? peaks->next + 1 : 0;
}

/* Finds, a bit at a time, a magnitude that as many peaks reach as are kept. */
static void
peaks_set_floor(const Peaks *peaks, Shortlist *list)
{
	int32_t floor = 0;

	for (int bit = 30; bit > 30 - FLOOR_BITS; bit--)
	{
		IntVector reached = {0};

		for (uint32_t i = 0; i < peaks->count; i++)
			reached -= peaks->bits[i] >= (floor | 1 << bit);
		floor |= (vector_sum(__builtin_convertvector(reached, Vector)) >= list->kept) << bit;
	}
	if (floor > 0)
		list->floor = ((uint64_t) floor << 32) - 1;
}

/* A lower index wins a tie. */
ALWAYS_INLINE uint32_t
lanes_above(Vector weights, IntVector indexes, Vector floors, IntVector ties)
{
	return lanes_greater(magnitude_bits(weights), (IntVector) floors + (indexes < ties));
}

/* Offers the weights between a subject and the LANES others from first. */
ALWAYS_INLINE void
offer(Selector *selector, uint32_t subject, uint32_t first, Weights weights)
{
	uint32_t earlier = subject - first >= LANES ? UINT32_MAX : (1U << (subject - first)) - 1;
	uint32_t lanes =
		earlier & lanes_above(weights.outward, lane_numbers(first),
							  (Vector) ((IntVector){0} + (int32_t) (selector->own.floor >> 32)),
							  (IntVector){0} + (int32_t) key_index(selector->own.floor));

	for (; lanes; lanes &= lanes - 1)
	{
		int lane = __builtin_ctz(lanes);

		shortlist_offer(&selector->own,
						candidate_of(weights.outward[lane], first + lane, weights.supports[lane]));
	}
	if (selector->lists == NULL)
		return;

	lanes = earlier & lanes_above(weights.inward, (IntVector){0} + (int32_t) subject,
								  vector_load(selector->floors + first),
								  (IntVector) words_load(selector->ties + first));
	for (; lanes; lanes &= lanes - 1)
	{
		int lane = __builtin_ctz(lanes);

		selector_send(selector, first + lane,
					  candidate_of(weights.inward[lane], subject, weights.supports[lane]));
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

/* Without shrinkage, two items that share one rater look identical. */
ALWAYS_INLINE Weights
score_sums(SumsKind kind, const void *sums, uint32_t first, const ScoringRule *rule,
		   SubjectTerms terms)
{
	const float *cells = (const float *) sums + first * SUMS_WIDTH(kind);
	Vector n = load_sum(cells, kind, SUM_N);
	Vector score =
		only_where(n >= rule->min_support, apply_formula(cells, kind, rule->formula, terms.shift,
														 vector_load(rule->shifts + first)));
	Weights weights = {
		at_most(score * (terms.source * vector_load(rule->targets + first)), rule->ceiling),
		at_most(score * (vector_load(rule->sources + first) * terms.target), rule->ceiling), n};

	if (rule->shrinkage > 0)
	{
		Vector trust = n / (n + rule->shrinkage);

		weights.outward *= trust;
		weights.inward *= trust;
	}
	return weights;
}

/* The first subject of a row's i'th vector. */
ALWAYS_INLINE uint32_t
first_subject(const uint32_t *blocks, uint32_t i)
{
	const uint32_t per_block = ROW_ALIGNMENT / LANES;

	return blocks != NULL ? blocks[i / per_block] * ROW_ALIGNMENT + i % per_block * LANES :
							i * LANES;
}

ALWAYS_INLINE void
select_sums_of(SumsKind kind, Selector *selector, SumsRow row, ScoringRule rule, SubjectTerms terms)
{
	uint32_t n_vectors = row.n_blocks * (ROW_ALIGNMENT / LANES);
	Peaks peaks;

	if (peaks_start(&peaks, selector, n_vectors))
	{
		for (uint32_t i = 0; i < n_vectors; i++)
		{
			uint32_t first = first_subject(row.blocks, i);

			if (first + LANES <= row.subject)
				peaks_add(&peaks, score_sums(kind, row.sums, first, &rule, terms).outward);
		}
		peaks_set_floor(&peaks, &selector->own);
	}
	for (uint32_t i = 0; i < n_vectors; i++)
	{
		uint32_t first = first_subject(row.blocks, i);

		if (first < row.subject)
			offer(selector, row.subject, first, score_sums(kind, row.sums, first, &rule, terms));
	}
}

static void
select_sums(Selector *selector, const SumsRow *row, const ScoringRule *rule, SubjectTerms terms)
{
	if (rule->sums == SUMS_COUNT)
		select_sums_of(SUMS_COUNT, selector, *row, *rule, terms);
	else if (rule->sums == SUMS_PRODUCTS)
		select_sums_of(SUMS_PRODUCTS, selector, *row, *rule, terms);
	else if (rule->sums == SUMS_SQUARES)
		select_sums_of(SUMS_SQUARES, selector, *row, *rule, terms);
	else
		select_sums_of(SUMS_MOMENTS, selector, *row, *rule, terms);
}

/* Also turns what is not a number into 0. */
ALWAYS_INLINE Vector
storable(Vector weights)
{
	return only_where((Vector) magnitude_bits(weights) <= MAX_SIMILARITY, weights);
}

ALWAYS_INLINE Weights
scale_entries(const float *row, const float *targets, uint32_t subject, uint32_t first)
{
	Vector entries = vector_load(row + first);

	return (Weights){storable(entries * vector_load(targets + first)),
					 storable(entries * targets[subject])};
}

static void
select_row(Selector *selector, uint32_t subject, const float *row, const float *targets)
{
	Peaks peaks;

	if (peaks_start(&peaks, selector, subject / LANES))
	{
		for (uint32_t first = 0; first + LANES <= subject; first += LANES)
			peaks_add(&peaks, scale_entries(row, targets, subject, first).outward);
		peaks_set_floor(&peaks, &selector->own);
	}
	for (uint32_t first = 0; first < subject; first += LANES)
		offer(selector, subject, first, scale_entries(row, targets, subject, first));
}

const SelectKernels KERNEL_TABLE(select_kernels) = {select_sums, select_row};
