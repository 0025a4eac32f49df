/*
 * popular.c
 *		What counting alone gives: each item's popularity and trend, and the
 *		algorithm popular.
 *
 * A user counts once for an item, however many events the pair has, and on
 * ratings only if they liked it.  A pair is as old as its latest event.  Where
 * events have kinds only the targets count, by the worth of the best.
 */
#include "core/train/popular.h"

#include <string.h>

#include "core/data/split.h"
#include "core/train/trainers.h"

/* A default half-life spans this share of the events, and at least this many. */
#define RECENT_SHARE 0.1
#define RECENT_EVENTS 2000.0

/* But a small log spans so many half-lives, or its oldest events would never fade. */
#define LEAST_HALF_LIVES 6
#define SPANNED_SHARE 0.95

/* Short enough that every multiple which auto tries is a valid option. */
#define LONGEST_HALF_LIFE (MAX_DAYS / 32)

/* Keeps items that have only old pairs in the order of their counts. */
#define LEAST_DECAY 1e-6

/* The recent pairs that an item needs before its trend departs much from 1. */
#define TREND_SHRINKAGE 1.0

/* Whole days read well, and so do halves and quarters of one, for a faster clock. */
double
round_days(double days)
{
	if (days > 0 && days < 1)
		return exp2(round(log2(days)));
	return MAX(round(days), 1);
}

double
default_half_life(Job *job, const Log *log, int64_t latest)
{
	double share = MIN(MAX(RECENT_SHARE, RECENT_EVENTS / ((double) log_size(log) + 1)), 0.75);
	double recent = log_recent_days(job, log, latest, RECENT_SHARE);
	double enough = log_recent_days(job, log, latest, share);
	double span = log_recent_days(job, log, latest, SPANNED_SHARE);
	double days = MAX(recent, MIN(enough, span / LEAST_HALF_LIVES));

	return MIN(round_days(days), LONGEST_HALF_LIFE);
}

/* A stray is as old as it is ahead: a slight slip costs it little, and a wild one everything. */
static inline double
recency(int64_t time, int64_t latest, float half_life)
{
	return MAX(time_decay(MIN(time, latest), MAX(time, latest), half_life), LEAST_DECAY);
}

typedef struct Like
{
	double weight; /* 0 if the pair is none */
	int64_t time;
} Like;

static inline Like
pair_like(const Model *model, const Events *events, const Pair *pair)
{
	PairPart targets;

	if (events->kinds == NULL)
		return (Like){model->feedback == FEEDBACK_EVENTS ||
						  pair->value >= model->weighting.threshold,
					  pair->time};
	targets = pair_part(&model->kinds, events, pair, true);
	return (Like){pair_is_hit(events, pair) ? targets.worth : 0, targets.last};
}

static inline double
like_decayed(const Model *model, Like like, double half_life)
{
	if (like.weight == 0 || half_life <= 0)
		return like.weight;
	return like.weight * recency(like.time, model->weighting.reference_time, (float) half_life);
}

double
pair_popularity(const Model *model, const Events *events, const Pair *pair, double half_life)
{
	return like_decayed(model, pair_like(model, events, pair), half_life);
}

/*
 * Each item's likes, decayed.  Unless they are NULL, totals receives the same without
 * decay, and item_users the number of its pairs, be they likes or not.
 */
static double *
count_likes(const Training *training, double half_life, double *totals, uint32_t *item_users)
{
	const Log *log = &training->dataset->log;
	double *likes = NEW_ZERO(training->job, double, log->n_items);
	uint64_t pairs = 0;

	for (uint32_t user = 0; likes != NULL && user < log->n_users; user++)
	{
		Events events = log_events(log, user);
		Pair pair = {0};

		while (events_next_pair(log->feedback, &events, &pair))
		{
			Like like = pair_like(training->model, &events, &pair);

			if (job_stops_at(training->job, ++pairs))
				return NULL;
			likes[pair.item] += like_decayed(training->model, like, half_life);
			if (totals != NULL)
				totals[pair.item] += like.weight;
			if (item_users != NULL)
				item_users[pair.item]++;
		}
	}
	return likes;
}

/* A half-life from the options, or 0 for a log without times. */
static double
half_life_or_default(const Training *training, double *option)
{
	const Log *log = &training->dataset->log;

	if (log->times == NULL)
		return 0;
	if (!option_is_set(*option))
		*option = default_half_life(training->job, log, training->model->weighting.reference_time);
	return *option;
}

/* Arrays that the model already has are filled again, so the ranker's prior follows. */
Status
fit_popularity(Training *training)
{
	Job *job = training->job;
	Model *model = training->model;
	uint32_t n_items = training->dataset->log.n_items;
	double half_life =
		half_life_or_default(training, &training->settings->used.popularity_half_life);
	double *likes;
	double most = 0;

	if (model->popularity == NULL)
	{
		model->popularity = NEW(job, float, n_items);
		model->item_users = NEW(job, uint32_t, n_items);
	}
	if (job_failed(job))
		return job->status;
	memset(model->item_users, 0, n_items * sizeof(uint32_t));
	likes = count_likes(training, half_life, NULL, model->item_users);
	if (likes == NULL)
		return job->status;

	for (uint32_t item = 0; item < n_items; item++)
		most = MAX(most, likes[item]);
	for (uint32_t item = 0; item < n_items; item++)
		model->popularity[item] = most > 0 ? (float) (likes[item] / most) : 0;
	job_free(job, likes);
	return job->status;
}

/*
 * An item's recent likes over those that it would have if its likes were
 * spread in time as all items' are:
 *
 *		(recent + shrinkage) / (total * sum(recent) / sum(total) + shrinkage)
 */
float *
measure_trends(Training *training, double half_life)
{
	Job *job = training->job;
	uint32_t n_items = training->dataset->log.n_items;
	double *total = NEW_ZERO(job, double, n_items);
	double *recent = count_likes(training, half_life, total, NULL);
	float *trends = NEW(job, float, n_items);
	double all_recent = 0;
	double all_total = 0;

	if (job_failed(job))
		return NULL;
	for (uint32_t item = 0; item < n_items; item++)
	{
		all_recent += recent[item];
		all_total += total[item];
	}
	for (uint32_t item = 0; item < n_items; item++)
		trends[item] = (float) ((recent[item] + TREND_SHRINKAGE) /
								(total[item] * all_recent / MAX(all_total, 1) + TREND_SHRINKAGE));
	job_free(job, recent);
	job_free(job, total);
	return trends;
}

double
item_users_squared(const Model *model)
{
	double squares = 1;

	for (uint32_t item = 0; item < model->items.count; item++)
		squares += (double) model->item_users[item] * model->item_users[item];
	return squares;
}

/* The typical item is that of a typical pair, so a list's scores keep their size. */
void
popularity_powers(const Model *model, double exponent, float *powers)
{
	double logarithms = 0;
	double typical;

	for (uint32_t item = 0; item < model->items.count; item++)
	{
		powers[item] = logf((float) MAX(model->item_users[item], 1));
		logarithms += (double) model->item_users[item] * powers[item];
	}
	typical = logarithms / (double) MAX(model->n_pairs, 1);
	for (uint32_t item = 0; item < model->items.count; item++)
		powers[item] = expf((float) (exponent * (powers[item] - typical)));
}

Status
fit_multipliers(Training *training, double exponent)
{
	Job *job = training->job;
	const Options *options = &training->settings->used;
	Estimator *ranker = &training->model->ranker;
	bool trending = training->dataset->log.times != NULL && options->trend > 0;
	float *trends;

	job_free(job, ranker->multipliers);
	ranker->multipliers = NULL;
	if (!trending && exponent == 0)
		return job->status;

	trends = trending ? measure_trends(training,
									   half_life_or_default(
										   training, &training->settings->used.trend_half_life)) :
						NULL;
	ranker->multipliers = NEW(job, float, training->model->items.count);
	if (job_failed(job))
		return job->status;
	popularity_powers(training->model, exponent, ranker->multipliers);
	for (uint32_t item = 0; trending && item < training->model->items.count; item++)
		ranker->multipliers[item] *= powf(trends[item], (float) options->trend);
	job_free(job, trends);
	return job->status;
}

Status
train_popular(Training *training)
{
	training->model->ranker.prior_weight = 1;
	return training->job->status;
}
