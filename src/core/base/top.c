/*
 * top.c
 *		The best n of a stream of scored indexes, in a binary heap.
 */
#include "core/base/top.h"

#include <math.h>

static inline bool
worse(Scored a, Scored b)
{
	return (a.score < b.score) | ((a.score == b.score) & (a.tie > b.tie));
}

/* Puts an entry in the place of the root. */
static void
replace_worst(Scored *heap, size_t count, Scored entry)
{
	size_t hole = 0;

	for (size_t child = 1; child < count; child = 2 * hole + 1)
	{
		if (child + 1 < count)
			child += worse(heap[child + 1], heap[child]);
		if (!worse(heap[child], entry))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = entry;
}

void
top_init(Top *top, Scored *entries, uint32_t capacity)
{
	*top = (Top){entries, 0, capacity, capacity > 0 ? -INFINITY : INFINITY};
}

void
top_insert(Top *top, Scored entry)
{
	Scored *heap = top->entries;

	if (top->capacity == 0)
		return;

	if (top->count < top->capacity)
	{
		size_t hole = top->count++;

		for (; hole > 0 && worse(entry, heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
			heap[hole] = heap[(hole - 1) / 2];
		heap[hole] = entry;
	}
	else if (worse(heap[0], entry))
		replace_worst(heap, top->count, entry);

	if (top->count == top->capacity)
		top->threshold = heap[0].score;
}

void
top_sort(Top *top)
{
	for (size_t count = top->count; count > 1; count--)
	{
		Scored worst = top->entries[0];

		replace_worst(top->entries, count - 1, top->entries[count - 1]);
		top->entries[count - 1] = worst;
	}
}
