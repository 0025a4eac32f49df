/*
 * accumulator.c
 *		Dense sums for the sparse terms of the formula.
 */
#include "core/score/accumulator.h"

#include <string.h>

/* Marks are skipped a word at a time. */
#define MARKS_PER_WORD sizeof(uint64_t)

Status
accumulator_prepare(Job *job, uint32_t n_items, bool with_content, Accumulator *accumulator)
{
	size_t n_slots = ROUND_UP((size_t) n_items, ACCUMULATOR_BLOCK);
	size_t n_blocks = n_slots / ACCUMULATOR_BLOCK;
	size_t n_marks = ROUND_UP(n_blocks, MARKS_PER_WORD);

	if (accumulator->n_blocks == 0)
		*accumulator = (Accumulator){
			.n_blocks = (uint32_t) n_blocks,
			.touched = NEW_ZERO(job, uint8_t, n_marks),
			.neighbours = NEW_ZERO(job, float, n_slots),
			.content = with_content ? NEW_ZERO(job, float, n_slots) : NULL,
			.blocks = NEW(job, uint32_t, n_marks + 1),
			.closed = NEW_ZERO(job, uint16_t, n_blocks),
		};
	return job->status;
}

void
accumulator_list_blocks(Accumulator *accumulator)
{
	uint32_t *blocks = accumulator->blocks;
	uint32_t count = 0;

	for (uint32_t first = 0, n = accumulator->n_blocks; first < n; first += MARKS_PER_WORD)
	{
		uint64_t marks;

		memcpy(&marks, accumulator->touched + first, sizeof(marks));
		if (marks == 0)
			continue;
		for (uint32_t i = 0; i < MARKS_PER_WORD; i++, marks >>= 8)
		{
			blocks[count] = first + i;
			count += marks & 1;
		}
	}
	accumulator->n_touched = count;
}

static void
clear_blocks(const Accumulator *accumulator, float *sums)
{
	const size_t size = ACCUMULATOR_BLOCK * sizeof(float);

	if (accumulator->n_touched > accumulator->n_blocks / 4)
		memset(sums, 0, accumulator->n_blocks * size);
	else
		for (uint32_t k = 0, n = accumulator->n_touched; k < n; k++)
			memset((char *) sums + accumulator->blocks[k] * size, 0, size);
}

void
accumulator_clear(Accumulator *accumulator)
{
	if (accumulator->n_touched > 0)
	{
		clear_blocks(accumulator, accumulator->neighbours);
		if (accumulator->has_content)
			clear_blocks(accumulator, accumulator->content);
		memset(accumulator->touched, 0, accumulator->n_blocks);
	}
	memset(accumulator->closed, 0, accumulator->n_blocks * sizeof(uint16_t));
	accumulator->has_neighbours = accumulator->has_content = false;
	accumulator->n_touched = accumulator->n_named = 0;
}
