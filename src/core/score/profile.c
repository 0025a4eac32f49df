/*
 * profile.c
 *		A user's history, folded into one estimator of a model.
 */
#include "core/score/profile.h"

#include <math.h>
#include <string.h>

#include "core/score/forms.h"

/* One block holds the profile, its vector, and room for a pair per event. */
static Profile *
profile_allocate(Job *job, const Estimator *estimator, size_t n_events)
{
	size_t head = ROUND_UP(sizeof(Profile), ROW_ALIGNMENT * sizeof(float));
	size_t width = estimator->factors.fold_in != FOLD_IN_NONE ? PADDED(estimator->factors.rank) : 0;
	bool repeats = estimator->repeat_weight > 0;
	char *block = job_alloc(job, head + (width + (3 + repeats) * n_events) * sizeof(float), 1);
	Profile *profile = (Profile *) block;
	float *arrays;

	if (block == NULL)
		return NULL;
	arrays = (float *) (block + head) + width;
	*profile = (Profile){
		.estimator = estimator,
		.items = (uint32_t *) arrays,
		.returned = (uint32_t *) arrays + n_events, /* grows down, in what items leaves */
		.values = arrays + n_events,
		.strengths = arrays + 2 * n_events,
		.repeats = repeats ? arrays + 3 * n_events : NULL,
		.vector = width > 0 ? memset(block + head, 0, width * sizeof(float)) : NULL,
	};
	return profile;
}

/*
 * Own counts are log2(1 + the pair's events, each decayed): a habit is how often, not how much.
 * Where events cannot be told apart, the pair's strength stands in for their number.
 */
static float
own_counts(const Model *model, const Events *events, Pair pair, int64_t anchor)
{
	const Weighting *weighting = &model->weighting;
	float sum = 0;

	if (events->times == NULL || model->feedback != FEEDBACK_EVENTS)
		return log2f(1 + pair_strength(weighting, model->feedback, pair.value) *
							 time_decay(pair.time, anchor, weighting->repeat_half_life));

	for (uint32_t k = pair.first; k < pair.end; k++)
		if (event_value(events, k) > 0)
			sum += time_decay(events->times[k], anchor, weighting->repeat_half_life);
	return log2f(1 + sum);
}

/* Returns whether the user likes anything. */
static bool
gather_pairs(const Model *model, const Events *events, Profile *profile)
{
	const Weighting *weighting = &model->weighting;
	int64_t anchor = events_anchor(weighting, model->feedback, events);
	bool decays = events->times != NULL && weighting->half_life > 0;
	bool likes = false;
	Pair pair = {0};

	while (events_next_had(model->feedback, events, &pair))
	{
		uint32_t k = profile->count;
		float strength;

		if (pair.returned)
		{
			*--profile->returned = pair.item;
			profile->n_returned++;
			continue;
		}
		strength = pair_strength(weighting, model->feedback, pair.value);
		profile->count++;
		profile->items[k] = pair.item;
		profile->values[k] = pair.value;
		profile->strengths[k] =
			decays ? strength * pair_decay(weighting, pair.time, anchor) : strength;
		if (profile->repeats != NULL)
			profile->repeats[k] = own_counts(model, events, pair, anchor);
		likes |= strength > 0;
	}
	return likes;
}

Profile *
profile_create(Scorer *scorer, const Estimator *estimator, const Events *events, uint32_t user)
{
	const Model *model = scorer->model;
	Profile *profile = profile_allocate(scorer->job, estimator, events->count);
	bool predicts = estimator == &model->predictor;
	bool likes;

	if (profile == NULL)
		return NULL;
	profile->user = user;
	likes = gather_pairs(model, events, profile);

	/* Dislikes alone tell a predictor something, and content, but not a ranker. */
	profile->personal =
		likes || (profile->count > 0 && (predicts || estimator->content_weight > 0));
	if (!profile->personal)
	{
		profile->estimator = &model->fallback;
		profile->vector = NULL;
		return profile;
	}

	if (predicts)
		profile->offset = profile_bias(model, profile);
	if (estimator->factors.fold_in != FOLD_IN_NONE)
		factors_fold_in(scorer, profile);
	if (estimator->neighbours.form != NEIGHBOURS_NONE)
		neighbours_fold_in(scorer, profile);
	if (content_present(&model->content))
		content_fold_in(scorer, profile);
	return job_failed(scorer->job) ? NULL : profile;
}

bool
profile_has_had(const Profile *profile, uint32_t item)
{
	for (uint32_t k = 0; k < profile->n_returned; k++)
		if (profile->returned[k] == item)
			return true;
	return profile_find(profile, item) >= 0;
}

void
profile_free(Scorer *scorer, Profile *profile)
{
	if (profile == NULL)
		return;
	job_free(scorer->job, profile->neighbour_state);
	job_free(scorer->job, profile->content_state);
	job_free(scorer->job, profile);
}
