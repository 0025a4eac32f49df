/*
 * log.h
 *		Every user's events, in canonical order.
 *
 * An event is a row of the source.  A pair is all that one user did with one
 * item.  Training and live history reduce events to pairs with the same code.
 *
 * A pair whose weights were all taken back is returned.  It says nothing of the
 * user's taste, so only those who ask what the user has had ever meet it.
 *
 * Events may have kinds, of which lists aim at some, the targets.  All kinds tell of
 * the user's taste, but only a target makes an item a hit, or one that the user has had.
 */
#ifndef RECSYS_LOG_H
#define RECSYS_LOG_H

#include "core/base/job.h"

/* These numbers are stored in models. */
typedef enum Feedback
{
	FEEDBACK_EVENTS = 0,
	FEEDBACK_RATINGS = 1,
	FEEDBACK_LIKES = 2, /* ratings of 0 and 1 */
	FEEDBACK_KINDS
} Feedback;

/* The largest magnitude of a rating or weight; its square fits a float. */
#define MAX_VALUE 1e18
#define MAX_EVENTS UINT64_C(4000000000)

/* Times are microseconds since 2000.  An unknown time is the oldest. */
#define TIME_UNKNOWN INT64_MIN
#define MICROSECONDS_PER_DAY 86400e6
#define MICROSECONDS_PER_YEAR (365 * MICROSECONDS_PER_DAY)

/* The events in a chunk of a cheap parallel loop over a log. */
#define LOG_GRAIN 65536

/* An event's byte holds the number of its kind, and this bit unless that is a target. */
#define KIND_ASIDE 0x80
#define KIND_NUMBER(byte) ((uint32_t) (byte) & ~KIND_ASIDE)

/* One user's events. */
typedef struct Events
{
	uint32_t count;
	uint32_t *items;
	float *values;	/* NULL when each is 1 */
	int64_t *times; /* NULL when there are none */
	uint8_t *kinds; /* NULL when there are none; they come with values */
} Events;

/*
 * User u has events starts[u] up to starts[u + 1], sorted by item, time, kind
 * and value.  A log without times holds one event for each pair and kind.
 */
typedef struct Log
{
	uint32_t feedback; /* a Feedback */
	uint32_t n_users;
	uint32_t n_items;
	uint64_t *starts;
	uint32_t *items;
	float *values;
	int64_t *times;
	uint8_t *kinds;
} Log;

typedef struct Pair
{
	uint32_t item;
	float value;	/* the net weight, or the rating that counts */
	int64_t time;	/* of the latest event that took nothing back */
	uint32_t first; /* its events are first up to end */
	uint32_t end;
	bool returned; /* its value is then -1 */
	bool aside;	   /* none of its events is of a target kind */
} Pair;

/* The general case of events_next_had. */
extern bool events_reduce_pair(uint32_t feedback, const Events *events, Pair *pair);

/* Whether a pair has events of a target kind, and those were not taken back. */
extern bool pair_is_hit(const Events *events, const Pair *pair);

/* The first of sorted events with an item that is of a target kind, or -1. */
extern int64_t events_find_target(const Events *events, uint32_t item);

/* Room for events with values and times, in one block of the job's that starts at the items. */
extern Events events_create(Job *job, uint32_t count, bool has_kinds);

/* Sorts in place.  May be called from any thread. */
extern Status events_sort(Job *job, const Events *events);

/* Does to sorted events that have kinds what log_tidy does to a log, in place. */
extern void events_tidy_kinds(Events *events);

/*
 * Copies the events whose byte in keep (one per event, in the log's order)
 * equals wanted.  Users and items keep their numbers.
 */
extern Status log_select(Job *job, const Log *log, const uint8_t *keep, uint8_t wanted,
						 Log *selected);

/* Copies the pairs but the returned, as a log with values and without times or kinds. */
extern Status log_pairs(Job *job, const Log *log, Log *pairs);

/* Drops the pairs whose weights are all 0; without times, merges repeats too. */
extern Status log_tidy(Job *job, Log *log);

/* Whether any weight is negative, as one of every returned pair is. */
extern bool log_takes_back(const Log *log);

/* Copies the events of the pairs that are not returned. */
extern Status log_without_returns(Job *job, const Log *log, Log *kept);

/* As log_pairs, but only the hits; and their number. */
extern Status log_hits(Job *job, const Log *log, Log *hits);
extern uint64_t log_count_hits(Job *job, const Log *log);

/* log_create allocates the events but for their kinds, and leaves the rest to the caller. */
extern Status log_create(Job *job, Log *log, uint64_t size, bool has_values, bool has_times);
extern void log_free(Job *job, Log *log);

static inline float
event_value(const Events *events, uint32_t k)
{
	return events->values != NULL ? events->values[k] : 1;
}

/* The kind's number and its flag. */
static inline uint8_t
event_kind_byte(const Events *events, uint32_t k)
{
	return events->kinds != NULL ? events->kinds[k] : 0;
}

static inline int64_t
event_time(const Events *events, uint32_t k)
{
	return events->times != NULL ? events->times[k] : TIME_UNKNOWN;
}

/* 0 without kinds. */
static inline uint32_t
event_kind(const Events *events, uint32_t k)
{
	return events->kinds != NULL ? KIND_NUMBER(events->kinds[k]) : 0;
}

static inline bool
event_is_target(const Events *events, uint32_t k)
{
	return events->kinds == NULL || (events->kinds[k] & KIND_ASIDE) == 0;
}

/* The first of the events from first up to end that is of a target kind, or end. */
static inline uint32_t
events_first_target(const Events *events, uint32_t first, uint32_t end)
{
	while (first < end && !event_is_target(events, first))
		first++;
	return first;
}

/* The events from first up to end. */
static inline Events
events_slice(const Events *events, uint64_t first, uint64_t end)
{
	return (Events) {(uint32_t) (end - first), events->items + first,
					 events->values != NULL ? events->values + first : NULL,
					 events->times != NULL ? events->times + first : NULL,
					 events->kinds != NULL ? events->kinds + first : NULL};
}

/*
 * Reduces sorted events to a pair for each item that the user has had, or has set aside:
 *
 *		Pair pair = {0};
 *		while (events_next_had(feedback, &events, &pair)) ...
 */
static inline bool
events_next_had(uint32_t feedback, const Events *events, Pair *pair)
{
	uint32_t k = pair->end;

	if (k >= events->count)
		return false;

	/* Most pairs are one event.  The copy lets the caller's stay in registers. */
	if ((k + 1 < events->count && events->items[k + 1] == events->items[k]) ||
		(feedback == FEEDBACK_EVENTS && event_value(events, k) <= 0))
	{
		Pair reduced = {.end = k};
		bool found = events_reduce_pair(feedback, events, &reduced);

		*pair = reduced;
		return found;
	}
	*pair = (Pair) {events->items[k], event_value(events, k), event_time(events, k), k, k + 1};
	pair->aside = !event_is_target(events, k);
	return true;
}

/* The same, skipping the returned. */
static inline bool
events_next_pair(uint32_t feedback, const Events *events, Pair *pair)
{
	while (events_next_had(feedback, events, pair))
		if (!pair->returned)
			return true;
	return false;
}

/* The same, skipping all but the hits. */
static inline bool
events_next_hit(uint32_t feedback, const Events *events, Pair *pair)
{
	while (events_next_pair(feedback, events, pair))
		if (events->kinds == NULL || pair_is_hit(events, pair))
			return true;
	return false;
}

static inline uint64_t
log_size(const Log *log)
{
	return log->starts[log->n_users];
}

static inline Events
log_events(const Log *log, size_t user)
{
	Events all = {0, log->items, log->values, log->times, log->kinds};

	return events_slice(&all, log->starts[user], log->starts[user + 1]);
}

#endif
