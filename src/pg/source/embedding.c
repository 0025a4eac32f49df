/*
 * embedding.c
 *		Reads the column "embedding" of items.
 *
 * pgvector is optional, and may be in any schema.  So its types are known by
 * their names, and read through their own casts to real[].
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/source/embedding.h"
#include "pg/source/feedback.h"

/* The function that casts a type of pgvector's to real[], or InvalidOid. */
static Oid
find_vector_cast(Oid type)
{
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
	const char *name;
	bool is_vector;
	Oid function;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for type %u", type);
	name = NameStr(((Form_pg_type) GETSTRUCT(tuple))->typname);
	is_vector = strcmp(name, "vector") == 0 || strcmp(name, "halfvec") == 0;
	ReleaseSysCache(tuple);

	if (is_vector &&
		find_coercion_pathway(FLOAT4ARRAYOID, type, COERCION_ASSIGNMENT, &function) ==
			COERCION_PATH_FUNC &&
		get_func_nargs(function) == 3)
		return function;
	return InvalidOid;
}

void
embedding_find_type(EmbeddingReader *reader, Oid type)
{
	Oid element = get_element_type(getBaseType(type));
	Oid cast = find_vector_cast(getBaseType(type));

	if (OidIsValid(cast))
	{
		reader->element = FLOAT4OID;
		fmgr_info(cast, &reader->cast);
	}
	else if (OidIsValid(element) && type_is_number(getBaseType(element)))
		reader->element = getBaseType(element);
	else
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"embedding\" of items must be an array of numbers, a vector or a "
					   "halfvec, not %s",
					   format_type_be(type)),
				errhint("Convert it in a query, as for JSON: "
						"translate(embedding::text, '[]', '{}')::real[] AS embedding"));
}

static int
fault_level(const EmbeddingReader *reader)
{
	return reader->serving ? WARNING : ERROR;
}

static bool
accept_size(EmbeddingReader *reader, int size)
{
	if (reader->size == 0 && size > MAX_EMBEDDING_SIZE)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("embedding of item %s has %d dimensions, but at most %d are allowed",
					   reader->item_name(reader->argument), size, MAX_EMBEDDING_SIZE),
				errhint("Ask the encoder for fewer dimensions."));
	if (reader->size == 0)
		reader->size = size;
	if (size == reader->size)
		return true;

	ereport(fault_level(reader), errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
			errmsg("embedding of item %s has %d dimensions, not %d",
				   reader->item_name(reader->argument), size, reader->size),
			reader->serving ? errdetail("The item is served without its embedding.") :
							  errdetail("An earlier item's has %d.", reader->size),
			errhint("Use one encoder for all items, and write NULL for a missing embedding."));
	return false;
}

static void
report_element(const EmbeddingReader *reader, int code, const char *element)
{
	ereport(
		fault_level(reader), errcode(code),
		errmsg("embedding of item %s contains %s", reader->item_name(reader->argument), element),
		reader->serving ? errdetail("The item is served without its embedding.") : 0,
		errhint("Write NULL in place of the whole embedding."));
}

/* The array has no NULLs. */
static void
read_numbers(Oid type, ArrayType *array, int size, double *numbers)
{
	if (type == FLOAT4OID)
	{
		const float *floats = (const float *) ARR_DATA_PTR(array);

		for (int i = 0; i < size; i++)
			numbers[i] = floats[i];
	}
	else if (type == FLOAT8OID)
		memcpy(numbers, ARR_DATA_PTR(array), size * sizeof(double));
	else
	{
		ArrayIterator iterator = array_create_iterator(array, 0, NULL);
		Datum element;
		bool null;

		for (int i = 0; i < size; i++)
			numbers[i] =
				array_iterate(iterator, &element, &null) ? value_from_datum(type, element) : 0;
	}
}

void
embedding_read(EmbeddingReader *reader, Datum value, CatalogueBuilder *builder)
{
	double numbers[MAX_EMBEDDING_SIZE];
	ArrayType *array;
	int size;

	if (OidIsValid(reader->cast.fn_oid))
		value = FunctionCall3(&reader->cast, value, Int32GetDatum(-1), BoolGetDatum(false));
	array = DatumGetArrayTypeP(value);
	size = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	if (size == 0 || !accept_size(reader, size))
		return;
	if (array_contains_nulls(array))
	{
		report_element(reader, ERRCODE_NULL_VALUE_NOT_ALLOWED, "NULL");
		return;
	}

	read_numbers(reader->element, array, size, numbers);
	for (int i = 0; i < size; i++)
	{
		if (!isfinite(numbers[i]))
		{
			report_element(reader, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
						   float8out_internal(numbers[i]));
			return;
		}
	}
	catalogue_add_embedding(builder, numbers, size);
}
