/*
 * repeats.c
 *		The form that counts what the user has had before.
 *
 * Own counts are log2(1 + the pair's events, each decayed): a habit is how often, not how much.
 * Where events cannot be told apart, the pair's strength stands in for their number.
 *
 * With kinds, those are the events of the targets, each by its worth.  The others, such as a
 * cart, add their chance to lead to one.
 */
#include <math.h>

#include "core/score/conversions.h"
#include "core/score/signals.h"

/* A chance of one in so many counts as much as having had the item once. */
#define CHANCE_GAIN 16

/* The pair's value without the events of other kinds. */
static float
target_value(const Events *events, const Pair *pair)
{
	float sum = 0;

	if (events->kinds == NULL)
		return pair->value;
	for (uint32_t k = pair->first; k < pair->end; k++)
		sum += event_is_target(events, k) ? event_value(events, k) : 0;
	return MAX(sum, 0);
}

static float
decayed_counts(const Model *model, const Profile *profile, const Pair *pair)
{
	const Weighting *weighting = &model->weighting;
	const Events *events = &profile->events;
	float sum = 0;

	if (pair->aside)
		return 0;
	if (events->times == NULL || model->feedback != FEEDBACK_EVENTS)
		return log2f(1 + pair_strength(weighting, model->feedback, target_value(events, pair)) *
							 time_decay(pair->time, profile->anchor, weighting->repeat_half_life));
	for (uint32_t k = pair->first; k < pair->end; k++)
		if (event_value(events, k) > 0 && event_is_target(events, k))
			sum += event_worth(&model->kinds, events, k) *
				   time_decay(events->times[k], profile->anchor, weighting->repeat_half_life);
	return log2f(1 + sum);
}

static float
own_counts(const Model *model, const Profile *profile, uint32_t item)
{
	int64_t position = profile_own_pair(profile, item);
	Pair pair;
	float counts;

	if (position < 0)
		return 0;
	pair = profile_pair(model, profile, item);
	counts = decayed_counts(model, profile, &pair);
	if (profile->events.kinds != NULL)
		counts += CHANCE_GAIN * pending_chance(model, profile, &pair);
	return counts * profile_recency(model, profile, (uint32_t) position);
}

static bool
fold_in(Scorer *scorer, Profile *profile, Folded *folded)
{
	return profile->estimator->repeat_weight > 0;
}

static void
propose(Scorer *scorer, const Profile *profile, const Folded *folded, Accumulator *accumulator)
{
	accumulator->named = profile->items;
	accumulator->n_named = profile->count;
}

static void
score(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item, Addends *addends)
{
	addends->repeats = own_counts(scorer->model, profile, item);
}

static void
explain(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
		Explanation *explanation)
{
	explanation_add(explanation, REASON_REPEAT, item,
					(double) profile->estimator->repeat_weight *
						own_counts(scorer->model, profile, item));
}

const FormScorer repeats_scorer = {fold_in, propose, score, explain};
