/*
 * facts.c
 *		The JSON objects that a model's table records of it and of each version.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "pg/store/facts.h"

static JsonbValue *
find_fact(const Jsonb *facts, const char *key)
{
	JsonbValue *value;

	if (facts == NULL || !JB_ROOT_IS_OBJECT(facts))
		return NULL;
	value = getKeyJsonValueFromContainer(unconstify(JsonbContainer *, &facts->root), key,
										 (int) strlen(key), NULL);
	return value != NULL && value->type != jbvNull ? value : NULL;
}

char *
facts_text(const Jsonb *facts, const char *key)
{
	JsonbValue *value = find_fact(facts, key);

	if (value != NULL && value->type == jbvString)
		return pnstrdup(value->val.string.val, value->val.string.len);
	return value != NULL ? JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0) : NULL;
}

Jsonb *
facts_object(const Jsonb *facts, const char *key)
{
	JsonbValue *value = find_fact(facts, key);

	return value != NULL ? JsonbValueToJsonb(value) : NULL;
}

int64
facts_count(const Jsonb *facts, const char *key)
{
	const char *count = facts_text(facts, key);

	return count != NULL ? pg_strtoint64(count) : 0;
}

bool
facts_say(const Jsonb *facts, const char *key, const char *value)
{
	const char *found = facts_text(facts, key);

	return found != NULL && strcmp(found, value) == 0;
}

Jsonb *
facts_merge(Jsonb *facts, Jsonb *newer)
{
	if (facts == NULL || newer == NULL)
		return facts != NULL ? facts : newer;
	return DatumGetJsonbP(
		DirectFunctionCall2(jsonb_concat, JsonbPGetDatum(facts), JsonbPGetDatum(newer)));
}

char *
facts_to_text(Jsonb *facts)
{
	return facts != NULL ? JsonbToCString(NULL, &facts->root, 0) : pstrdup("{}");
}
