/*
 * ids.c
 *		Converts between SQL values and the core's ids.
 *
 * Two ids get the same key exactly when their type calls them equal.  Keys of
 * strings are UTF-8, so a model means the same, and breaks ties the same way,
 * in a database of any encoding.  A string that would not come back from UTF-8
 * as it went in is followed by a zero byte and its own bytes.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation_d.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "port/pg_bswap.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
#include "utils/uuid.h"

#include "pg/source/encoding.h"
#include "pg/source/ids.h"

/* The first byte of a numeric's key. */
typedef enum NumericClass
{
	CLASS_MINUS_INFINITY = 1,
	CLASS_NEGATIVE,
	CLASS_ZERO,
	CLASS_POSITIVE,
	CLASS_INFINITY,
	CLASS_NAN
} NumericClass;

/* citext has no fixed OID.  Only a superuser can define a base type. */
static bool
is_citext(Oid type)
{
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
	Form_pg_type form;
	bool matches;

	if (!HeapTupleIsValid(tuple))
		return false;
	form = (Form_pg_type) GETSTRUCT(tuple);
	matches = form->typtype == TYPTYPE_BASE && form->typlen == -1 &&
			  strcmp(NameStr(form->typname), "citext") == 0;
	ReleaseSysCache(tuple);
	return matches;
}

bool
id_type_find(Oid type, IdType *id_type)
{
	id_type->type = getBaseType(type);
	switch (id_type->type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			id_type->kind = ID_INTEGER;
			return true;
		case UUIDOID:
			id_type->kind = ID_UUID;
			return true;
		case TEXTOID:
		case VARCHAROID:
			id_type->kind = ID_TEXT;
			return true;
		case BPCHAROID:
			id_type->kind = ID_PADDED;
			return true;
		case NUMERICOID:
			id_type->kind = ID_NUMERIC;
			return true;
		default:
			id_type->kind = ID_CASELESS;
			return is_citext(id_type->type);
	}
}

IdType
id_type_require(Oid type, Oid collation, const char *what)
{
	IdType id_type;

	if (!id_type_find(type, &id_type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("%s has type %s, which cannot be an id", what, format_type_be(type)),
				errdetail("An id is an integer, a uuid, a string or a numeric."),
				errhint("Cast it to one of those, as with ::text."));
	if (type_is_collatable(id_type.type) && OidIsValid(collation) &&
		!get_collation_isdeterministic(collation))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s has the nondeterministic collation \"%s\"", what,
					   get_collation_name(collation)),
				errdetail("A model cannot tell which spellings that collation calls equal."),
				errhint("Give each id one spelling, as with lower(id) COLLATE \"C\", or use "
						"citext."));
	return id_type;
}

IdType
id_type_served(IdKind kind)
{
	static const Oid types[ID_KINDS] = {
		[ID_INTEGER] = INT8OID, [ID_UUID] = UUIDOID,	 [ID_TEXT] = TEXTOID,
		[ID_PADDED] = TEXTOID,	[ID_CASELESS] = TEXTOID, [ID_NUMERIC] = NUMERICOID,
	};

	return (IdType){kind, types[kind]};
}

char *
id_type_name(IdType type)
{
	return format_type_extended(type.type, -1,
								FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}

char *
id_type_operator(IdType type)
{
	Oid equality = lookup_type_cache(type.type, TYPECACHE_EQ_OPR)->eq_opr;
	HeapTuple tuple = SearchSysCache1(OPEROID, ObjectIdGetDatum(equality));
	Form_pg_operator form;
	char *sql;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "type %u has no equality operator", type.type);
	form = (Form_pg_operator) GETSTRUCT(tuple);
	sql = psprintf("OPERATOR(%s.%s)", quote_identifier(get_namespace_name(form->oprnamespace)),
				   NameStr(form->oprname));
	ReleaseSysCache(tuple);
	return sql;
}

/* A SQL_ASCII database does not know what its bytes mean, so they stay as they are. */
static int
key_encoding(void)
{
	return GetDatabaseEncoding() == PG_SQL_ASCII ? PG_SQL_ASCII : PG_UTF8;
}

static Bytes
to_key_encoding(const char *string, size_t length)
{
	Bytes native = {string, (uint32) length};
	Bytes utf8;
	char *key;

	/* Too long an id stays too long. */
	if (GetDatabaseEncoding() == key_encoding() || length > MAX_ID_BYTES || bytes_are_ascii(native))
		return native;
	utf8 = encoding_to_utf8(native);
	if (bytes_compare(encoding_from_utf8(utf8), native) == 0)
		return utf8;

	key = palloc0(utf8.length + 1 + length);
	memcpy(key, utf8.data, utf8.length);
	memcpy(key + utf8.length + 1, string, length);
	return (Bytes){key, utf8.length + 1 + native.length};
}

/* This also verifies the bytes, which may come from a damaged model, or from another encoding. */
static text *
from_key_encoding(Bytes key)
{
	int length = (int) strnlen(key.data, key.length);
	const char *converted;

	if (length < (int) key.length)
	{
		const char *native = key.data + length + 1;
		int native_length = (int) key.length - length - 1;

		if (pg_verifymbstr(native, native_length, true) &&
			bytes_compare(to_key_encoding(native, native_length), key) == 0)
			return cstring_to_text_with_len(native, native_length);
	}
	converted = pg_any_to_server(key.data, length, key_encoding());
	if (converted != key.data)
		return cstring_to_text(converted);
	return cstring_to_text_with_len(key.data, length);
}

static void
string_to_id(IdKind kind, const text *string, Id *id)
{
	const char *data = VARDATA_ANY(string);
	size_t length = VARSIZE_ANY_EXHDR(string);

	while (kind == ID_PADDED && length > 0 && data[length - 1] == ' ')
		length--;
	id->key = id->label = to_key_encoding(data, length);
	if (kind == ID_CASELESS && length <= MAX_ID_BYTES)
	{
		/* As citext does, whatever the column's collation. */
		const char *lower = str_tolower(data, length, DEFAULT_COLLATION_OID);

		id->key = to_key_encoding(lower, strlen(lower));
	}
}

static Bytes
class_key(NumericClass class)
{
	char *key = palloc(1);

	key[0] = (char) class;
	return (Bytes){key, 1};
}

/*
 * A number is 0.DIGITS * 10^exponent, with no zero at either end of DIGITS, and
 * its key is its class, its exponent and its digits.  A negative number's bytes
 * are inverted, and end in one above any digit, so that -1.2 follows -1.23.
 */
static Bytes
numeric_key(const char *decimal)
{
	bool negative = decimal[0] == '-';
	const char *next = decimal + negative;
	int32 exponent = (int32) strcspn(next, ".");
	uint32 length = 1 + sizeof(uint32);
	uint32 biased;
	char *key;

	if (*next == 'N')
		return class_key(CLASS_NAN);
	if (*next == 'I')
		return class_key(negative ? CLASS_MINUS_INFINITY : CLASS_INFINITY);
	for (; *next == '0' || *next == '.'; next++)
		exponent -= *next == '0';
	if (*next == '\0')
		return class_key(CLASS_ZERO);

	key = palloc(length + strlen(next) + 1);
	key[0] = negative ? CLASS_NEGATIVE : CLASS_POSITIVE;
	biased = pg_hton32((uint32) exponent ^ 0x80000000U);
	memcpy(key + 1, &biased, sizeof(biased));
	for (; *next != '\0'; next++)
		if (*next != '.')
			key[length++] = *next;
	while (key[length - 1] == '0')
		length--;
	if (negative)
	{
		key[length++] = '\0';
		for (uint32 i = 1; i < length; i++)
			key[i] = (char) ~key[i];
	}
	return (Bytes){key, length};
}

bool
id_from_other_datum(IdType type, Datum datum, Id *id)
{
	const char *decimal;

	switch (type.kind)
	{
		case ID_INTEGER:
			id->number = DatumGetInt16(datum);
			return true;
		case ID_UUID:
			id->key = id->label = (Bytes){(const char *) DatumGetUUIDP(datum)->data, UUID_LEN};
			return true;
		case ID_NUMERIC:
			decimal = DatumGetCString(DirectFunctionCall1(numeric_out, datum));
			id->label = (Bytes){decimal, (uint32) strlen(decimal)};
			id->key = numeric_key(decimal);
			break;
		default:
			string_to_id(type.kind, DatumGetTextPP(datum), id);
	}
	return id->key.length <= MAX_ID_BYTES && id->label.length <= MAX_ID_BYTES;
}

void
id_raise_too_long(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("an id is longer than the limit of %d bytes", MAX_ID_BYTES),
			errhint("Use a hash of it, such as md5(id)::uuid."));
}

static Datum
numeric_from_text(const text *decimal)
{
	return DirectFunctionCall3(numeric_in, CStringGetDatum(text_to_cstring(decimal)),
							   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

Datum
id_to_datum(IdType type, const Id *id)
{
	pg_uuid_t *uuid;

	switch (type.kind)
	{
		case ID_INTEGER:
			if (type.type == INT8OID)
				return Int64GetDatum(id->number);
			return DirectFunctionCall1(type.type == INT4OID ? int84 : int82,
									   Int64GetDatum(id->number));
		case ID_UUID:
			uuid = palloc0(sizeof(pg_uuid_t));
			memcpy(uuid->data, id->key.data, Min(id->key.length, UUID_LEN));
			return UUIDPGetDatum(uuid);
		case ID_NUMERIC:
			return numeric_from_text(from_key_encoding(id->label));
		case ID_CASELESS:
			return PointerGetDatum(from_key_encoding(id->label));
		default:
			return PointerGetDatum(from_key_encoding(id->key));
	}
}

bool
id_from_text(IdKind kind, const text *string, Id *id)
{
	Datum datum = PointerGetDatum(string);

	if (kind == ID_INTEGER || kind == ID_UUID)
		datum = DirectFunctionCall1(kind == ID_UUID ? uuid_in : int8in,
									CStringGetDatum(text_to_cstring(string)));
	else if (kind == ID_NUMERIC)
		datum = numeric_from_text(string);
	return id_from_datum(id_type_served(kind), datum, id);
}

text *
id_to_text(IdKind kind, const Id *id)
{
	Datum datum;

	if (kind != ID_INTEGER && kind != ID_UUID)
		return from_key_encoding(id_kind_is_labelled(kind) ? id->label : id->key);
	datum = id_to_datum(id_type_served(kind), id);
	return cstring_to_text(
		DatumGetCString(DirectFunctionCall1(kind == ID_UUID ? uuid_out : int8out, datum)));
}

bool
label_type_find(Oid type, IdType *label_type)
{
	if (type_is_enum(getBaseType(type)))
		*label_type = (IdType){ID_TEXT, ANYENUMOID};
	else if (!id_type_find(type, label_type))
		return false;
	return id_type_served(label_type->kind).type == TEXTOID;
}

bool
label_from_datum(IdType type, Datum datum, Id *label)
{
	if (type.type != ANYENUMOID)
		return id_from_other_datum(type, datum, label);
	return id_from_text(ID_TEXT, cstring_to_text(label_to_cstring(type, datum)), label);
}

char *
label_to_cstring(IdType type, Datum datum)
{
	char *string;

	if (type.type == ANYENUMOID)
		return DatumGetCString(DirectFunctionCall1(enum_out, datum));
	string =
		TextDatumGetCString(type.kind == ID_PADDED ? DirectFunctionCall1(rtrim1, datum) : datum);
	return type.kind == ID_CASELESS ? str_tolower(string, strlen(string), DEFAULT_COLLATION_OID) :
									  string;
}
