/*
 * dataset.h
 *		Turns rows, in any order, into ids and a log.
 */
#ifndef RECSYS_DATASET_H
#define RECSYS_DATASET_H

#include "core/data/ids.h"
#include "core/data/log.h"

typedef struct Catalogue Catalogue;

/*
 * A user or item whose pairs all never happened is left out, unless the item
 * was listed.  A copy with another log, such as one side of a split, is a
 * valid dataset: some users and items then have no events.
 */
typedef struct Dataset
{
	Ids users;
	Ids items;
	Log log;
	const Catalogue *catalogue; /* NULL without one */
} Dataset;

typedef struct DatasetShape
{
	Feedback feedback;
	IdKind user_kind;
	IdKind item_kind;
	bool has_values;
	bool has_times;

	/*
	 * If not NULL, these prepared ids become the dataset's items, and rows of
	 * other items are dropped.  That is how a model's history is read.
	 */
	const Ids *known_items;
} DatasetShape;

typedef struct DatasetBuilder DatasetBuilder;

/* A builder starts at a few kilobytes. */
extern DatasetBuilder *dataset_begin(Job *job, const DatasetShape *shape);

/* The value must be within MAX_VALUE.  Returns false once the job failed. */
extern bool dataset_add(DatasetBuilder *builder, const Id *user, const Id *item, float value,
						int64_t time);

/* Lists an item of the catalogue; returns its arrival number or NO_INDEX. */
extern uint32_t dataset_list_item(DatasetBuilder *builder, const Id *item);

/*
 * Consumes the builder.  If item_indexes is not NULL, it receives an array
 * with the index of each arrival number.  An empty dataset is no error.
 */
extern Status dataset_finish(DatasetBuilder *builder, Dataset *dataset, uint32_t **item_indexes);

#endif
