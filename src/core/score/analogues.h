/*
 * analogues.h
 *		What a history says of new items, through their analogues.
 */
#ifndef RECSYS_SCORE_ANALOGUES_H
#define RECSYS_SCORE_ANALOGUES_H

#include "core/score/signals.h"

/* What a history gives an item through its analogues: and how many close ones it has. */
typedef struct Likeness
{
	float sum;
	float kin;
} Likeness;

/* An analogue of this weight counts as one of the kin, and a lighter one as much less. */
#define CLOSE_WEIGHT 0.1F

static inline void
likeness_add(Likeness *likeness, float strength, float weight)
{
	float closeness = strength > 0 ? MIN(MAX(weight / CLOSE_WEIGHT, 0), 1) : 0;

	likeness->sum += strength * weight;
	likeness->kin += closeness * closeness;
}

/* What a new item scores, over what a known one of that likeness would. */
extern float novel_share(float novelty, Likeness likeness);

/* As a form's fold_in, for a history of so many likes. */
extern bool analogues_fold_in(Scorer *scorer, Profile *profile, uint32_t n_likes, Folded *folded);

extern const FormScorer analogues_scorer;

/* The likeness of each newcomer to a row of items and their strengths. */
extern void newcomer_likenesses(Scorer *scorer, Row history, const uint32_t *items, uint32_t count,
								Likeness *likenesses);

/* What p holds for each of a batch of newcomers. */
#define NEWCOMERS_PER_BATCH 256
extern void analogues_score_newcomers(Scorer *scorer, const Profile *profile, const uint32_t *items,
									  uint32_t count, float *scores);

/* How far an item is taken for new, from 0 to 1. */
static inline float
item_novelty(const Model *model, uint32_t item)
{
	const Analogues *analogues = &model->analogues;

	if (!analogues_present(analogues))
		return !model_has_item(model, item);
	return analogues->novelty * (model_has_item(model, item) ? analogues->novelties[item] : 1);
}

/* Whether the second stage has anything but its description to judge an item by. */
static inline bool
item_counts_as_known(const Model *model, uint32_t item, bool in_history)
{
	return in_history || !item_is_cold(model, item) || item_novelty(model, item) == 0;
}

#endif
