/*
 * rises.c
 *		Which items are rising, by more than chance.
 *
 * An item's users in the latest period are set against those in the periods
 * before it.  A user counts once for an item in each period, so no one user
 * makes a rise, and an item that the same users take every week has none.  The
 * pairs that count are those that popularity counts.
 */
#include <math.h>
#include <stdatomic.h>

#include "core/base/parallel.h"
#include "core/data/split.h"
#include "core/train/evidence.h"
#include "core/train/popular.h"
#include "core/train/trainers.h"

#define EARLIER_PERIODS 4

/* The default period has so many days, or as many more as it takes to hold so many events. */
#define USUAL_DAYS 14
#define LEAST_EVENTS 5000.0

/* But all the periods fit into the time that this share of the events spans. */
#define SPANNED_SHARE 0.95

/* Three users of a new item reach odds of at most (EARLIER_PERIODS + 1) ^ 3. */
#define LEAST_ODDS 200

/* Whole numbers add up to the same in any order, so threads may share them. */
typedef struct ItemCounts
{
	_Atomic uint32_t recent;
	_Atomic uint32_t earlier;
} ItemCounts;

typedef struct Counting
{
	const Model *model;
	const Log *log;
	double period; /* in microseconds */
	ItemCounts *counts;
} Counting;

static double
default_period(Job *job, const Log *log, int64_t latest)
{
	double enough = log_recent_days(job, log, latest, LEAST_EVENTS / (double) log_size(log));
	double span = log_recent_days(job, log, latest, SPANNED_SHARE);

	return round_days(MIN(MAX(enough, USUAL_DAYS), span / (EARLIER_PERIODS + 1)));
}

/* Bit p stands for p periods before the latest.  A stray has none, nor has an older time. */
static inline uint32_t
period_bit(const Counting *work, int64_t time)
{
	double age = (double) work->model->weighting.reference_time - (double) time;

	if (age < 0 || age >= (EARLIER_PERIODS + 1) * work->period)
		return 0;
	return UINT32_C(1) << (int) (age / work->period);
}

static inline bool
event_counts(const Model *model, const Events *events, uint32_t k)
{
	if (model->feedback != FEEDBACK_EVENTS)
		return event_value(events, k) >= model->weighting.threshold;
	return event_is_target(events, k) && event_value(events, k) > 0;
}

static inline uint32_t
pair_periods(const Counting *work, const Events *events, const Pair *pair)
{
	uint32_t periods = 0;

	for (uint32_t k = pair->first; k < pair->end; k++)
		if (event_counts(work->model, events, k))
			periods |= period_bit(work, event_time(events, k));
	return periods;
}

static void
count_users(void *argument, size_t begin, size_t end, int thread)
{
	const Counting *work = argument;

	for (size_t user = begin; user < end; user++)
	{
		Events events = log_events(work->log, user);

		for (Pair pair = {0}; events_next_pair(work->log->feedback, &events, &pair);)
		{
			uint32_t periods = pair_periods(work, &events, &pair);
			ItemCounts *counts = &work->counts[pair.item];

			if (periods == 0 || pair_popularity(work->model, &events, &pair, 0) == 0)
				continue;
			if (periods & 1)
				atomic_fetch_add_explicit(&counts->recent, 1, memory_order_relaxed);
			if (periods > 1)
				atomic_fetch_add_explicit(&counts->earlier, __builtin_popcount(periods >> 1),
										  memory_order_relaxed);
		}
	}
}

/*
 * The logarithm of the odds for a rise: how much likelier an item's counts are
 * at its own share of recent users than at the share of a steady item.
 */
static double
log_odds(double recent, double earlier, double steady)
{
	double own = recent / (recent + earlier);

	if (own <= steady)
		return 0;
	return recent * log(own / steady) + (earlier > 0 ? earlier * log((1 - own) / (1 - steady)) : 0);
}

/*
 * A steady item grows as the shop does, but does not shrink with it: to hold
 * on in a slump is not to rise.  The more items are tried, the greater the odds
 * that one reaches by chance, so the odds must exceed their number.
 */
static void
weigh_counts(const ItemCounts *counts, uint32_t n_items, uint32_t cold_users, float *rises)
{
	double recent = 0;
	double all = 0;
	uint32_t tried = 0;
	double steady;
	double least;

	for (uint32_t item = 0; item < n_items; item++)
	{
		recent += counts[item].recent;
		all += (double) counts[item].recent + counts[item].earlier;
		tried += counts[item].recent > cold_users;
	}
	steady = MAX(recent / MAX(all, 1), 1.0 / (EARLIER_PERIODS + 1));
	least = log(MAX(tried, LEAST_ODDS));

	for (uint32_t item = 0; item < n_items; item++)
	{
		double rise = counts[item].recent > cold_users ?
						  log_odds(counts[item].recent, counts[item].earlier, steady) :
						  0;

		rises[item] = rise > least ? (float) rise : 0;
	}
}

Status
fit_rises(Training *training)
{
	Job *job = training->job;
	const Options *options = &training->settings->used;
	const Log *log = &training->dataset->log;
	Model *model = training->model;
	Counting work = {model, log};
	double days = options->trending_days;
	float *rises;

	if (job_failed(job) || log->times == NULL)
		return job->status;
	if (!option_is_set(days))
		days = default_period(job, log, model->weighting.reference_time);
	work.period = days * MICROSECONDS_PER_DAY;
	work.counts = NEW_ZERO(job, ItemCounts, log->n_items);
	rises = NEW(job, float, log->n_items);
	if (parallel_rows(job, log->starts, log->n_users, LOG_GRAIN, count_users, &work) != JOB_OK)
		return job->status;

	weigh_counts(work.counts, log->n_items, cold_users(options), rises);
	job_free(job, work.counts);
	model->rises = (Estimator){.prior = rises, .prior_weight = 1};
	estimator_prepare(job, model, &model->rises);
	return job->status;
}
