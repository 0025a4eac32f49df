/*
 * analogues.c
 *		What a history says of new items, through their analogues.
 *
 * An item gains weight * share * likeness.  A list goes from the user's items to those that they
 * are analogues of, and one item goes the other way.  Both add in the order of the user's items,
 * so they agree to the last bit.  A stand-in also gains its own strength, since it is what the
 * user's new item is most like.
 */
#include "core/score/analogues.h"

#include <math.h>

#include "core/score/newcomer.h"

/* Where the formula only finds candidates, it is to miss none that a second stage would lift. */
#define CANDIDATE_GAIN 3

/* A user collects an item's kind from so many close analogues on, and wholly with more. */
#define FEW_KIN 2.2F
#define MANY_KIN 3.5F

/* What that adds to the share: so many times the novelty, and at most. */
#define DEMAND_GAIN 12
#define MOST_DEMAND 3

/* The folded state. */
typedef struct Links
{
	float weight;
	bool predicts;
	Row items; /* with their strengths, or for a predictor their residuals */
	float residuals[];
} Links;

/*
 * Scores are learnt from known items that a user lacks, and so has passed over.  But whoever has
 * several colours of a product would likely have had one more, had it been on offer.
 */
float
novel_share(float novelty, Likeness likeness)
{
	float collects = MIN((likeness.kin - FEW_KIN) / (MANY_KIN - FEW_KIN), 1);

	if (collects <= 0)
		return novelty;
	return novelty + collects * MIN(DEMAND_GAIN * novelty, MOST_DEMAND);
}

bool
analogues_fold_in(Scorer *scorer, Profile *profile, uint32_t n_likes, Folded *folded)
{
	const Model *model = scorer->model;
	const Analogues *analogues = &model->analogues;
	bool predicts = profile->estimator == &model->predictor;
	Links *links;

	/* A predictor has ways of its own with words and features. */
	if (!analogues_present(analogues) ||
		(predicts ? model->content.embedding_size == 0 : analogues->weight == 0))
		return false;
	links =
		job_alloc(scorer->job, 1, sizeof(Links) + (predicts ? profile->count * sizeof(float) : 0));
	if (links == NULL)
		return false;
	*folded = (Folded){&analogues_scorer, NULL, links};

	*links =
		(Links){1,
				predicts,
				{profile->count, profile->items, predicts ? links->residuals : profile->strengths}};
	if (predicts)
		user_residuals(model, CENTERING_BASELINE, profile_pairs(profile), links->residuals);
	else
		links->weight = analogues->weight * powf((float) MAX(n_likes, 1), analogues->exponent);
	if (profile->reranked)
		links->weight *= CANDIDATE_GAIN;
	return true;
}

/* What the item gains for each unit of its likeness. */
static float
unit_gain(const Model *model, const Links *links, uint32_t item, Likeness likeness)
{
	/* content_regression has a row for each of its own items, and needs no users to learn it. */
	if (links->predicts)
		return item_is_cold(model, item) &&
			   !(model->algorithm == ALGORITHM_CONTENT_REGRESSION && model_has_item(model, item));
	if (model->analogues.least_share > 0 && !model_links_items(model))
		return links->weight * model->analogues.least_share;
	return links->weight *
		   fmaxf(novel_share(item_novelty(model, item), likeness), model->analogues.least_share);
}

static float
own_gain(const Profile *profile, const Links *links, uint32_t pair)
{
	return profile_stands_in(profile, pair) && !links->predicts ?
			   links->weight * links->items.values[pair] :
			   0;
}

static void
propose(Scorer *scorer, const Profile *profile, const Folded *folded, Accumulator *accumulator)
{
	const Model *model = scorer->model;
	const Links *links = folded->state;
	Likeness *likenesses = scorer->likenesses;

	if (likenesses == NULL)
		likenesses = scorer->likenesses = NEW_ZERO(scorer->job, Likeness, model->items.count);
	for (uint32_t k = 0; k < links->items.count && likenesses != NULL; k++)
	{
		Row targets = matrix_row(&model->analogues.targets, links->items.columns[k]);

		for (uint32_t e = 0; e < targets.count; e++)
			likeness_add(&likenesses[targets.columns[e]], links->items.values[k],
						 targets.values[e]);
	}
	for (uint32_t k = 0; k < links->items.count && likenesses != NULL; k++)
	{
		Row targets = matrix_row(&model->analogues.targets, links->items.columns[k]);

		for (uint32_t e = 0; e < targets.count; e++)
		{
			uint32_t item = targets.columns[e];
			Likeness likeness = likenesses[item];

			likenesses[item] = (Likeness){0};
			if (likeness.sum != 0)
				accumulate_neighbour(accumulator, item,
									 likeness.sum * unit_gain(model, links, item, likeness));
		}
	}
	for (uint32_t k = 0; profile->sources != NULL && k < links->items.count; k++)
		accumulate_neighbour(accumulator, links->items.columns[k], own_gain(profile, links, k));
	accumulator->has_neighbours = true;
}

static Likeness
likeness_of(const Links *links, Row analogues)
{
	Likeness likeness = {0};

	for (uint32_t e = 0; e < analogues.count; e++)
	{
		int64_t link = row_find(links->items, analogues.columns[e]);

		if (link >= 0)
			likeness_add(&likeness, links->items.values[link], analogues.values[e]);
	}
	return likeness;
}

static void
score(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item, Addends *addends)
{
	const Links *links = folded->state;
	Likeness likeness = likeness_of(links, item_description(scorer, item).analogues);
	int64_t pair = profile_find(profile, item);

	if (likeness.sum != 0)
		addends->neighbours += likeness.sum * unit_gain(scorer->model, links, item, likeness);
	if (pair >= 0)
		addends->neighbours += own_gain(profile, links, (uint32_t) pair);
}

static void
explain(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
		Explanation *explanation)
{
	const Links *links = folded->state;
	Row analogues = item_description(scorer, item).analogues;
	double gain = unit_gain(scorer->model, links, item, likeness_of(links, analogues));
	int64_t pair = profile_find(profile, item);

	for (uint32_t e = 0; e < analogues.count; e++)
	{
		int64_t link = row_find(links->items, analogues.columns[e]);

		if (link >= 0)
			explanation_add(explanation, REASON_ITEM, analogues.columns[e],
							gain * links->items.values[link] * analogues.values[e]);
	}
	if (pair >= 0)
		explanation_add(explanation, REASON_ITEM, item, own_gain(profile, links, (uint32_t) pair));
}

const FormScorer analogues_scorer = {NULL, propose, score, explain, .accumulates = true};

void
newcomer_likenesses(Scorer *scorer, Row history, const uint32_t *items, uint32_t count,
					Likeness *likenesses)
{
	float *values = scorer_by_item(scorer);

	memset(likenesses, 0, count * sizeof(Likeness));
	if (values == NULL)
		return;
	for (uint32_t k = 0; k < history.count; k++)
		values[history.columns[k]] = history.values[k];
	for (uint32_t k = 0; k < count; k++)
	{
		Row analogues = item_description(scorer, items[k]).analogues;
		Likeness likeness = {0};

		for (uint32_t e = 0; e < analogues.count; e++)
			likeness_add(&likeness, values[analogues.columns[e]], analogues.values[e]);
		likenesses[k] = likeness;
	}
	for (uint32_t k = 0; k < history.count; k++)
		values[history.columns[k]] = 0;
}

void
analogues_score_newcomers(Scorer *scorer, const Profile *profile, const uint32_t *items,
						  uint32_t count, float *scores)
{
	const Folded *folded = profile_folded(profile, &analogues_scorer);
	Likeness likenesses[NEWCOMERS_PER_BATCH];

	ASSERT(count <= NEWCOMERS_PER_BATCH);
	memset(scores, 0, count * sizeof(float));
	if (folded == NULL)
		return;
	newcomer_likenesses(scorer, ((const Links *) folded->state)->items, items, count, likenesses);
	for (uint32_t k = 0; k < count; k++)
		if (likenesses[k].sum != 0)
			scores[k] = likenesses[k].sum *
						unit_gain(scorer->model, folded->state, items[k], likenesses[k]);
}
