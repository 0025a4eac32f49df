/*
 * ids.h
 *		Converts between SQL values and the core's ids.
 *
 * Conversions may allocate in the current memory context, and an Id may point
 * into the Datum that it came from.
 */
#ifndef RECSYS_SOURCE_IDS_H
#define RECSYS_SOURCE_IDS_H

#include "catalog/pg_type_d.h"

#include "core/data/ids.h"

/*
 * How ids compare, and the type that carries them, which is never a domain.
 * Any string type can carry any kind of string: {ID_CASELESS, TEXTOID} reads
 * text and compares it as citext does.
 */
typedef struct IdType
{
	IdKind kind;
	Oid type;
} IdType;

/* Returns false for a type that cannot be an id. */
extern bool id_type_find(Oid type, IdType *id_type);

/* The same with an error, in which what is such as: column "user_id" of source */
extern IdType id_type_require(Oid type, Oid collation, const char *what);

/* The type that serving functions take and return: bigint, uuid, text or numeric. */
extern IdType id_type_served(IdKind kind);

/* The type and its own equality, as SQL that no search_path redirects: OPERATOR(public.=) */
extern char *id_type_name(IdType type);
extern char *id_type_operator(IdType type);

/* Returns false for an id longer than MAX_ID_BYTES, which no model holds. */
extern bool id_from_other_datum(IdType type, Datum datum, Id *id);

static inline bool
id_from_datum(IdType type, Datum datum, Id *id)
{
	if (type.type == INT4OID)
		id->number = DatumGetInt32(datum);
	else if (type.type == INT8OID)
		id->number = DatumGetInt64(datum);
	else
		return id_from_other_datum(type, datum, id);
	return true;
}

/*
 * A label is a string or the value of an enum, which is read as a string id is.  The first
 * returns false for another type, and the second for a label that is too long.
 */
extern bool label_type_find(Oid type, IdType *label_type);
extern bool label_from_datum(IdType type, Datum datum, Id *label);

/* In the server's encoding, and the same for labels that their type calls equal. */
extern char *label_to_cstring(IdType type, Datum datum);

/* The error for such an id, where it would go into a model. */
[[noreturn]] extern void id_raise_too_long(void);

/* The Id needs its label.  An integer that the type cannot hold is an error. */
extern Datum id_to_datum(IdType type, const Id *id);

/* Text in the server's encoding.  Bad syntax for the kind is an error. */
extern bool id_from_text(IdKind kind, const text *string, Id *id);
extern text *id_to_text(IdKind kind, const Id *id);

#endif
