/*
 * describing.h
 *		The items whose features are being computed, for the files that add some.
 */
#ifndef RECSYS_DESCRIBING_H
#define RECSYS_DESCRIBING_H

#include "core/score/features.h"

/* Searching a row for each item beats walking it when it is this many times the longer. */
#define SEARCH_RATIO 24

typedef struct Describing
{
	const Model *model;
	const Profile *profile;
	const uint32_t *items;
	uint32_t count;
	Features *rows;
	uint32_t *found;
	const uint8_t *places;
} Describing;

static inline float *
features_of(const Describing *work, uint32_t item)
{
	return work->rows[work->places[item] - 1];
}

/* Fills found for a row, and returns how many there are. */
static inline uint32_t
find_described(const Describing *work, Row row)
{
	uint32_t *restrict found = work->found;
	const uint8_t *places = work->places;
	uint32_t count = 0;

	if (work->count * SEARCH_RATIO < row.count)
		for (uint32_t k = 0; k < work->count; k++)
		{
			int64_t position = row_find(row, work->items[k]);

			found[count] = (uint32_t) position;
			count += position >= 0;
		}
	else
#pragma GCC unroll 4
		for (uint32_t i = 0; i < row.count; i++)
		{
			found[count] = i;
			count += places[row.columns[i]] != 0;
		}
	return count;
}

/* Each adds its own features, which are 0 until then.  Some of the items may be newcomers. */
extern void add_description_features(Scorer *scorer, const Describing *work);
extern void add_kind_features(const Describing *work);
extern void add_affinity_features(const Describing *work);

#endif
