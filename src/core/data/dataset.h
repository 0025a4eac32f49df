/*
 * dataset.h
 *		Turns rows, in any order, into ids and a log.
 */
#ifndef RECSYS_DATASET_H
#define RECSYS_DATASET_H

#include "core/data/attributes.h"
#include "core/data/kinds.h"
#include "core/data/log.h"

typedef struct Catalogue Catalogue;

/*
 * An item that nobody has kept is left out, unless it was listed, and so is a
 * user without events.  A copy with another log, such as one side of a split, is a
 * valid dataset: some users and items then have no events.
 */
typedef struct Dataset
{
	Ids users;
	Ids items;
	Log log;
	const Catalogue *catalogue; /* NULL without one */
	Kinds kinds;
	Attributes attributes;
	Matrix user_attributes; /* users by the attributes' columns; starts is NULL without them */
} Dataset;

typedef struct DatasetShape
{
	Feedback feedback;
	IdKind user_kind;
	IdKind item_kind;
	bool has_values;
	bool has_times;
	bool has_kinds; /* they need values */

	/*
	 * If not NULL, these prepared ids become the dataset's items, and rows of
	 * other items are dropped.  That is how a model's history is read.
	 */
	const Ids *known_items;

	/* If not NULL, these become its kinds.  Otherwise every kind is a target, of scale 1. */
	const Kinds *known_kinds;
} DatasetShape;

typedef struct DatasetBuilder DatasetBuilder;

/* A builder starts at a few kilobytes. */
extern DatasetBuilder *dataset_begin(Job *job, const DatasetShape *shape);

/* The value must be within MAX_VALUE.  Returns false once the job failed. */
extern bool dataset_add(DatasetBuilder *builder, const Id *user, const Id *item, float value,
						int64_t time);

/* The same for a dataset with kinds, given the number of a known one or an arrival number. */
extern bool dataset_add_of_kind(DatasetBuilder *builder, const Id *user, const Id *item,
								float value, int64_t time, uint32_t kind);

/* Returns the arrival number of a kind, or NO_INDEX once the job failed. */
extern uint32_t dataset_name_kind(DatasetBuilder *builder, const Id *name);

/* Lists an item of the catalogue; returns its arrival number or NO_INDEX. */
extern uint32_t dataset_list_item(DatasetBuilder *builder, const Id *item);

/*
 * Consumes the builder.  If item_indexes is not NULL, it receives an array
 * with the index of each arrival number.  An empty dataset is no error.
 */
extern Status dataset_finish(DatasetBuilder *builder, Dataset *dataset, uint32_t **item_indexes);

/* The same for histories that are to be served, where no returned item is left out. */
extern Status dataset_finish_history(DatasetBuilder *builder, Dataset *dataset);

/* returns.c: drops the users without events, whose ids must not be prepared. */
extern Status dataset_drop_empty_users(Job *job, Dataset *dataset);

/* Sets the byte of each item that some user has kept, and drops the events of those left at 0. */
extern Status log_drop_unkept_items(Job *job, Log *log, uint8_t *keep);

/*
 * The dataset as it would be without the rows of returned pairs, which is what
 * models learn from.  It shares the items, and all else if nothing was returned.
 */
extern Status dataset_without_returns(Job *job, const Dataset *dataset, Dataset *kept);

#endif
