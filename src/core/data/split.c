/*
 * split.c
 *		Divides a log into training rows and held-out rows.
 *
 * Each decision is a hash of the seed and the canonical numbers of a user and
 * an item, so neither the order of the rows nor the threads affect it.
 */
#include "core/data/split.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/sort.h"
#include "core/data/present.h"

typedef enum Destination
{
	TO_TRAINING,
	TO_TEST,
	TO_NEITHER
} Destination;

typedef struct Splitting
{
	const Log *log;
	const Split *split;
	int64_t latest;
	float newest; /* the ages of the held-out window */
	float oldest;
	uint8_t *destinations; /* by event */
} Splitting;

static float
days_before(int64_t time, int64_t latest)
{
	return (float) (((double) latest - (double) time) / MICROSECONDS_PER_DAY);
}

float
log_recent_days(Job *job, const Log *log, int64_t latest, double fraction)
{
	size_t size = SAMPLE_SIZE(log_size(log));
	float *ages = NEW(job, float, size);
	size_t count = 0;
	float days;

	if (ages == NULL)
		return 0;
	for (size_t k = 0; k < size; k++)
	{
		int64_t time = log->times[SAMPLE_POSITION(k, log_size(log))];

		if (time != TIME_UNKNOWN && time <= latest)
			ages[count++] = days_before(time, latest);
	}
	days = quantile(job, ages, count, MIN(fraction, 1));
	job_free(job, ages);
	return days;
}

/*
 * Holds out a pair, given the first of its events that is of a target kind.  What led up to
 * that stays, as a cart is known before the purchase.  What followed would give it away.
 */
static void
hold_out_pair(const Events *events, uint32_t target, uint32_t end, uint8_t *destinations)
{
	for (uint32_t k = target; k < end; k++)
		if (event_is_target(events, k) || event_time(events, k) > event_time(events, target))
			destinations[k] = TO_TEST;
}

static void
hold_out_at_random(const Split *split, const Events *events, uint64_t seed, uint8_t *destinations)
{
	for (uint32_t first = 0, end = 0; first < events->count; first = end)
	{
		uint32_t item = events->items[first];
		uint32_t target;

		while (end < events->count && events->items[end] == item)
			end++;
		target = events_first_target(events, first, end);
		if (floor(random_unit(seed, item) / split->fraction) == split->fold)
			hold_out_pair(events, target, end, destinations);
		for (uint32_t k = target + 1; split->with_repeats && k < end; k++)
			if (event_is_target(events, k) && event_time(events, k) > event_time(events, target) &&
				random_unit(seed + (uint64_t) event_time(events, k), item) < split->fraction)
				destinations[k] = TO_TEST;
	}
}

/* When a hit's latest event of a target kind happened. */
static int64_t
hit_time(const Events *events, const Pair *pair)
{
	uint32_t k = pair->end - 1;

	if (events->kinds == NULL)
		return pair->time;
	while (!event_is_target(events, k) || event_value(events, k) <= 0)
		k--;
	return event_time(events, k);
}

/* A user's only pair stays, for without it there is no history to rank from. */
static void
hold_out_one(uint32_t feedback, const Events *events, uint64_t seed, uint8_t *destinations)
{
	Pair pair = {0};
	Pair chosen = {0};
	uint32_t count = 0;

	for (; events_next_pair(feedback, events, &pair); count++)
	{
		if (!pair_is_hit(events, &pair))
			continue;
		pair.time = hit_time(events, &pair);
		if (chosen.end == 0 || pair.time > chosen.time ||
			(pair.time == chosen.time &&
			 random_bits(seed, pair.item) > random_bits(seed, chosen.item)))
			chosen = pair;
	}
	if (count > 1)
		hold_out_pair(events, events_first_target(events, chosen.first, chosen.end), chosen.end,
					  destinations);
}

/*
 * Moves the two ends towards each other, a moment at a time, until they meet.  The later
 * end stops only at events of a target kind.
 */
static void
hold_out_moments(const Events *events, uint32_t moments, uint8_t *destinations)
{
	int64_t cut = INT64_MAX;
	int64_t kept = 0;

	for (uint32_t taken = 0; taken < moments; taken++)
	{
		int64_t earlier = TIME_UNKNOWN;
		int64_t later = INT64_MAX;

		for (uint32_t k = 0; k < events->count; k++)
		{
			int64_t time = event_time(events, k);

			earlier = time < cut && event_is_target(events, k) ? MAX(earlier, time) : earlier;
			later = taken == 0 || time > kept ? MIN(later, time) : later;
		}
		if (earlier <= later)
			break;
		cut = earlier;
		kept = later;
	}
	for (uint32_t k = 0; k < events->count && cut < INT64_MAX; k++)
		destinations[k] = event_time(events, k) >= cut ? TO_TEST : TO_TRAINING;
}

/*
 * Events of one moment go the same way, and the last moment is always held out.
 * Strays, whose age is negative, belong to neither side.
 */
static void
hold_out_latest(const Splitting *work, const Events *events, bool tested, uint64_t seed,
				uint8_t *destinations)
{
	for (uint32_t k = 0; k < events->count; k++)
	{
		float age = days_before(event_time(events, k), work->latest);

		if (age <= work->newest)
			destinations[k] = TO_NEITHER;
		else if (age <= work->oldest && random_unit(seed, events->items[k]) >= work->split->spared)
			destinations[k] = tested ? TO_TEST : TO_NEITHER;
	}
}

static void
split_users(void *argument, size_t begin, size_t end, int thread)
{
	const Splitting *work = argument;
	const Split *split = work->split;

	for (size_t user = begin; user < end; user++)
	{
		Events events = log_events(work->log, user);
		uint8_t *destinations = work->destinations + work->log->starts[user];
		uint64_t seed = random_bits(split->seed, user);
		double draw = random_unit(~split->seed, user);
		bool tested = draw < split->sampled * split->tested;

		if (draw >= split->sampled)
			memset(destinations, TO_NEITHER, events.count);
		else if (split->kind == SPLIT_TIME && events.times != NULL)
			hold_out_latest(work, &events, tested, seed, destinations);
		else if (tested && split->kind == SPLIT_RANDOM)
			hold_out_at_random(split, &events, seed, destinations);
		else if (tested && split->kind == SPLIT_LAST_MOMENTS)
			hold_out_moments(&events, split->moments, destinations);
		else if (tested)
			hold_out_one(work->log->feedback, &events, seed, destinations);
	}
}

/* The age just short of the quantile, so that the oldest moment is never held out. */
static float
window_edge(Job *job, const Splitting *work, uint32_t fold)
{
	float days = log_recent_days(job, work->log, work->latest, work->split->fraction * fold);

	return nextafterf(days, 0);
}

Status
split_log(Job *job, const Log *log, const Split *split, Log *training, Log *test)
{
	Splitting work = {log, split, .destinations = NEW_ZERO(job, uint8_t, log_size(log))};

	if (split->kind == SPLIT_TIME)
	{
		work.latest = log_latest_time(job, log);
		work.newest = split->fold == 0 ? -FLT_MIN : window_edge(job, &work, split->fold);
		work.oldest = window_edge(job, &work, split->fold + 1);
	}
	parallel_rows(job, log->starts, log->n_users, LOG_GRAIN, split_users, &work);
	log_select(job, log, work.destinations, TO_TRAINING, training);
	log_select(job, log, work.destinations, TO_TEST, test);
	job_free(job, work.destinations);
	return job->status;
}
