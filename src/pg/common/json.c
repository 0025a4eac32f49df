/*
 * json.c
 *		Reads and writes JSON objects: options, and the facts in a model's table.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "utils/builtins.h"
#include "utils/json.h"

#include "pg/common/json.h"
#include "pg/common/words.h"

JsonbValue *
json_get(const Jsonb *json, const char *key)
{
	JsonbValue *value;

	if (json == NULL || !JB_ROOT_IS_OBJECT(json))
		return NULL;
	value = getKeyJsonValueFromContainer(unconstify(JsonbContainer *, &json->root), key,
										 (int) strlen(key), NULL);
	return value != NULL && value->type != jbvNull ? value : NULL;
}

char *
json_string(const JsonbValue *value)
{
	return value != NULL && value->type == jbvString ?
			   pnstrdup(value->val.string.val, value->val.string.len) :
			   NULL;
}

/* A scalar is stored as an array of one. */
List *
json_strings(Jsonb *json)
{
	List *strings = NIL;

	for (uint32 i = 0; json != NULL && JB_ROOT_IS_ARRAY(json) && i < JB_ROOT_COUNT(json); i++)
	{
		char *string = json_string(getIthJsonbValueFromContainer(&json->root, i));

		if (string == NULL)
			return NIL;
		strings = lappend(strings, string);
	}
	return strings;
}

char *
json_get_text(const Jsonb *json, const char *key)
{
	JsonbValue *value = json_get(json, key);

	if (value == NULL || value->type == jbvString)
		return json_string(value);
	return json_to_text(JsonbValueToJsonb(value));
}

Jsonb *
json_get_object(const Jsonb *json, const char *key)
{
	JsonbValue *value = json_get(json, key);

	return value != NULL ? JsonbValueToJsonb(value) : NULL;
}

int64
json_get_count(const Jsonb *json, const char *key)
{
	const char *count = json_get_text(json, key);

	return count != NULL ? pg_strtoint64(count) : 0;
}

bool
json_has(const Jsonb *json, const char *key, const char *value)
{
	const char *found = json_get_text(json, key);

	return found != NULL && strcmp(found, value) == 0;
}

List *
json_keys(Jsonb *json)
{
	JsonbIterator *iterator = json != NULL ? JsonbIteratorInit(&json->root) : NULL;
	JsonbIteratorToken token;
	JsonbValue value;
	List *keys = NIL;

	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
		if (token == WJB_KEY)
			keys = lappend(keys, json_string(&value));
	return keys;
}

Jsonb *
json_merge(Jsonb *json, Jsonb *newer)
{
	if (json == NULL || newer == NULL)
		return json != NULL ? json : newer;
	return DatumGetJsonbP(
		DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(json), JsonbPGetDatum(newer)));
}

char *
json_to_text(Jsonb *json)
{
	return json != NULL ? JsonbToCString(NULL, &json->root, 0) : pstrdup("{}");
}

Jsonb *
json_parse(const char *text)
{
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
}

StringInfo
json_begin(void)
{
	StringInfo object = makeStringInfo();

	appendStringInfoString(object, "{}");
	return object;
}

static char *
quote(const char *string)
{
	StringInfo quoted = makeStringInfo();

	escape_json(quoted, string);
	return quoted->data;
}

/* The member takes the place of the closing brace. */
void
json_add(StringInfo object, const char *key, const char *json)
{
	object->len--;
	appendStringInfo(object, "%s%s: %s}", object->len > 1 ? ", " : "", quote(key), json);
}

void
json_add_string(StringInfo object, const char *key, const char *value)
{
	json_add(object, key, quote(value));
}

void
json_add_strings(StringInfo object, const char *key, const List *values)
{
	List *quoted = NIL;
	ListCell *cell;

	foreach(cell, values)
		quoted = lappend(quoted, quote(lfirst(cell)));
	json_add(object, key, psprintf("[%s]", join_words(quoted, ", ")));
}

void
json_add_number(StringInfo object, const char *key, double value)
{
	char text[32] = "null";

	for (int digits = DBL_DIG; isfinite(value) && digits <= DBL_DECIMAL_DIG; digits++)
	{
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	json_add(object, key, text);
}
