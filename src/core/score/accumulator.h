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

#include "core/kernels/scan.h"

#define ACCUMULATOR_BLOCK SCAN_BLOCK

typedef struct Accumulator
{
	uint32_t n_blocks;
	uint8_t *touched;  /* by block */
	float *neighbours; /* by item: the neighbour signals' share of p */
	float *content;	   /* by item: the cosine with the profile */
	bool has_neighbours;
	bool has_content;

	/* Items that may gain by a term for which there is no sum. */
	const uint32_t *named;
	uint32_t n_named;

	uint32_t *blocks; /* the touched ones, once listed */
	uint32_t n_touched;

	/* A bit per item that the list may not take, or has been offered. */
	uint16_t *closed;
} Accumulator;

/* Fills in a zeroed accumulator, unless that has been done. */
extern Status accumulator_prepare(Job *job, uint32_t n_items, bool with_content,
								  Accumulator *accumulator);

/* The first comes after all additions; the second needs the first. */
extern void accumulator_list_blocks(Accumulator *accumulator);
extern void accumulator_clear(Accumulator *accumulator);

/* Returns whether the item was open until now. */
static inline bool
accumulator_close(Accumulator *accumulator, uint32_t item)
{
	uint16_t *block = &accumulator->closed[item / ACCUMULATOR_BLOCK];
	uint16_t bit = (uint16_t) (1U << item % ACCUMULATOR_BLOCK);
	bool open = (*block & bit) == 0;

	*block |= bit;
	return open;
}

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
