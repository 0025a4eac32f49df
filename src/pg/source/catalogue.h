/*
 * catalogue.h
 *		Reads the argument "items": for training, and one item at a time.
 *
 * Beside item_id, available and the columns of rules, every string column holds words, every
 * array of strings and every enum holds tags, and features and embedding hold numbers.
 */
#ifndef RECSYS_SOURCE_CATALOGUE_H
#define RECSYS_SOURCE_CATALOGUE_H

#include "core/data/dataset.h"
#include "core/score/profile.h"
#include "core/train/options.h"
#include "pg/source/ids.h"
#include "pg/source/source.h"

typedef struct CatalogueReader CatalogueReader;

/*
 * A query for the columns in use, given the source's type of item.  Raises every
 * error about the catalogue's shape, and names unused columns in a NOTICE.
 */
extern char *catalogue_select(const Source *items, IdType item_type);

/* Has it a column of words, tags, features or embeddings? */
extern bool catalogue_describes(const Source *items);

/*
 * Lists every item in the builder, available or not; gives no NOTICE.  After
 * dataset_finish, catalogue_attach sets the dataset's catalogue.  The option
 * "language" is checked, and receives its default.
 */
extern CatalogueReader *catalogue_read(Job *job, DatasetBuilder *builder, const Source *items,
									   IdType item_type, Options *options);
extern void catalogue_attach(CatalogueReader *reader, const uint32_t *item_indexes,
							 Dataset *dataset);

/* What an item's rows say at a glance. */
typedef struct LiveItem
{
	uint64 fingerprint; /* of all that its description is made from; never 0 */
	bool is_available;
} LiveItem;

/*
 * Items that a model has never seen, from heap tuples that have the catalogue's
 * columns under their names.  Add the rows of one item, then take its
 * description, which is the given job's, and go on to the next.  The reader is
 * in the current memory context, and points to the content and the columns.
 * Features that do not fit the model are ignored, and such an embedding with a warning.
 */
extern CatalogueReader *catalogue_live_begin(Job *job, const Content *content, TupleDesc columns);
extern LiveItem catalogue_live_examine(CatalogueReader *reader, const List *rows);
extern void catalogue_live_add(CatalogueReader *reader, const List *rows);
extern const Description *catalogue_live_describe(CatalogueReader *reader, Scorer *scorer,
												  Job *job);

#endif
