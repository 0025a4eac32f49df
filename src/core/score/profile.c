/*
 * profile.c
 *		A user's history, folded into one estimator of a model.
 */
#include "core/score/profile.h"

#include <math.h>
#include <string.h>

#include "core/score/affinities.h"
#include "core/score/analogues.h"
#include "core/score/dislikes.h"
#include "core/score/newcomer.h"
#include "core/score/stand_ins.h"
#include "core/score/features.h"
#include "core/score/visit.h"

#define LIST_SCORER(number, name, Data) &name##_scorer,

static const FormScorer *const scorers[N_FORMS] = {FORMS(LIST_SCORER)};

/* Takes the next array from a block, and fills it unless the source is NULL. */
static void *
carve(char **block, const void *source, size_t size)
{
	*block += size;
	return source != NULL ? memcpy(*block - size, source, size) : *block - size;
}

/* One block holds the profile, the events, and room for a pair per event. */
static Profile *
profile_allocate(Job *job, const Events *events, uint32_t n_newer, bool with_sources)
{
	size_t size = events->count * sizeof(float);
	size_t newer_size = n_newer * sizeof(float);
	char *block =
		job_alloc(job,
				  sizeof(Profile) + ((events->times != NULL ? 7 : 5) + with_sources) * size +
					  2 * newer_size + (events->kinds != NULL ? 2UL * events->count : 0),
				  1);
	Profile *profile;

	if (block == NULL)
		return NULL;
	profile = carve(&block, NULL, sizeof(Profile));
	*profile = (Profile){.events.count = events->count};
	if (events->times != NULL)
		profile->events.times = carve(&block, events->times, 2 * size);
	if (events->values != NULL)
		profile->events.values = carve(&block, events->values, size);
	profile->events.items = carve(&block, events->items, size);
	if (with_sources)
		profile->sources = carve(&block, NULL, size);
	profile->newer.columns = carve(&block, NULL, newer_size);
	profile->newer.values = carve(&block, NULL, newer_size);
	profile->values = carve(&block, NULL, size);
	profile->strengths = carve(&block, NULL, size);
	profile->items = carve(&block, NULL, size);
	profile->returned = profile->items + events->count; /* grows down, in what items leaves */
	if (events->kinds != NULL)
	{
		profile->events.kinds = carve(&block, events->kinds, events->count);
		profile->aside = carve(&block, NULL, events->count);
	}
	return profile;
}

/* The pairs of a history whose strength is above 0. */
typedef struct Likes
{
	uint32_t count;
	float strength; /* their sum */
	float decayed;	/* the same after decay */
} Likes;

static void
add_like(Likes *likes, float strength, float decayed)
{
	likes->count += strength > 0;
	likes->strength += MAX(strength, 0);
	likes->decayed += MAX(decayed, 0);
}

/* A stand-in is no further like: the item that it stands in for has been counted. */
static Likes
gather_pairs(const Model *model, const StandIns *stand_ins, Profile *profile)
{
	const Events *events = &stand_ins->events;
	uint32_t n_met = 0;
	const Weighting *weighting = &model->weighting;
	bool decays = events->times != NULL && weighting->half_life > 0;
	Likes likes = {0};
	Pair pair = {0};

	while (events_next_had(model->feedback, events, &pair))
	{
		uint32_t k = profile->count;
		bool stands_in = n_met < stand_ins->count && stand_ins->entries[n_met].item == pair.item;
		float strength;

		if (pair.returned)
		{
			*--profile->returned = pair.item;
			profile->n_returned++;
			continue;
		}
		strength =
			stands_in ? stand_ins->entries[n_met].strength : history_strength(model, pair.value);
		if (profile->sources != NULL)
			profile->sources[k] = stands_in ? stand_ins->entries[n_met++].source : NO_INDEX;
		profile->count++;
		profile->items[k] = pair.item;
		profile->values[k] = pair.value;
		if (profile->aside != NULL)
			profile->aside[k] = pair.aside;
		profile->strengths[k] =
			decays ? strength * pair_decay(weighting, pair.time, profile->anchor) : strength;
		if (!stands_in)
			add_like(&likes, strength, profile->strengths[k]);
	}
	return likes;
}

static void
gather_newer(const Scorer *scorer, const Events *newer, Profile *profile, Likes *likes)
{
	for (Pair pair = {0}; events_next_pair(scorer->model->feedback, newer, &pair);)
		if (!item_is_unknown(scorer, pair.item))
		{
			float strength = history_strength(scorer->model, pair.value);

			((uint32_t *) profile->newer.columns)[profile->newer.count] = pair.item;
			((float *) profile->newer.values)[profile->newer.count++] = pair.value;
			add_like(likes, strength, strength);
		}
}

float
profile_recency(const Model *model, const Profile *profile, uint32_t pair)
{
	if (profile->ages == NULL || model_order(model) == NULL)
		return 1;
	return 1 / sqrtf((float) profile->ages[pair] + 1);
}

/*
 * Makes the trail, and lets the strengths follow it.  Once the user has been seen
 * since training, an event that is not believed does not get ahead of that.
 */
static void
follow_trail(Scorer *scorer, Profile *profile, Likes *likes)
{
	const Model *model = scorer->model;
	size_t count = profile->events.count;
	char *room = job_alloc(scorer->job, count, TRAIL_ROOM);
	bool is_live = profile->anchor > model->weighting.reference_time;

	if (room == NULL)
		return;
	profile->trail = trail_in(room, model, &profile->events, is_live ? profile->anchor : INT64_MAX);
	profile->ages = (uint32_t *) (profile->trail.steps + count);
	for (uint32_t k = 0; k < profile->count; k++)
		profile->ages[k] = trail_moments(profile->trail);
	for (uint32_t k = profile->trail.count; k-- > 0;)
		profile->ages[profile->trail.steps[k].pair] = profile->trail.steps[k].age;

	likes->decayed = profile->count > 0 ? 0 : likes->decayed;
	for (uint32_t k = 0; k < profile->count; k++)
	{
		if (profile->strengths[k] > 0)
			likes->decayed += profile->strengths[k] *= profile_recency(model, profile, k);
	}
}

/* The second stage has learnt nothing of histories that only descriptions can match. */
static bool
likes_warm_item(const Model *model, const Profile *profile)
{
	const Trail *trail = &profile->trail;

	for (uint32_t k = 0; k < trail->count; k++)
		if (!item_is_cold(model, trail->steps[k].item) &&
			!profile_stands_in(profile, trail->steps[k].pair))
			return true;
	return false;
}

/* The share of one well-known item's evidence that the user's likes lack. */
static float
missing_trust(const Model *model, const Profile *profile)
{
	float missing = 1;

	for (uint32_t k = 0; k < profile->count && missing > 0; k++)
		if (profile->strengths[k] > 0 && !profile_stands_in(profile, k))
			missing -= evidence_trust(&model->evidence, model->item_users[profile->items[k]]);
	return MAX(missing, 0);
}

static float
between(float from, float to, float way)
{
	return (1 - way) * from + way * to;
}

/*
 * Moves the ranker's weights towards those for a history of one item.  Like p,
 * they follow the strengths, so that small weights of events change no list.
 */
static void
suit_history(const Model *model, Likes likes, Profile *profile)
{
	const ShortHistory *first = &model->short_history;
	float count = (float) likes.count;
	float short_scale = likes.decayed / count;
	float content_scale = short_scale * sqrtf(count); /* as a sum of unlike vectors grows */
	float full_scale = model->feedback == FEEDBACK_EVENTS ? likes.strength / count : 1;
	float grown =
		likes.count < first->full_length ? (count - 1) / (float) (first->full_length - 1) : 1;
	float cold_history = short_scale * first->cold_history_weight;

	profile->prior_weight += short_scale * first->prior_weight *
							 (first->half_length / (first->half_length + (count - 1)));
	profile->content_weight =
		between(content_scale * first->content_weight, full_scale * profile->content_weight, grown);
	profile->cold_weight =
		between(content_scale * first->cold_weight, full_scale * profile->cold_weight, grown);

	/* As far as the history itself is cold, descriptions are all that it can match. */
	if (content_present(&model->content) && cold_history > profile->content_weight)
		profile->content_weight =
			between(profile->content_weight, cold_history, missing_trust(model, profile));
}

/*
 * Dislikes alone tell a predictor something, and a ranker by content.  One that
 * pushes their neighbours down would fill the list with whatever lies opposite.
 */
static bool
learns_without_likes(const Model *model, const Estimator *estimator)
{
	return estimator == &model->predictor ||
		   (estimator->content_weight > 0 && model->dislikes.span == 0);
}

static Profile *
fold_in_history(Scorer *scorer, const Estimator *estimator, const UserHistory *history,
				const StandIns *stand_ins)
{
	const Events *events = &stand_ins->events;
	const Model *model = scorer->model;
	Profile *profile =
		profile_allocate(scorer->job, events, history->newer.count, stand_ins->count > 0);
	bool predicts = estimator == &model->predictor;
	Folded *folded;
	Likes likes;

	if (profile == NULL)
		return NULL;
	profile->estimator = estimator;
	profile->user = history->stored_user;
	profile->anchor = events_anchor(&model->weighting, model->feedback, events);
	likes = gather_pairs(model, stand_ins, profile);
	if (!predicts)
		gather_newer(scorer, &history->newer, profile, &likes);
	profile->personal =
		likes.count > 0 || (profile->count > 0 && learns_without_likes(model, estimator));
	if (!profile->personal)
	{
		if (estimator != &model->rises)
			profile->estimator = &model->fallback;
		profile->prior_weight = profile->estimator->prior_weight;
		affinities_fold_in(scorer, profile, history->attributes, profile->folded);
		return job_failed(scorer->job) ? NULL : profile;
	}

	profile->prior_weight = estimator->prior_weight;
	profile->content_weight = estimator->content_weight;
	profile->cold_weight = estimator->cold_weight;
	if (!predicts && history->visit.count > 0 && profile->count > 0 && model_order(model) == NULL)
		likes.decayed = visit_fade_history(scorer, &stand_ins->visit, profile);
	if (!predicts && !profile->faded &&
		(model_order(model) != NULL || model_has_second_stage(model)))
		follow_trail(scorer, profile, &likes);
	if (!predicts && likes.count > 0 && model->short_history.half_length > 0)
		suit_history(model, likes, profile);
	if (!predicts && model->dislikes.span > 0)
		dislikes_fold_in(scorer, profile);
	if (predicts)
		profile->offset = profile_bias(model, profile);
	profile->reranked = model_has_second_stage(model) && likes_warm_item(model, profile);

	folded = profile->folded;
	for (uint32_t i = 0; i < estimator->n_signals && !job_failed(scorer->job); i++)
	{
		*folded = (Folded){scorers[estimator->signals[i].form], &estimator->signals[i]};
		folded += folded->form->fold_in(scorer, profile, folded);
	}
	folded += analogues_fold_in(scorer, profile, likes.count, folded);
	folded->form = NULL;
	if (!predicts)
		affinities_fold_in(scorer, profile, history->attributes, folded);
	if (profile->reranked && !job_failed(scorer->job))
		profile->outlook = outlook_create(scorer, profile);
	return job_failed(scorer->job) ? NULL : profile;
}

Profile *
profile_create(Scorer *scorer, const Estimator *estimator, const UserHistory *history)
{
	StandIns stand_ins = stand_ins_find(scorer, history, estimator == &scorer->model->predictor);
	Profile *profile = fold_in_history(scorer, estimator, history, &stand_ins);

	stand_ins_free(scorer->job, &stand_ins);
	return profile;
}

bool
profile_has_had(const Profile *profile, uint32_t item)
{
	int64_t pair = profile_find(profile, item);

	for (uint32_t k = 0; k < profile->n_returned; k++)
		if (profile->returned[k] == item)
			return true;
	return pair >= 0 && profile_had_pair(profile, (uint32_t) pair);
}

void
profile_free(Scorer *scorer, Profile *profile)
{
	if (profile == NULL)
		return;
	job_free(scorer->job, profile->twins);
	job_free(scorer->job, profile->trail.steps);
	job_free(scorer->job, profile->outlook);
	for (const Folded *folded = profile->folded; folded->form != NULL; folded++)
		job_free(scorer->job, folded->state);
	job_free(scorer->job, profile);
}
