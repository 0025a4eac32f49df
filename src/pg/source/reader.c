/*
 * reader.c
 *		Reads a source's rows into a dataset.
 *
 * This is the one phase of training that threads cannot share.  Each row goes
 * from the scan's slot straight into the builder, without being stored or
 * formed into a tuple, and the common types convert without a call.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/float.h"

#include "pg/common/backend.h"
#include "pg/source/catalogue.h"
#include "pg/source/kinds.h"
#include "pg/source/reader.h"
#include "pg/source/scan.h"

/* A power of two, so that counting towards it costs next to nothing. */
#define ROWS_BETWEEN_POLLS (1 << 16)

typedef struct Reader
{
	Job *job;
	DatasetBuilder *builder;
	Columns columns;
	BadRows bad_rows;
	RowCounts counts;
} Reader;

static pg_noinline void
refuse_value(const Columns *columns, const Interaction *row, double value)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("the feedback of user %s on item %s is %s",
				   text_to_cstring(id_to_text(columns->user.kind, &row->user)),
				   text_to_cstring(id_to_text(columns->item.kind, &row->item)),
				   float8out_internal(value)),
			errdetail("Feedback must be a finite number from %g to %g.", -MAX_VALUE, MAX_VALUE),
			errhint("Correct the row, or leave it out with a WHERE clause."));
}

/* Returns false for a NULL kind, and for one that the model does not know. */
static pg_noinline bool
decode_kind(const Columns *columns, const Datum *values, const bool *nulls, Interaction *row)
{
	const Kinds *known = columns->known_kinds;
	int column = 2 + OidIsValid(columns->value_type) + OidIsValid(columns->time_type);

	if (!columns_have_kinds(columns))
		row->kind = kinds_best_target(known);
	else if (!nulls[column] && label_from_datum(columns->kind, values[column], &row->kind_name))
		row->kind = known != NULL ? ids_find(&known->names, &row->kind_name) : 0;
	else if (nulls[column] || known != NULL)
		return false;
	else
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a value of column \"%s\" is longer than %d bytes", KIND_COLUMN, MAX_ID_BYTES),
			errhint("Select a short name for the kind of event, such as 'purchase'."));

	if (row->kind == NO_INDEX)
		return false;
	if (known != NULL)
		row->value = kind_weigh(known, row->kind, (float) row->value);
	return true;
}

static inline bool
reads_kinds(const Columns *columns)
{
	return columns_have_kinds(columns) || columns->known_kinds != NULL;
}

static pg_attribute_always_inline bool
decode(const Columns *columns, const Datum *values, const bool *nulls, BadRows bad_rows,
	   Interaction *row)
{
	bool has_value = OidIsValid(columns->value_type);
	int time_column = 2 + has_value;
	double value = 1;

	if (nulls[0] || nulls[1] || (has_value && nulls[2]))
		return false;
	if (unlikely(!id_from_datum(columns->user, values[0], &row->user) ||
				 !id_from_datum(columns->item, values[1], &row->item)))
	{
		if (bad_rows == BAD_ROWS_FAIL)
			id_raise_too_long();
		return false;
	}
	if (has_value)
		value = value_from_datum(columns->value_type, values[2]);
	if (unlikely(!value_is_usable(value)))
	{
		if (bad_rows == BAD_ROWS_FAIL)
			refuse_value(columns, row, value);
		return false;
	}
	row->value = value;
	row->time = OidIsValid(columns->time_type) && !nulls[time_column] ?
					time_from_datum(columns->time_type, values[time_column]) :
					TIME_UNKNOWN;
	return !reads_kinds(columns) || decode_kind(columns, values, nulls, row);
}

bool
reader_decode(const Columns *columns, const Datum *values, const bool *nulls, BadRows bad_rows,
			  Interaction *row)
{
	return decode(columns, values, nulls, bad_rows, row);
}

bool
reader_add(DatasetBuilder *builder, const Columns *columns, const Interaction *row)
{
	if (!reads_kinds(columns))
		return dataset_add(builder, &row->user, &row->item, row->value, row->time);
	return dataset_add_of_kind(
		builder, &row->user, &row->item, row->value, row->time,
		columns->known_kinds != NULL ? row->kind : dataset_name_kind(builder, &row->kind_name));
}

static void
read_row(void *argument, TupleTableSlot *slot)
{
	Reader *reader = argument;
	Interaction row;

	if (!decode(&reader->columns, slot->tts_values, slot->tts_isnull, reader->bad_rows, &row))
		reader->counts.skipped++;
	else if (reader_add(reader->builder, &reader->columns, &row))
		range_add(&reader->counts.values, row.value);
	else
		backend_raise(reader->job);

	/* The scan serves interrupts itself; this keeps the progress report alive. */
	if (unlikely(++reader->counts.read % ROWS_BETWEEN_POLLS == 0))
		job_progress(reader->job, "reading", 0, 0);
}

DatasetBuilder *
reader_begin(Job *job, const Columns *columns, const Ids *known_items)
{
	DatasetShape shape = {
		.feedback = columns->feedback,
		.user_kind = columns->user.kind,
		.item_kind = columns->item.kind,
		.has_values = OidIsValid(columns->value_type) || reads_kinds(columns),
		.has_times = OidIsValid(columns->time_type),
		.has_kinds = reads_kinds(columns),
		.known_items = known_items,
		.known_kinds = columns->known_kinds,
	};
	DatasetBuilder *builder = dataset_begin(job, &shape);

	backend_check(job);
	return builder;
}

static RowCounts
read_rows(Job *job, DatasetBuilder *builder, const Source *source, const Columns *columns,
		  BadRows bad_rows)
{
	Reader reader = {job, builder, *columns, bad_rows, {.values = EMPTY_RANGE}};

	job_progress(job, "reading", 0, 0);
	scan_query(columns_select(source, columns), source->relation, read_row, &reader);
	return reader.counts;
}

static void
refuse_empty(const Source *source, const Columns *columns, RowCounts counts)
{
	ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
			errmsg("%s has no interactions to learn from", source->argument),
			counts.read == 0 ?
				errdetail("It has no rows.") :
				errdetail("Of its %lld rows, %lld have a NULL %s, and %lld belong "
						  "to pairs whose weights sum to 0 or less.",
						  (long long) counts.read, (long long) counts.skipped,
						  columns_have_kinds(columns) ? "id, weight or " KIND_COLUMN :
														"id or NULL feedback",
						  (long long) (counts.read - counts.skipped)),
			errhint("Check the %s, and that no policy hides its rows.", source->argument));
}

RowCounts
reader_load(Job *job, const Source *source, const Columns *columns, const Source *items,
			Options *options, Dataset *dataset)
{
	DatasetBuilder *builder = reader_begin(job, columns, NULL);
	CatalogueReader *catalogue = NULL;
	uint32_t *item_indexes = NULL;
	RowCounts counts = read_rows(job, builder, source, columns, BAD_ROWS_FAIL);

	range_check(counts.values, columns->feedback);
	if (items != NULL)
		catalogue = catalogue_read(job, builder, items, columns->item, options);
	dataset_finish(builder, dataset, items != NULL ? &item_indexes : NULL);
	backend_check(job);
	if (dataset->users.count == 0)
		refuse_empty(source, columns, counts);
	if (items != NULL)
		catalogue_attach(catalogue, item_indexes, dataset);
	kinds_settle(job, options, dataset);
	return counts;
}

Dataset
reader_load_for_model(Job *job, const Model *model, const Source *source, const Ids *known_items,
					  BadRows bad_rows)
{
	Columns columns = columns_find(source, model->feedback);
	DatasetBuilder *builder;
	Dataset dataset;

	columns_suit_model(source, &columns, model);
	builder = reader_begin(job, &columns, known_items);
	read_rows(job, builder, source, &columns, bad_rows);
	dataset_finish(builder, &dataset, NULL);
	backend_check(job);
	return dataset;
}
