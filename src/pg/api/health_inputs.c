/*
 * health_inputs.c
 *		The checks of recsys.health that look at today's tables.
 *
 * They read the views that serving does, so they need the same rights and meet
 * the same policies.  A detail gives counts and ages, and never an id.
 */
#include "postgres.h"

#include <math.h>

#include "pg/api/health.h"
#include "pg/common/words.h"
#include "pg/source/bounded.h"
#include "pg/store/advice.h"
#include "pg/store/cache.h"

/* No feed is expected to be steadier than the first; the second is for one of unknown pace. */
#define SHORTEST_PAUSE USECS_PER_HOUR
#define PRESUMED_PAUSE USECS_PER_DAY

/* Shares of the recent events. */
#define UNKNOWN_WARNING 0.1
#define UNKNOWN_PROBLEM 0.5

/* Shares of the catalogue's rows, and of the items that it listed in training. */
#define LEAST_AVAILABLE 0.2
#define LEAST_LISTED 0.5

static Source *
open_input(const Checkup *checkup, const char *name)
{
	return source_of_relation(name, store_view(checkup->table, psprintf("recsys_%s", name)));
}

/* Adds to a fact what limits it. */
static char *
qualify(const char *fact, bool is_sampled, bool under_policies)
{
	return psprintf("%s%s%s", fact, is_sampled ? " This is an estimate from a sample." : "",
					under_policies ? " Only rows that this role may see count." : "");
}

static bool
has_own_history(const Checkup *checkup)
{
	return json_get(json_get_object(checkup->head, "inputs"), "history") != NULL;
}

/* Training counts only the source, and release 1.0.0 counted only its pairs. */
static int64
presumed_history_rows(const Checkup *checkup)
{
	if (has_own_history(checkup))
		return PG_INT64_MAX;
	return Max(json_get_count(checkup->facts, "rows"),
			   json_get_count(checkup->facts, "interactions"));
}

static const Feed *
get_feed(Checkup *checkup)
{
	if (checkup->feed == NULL)
	{
		Feed *feed = palloc(sizeof(Feed));

		*feed =
			feed_read(open_input(checkup, "history"), presumed_history_rows(checkup), checkup->now);
		checkup->feed = feed;
	}
	return checkup->feed;
}

static Finding
judge_silence(const Checkup *checkup, const Feed *feed)
{
	double age = (double) checkup->now - (double) feed->recent[0].time;
	double pause = feed->usual_pause > 0 ? fmax(feed->usual_pause, SHORTEST_PAUSE) : PRESUMED_PAUSE;
	Severity severity = severity_of_delay(age, pause);
	char *fact = psprintf("The newest event is %s old, and a pause of %s is %s.",
						  describe_duration(age), describe_duration(pause),
						  feed->usual_pause > 0 ? "usual" : "presumed to be usual");

	if (severity_of_delay(age, feed->blind_spell) == SEVERITY_OK)
		severity = Min(severity, SEVERITY_WARNING);
	return finding_of(severity, qualify(fact, feed->is_sampled, feed->under_policies),
					  feed->is_sampled ?
						  "Check what feeds the history; an index on its time makes this exact." :
						  "Check what feeds the history.");
}

Finding
check_newest_event(Checkup *checkup)
{
	const Feed *feed = get_feed(checkup);
	Finding source = judge_source_change(checkup);
	Finding history;

	/* Rows that were not read, or are hidden, may be there all the same. */
	if (feed->n_recent == 0)
		return finding_of(
			feed->is_sampled || feed->under_policies ? SEVERITY_WARNING : SEVERITY_PROBLEM,
			qualify(feed->has_times ? "The history has no event with a time in the past." :
									  "The history has no events.",
					feed->is_sampled, feed->under_policies),
			"Check what feeds it.");
	if (!feed->has_times)
		return (Finding){source.severity,
						 psprintf("The history has no occurred_at. %s", source.detail)};

	/* A source of its own can be stuck while the history flows. */
	history = judge_silence(checkup, feed);
	if (source.severity > history.severity && has_own_history(checkup))
		return (Finding){source.severity, psprintf("%s %s", history.detail, source.detail)};
	return history;
}

Finding
check_unknown_items(Checkup *checkup)
{
	const Feed *feed = get_feed(checkup);
	const Ids *known = &cache_find_version(checkup->table, &checkup->version)->model.items;
	int n_unknown = 0;
	char *fact;

	if (feed->n_recent == 0)
		return (Finding){SEVERITY_OK, "Cannot tell: no events were found."};
	if (feed->item_type.kind != known->kind)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"item_id\" of history does not have the type of the model's items"),
				errhint("Give the model its own history with recsys.attach."));
	for (int i = 0; i < feed->n_recent; i++)
	{
		Id id = {0};

		n_unknown += !id_from_datum(feed->item_type, feed->recent[i].item, &id) ||
					 ids_find(known, &id) == NO_INDEX;
	}
	fact = psprintf("The model does not know the item in %d of the %d %s (%.0f%%).", n_unknown,
					feed->n_recent, feed->has_times ? "latest events" : "events stored last",
					100.0 * n_unknown / feed->n_recent);
	return finding_of(
		severity_above((double) n_unknown / feed->n_recent, UNKNOWN_WARNING, UNKNOWN_PROBLEM),
		qualify(fact, feed->is_sampled, feed->under_policies),
		psprintf("Run: SELECT recsys.retrain(%s)", checkup->literal));
}

static void
count_available(void *argument, TupleTableSlot *slot)
{
	*(long long *) argument += !slot->tts_isnull[0] && DatumGetBool(slot->tts_values[0]);
}

static Finding
judge_catalogue(const Checkup *checkup)
{
	Source *items = open_input(checkup, "items");
	char *query =
		psprintf("SELECT %s FROM %s WHERE item_id IS NOT NULL",
				 source_find_column(items, "available") >= 0 ? "available" : "true", items->name);
	long long listed = json_get_count(checkup->facts, "listed");
	long long n_available = 0;
	BoundedReader reader = {items, json_get_count(checkup->facts, "items"), count_available,
							&n_available};
	bool is_whole;
	Severity severity = SEVERITY_OK;
	char *fact = "The catalogue is empty.";

	if (!bounded_read(&reader, query, NULL) &&
		!bounded_sample(&reader, query, SPREAD_EVEN, SAMPLE_PAGES))
		bounded_raise(&reader);
	is_whole = !reader.is_sampled && !reader.under_policies;

	if (reader.n_rows > 0)
		fact = psprintf("%lld of %lld items are available (%.0f%%).", n_available,
						(long long) reader.n_rows, 100.0 * n_available / reader.n_rows);
	if (n_available == 0)
		severity = is_whole ? SEVERITY_PROBLEM : SEVERITY_WARNING;
	else if (is_whole && reader.n_rows < LEAST_LISTED * listed)
	{
		severity = SEVERITY_WARNING;
		fact = psprintf("%s In training it had at least %lld.", fact, listed);
	}
	else if (n_available < LEAST_AVAILABLE * reader.n_rows)
		severity = SEVERITY_WARNING;
	return finding_of(severity, qualify(fact, reader.is_sampled, reader.under_policies),
					  "Check what feeds items.");
}

Finding
check_available_items(Checkup *checkup)
{
	if (!checkup->version.has_catalogue)
		return (Finding){SEVERITY_OK, "The model has no catalogue, so any item may be listed."};
	return judge_catalogue(checkup);
}

static Finding
judge_index(const Checkup *checkup, const char *input, const char *key)
{
	IndexAdvice advice = advice_find(open_input(checkup, input), key);
	List *sentences = NIL;

	if (advice.scanned != NIL)
		sentences = list_make2(
			psprintf("A lookup by %s reads all of %s.", key, join_words(advice.scanned, ", ")),
			advice.for_join ? "Index the columns on which the query joins." :
							  psprintf("Give %s that can be filtered by it.", input));
	if (advice.statements != NIL)
		sentences = lappend(sentences, psprintf("No index finds %s. Run: %s", key,
												join_words(advice.statements, " ")));
	if (sentences == NIL)
		return (Finding){SEVERITY_OK, psprintf("No index is missing for a lookup by %s.", key)};
	return (Finding){SEVERITY_WARNING, join_words(sentences, " ")};
}

Finding
check_history_index(Checkup *checkup)
{
	if (cache_find_version(checkup->table, &checkup->version)->stores_history)
		return (Finding){SEVERITY_OK, "The history is stored in the model, and needs no index."};
	return judge_index(checkup, "history", "user_id");
}

Finding
check_users_index(Checkup *checkup)
{
	if (!checkup->version.has_users)
		return (Finding){SEVERITY_OK, "The model reads no users."};
	return judge_index(checkup, "users", "user_id");
}

Finding
check_items_index(Checkup *checkup)
{
	if (!checkup->version.has_catalogue)
		return (Finding){SEVERITY_OK, "The model has no catalogue."};
	return judge_index(checkup, "items", "item_id");
}
