/*
 * rerank.c
 *		The second stage of a list: the network orders the best candidates.
 *
 * Deeper items keep the first stage's order.  Their scores go on from the last
 * candidate's, and fall as 1 / rank.
 */
#include "core/base/top.h"
#include "core/list/stages.h"
#include "core/score/second_stage.h"

void
rerank(Scorer *scorer, const Profile *profile, const Request *request, Ranked *list,
	   uint32_t length)
{
	const Model *model = scorer->model;
	uint32_t count = MIN(length, count_reranked(request));
	uint32_t items[BOOSTED_RERANKED];
	Ranked candidates[BOOSTED_RERANKED];
	double scores[BOOSTED_RERANKED];
	Scored entries[BOOSTED_RERANKED];
	Top top;

	if (count == 0)
		return;
	for (uint32_t k = 0; k < count; k++)
	{
		candidates[k] = list[k];
		items[k] = list[k].item;
	}
	for (uint32_t k = 0; k < count; k += RERANKED)
		second_stage_scores(scorer, profile, request->network, items + k, MIN(count - k, RERANKED),
							scores + k);

	top_init(&top, entries, MIN(count, request->count));
	for (uint32_t k = 0; k < count; k++)
		top_offer(&top, boosted_score(&request->rules, items[k], scores[k]),
				  model_has_item(model, items[k]) ? model->ties[items[k]] : model->items.count + k,
				  k);
	top_sort(&top);
	for (uint32_t k = 0; k < top.count; k++)
	{
		list[k] = candidates[entries[k].index];
		list[k].score = entries[k].score;
	}
	for (uint32_t k = count; k < length && list[k].score != LAST_SCORE; k++)
		list[k].score = list[count - 1].score * count / (k + 1.0);
}
