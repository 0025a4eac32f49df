/*
 * profile.c
 *		A user's history, folded into one estimator of a model.
 */
#include "core/score/profile.h"

#include <math.h>
#include <string.h>

#include "core/score/dislikes.h"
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

/* The pairs of a history whose strength is above 0. */
typedef struct Likes
{
	uint32_t count;
	float strength; /* their sum */
	float decayed;	/* the same after decay */
} Likes;

static Likes
gather_pairs(const Model *model, const Events *events, Profile *profile)
{
	const Weighting *weighting = &model->weighting;
	int64_t anchor = events_anchor(weighting, model->feedback, events);
	bool decays = events->times != NULL && weighting->half_life > 0;
	Likes likes = {0};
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
		strength = history_strength(model, pair.value);
		profile->count++;
		profile->items[k] = pair.item;
		profile->values[k] = pair.value;
		profile->strengths[k] =
			decays ? strength * pair_decay(weighting, pair.time, anchor) : strength;
		if (profile->repeats != NULL)
			profile->repeats[k] = own_counts(model, events, pair, anchor);
		likes.count += strength > 0;
		likes.strength += MAX(strength, 0);
		likes.decayed += MAX(profile->strengths[k], 0);
	}
	return likes;
}

/* The share of one well-known item's evidence that the user's likes lack. */
static float
missing_trust(const Model *model, const Profile *profile)
{
	float missing = 1;

	for (uint32_t k = 0; k < profile->count && missing > 0; k++)
		if (profile->strengths[k] > 0)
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

Profile *
profile_create(Scorer *scorer, const Estimator *estimator, const Events *events, uint32_t user)
{
	const Model *model = scorer->model;
	Profile *profile = profile_allocate(scorer->job, estimator, events->count);
	bool predicts = estimator == &model->predictor;
	Likes likes;

	if (profile == NULL)
		return NULL;
	profile->user = user;
	likes = gather_pairs(model, events, profile);
	profile->personal =
		likes.count > 0 || (profile->count > 0 && learns_without_likes(model, estimator));
	if (!profile->personal)
	{
		profile->estimator = &model->fallback;
		profile->prior_weight = model->fallback.prior_weight;
		profile->vector = NULL;
		return profile;
	}

	profile->prior_weight = estimator->prior_weight;
	profile->content_weight = estimator->content_weight;
	profile->cold_weight = estimator->cold_weight;
	if (!predicts && likes.count > 0 && model->short_history.half_length > 0)
		suit_history(model, likes, profile);
	if (!predicts && model->dislikes.span > 0)
		dislikes_fold_in(scorer, profile);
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
	job_free(scorer->job, profile->twins);
	job_free(scorer->job, profile->neighbour_state);
	job_free(scorer->job, profile->content_state);
	job_free(scorer->job, profile);
}
