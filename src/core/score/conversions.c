/*
 * conversions.c
 *		What a user's events of each kind say of an item.
 */
#include "core/score/conversions.h"

#include "core/score/describing.h"

/* The features of the pair, and those of the user that follow the item's traits. */
#define FEATURE_CHANCE FEATURE_KIND_OWN
#define FEATURE_COUNTS (FEATURE_CHANCE + 1)
#define FEATURE_NEARNESSES (FEATURE_COUNTS + N_KIND_GROUPS)
#define FEATURE_USER_HITS (FEATURE_KIND_ITEM + N_KIND_TRAITS)
#define FEATURE_USER_ASIDE (FEATURE_USER_HITS + 1)
#define FEATURE_USER_LED_HITS (FEATURE_USER_HITS + 2)

/* A user's pairs. */
typedef struct PairCounts
{
	uint32_t aside;
	uint32_t hits;
	uint32_t led_hits;
} PairCounts;

Pair
profile_pair(const Model *model, const Profile *profile, uint32_t item)
{
	const Events *events = &profile->events;
	Pair pair = {0};

	pair.end = row_find((Row){events->count, events->items, NULL}, item);
	while (pair.end > 0 && events->items[pair.end - 1] == item)
		pair.end--;
	events_next_had(model->feedback, events, &pair);
	return pair;
}

/* Without times a kind's events are merged, and the strength of their weight stands in. */
static float
event_count(const Model *model, const Events *events, uint32_t k)
{
	float worth = event_worth(&model->kinds, events, k);

	if (events->times != NULL)
		return 1;
	return pair_strength(&model->weighting, model->feedback,
						 event_value(events, k) / (worth * worth));
}

/* Most conversions are quick and a few take very long, so this falls slowly with age. */
static float
event_nearness(const Model *model, const Profile *profile, uint32_t k)
{
	float delay = model->conversions.delays[event_kind(&profile->events, k)];
	int64_t time = event_time(&profile->events, k);
	double days = ((double) profile->anchor - (double) time) / MICROSECONDS_PER_DAY;

	return delay > 0 && days > 0 ? (float) (1 / sqrt(1 + days / delay)) : 1;
}

float
pending_chance(const Model *model, const Profile *profile, const Pair *pair)
{
	const Events *events = &profile->events;
	PairPart targets = pair_part(&model->kinds, events, pair, true);
	float odds = 0;

	for (uint32_t k = pair->first; k < pair->end; k++)
		if (event_value(events, k) > 0 &&
			(targets.worth == 0 || event_time(events, k) > targets.last))
			odds += model->conversions.rates[event_kind(events, k)] *
					event_count(model, events, k) * event_nearness(model, profile, k);
	return odds / (1 + odds);
}

static void
add_own_events(const Describing *work, const Pair *pair)
{
	const Model *model = work->model;
	const Events *events = &work->profile->events;
	float *features = features_of(work, pair->item);

	features[FEATURE_CHANCE] = pending_chance(model, work->profile, pair);
	for (uint32_t k = pair->first; k < pair->end; k++)
	{
		uint32_t group = model->conversions.groups[event_kind(events, k)];

		if (event_value(events, k) <= 0)
			continue;
		features[FEATURE_COUNTS + group] += event_count(model, events, k);
		if (events->times != NULL)
			features[FEATURE_NEARNESSES + group] = event_nearness(model, work->profile, k);
	}
}

/* Each walk has a feature for the pairs that have a target, and one for the rest. */
static void
add_walks(const Describing *work, uint32_t pair)
{
	const Profile *profile = work->profile;
	float scaled = profile->strengths[pair] * profile->outlook->scale;
	bool aside = profile->aside != NULL && profile->aside[pair];

	for (WalkStart start = 0; start < N_WALKS; start++)
	{
		Row row = matrix_row(&work->model->conversions.walks[start], profile->items[pair]);
		uint32_t feature = FEATURE_KIND_TASTE + 2 * start + aside;
		uint32_t count = find_described(work, row);

		for (const uint32_t *at = work->found; at < work->found + count; at++)
			features_of(work, row.columns[*at])[feature] += scaled * row.values[*at];
	}
}

static void
add_traits(const Describing *work, PairCounts counts)
{
	static const float unseen[N_KIND_TRAITS] = {[KIND_TRAIT_CONVERSION] = 1,
												[KIND_TRAIT_LED_HITS] = 1};

	for (uint32_t k = 0; k < work->count; k++)
	{
		size_t item = work->items[k];
		float *features = work->rows[k];

		memcpy(features + FEATURE_KIND_ITEM,
			   model_has_item(work->model, item) ?
				   work->model->conversions.traits + item * N_KIND_TRAITS :
				   unseen,
			   sizeof(unseen));
		features[FEATURE_USER_HITS] = (float) counts.hits;
		features[FEATURE_USER_ASIDE] = (float) counts.aside;
		features[FEATURE_USER_LED_HITS] = (float) ((counts.led_hits + 0.5) / (counts.hits + 1));
	}
}

void
add_kind_features(const Describing *work)
{
	const Model *model = work->model;
	const Profile *profile = work->profile;
	PairCounts counts = {0};

	if (!model->conversions.present)
		return;
	for (Pair pair = {0}; events_next_pair(model->feedback, &profile->events, &pair);)
	{
		if (work->places[pair.item] != 0 && profile_own_pair(profile, pair.item) >= 0)
			add_own_events(work, &pair);
		counts.aside += pair.aside;
		counts.hits += !pair.aside;
		counts.led_hits += !pair.aside && pair_is_led(&model->kinds, &profile->events, &pair);
	}
	if (model->conversions.traits == NULL)
		return;
	for (uint32_t pair = 0; pair < profile->count; pair++)
		add_walks(work, pair);
	add_traits(work, counts);
}
