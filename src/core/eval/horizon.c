/*
 * horizon.c
 *		Whether users are visits, and which rows to hold out for the next item.
 *
 * Nothing here depends on the unit of the clock.
 */
#include "core/base/sort.h"
#include "core/data/present.h"
#include "core/eval/fold.h"
#include "core/train/trainers.h"

/* A visit lasts for less than this share of the time that most of the log spans. */
#define VISIT_SHARE 0.02F
#define SPANNED_SHARE 0.95

/* Visits hold more than this share of the events.  One moment alone is a basket, and no visit. */
#define LEAST_VISITS (2.0 / 3)
#define LONG_VISIT 1000

/* So many events are held out, unless that is more than a share of all. */
#define HELD_EVENTS 50000
#define HELD_SHARE 0.13

/* Each user who is tested gives up to so many moments, unless that leaves too few events. */
#define MOST_MOMENTS 16

/* The days from a user's first event to their last. */
static float
lifespan(const Events *events)
{
	int64_t first = INT64_MAX;
	int64_t last = TIME_UNKNOWN;

	for (uint32_t k = 0; k < events->count; k++)
		if (event_time(events, k) != TIME_UNKNOWN)
		{
			first = MIN(first, event_time(events, k));
			last = MAX(last, event_time(events, k));
		}
	return first < last ? (float) (((double) last - (double) first) / MICROSECONDS_PER_DAY) : 0;
}

/* Each user counts by their events, but for the first, and none for more than a long visit. */
bool
log_holds_visits(Job *job, const Log *log)
{
	float brief = VISIT_SHARE * log_recent_days(job, log, log_latest_time(job, log), SPANNED_SHARE);
	size_t size = SAMPLE_SIZE((size_t) log->n_users);
	double in_visits = 0;
	double in_all = 0;

	for (size_t k = 0; k < size && job_poll(job) == JOB_OK; k++)
	{
		Events events = log_events(log, SAMPLE_POSITION(k, (size_t) log->n_users));
		float span = lifespan(&events);
		double weight = MIN(MAX(events.count, 1) - 1, LONG_VISIT);

		in_all += weight;
		in_visits += span > 0 && span < brief ? weight : 0;
	}
	return in_visits > LEAST_VISITS * in_all;
}

Horizon
default_horizon(Job *job, const Log *log)
{
	return log->times != NULL && log->feedback == FEEDBACK_EVENTS && log_holds_visits(job, log) ?
			   HORIZON_NEXT :
			   HORIZON_LATER;
}

SplitKind
next_split_kind(Job *job, const Log *log)
{
	return log_holds_visits(job, log) ? SPLIT_TIME : SPLIT_LAST_MOMENTS;
}

Status
fold_of_steps(Job *job, const Dataset *dataset, const Options *options, Fold *fold)
{
	const Log *log = &dataset->log;
	double events = (double) log_size(log);
	double held = MIN(HELD_EVENTS, HELD_SHARE * events);
	double for_each = held / count_active_users(log);

	*fold = (Fold){
		.split = {next_split_kind(job, log), held / events,
				  (uint64_t) option_value(options->seed, 0), .sampled = 1, .tested = 1},
		.threshold = relevant_rating(job, log, options),
		.stepwise = true,
	};
	if (fold->split.kind == SPLIT_LAST_MOMENTS)
	{
		fold->split.moments = (uint32_t) MIN(MAX(round(for_each), 1), MOST_MOMENTS);
		fold->split.tested = MIN(for_each, 1);
	}
	return fold_fill(job, dataset, fold);
}
