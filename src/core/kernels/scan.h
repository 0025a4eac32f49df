/*
 * scan.h
 *		Finds the items whose score could reach a threshold.
 *
 * Both searches go a block of SCAN_BLOCK items at a time, and stop at the first
 * block with candidates, so that the caller can raise the threshold.  They bound
 * the formula's sum without the user's offset.  A bound is never too low, so the
 * list is exact once the candidates are scored in full.
 */
#ifndef RECSYS_KERNELS_SCAN_H
#define RECSYS_KERNELS_SCAN_H

#include "core/kernels/dispatch.h"
#include "core/score/accumulator.h"
#include "core/model/model.h"

#define SCAN_BLOCK ACCUMULATOR_BLOCK

/*
 * A block's codes hold four factors of each of its items, then the next four.
 * An item's code is from -127 to 127, plus CODE_ZERO.  A query's is smaller, so
 * that two products add up within 16 bits.
 */
#define CODE_GROUP 4
#define CODE_ZERO 128
#define ITEM_CODE_LIMIT 127
#define QUERY_CODE_LIMIT 63

typedef struct ScanQuery
{
	const Model *model;
	const Estimator *estimator;
	float prior_weight;
	float content_weight; /* the larger of the profile's two */
	bool by_cosine;
	bool gains_only; /* a negative dot product counts as 0 */
	float length;	 /* of the user's vector, or 0 without one */

	/* The vector as codes, and the most that they miss of a dot product with a unit vector. */
	int8_t codes[MAX_FACTORS];
	int32_t code_sum;
	float step;
	float slack;
} ScanQuery;

typedef struct Candidates
{
	size_t position; /* where the search stands */
	uint32_t mask;	 /* a bit per item of the block there; 0 at the end */
} Candidates;

typedef struct ScanKernels
{
	/* Over the blocks of the scan index, as if the accumulator were empty. */
	Candidates (*in_factors)(const ScanQuery *query, size_t from, size_t n_blocks, float threshold);

	/*
	 * Over the accumulator's listed blocks, for items that also gain at least
	 * least_gain from it.  Bits past the last item may be set.
	 */
	Candidates (*in_touched)(const ScanQuery *query, const Accumulator *accumulator, size_t from,
							 float threshold, float least_gain);
} ScanKernels;

DECLARE_KERNELS(ScanKernels, scan_kernels)

#endif
