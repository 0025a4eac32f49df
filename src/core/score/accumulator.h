/*
 * accumulator.h
 *		Dense sums for the sparse terms of the formula.
 *
 * Items fall into blocks, and a block is marked when one of its items is
 * touched.  Searching and clearing visit only those, so a call costs what the
 * history touches, not what the catalogue holds.  All is zero between calls.
 */
#ifndef RECSYS_ACCUMULATOR_H
#define RECSYS_ACCUMULATOR_H

#include "core/kernels/dispatch.h"

#define ACCUMULATOR_BLOCK ROW_ALIGNMENT

typedef struct Accumulator
{
	uint32_t n_blocks;
	uint8_t *touched;  /* by block */
	float *neighbours; /* by item: the neighbour form's share of p */
	float *content;	   /* by item: the cosine with the profile */
	bool has_content;  /* whether anything was added to content */

	/* The items that the list may not take, or has been offered. */
	uint64_t *closed;
} Accumulator;

static inline void
accumulate_neighbour(Accumulator *accumulator, uint32_t item, float amount)
{
	accumulator->neighbours[item] += amount;
	accumulator->touched[item / ACCUMULATOR_BLOCK] = 1;
}

/* The caller sets has_content. */
static inline void
accumulate_content(Accumulator *accumulator, uint32_t item, float amount)
{
	accumulator->content[item] += amount;
	accumulator->touched[item / ACCUMULATOR_BLOCK] = 1;
}

#endif
