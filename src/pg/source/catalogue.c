/*
 * catalogue.c
 *		Reads the argument "items": for training, and one item at a time.
 *
 * A column's name and type give its use.  Training and serving hand rows to
 * the core by the same code, so an item added later gets the vector that it
 * would have had.  They differ over bad features and embeddings: training
 * refuses them, and serving goes without.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#include "core/base/random.h"
#include "core/score/newcomer.h"
#include "pg/common/backend.h"
#include "pg/common/words.h"
#include "pg/source/catalogue.h"
#include "pg/source/catalogue_rules.h"
#include "pg/source/columns.h"
#include "pg/source/embedding.h"
#include "pg/source/feedback.h"
#include "pg/source/hints.h"
#include "pg/source/language.h"
#include "pg/source/scan.h"

typedef enum ColumnUse
{
	USE_UNUSED,
	USE_ITEM,
	USE_AVAILABLE,
	USE_RULE,
	USE_BOOST,
	USE_FEATURES, /* this and the rest describe the item */
	USE_EMBEDDING,
	USE_WORDS,
	USE_TAG, /* an enum */
	USE_TAGS
} ColumnUse;

typedef struct Column
{
	ColumnUse use;
	Oid type;		 /* the base type of the value, or of an array's elements */
	bool is_text;	 /* or laid out as text is */
	FmgrInfo output; /* for the other strings */
} Column;

struct CatalogueReader
{
	Job *job;
	CatalogueBuilder *builder;
	int n_columns;
	Column *columns;
	int n_features; /* 0 until it is known */
	EmbeddingReader embedding;
	int key_column;
	Datum key; /* of the current row */

	/* Training. */
	DatasetBuilder *dataset;
	IdType item_type;

	/* Serving. */
	const Content *content; /* NULL in training */
	TupleDesc row_type;
	Datum *values;
	bool *nulls;
};

/* Serving a model's content reads only the columns that the model can use, and refuses no others.
 */
static Column
classify_column(Form_pg_attribute attribute, const Content *content)
{
	const char *name = NameStr(attribute->attname);
	Oid type = getBaseType(attribute->atttypid);
	Oid element = get_element_type(type);
	Column column = {.type = OidIsValid(element) ? getBaseType(element) : type};

	if (strcmp(name, "item_id") == 0)
		column.use = USE_ITEM;
	else if (strcmp(name, "available") == 0)
	{
		if (type != BOOLOID)
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("column \"available\" of items must be boolean, not %s",
						   format_type_be(attribute->atttypid)),
					errhint("Write a condition in a query, such as: stock > 0 AS available"));
		column.use = USE_AVAILABLE;
	}
	else if (content == NULL ? is_rule_column(attribute) : strcmp(name, VARIANT_COLUMN) == 0)
		column.use = strcmp(name, BOOST_COLUMN) == 0 ? USE_BOOST : USE_RULE;
	else if (strcmp(name, "embedding") == 0 && (content == NULL || content->embedding_size > 0))
	{
		embedding_find_type(&(EmbeddingReader){0}, attribute->atttypid);
		column.use = USE_EMBEDDING;
	}
	else if (TypeCategory(column.type) == TYPCATEGORY_STRING)
		column.use = OidIsValid(element) ? USE_TAGS : USE_WORDS;
	else if (type_is_enum(column.type))
		column.use = OidIsValid(element) ? USE_TAGS : USE_TAG;
	else if (strcmp(name, "features") == 0)
	{
		if (!OidIsValid(element) || !(type_is_number(column.type) || column.type == BOOLOID))
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("column \"features\" of items must be an array of numbers, not %s",
						   format_type_be(attribute->atttypid)),
					errhint("Cast it in a query: features::real[] AS features, or gather "
							"columns: ARRAY[price, year] AS features"));
		column.use = USE_FEATURES;
	}
	return column;
}

static List *
used_columns(const Source *items)
{
	List *names = list_make1(pstrdup("item_id"));

	for (int i = 0; i < items->columns->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(items->columns, i);
		ColumnUse use = classify_column(attribute, NULL).use;

		if (use == USE_UNUSED || use == USE_ITEM)
			continue;
		/* This refuses a name that stands twice. */
		source_find_column(items, NameStr(attribute->attname));
		names = lappend(names, pstrdup(NameStr(attribute->attname)));
	}
	return names;
}

bool
catalogue_describes(const Source *items)
{
	for (int i = 0; i < items->columns->natts; i++)
		if (classify_column(TupleDescAttr(items->columns, i), NULL).use >= USE_FEATURES)
			return true;
	return false;
}

char *
catalogue_select(const Source *items, IdType item_type)
{
	List *names = used_columns(items);
	char *query = columns_select_keyed(items, item_type, names);

	source_report_unused(items, names);
	return query;
}

static void
add_column(CatalogueReader *reader, Form_pg_attribute attribute)
{
	Column *column = &reader->columns[reader->n_columns++];
	Oid output;
	bool has_length;

	if (attribute->attisdropped)
		return;
	*column = classify_column(attribute, reader->content);
	if (column->use == USE_EMBEDDING)
		embedding_find_type(&reader->embedding, attribute->atttypid);
	if (column->use == USE_ITEM)
		reader->key_column = reader->n_columns - 1;
	getTypeOutputInfo(column->type, &output, &has_length);
	column->is_text =
		column->type == TEXTOID || column->type == VARCHAROID || column->type == BPCHAROID;
	fmgr_info(output, &column->output);
}

static char *
current_item(void *argument)
{
	CatalogueReader *reader = argument;

	return OutputFunctionCall(&reader->columns[reader->key_column].output, reader->key);
}

static CatalogueReader *
reader_create(Job *job, int max_columns)
{
	CatalogueReader *reader = palloc0(sizeof(CatalogueReader));

	reader->job = job;
	reader->columns = palloc0(max_columns * sizeof(Column));
	reader->embedding = (EmbeddingReader){.item_name = current_item, .argument = reader};
	return reader;
}

static Bytes
string_from_datum(Column *column, Datum datum)
{
	const char *string;

	if (column->is_text)
	{
		const text *value = DatumGetTextPP(datum);

		return language_normalise(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
	}
	string = OutputFunctionCall(&column->output, datum);
	return language_normalise(string, strlen(string));
}

static void
read_tags(CatalogueReader *reader, Column *column, ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Datum tag;
	bool null;

	while (array_iterate(iterator, &tag, &null))
	{
		CHECK_FOR_INTERRUPTS();
		if (!null)
			catalogue_add_tag(reader->builder, string_from_datum(column, tag));
	}
}

/* Returns false if serving must go without the features. */
static bool
accept_feature_count(CatalogueReader *reader, int count)
{
	if (reader->content != NULL || count == reader->n_features)
		return count == reader->n_features;

	if (count > MAX_FEATURES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("item %s has %d features, but at most %d are allowed", current_item(reader),
					   count, MAX_FEATURES),
				errhint("Take fewer in a query: features[1:%d] AS features", MAX_FEATURES));
	if (reader->n_features > 0)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("column \"features\" of items holds arrays of different lengths"),
				errdetail("Item %s has %d features, and an earlier one has %d.",
						  current_item(reader), count, reader->n_features),
				errhint("Write NULL for a missing feature, or in place of the whole array."));
	reader->n_features = count;
	return true;
}

static void
read_features(CatalogueReader *reader, const Column *column, ArrayType *array)
{
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	ArrayIterator iterator;
	float features[MAX_FEATURES];
	Datum element;
	bool null;

	if (count == 0 || !accept_feature_count(reader, count))
		return;

	iterator = array_create_iterator(array, 0, NULL);
	for (int f = 0; array_iterate(iterator, &element, &null); f++)
	{
		double feature = null ? NAN : value_from_datum(column->type, element);

		if (!null && !value_is_usable(feature) && reader->content == NULL)
			ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
					errmsg("feature %d of item %s is %s", f + 1, current_item(reader),
						   float8out_internal(feature)),
					errdetail("A feature is a finite number of magnitude at most %g.", MAX_VALUE),
					errhint("Write NULL for a missing feature."));
		features[f] = value_is_usable(feature) ? feature : NAN;
	}
	catalogue_add_features(reader->builder, features, count);
}

static void
read_row(CatalogueReader *reader, uint32 item, const Datum *values, const bool *nulls)
{
	reader->key = values[reader->key_column];
	catalogue_add_row(reader->builder, item);
	for (int i = 0; i < reader->n_columns; i++)
	{
		Column *column = &reader->columns[i];
		ColumnUse use = nulls[i] ? USE_UNUSED : column->use;

		CHECK_FOR_INTERRUPTS();
		if (use == USE_WORDS)
			catalogue_add_text(reader->builder, string_from_datum(column, values[i]));
		else if (use == USE_TAG)
			catalogue_add_tag(reader->builder, string_from_datum(column, values[i]));
		else if (use == USE_TAGS)
			read_tags(reader, column, DatumGetArrayTypeP(values[i]));
		else if (use == USE_FEATURES)
			read_features(reader, column, DatumGetArrayTypeP(values[i]));
		else if (use == USE_BOOST)
			boost_check(value_from_datum(column->type, values[i]),
						reader->columns[reader->key_column].type, reader->key);
		else if (use == USE_EMBEDDING)
			embedding_read(&reader->embedding, values[i], reader->builder);
	}
	backend_check(reader->job);
}

static void
visit_row(void *argument, TupleTableSlot *slot)
{
	CatalogueReader *reader = argument;
	Id id;
	uint32 item;

	if (slot->tts_isnull[0])
		return;
	if (!id_from_datum(reader->item_type, slot->tts_values[0], &id))
		id_raise_too_long();
	item = dataset_list_item(reader->dataset, &id);
	if (item != NO_INDEX)
		read_row(reader, item, slot->tts_values, slot->tts_isnull);
	backend_check(reader->job);
}

CatalogueReader *
catalogue_read(Job *job, DatasetBuilder *builder, const Source *items, IdType item_type,
			   Options *options)
{
	CatalogueReader *reader = reader_create(job, items->columns->natts);
	List *names;
	Stemmer stemmer;
	ListCell *cell;

	reader->dataset = builder;
	reader->item_type =
		(IdType){item_type.kind, columns_find_key(items, "item_id", item_type.kind).type};
	names = used_columns(items);
	foreach(cell, names)
		add_column(reader, TupleDescAttr(items->columns, source_find_column(items, lfirst(cell))));

	if (options->language[0] == '\0')
		strlcpy(options->language, DEFAULT_LANGUAGE, sizeof(options->language));
	stemmer = language_stemmer(
		pstrdup(pg_server_to_any(options->language, strlen(options->language), PG_UTF8)));
	reader->builder = catalogue_begin(job, &stemmer, NULL);
	job_progress(job, "reading items", 0, 0);
	backend_check(job);

	scan_query(columns_select_keyed(items, item_type, names), items->relation, visit_row, reader);
	return reader;
}

void
catalogue_attach(CatalogueReader *reader, const uint32_t *item_indexes, Dataset *dataset)
{
	Catalogue *catalogue = NEW(reader->job, Catalogue, 1);

	backend_check(reader->job);
	catalogue_finish(reader->builder, item_indexes, dataset->items.count, catalogue);
	backend_check(reader->job);
	dataset->catalogue = catalogue;
}

CatalogueReader *
catalogue_live_begin(Job *job, const Content *content, TupleDesc columns)
{
	CatalogueReader *reader = reader_create(job, columns->natts);
	Stemmer stemmer;

	reader->content = content;
	reader->row_type = columns;
	reader->values = palloc(columns->natts * sizeof(Datum));
	reader->nulls = palloc(columns->natts * sizeof(bool));
	reader->n_features = content->n_features;
	reader->embedding.size = (int) content->embedding_size;
	reader->embedding.serving = true;
	for (int i = 0; i < columns->natts; i++)
		add_column(reader, TupleDescAttr(columns, i));
	stemmer = language_stemmer(pnstrdup(content->language, content->language_length));
	reader->builder = catalogue_begin(job, &stemmer, &content->terms);
	backend_check(job);
	return reader;
}

/* The seed is secret, so that nobody can make a row pass for another. */
static uint64
fingerprint_seed(void)
{
	static uint64 seed = 0;

	if (seed == 0)
		seed = pg_prng_uint64(&pg_global_prng_state);
	return seed;
}

static uint64
hash_value(uint64 hash, Form_pg_attribute attribute, Datum value)
{
	const void *bytes = attribute->attbyval ? (const void *) &value : DatumGetPointer(value);
	int length = attribute->attbyval ? (int) sizeof(Datum) : attribute->attlen;

	if (length < 0)
	{
		const struct varlena *plain = PG_DETOAST_DATUM_PACKED(value);

		bytes = VARDATA_ANY(plain);
		length = VARSIZE_ANY_EXHDR(plain);
	}
	return hash_bytes_extended(bytes, length, mix_bits(hash + attribute->atttypid));
}

/* A sum of the rows' hashes does not depend on their order. */
LiveItem
catalogue_live_examine(CatalogueReader *reader, const List *rows)
{
	LiveItem item = {0};
	ListCell *cell;

	foreach(cell, rows)
	{
		uint64 hash = fingerprint_seed();
		bool available = true;

		heap_deform_tuple(lfirst(cell), reader->row_type, reader->values, reader->nulls);
		for (int i = 0; i < reader->n_columns; i++)
		{
			ColumnUse use = reader->columns[i].use;

			if (use == USE_AVAILABLE)
				available = !reader->nulls[i] && DatumGetBool(reader->values[i]);
			else if ((use == USE_ITEM || use >= USE_FEATURES) && !reader->nulls[i])
				hash =
					hash_value(hash + use, TupleDescAttr(reader->row_type, i), reader->values[i]);
		}
		item.fingerprint += hash;
		item.is_available |= available;
	}
	item.fingerprint |= 1;
	return item;
}

void
catalogue_live_add(CatalogueReader *reader, const List *rows)
{
	ListCell *cell;

	foreach(cell, rows)
	{
		heap_deform_tuple(lfirst(cell), reader->row_type, reader->values, reader->nulls);
		read_row(reader, 0, reader->values, reader->nulls);
	}
}

const Description *
catalogue_live_describe(CatalogueReader *reader, Scorer *scorer, Job *job)
{
	Catalogue catalogue;
	const Description *description;

	catalogue_finish(reader->builder, NULL, 1, &catalogue);
	backend_check(reader->job);
	description = describe_newcomer(scorer, &catalogue, job);
	backend_check(scorer->job);
	backend_check(job);
	catalogue_free_items(reader->job, &catalogue);
	return description;
}
