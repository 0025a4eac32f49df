/*
 * scan.c
 *		Finds the items whose score could reach a threshold.
 */
#include "core/kernels/scan.h"

#include "core/kernels/vector.h"

#define PARTS (SCAN_BLOCK / LANES)

/* Covers the rounding of a few float operations, relative to their terms. */
#define ROUNDING 1e-6F

ALWAYS_INLINE Vector
vector_abs(Vector vector)
{
	return (Vector) ((IntVector) vector & INT32_MAX);
}

/* The dot products of a block's codes with the query's. */
ALWAYS_INLINE void
dot_codes(const ScanQuery *query, const char *codes, size_t width, IntVector *dots)
{
	for (int part = 0; part < PARTS; part++)
		dots[part] = (IntVector){0} - CODE_ZERO * query->code_sum;
	for (size_t start = 0; start < width; start += ROW_ALIGNMENT)
		for (size_t factor = start; factor < start + ROW_ALIGNMENT; factor += CODE_GROUP)
		{
			uint32_t four;

			memcpy(&four, query->codes + factor, sizeof(four));
			for (int part = 0; part < PARTS; part++)
				dots[part] +=
					dot_bytes(words_load(codes + factor * SCAN_BLOCK + part * sizeof(Vector)),
							  (WordVector){0} + four);
		}
}

static Candidates
in_factors(const ScanQuery *query, size_t from, size_t n_blocks, float threshold,
		   float bounds[SCAN_BLOCK])
{
	const ScanIndex *index = query->index;
	size_t width = query->width;
	float prior_weight = query->prior_weight;
	float loss = query->gains_only ? 0 : 1;

	for (size_t block = from; block < n_blocks; block++)
	{
		size_t first = block * SCAN_BLOCK;
		IntVector dots[PARTS];
		uint32_t mask = 0;

		/* By Cauchy and Schwarz, nothing from here on can reach the threshold. */
		if (!query->by_cosine &&
			index->scaled_norms[first] * query->length + prior_weight * index->later_priors[block] <
				threshold)
			break;

		dot_codes(query, index->codes + first * width, width, dots);
		for (int part = 0; part < PARTS; part++)
		{
			size_t at = first + (size_t) part * LANES;
			Vector bound = __builtin_convertvector(dots[part], Vector) *
							   (query->step * vector_load(index->steps + at)) +
						   query->slack;

			if (query->by_cosine)
				bound *= vector_load(index->shrinks + at);
			else
				bound = bound * vector_select(bound > 0, vector_load(index->scaled_norms + at),
											  loss * vector_load(index->norms + at)) +
						prior_weight * vector_load(index->priors + at);
			vector_store(bounds + (size_t) part * LANES, bound);
			mask |= vector_at_least(bound, threshold) << (part * LANES);
		}
		if (mask != 0)
			return (Candidates){block, mask};
	}
	return (Candidates){n_blocks, 0};
}

ALWAYS_INLINE Vector
vector_positive(Vector vector)
{
	return vector_select(vector > 0, vector, (Vector){0});
}

/* evidence_shrink for a vector of items. */
ALWAYS_INLINE Vector
shrinks_at(const ScanQuery *query, size_t at)
{
	Vector users = __builtin_convertvector((IntVector) words_load(query->users + at), Vector);

	if (query->shrinkage == 0)
		return (Vector){0} + 1;
	return users / (users + query->shrinkage);
}

/* The factors' share of p is at most the product of the two lengths, of which a cosine has one. */
ALWAYS_INLINE uint32_t
test_touched(const ScanQuery *query, size_t at, float threshold, float least_gain)
{
	Vector sum = vector_load(query->neighbours + at);
	Vector gain = vector_positive(sum);
	Vector prior = query->prior_weight * vector_load(query->priors + at);

	if (query->by_cosine)
		sum += query->length * shrinks_at(query, at);
	else if (query->length > 0)
		sum += query->length * vector_load(query->norms + at);
	if (query->multipliers != NULL)
	{
		Vector multiplier = vector_load(query->multipliers + at);

		/* Even under a multiplier of 0, a gain can cancel the factors' loss. */
		gain = vector_select(gain > 0, gain * multiplier + FLT_MIN, gain);
		sum = vector_select(sum > 0, sum * multiplier, sum);
	}
	sum += prior + ROUNDING * (vector_abs(sum) + vector_abs(prior));
	if (query->content != NULL)
	{
		float weight = query->content_weight * (1 + ROUNDING);
		Vector content = weight * vector_positive(vector_load(query->content + at));

		gain += content;
		sum += content;
	}
	return vector_at_least(sum, threshold) & vector_at_least(gain, least_gain);
}

static Candidates
in_touched(const ScanQuery *query, const uint32_t *blocks, size_t from, size_t n_blocks,
		   float threshold, float least_gain)
{
	for (size_t k = from; k < n_blocks; k++)
	{
		size_t first = (size_t) blocks[k] * SCAN_BLOCK;
		uint32_t mask = 0;

		for (size_t lane = 0; lane < SCAN_BLOCK; lane += LANES)
			mask |= test_touched(query, first + lane, threshold, least_gain) << lane;
		if (mask != 0)
			return (Candidates){k, mask};
	}
	return (Candidates){n_blocks, 0};
}

const ScanKernels KERNEL_TABLE(scan_kernels) = {in_factors, in_touched};
