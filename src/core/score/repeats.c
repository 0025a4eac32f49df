/*
 * repeats.c
 *		The form that counts what the user has had before.
 *
 * Own counts are log2(1 + the pair's events, each decayed): a habit is how often, not how much.
 * Where events cannot be told apart, the pair's strength stands in for their number.
 */
#include <math.h>

#include "core/score/signals.h"

static float
decayed_counts(const Model *model, const Profile *profile, uint32_t item)
{
	const Weighting *weighting = &model->weighting;
	const Events *events = &profile->events;
	Pair pair = {0};
	float sum = 0;

	pair.end = row_find((Row){events->count, events->items, NULL}, item);
	while (pair.end > 0 && events->items[pair.end - 1] == item)
		pair.end--;
	events_next_had(model->feedback, events, &pair);

	if (events->times == NULL || model->feedback != FEEDBACK_EVENTS)
		return log2f(1 + pair_strength(weighting, model->feedback, pair.value) *
							 time_decay(pair.time, profile->anchor, weighting->repeat_half_life));
	for (uint32_t k = pair.first; k < pair.end; k++)
		if (event_value(events, k) > 0)
			sum += time_decay(events->times[k], profile->anchor, weighting->repeat_half_life);
	return log2f(1 + sum);
}

static float
own_counts(const Model *model, const Profile *profile, uint32_t item)
{
	int64_t pair = profile_find(profile, item);

	if (pair < 0)
		return 0;
	return decayed_counts(model, profile, item) * profile_recency(model, profile, (uint32_t) pair);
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
