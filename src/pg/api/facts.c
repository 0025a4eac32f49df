/*
 * facts.c
 *		Reads back what training recorded of a model's versions.
 */
#include "postgres.h"

#include "pg/api/facts.h"

/* As recsys._publish leaves them: with consecutive numbers, of which any may be served. */
#define KEPT_VERSIONS 3

List *
facts_of_versions(Oid table, const StoredVersion *served)
{
	List *versions = NIL;

	for (int offset = 1 - KEPT_VERSIONS; offset < KEPT_VERSIONS; offset++)
	{
		StoredVersion version = {served->number + offset, .is_newer = served->is_newer};
		Jsonb *facts = version.number > 0 ? store_facts(table, &version) : NULL;

		if (facts != NULL)
			versions = lappend(versions, facts);
	}
	return versions;
}

int64
facts_tuned_on(const Jsonb *facts, const List *versions)
{
	Jsonb *settings = json_get_object(facts, "settings");
	int64 fewest = json_get_count(facts, "interactions");
	ListCell *cell;

	if (json_get(facts, "tuned_on") != NULL || settings == NULL)
		return json_get_count(facts, "tuned_on");
	foreach(cell, versions)
	{
		Jsonb *other = json_get_object(lfirst(cell), "settings");

		if (other != NULL && compareJsonbContainers(&settings->root, &other->root) == 0)
			fewest = Min(fewest, json_get_count(lfirst(cell), "interactions"));
	}
	return fewest;
}

static double
metric_of(const Jsonb *metrics, const char *key)
{
	const char *value = json_get_text(metrics, key);

	return value != NULL ? strtod(value, NULL) : 0;
}

static Contest
contest_of(const Jsonb *metrics, const char *metric, const char *counted)
{
	return (Contest){json_get_count(metrics, counted), metric_of(metrics, metric),
					 metric_of(metrics, psprintf("popularity_%s", metric)),
					 metric_of(metrics, psprintf("%s_stderr", metric))};
}

Validation
facts_validation(const Jsonb *facts)
{
	const Jsonb *metrics = json_get_object(facts, "metrics");
	const char *chosen = json_get_text(metrics, "chosen");
	Validation validation = {.split = json_get_text(metrics, "split"),
							 .ndcg = contest_of(metrics, "ndcg", "users"),
							 .rmse = contest_of(metrics, "rmse", "pairs")};

	if (chosen != NULL)
		strlcpy(validation.chosen, chosen, sizeof(validation.chosen));
	return validation;
}
