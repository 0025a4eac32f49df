/*
 * reader.h
 *		Reads a source's rows into a dataset.
 */
#ifndef RECSYS_READER_H
#define RECSYS_READER_H

#include "core/data/dataset.h"
#include "core/model/model.h"
#include "core/train/options.h"
#include "pg/source/columns.h"

/* What NaN, infinity or an overlong id does. */
typedef enum BadRows
{
	BAD_ROWS_FAIL, /* in training */
	BAD_ROWS_SKIP  /* in serving */
} BadRows;

typedef struct RowCounts
{
	int64 read;
	int64 skipped;	   /* of those read */
	ValueRange values; /* of the others */
} RowCounts;

/* One row of columns_select. */
typedef struct Interaction
{
	Id user;
	Id item;
	double value; /* 1 without the column */
	int64_t time; /* TIME_UNKNOWN without the column, or for NULL */
	uint32 kind;  /* its number, if the kinds are known */
	Id kind_name; /* if they are not */
} Interaction;

/* Returns false for a row to skip.  The ids may point into the row. */
extern bool reader_decode(const Columns *columns, const Datum *values, const bool *nulls,
						  BadRows bad_rows, Interaction *row);

/* known_items is as in DatasetShape. */
extern DatasetBuilder *reader_begin(Job *job, const Columns *columns, const Ids *known_items);

/* Returns false once the job failed. */
extern bool reader_add(DatasetBuilder *builder, const Columns *columns, const Interaction *row);

/*
 * All that training reads: the source, and the catalogue unless items is NULL.
 * A source without a usable row is an error.  The options give the language and the target.
 */
extern RowCounts reader_load(Job *job, const Source *source, const Columns *columns,
							 const Source *items, Options *options, Dataset *dataset);

/* Rows as a model that exists reads them. */
extern Dataset reader_load_for_model(Job *job, const Model *model, const Source *source,
									 const Ids *known_items, BadRows bad_rows);

#endif
