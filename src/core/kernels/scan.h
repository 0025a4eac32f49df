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

#include "core/base/dispatch.h"

#define SCAN_BLOCK ROW_ALIGNMENT

/*
 * A block's codes hold four factors of each of its items, then the next four.
 * An item's code is from -127 to 127, plus CODE_ZERO.  A query's is smaller, so
 * that two products add up within 16 bits.
 */
#define CODE_GROUP 4
#define CODE_ZERO 128
#define ITEM_CODE_LIMIT 127
#define QUERY_CODE_LIMIT 63

/*
 * Bounds every item's score from one byte per factor.  Items stand in order
 * of falling scaled norm, in blocks of SCAN_BLOCK.
 */
typedef struct ScanIndex
{
	float error;		 /* the widest angle by which rounding turned a vector */
	uint32_t *items;	 /* position -> item */
	char *codes;		 /* rounded unit vectors */
	float *steps;		 /* the value of one step of a code */
	float *norms;		 /* the length of the vector */
	float *scaled_norms; /* the length times the multiplier */
	float *priors;		 /* the estimator's prior */
	float *shrinks;		 /* what the evidence leaves of a cosine with it */
	float *later_priors; /* per block: the largest prior from there on */
} ScanIndex;

typedef struct ScanQuery
{
	const ScanIndex *index;
	size_t width;

	/* By item.  The last two are NULL if all are 1, or 0. */
	const float *norms;
	const float *priors;
	const uint32_t *users;
	const float *neighbours;
	const float *multipliers;
	const float *content;

	float shrinkage; /* of a cosine, by the item's users */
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
	/* Over the blocks of the scan index, as if neighbours and content were 0.  Gives the block's
	 * bounds. */
	Candidates (*in_factors)(const ScanQuery *query, size_t from, size_t n_blocks, float threshold,
							 float bounds[SCAN_BLOCK]);

	/*
	 * Over the listed blocks, for items that also gain at least least_gain from
	 * neighbours and content.  Bits past the last item may be set.
	 */
	Candidates (*in_touched)(const ScanQuery *query, const uint32_t *blocks, size_t from,
							 size_t n_blocks, float threshold, float least_gain);
} ScanKernels;

DECLARE_KERNELS(ScanKernels, scan_kernels)

#endif
