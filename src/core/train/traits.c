/*
 * traits.c
 *		What counting says of each item, for the second stage.
 *
 * Each trait is a ratio, or a time in the log's own pace.  So it means the same on
 * all the rows as on those that the network learnt from, and under any clock.  Where
 * events have kinds, all but the age are of the pairs that have a target.
 */
#include "core/score/features.h"
#include "core/train/conversions.h"
#include "core/train/trainers.h"

/* The half-lives of the three trends, in paces. */
static const double trend_paces[] = {0.125, 0.5, 2};

/* Each of an item's means starts from that of all items, with the weight of so many pairs. */
#define PRIOR_PAIRS 2

/* Older items are all alike, or their ages would grow past any that were learnt from. */
#define OLD_PACES 2.0F

typedef struct Sums
{
	double pairs;
	double repeated;
	double gaps; /* the logarithms of the repeated pairs' mean gaps */
	double strengths;
	double activities; /* the logarithms of their users' numbers of pairs */
} Sums;

/* The moments of the pair's targets, and the times of the first and the last if there are any. */
static uint32_t
count_moments(const Events *events, const Pair *pair, int64_t *first, int64_t *last)
{
	uint32_t count = 0;

	*last = TIME_UNKNOWN;
	for (uint32_t k = pair->first; k < pair->end; k++)
		if (event_time(events, k) > *last && event_value(events, k) > 0 &&
			event_is_target(events, k))
		{
			*last = event_time(events, k);
			*first = count++ == 0 ? *last : *first;
		}
	return count;
}

static void
add_user(const Model *model, const Events *events, Sums *sums, float *traits)
{
	bool timed = model->second_stage.pace > 0;
	bool rated = model->feedback != FEEDBACK_EVENTS;
	double n_pairs = 0;
	double activity;

	for (Pair pair = {0}; events_next_pair(model->feedback, events, &pair);)
		n_pairs++;
	activity = log(n_pairs);
	for (Pair pair = {0}; events_next_pair(model->feedback, events, &pair);)
	{
		Sums *own = &sums[pair.item];
		float *age = &traits[(size_t) pair.item * N_TRAITS + TRAIT_AGE];
		int64_t first = pair.time;
		int64_t last = pair.time;
		uint32_t moments = rated ? 1 : count_moments(events, &pair, &first, &last);

		if (timed && first != TIME_UNKNOWN)
			*age = MAX(
				*age, MIN(paces_between(model, first, model->weighting.reference_time), OLD_PACES));
		if (pair.aside)
			continue;
		own->pairs++;
		own->repeated += moments > 1;
		own->strengths += rated ? (pair.value - model->baseline.mean) / model->baseline.deviation :
								  pair_strength(&model->weighting, model->feedback, pair.value);
		own->activities += activity;
		if (timed && moments > 1)
			own->gaps += log(paces_between(model, first, last) / (moments - 1.0) + 1e-9);
	}
}

static double
shrunk_mean(double sum, double count, double all_sum, double all_count)
{
	return (sum + PRIOR_PAIRS * all_sum / MAX(all_count, 1)) / (count + PRIOR_PAIRS);
}

/* Of a cold item's few users nothing is told, since that would reveal them. */
static void
take_means(const Model *model, const Sums *sums, float *traits)
{
	Sums all = {0};

	for (const Sums *own = sums; own < sums + model->items.count; own++)
		all = (Sums){all.pairs + own->pairs, all.repeated + own->repeated, all.gaps + own->gaps,
					 all.strengths + own->strengths, all.activities + own->activities};
	for (uint32_t item = 0; item < model->items.count; item++, traits += N_TRAITS)
	{
		Sums own = item_is_cold(model, item) ? (Sums){0} : sums[item];

		traits[TRAIT_REPEATS] =
			(float) shrunk_mean(own.repeated, own.pairs, all.repeated, all.pairs);
		traits[TRAIT_STRENGTH] =
			(float) shrunk_mean(own.strengths, own.pairs, all.strengths, all.pairs);
		traits[TRAIT_ACTIVITY] =
			(float) exp(shrunk_mean(own.activities, own.pairs, all.activities, all.pairs) -
						all.activities / MAX(all.pairs, 1));
		if (model->second_stage.pace > 0 && all.repeated > 0)
			traits[TRAIT_GAP] =
				(float) exp(shrunk_mean(own.gaps, own.repeated, all.gaps, all.repeated));
	}
}

Status
fit_traits(Training *training, double pace)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	Model *model = training->model;
	float *traits = NEW_ZERO_ROWS(job, float, log->n_items, N_TRAITS);
	Sums *sums = NEW_ZERO(job, Sums, log->n_items);

	model->second_stage.traits = traits;
	model->second_stage.pace = model_order(model) == NULL ? (float) pace : 0;
	for (uint32_t user = 0; user < log->n_users && job_poll(job) == JOB_OK; user++)
	{
		Events events = log_events(log, user);

		add_user(model, &events, sums, traits);
	}
	if (!job_failed(job))
		take_means(model, sums, traits);
	job_free(job, sums);

	/* Over weeks, a quick trend would teach only what was in season in the held-out rows. */
	for (size_t k = model_order(model) != NULL ? 0 : TRAIT_SLOW_TREND;
		 k < LENGTH_OF(trend_paces) && pace > 0; k++)
	{
		float *trends = measure_trends(training, trend_paces[k] * pace);

		for (size_t item = 0; item < log->n_items && trends != NULL; item++)
			traits[item * N_TRAITS + TRAIT_FAST_TREND + k] = trends[item];
		job_free(job, trends);
	}
	return fit_kind_traits(training);
}
