/*
 * filter.h
 *		Which items pass a test that only the host can make, such as being in stock.
 *
 * Answers are asked for as a list needs them, and remembered.  A complete filter
 * has them all and no way to the host: it is plain data, which threads may read.
 */
#ifndef RECSYS_FILTER_H
#define RECSYS_FILTER_H

#include "core/base/job.h"

#define VERDICT_ASKED 1
#define VERDICT_PASSES 2

typedef struct ItemFilter ItemFilter;

typedef struct FilterHost
{
	void (*ask)(ItemFilter *filter, const uint32_t *items, uint32_t count);

	/* Completes the filter if that costs less than asking about so many items. */
	void (*expect)(ItemFilter *filter, size_t count);
	void (*complete)(ItemFilter *filter);
} FilterHost;

struct ItemFilter
{
	const FilterHost *host; /* NULL once it is complete */

	/* Of the model's items, the share that passed at the last count; only a hint. */
	double share;

	/* Two bits for each item below capacity. */
	uint8_t *verdicts;
	uint32_t capacity;

	/* Once complete, all that pass: the model's items, then newcomers in the order of their ids. */
	uint32_t *passed;
	uint32_t n_known;
	uint32_t n_newcomers;
};

static inline void
filter_ask(ItemFilter *filter, const uint32_t *items, uint32_t count)
{
	if (filter->host != NULL)
		filter->host->ask(filter, items, count);
}

static inline void
filter_complete(ItemFilter *filter)
{
	if (filter->host != NULL)
		filter->host->complete(filter);
}

static inline int
filter_verdict(const ItemFilter *filter, uint32_t item)
{
	return item < filter->capacity ? (filter->verdicts[item / 4] >> (item % 4 * 2)) & 3 : 0;
}

/* False for an item that has not been asked about. */
static inline bool
filter_passes(const ItemFilter *filter, uint32_t item)
{
	return (filter_verdict(filter, item) & VERDICT_PASSES) != 0;
}

/* Asks about one item, and gives the answer. */
static inline bool
filter_test(ItemFilter *filter, uint32_t item)
{
	filter_ask(filter, &item, 1);
	return filter_passes(filter, item);
}

/* Copies the items that pass, and returns how many do.  The two arrays may be one. */
static inline uint32_t
filter_items(const ItemFilter *filter, const uint32_t *items, uint32_t count, uint32_t *passed)
{
	uint32_t n_passed = 0;

	for (uint32_t i = 0; i < count; i++)
		if (filter_passes(filter, items[i]))
			passed[n_passed++] = items[i];
	return n_passed;
}

#endif
