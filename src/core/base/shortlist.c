/*
 * shortlist.c
 *		Quickselect, with a partition that does not branch on the data.
 */
#include "core/base/shortlist.h"

#include "core/base/random.h"

/* The median of three at random, so that no order of arrival is slow. */
static size_t
choose_pivot(const Candidate *candidates, size_t count)
{
	uint64_t bits = mix_bits(candidates[0].key + count);
	size_t a = ((bits & 0x1FFFFF) * count) >> 21;
	size_t b = ((bits >> 21 & 0x1FFFFF) * count) >> 21;
	size_t c = ((bits >> 43) * count) >> 21;
	bool a_over_b = candidates[a].key > candidates[b].key;
	size_t outer = a_over_b == (candidates[a].key > candidates[c].key) ? c : a;

	return a_over_b == (candidates[b].key > candidates[c].key) ? b : outer;
}

/* Moves the keys above a pivot's in front of it, and returns its place. */
static size_t
partition(Candidate *candidates, size_t count)
{
	size_t chosen = choose_pivot(candidates, count);
	Candidate pivot = candidates[chosen];
	size_t above = 0;

	candidates[chosen] = candidates[count - 1];
	for (size_t i = 0; i < count - 1; i++)
	{
		Candidate candidate = candidates[i];

		candidates[i] = candidates[above];
		candidates[above] = candidate;
		above += candidate.key > pivot.key;
	}
	candidates[count - 1] = candidates[above];
	candidates[above] = pivot;
	return above;
}

void
shortlist_cut(Shortlist *list)
{
	size_t last = list->kept - 1;
	size_t begin = 0;
	size_t end = list->count;

	if (list->count <= list->kept)
		return;
	for (;;)
	{
		size_t place = begin + partition(list->candidates + begin, end - begin);

		if (place == last)
			break;
		if (place < last)
			begin = place + 1;
		else
			end = place;
	}
	list->count = list->kept;
	list->floor = MAX(list->floor, list->candidates[last].key);
}
