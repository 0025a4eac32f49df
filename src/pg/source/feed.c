/*
 * feed.c
 *		The latest events of a history, and the pace at which they have come.
 *
 * A small history is read whole.  In a large one, an index on the time gives the
 * latest events, and then the last one before each hour of some weeks: a busy
 * feed's latest events alone would not show that it rests at night.  Without
 * such an index, a sample stands in for both.  Rows that are not read can only
 * make a pause seem longer, so the pace errs against a false alarm.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "pg/source/bounded.h"
#include "pg/source/columns.h"
#include "pg/source/feed.h"

#define RECENT_EVENTS 1000

/* Enough for that many narrow rows. */
#define RECENT_PAGES 8

/* The pace is that of five weeks up to the newest event, in which two monthly loads fit. */
#define PACE_HOURS (5 * 7 * 24)

typedef struct Collector
{
	BoundedReader reader;
	Columns columns;
	char *query; /* for item_id [, occurred_at], ending in a condition */
	TimestampTz now;
	MemoryContext context;
	FeedEvent *events;
	int count;
	int capacity;
} Collector;

static void
add_event(void *argument, TupleTableSlot *slot)
{
	Collector *collector = argument;
	Form_pg_attribute item = TupleDescAttr(slot->tts_tupleDescriptor, 0);
	FeedEvent event = {TIME_UNKNOWN};
	MemoryContext caller;

	if (OidIsValid(collector->columns.time_type))
	{
		if (!slot->tts_isnull[1])
			event.time = time_from_datum(collector->columns.time_type, slot->tts_values[1]);
		if (event.time == TIME_UNKNOWN || event.time > collector->now)
			return;
	}
	if (collector->count == collector->capacity)
	{
		collector->capacity *= 2;
		collector->events = repalloc(collector->events, collector->capacity * sizeof(FeedEvent));
	}
	caller = MemoryContextSwitchTo(collector->context);
	event.item = datumCopy(slot->tts_values[0], item->attbyval, item->attlen);
	MemoryContextSwitchTo(caller);
	collector->events[collector->count++] = event;
}

static int
compare_newest_first(const void *a, const void *b)
{
	const FeedEvent *first = a;
	const FeedEvent *second = b;

	return (first->time < second->time) - (first->time > second->time);
}

static void
sort_events(Collector *collector)
{
	qsort(collector->events, collector->count, sizeof(FeedEvent), compare_newest_first);
}

/*
 * Reads so many events up to each of some hours, counted back from a moment.  The moments
 * are cast to the column's type, since policies keep a mixed comparison from an index.
 */
static bool
read_up_to(Collector *collector, TimestampTz moment, int n_hours, int n_events)
{
	Oid column_type = collector->columns.time_type;
	Datum *moments = palloc(n_hours * sizeof(Datum));
	char *query = psprintf("SELECT event.* FROM pg_catalog.unnest($1) AS moment, LATERAL ("
						   "%s AND occurred_at OPERATOR(pg_catalog.<=) moment::%s "
						   "ORDER BY occurred_at DESC LIMIT %d) AS event",
						   collector->query, format_type_be_qualified(column_type), n_events);

	for (int hour = 0; hour < n_hours; hour++)
		moments[hour] = TimestampGetDatum(Max(moment - hour * USECS_PER_HOUR, MIN_TIMESTAMP));
	return bounded_read(
		&collector->reader, query,
		construct_array(moments, n_hours,
						column_type == TIMESTAMPTZOID ? TIMESTAMPTZOID : TIMESTAMPOID,
						sizeof(Timestamp), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

/* The second longest in the latest hours, so that one outage does not become the standard. */
static double
find_usual_pause(const Collector *collector, double n_hours)
{
	const FeedEvent *events = collector->events;
	double longest = 0;
	double second = 0;

	for (int i = 1; i < collector->count; i++)
	{
		double end = (double) events[i - 1].time;
		double pause = end - (double) events[i].time;

		if ((double) events[0].time - end > n_hours * USECS_PER_HOUR)
			break;
		second = Max(second, Min(pause, longest));
		longest = Max(longest, pause);
	}
	return second > 0 ? second : longest;
}

static bool
read_sample(Collector *collector)
{
	return bounded_sample(&collector->reader, collector->query, SPREAD_LATEST, SAMPLE_PAGES);
}

static void
take_recent(Feed *feed, const Collector *collector, int count)
{
	feed->is_sampled = collector->reader.is_sampled;
	feed->n_recent = count;
	feed->recent =
		memcpy(palloc(count * sizeof(FeedEvent)), collector->events, count * sizeof(FeedEvent));
}

static void
read_by_time(Collector *collector, Feed *feed)
{
	bool is_whole = bounded_read(&collector->reader, collector->query, NULL);
	bool has_latest = !is_whole && read_up_to(collector, collector->now, 1, RECENT_EVENTS);

	if (!is_whole && !has_latest && !read_sample(collector))
		bounded_raise(&collector->reader);
	sort_events(collector);
	take_recent(feed, collector, Min(collector->count, RECENT_EVENTS));

	if (has_latest && collector->count == RECENT_EVENTS)
	{
		if (!read_up_to(collector, feed->recent[RECENT_EVENTS - 1].time, PACE_HOURS + 1, 1) &&
			!read_sample(collector))
			return;
		sort_events(collector);
	}
	feed->usual_pause = find_usual_pause(collector, PACE_HOURS);
	if (feed->is_sampled)
		feed->blind_spell = find_usual_pause(collector, INFINITY);
}

/* A join loses the order of the rows, so all of them count, from as few pages as will do. */
static void
read_by_position(Collector *collector, Feed *feed)
{
	for (int n_pages = RECENT_PAGES; n_pages <= SAMPLE_PAGES; n_pages *= 4)
	{
		collector->count = 0;
		if (!bounded_sample(&collector->reader, collector->query, SPREAD_LAST, n_pages))
			bounded_raise(&collector->reader);
		if (collector->count >= RECENT_EVENTS || !collector->reader.is_sampled)
			break;
	}
	take_recent(feed, collector, collector->count);
}

Feed
feed_read(const Source *history, int64 presumed_rows, TimestampTz now)
{
	Collector collector = {{history, presumed_rows, add_event, &collector},
						   columns_find(history, FEEDBACK_BY_NAME),
						   .now = now,
						   .context = CurrentMemoryContext,
						   .events = palloc(RECENT_EVENTS * sizeof(FeedEvent)),
						   .capacity = RECENT_EVENTS};
	Feed feed = {collector.columns.item, OidIsValid(collector.columns.time_type)};

	collector.query =
		psprintf("SELECT item_id%s FROM %s WHERE user_id IS NOT NULL AND item_id IS NOT NULL",
				 feed.has_times ? ", occurred_at" : "", history->name);
	if (feed.has_times)
		read_by_time(&collector, &feed);
	else
		read_by_position(&collector, &feed);
	feed.under_policies = collector.reader.under_policies;
	return feed;
}
