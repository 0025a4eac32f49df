/*
 * dislikes.c
 *		What a ranker makes of the low ratings in a history.
 *
 * A dislike has a negative strength, and so pushes its neighbours down.  That
 * must stay gentle, for people mostly dislike things close to what they like, and
 * so a long history outweighs it.  But the twins of a disliked item, such as its
 * sequels, gain nothing from any history: they score by popularity alone.
 */
#include "core/score/dislikes.h"

#include "core/base/sort.h"

/* A dislike of less depth is too close to indifference to rule anything out. */
#define LEAST_TWIN_DEPTH 0.25F

/* Words of a twin and its disliked item, by rising twin. */
struct Twins
{
	uint32_t count;
	uint64_t words[];
};

/* From 0 for a rating that is no dislike, to 1 at the bottom of the scale. */
static float
depth_of(const Dislikes *dislikes, float value)
{
	if (dislikes->span == 0 || value >= dislikes->below)
		return 0;
	return MIN((dislikes->below - value) / dislikes->span, 1);
}

float
history_strength(const Model *model, float value)
{
	float depth = depth_of(&model->dislikes, value);

	return depth > 0 ? -depth * depth : pair_strength(&model->weighting, model->feedback, value);
}

/*
 * Writes the item's twins, and returns their number.  For items with a and b of
 * the n users, and c in common, having one correlates with having the other by
 *
 *		(n c - a b) / sqrt(a (n - a) b (n - b))
 *
 * Where that is high for many items, it shows only who was shown them all.
 */
static uint32_t
find_twins(const Model *model, uint32_t item, uint64_t *words)
{
	const Dislikes *dislikes = &model->dislikes;
	const ItemWeights *similar = model_item_weights(model);
	Row row = matrix_row(&similar->weights, item);
	const uint32_t *supports = similar->supports + similar->weights.starts[item];
	double least_square = (double) dislikes->twin_correlation * dislikes->twin_correlation;
	double n = model->n_users;
	double a = model->item_users[item];
	uint32_t count = 0;

	/* As b is at least c, the correlation's square is at most c / a. */
	uint32_t least_support = (uint32_t) (least_square * a);

	for (uint32_t k = 0; k < row.count; k++)
	{
		double b;
		double excess;

		if (supports[k] < least_support)
			continue;
		b = model->item_users[row.columns[k]];
		excess = n * supports[k] - a * b;
		if (excess <= 0 || excess * excess < least_square * a * (n - a) * b * (n - b))
			continue;
		if (count == dislikes->most_twins)
			return 0;
		words[count++] = SORT_WORD(row.columns[k], item);
	}
	return count;
}

static void
gather_twins(Scorer *scorer, Profile *profile, uint32_t n_dislikes)
{
	size_t room = (size_t) n_dislikes * scorer->model->dislikes.most_twins;
	Twins *twins = job_alloc(scorer->job, sizeof(Twins) + 2 * room * sizeof(uint64_t), 1);

	if (twins == NULL)
		return;
	twins->count = 0;
	for (uint32_t k = 0; k < profile->count; k++)
		if (depth_of(&scorer->model->dislikes, profile->values[k]) >= LEAST_TWIN_DEPTH)
			twins->count +=
				find_twins(scorer->model, profile->items[k], twins->words + twins->count);
	sort_words(twins->words, twins->words + room, twins->count);
	profile->twins = twins;
}

void
dislikes_fold_in(Scorer *scorer, Profile *profile)
{
	const Model *model = scorer->model;
	const ItemWeights *similar = model_item_weights(model);
	float most = model->dislikes.most;
	uint32_t count = 0;
	float total = 0;

	for (uint32_t k = 0; k < profile->count; k++)
	{
		count += profile->values[k] < model->dislikes.below;
		total -= MIN(profile->strengths[k], 0);
	}
	if (count > 0 && model->dislikes.most_twins > 0 && similar != NULL && similar->supports != NULL)
		gather_twins(scorer, profile, count);
	for (uint32_t k = 0; total > most && k < profile->count; k++)
		if (profile->strengths[k] < 0)
			profile->strengths[k] *= most / total;
}

uint32_t
disliked_twin(const Profile *profile, uint32_t item)
{
	const Twins *twins = profile->twins;
	uint32_t first = 0;

	if (twins == NULL || twins->count == 0)
		return NO_INDEX;
	for (uint32_t count = twins->count; count > 1; count -= count / 2)
		first += WORD_KEY(twins->words[first + count / 2]) <= item ? count / 2 : 0;
	return WORD_KEY(twins->words[first]) == item ? WORD_INDEX(twins->words[first]) : NO_INDEX;
}
