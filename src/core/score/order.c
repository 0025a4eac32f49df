/*
 * order.c
 *		Scores from the order form.
 *
 * An item gains the weights that lead to it from the latest steps, each times
 * 1 / (age + 1).  The folded state is a Row of those steps.
 */
#include "core/score/neighbours.h"

static bool
fold_in(Scorer *scorer, Profile *profile, Folded *folded)
{
	Trail recent = trail_recent(profile->trail);
	uint32_t *items;
	float *weights;

	if (!links_create(scorer->job, folded, recent.count, &items, &weights))
		return false;
	for (uint32_t k = 0; k < recent.count; k++)
	{
		const Step *step = &recent.steps[k];

		items[k] = step->item;
		weights[k] = folded->signal->order.share * step->share / (float) (step->age + 1);
	}
	return true;
}

static void
propose(Scorer *scorer, const Profile *profile, const Folded *folded, Accumulator *accumulator)
{
	accumulator->has_neighbours = true;
	accumulate_sums(&folded->signal->order.weights, *(const Row *) folded->state, accumulator);
}

static void
score(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item, Addends *addends)
{
	const Vote *votes = NULL;
	uint32_t count = find_votes(scorer, &folded->signal->order.weights,
								*(const Row *) folded->state, item, &votes);

	for (uint32_t i = 0; i < count; i++)
		addends->neighbours += votes[i].weight * votes[i].value;
}

static void
explain(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
		Explanation *explanation)
{
	const Vote *votes = NULL;
	uint32_t count = find_votes(scorer, &folded->signal->order.weights,
								*(const Row *) folded->state, item, &votes);

	for (uint32_t i = 0; i < count; i++)
		explanation_add(explanation, REASON_ITEM, votes[i].voter,
						(double) votes[i].weight * votes[i].value);
}

const FormScorer order_scorer = {fold_in, propose, score, explain, .accumulates = true};
