/*
 * json.h
 *		Reads and writes JSON objects: options, and the facts in a model's table.
 */
#ifndef RECSYS_JSON_H
#define RECSYS_JSON_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

/*
 * The value under a key: as it is, as ->> gives it, as an object, or as a number.
 * It is NULL or 0 for none, and for a JSON null.  A NULL object has no keys.
 */
extern JsonbValue *json_get(const Jsonb *json, const char *key);
extern char *json_get_text(const Jsonb *json, const char *key);
extern Jsonb *json_get_object(const Jsonb *json, const char *key);
extern int64 json_get_count(const Jsonb *json, const char *key);

/* Is that the text under the key? */
extern bool json_has(const Jsonb *json, const char *key, const char *value);

/* NULL unless the value is a string. */
extern char *json_string(const JsonbValue *value);

/* A string, or those of an array, as C strings.  NIL if there is anything else. */
extern List *json_strings(Jsonb *json);

/* The keys of an object, which may be NULL, as C strings. */
extern List *json_keys(Jsonb *json);

/* As the operator || does. */
extern Jsonb *json_merge(Jsonb *json, Jsonb *newer);

extern char *json_to_text(Jsonb *json);
extern Jsonb *json_parse(const char *text);

/*
 * An object is written as text, which is whole after each call.  Unlike jsonb,
 * that keeps the order of the keys, which is part of a model's bytes.
 */
extern StringInfo json_begin(void);
extern void json_add(StringInfo object, const char *key, const char *json);
extern void json_add_string(StringInfo object, const char *key, const char *value);
extern void json_add_strings(StringInfo object, const char *key, const List *values);

/* A number reads back exactly.  One that is not finite is written as null. */
extern void json_add_number(StringInfo object, const char *key, double value);

#endif
