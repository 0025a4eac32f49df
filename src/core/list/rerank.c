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

/* Only a newcomer that among names has been described. */
static Subject
subject_of(const Model *model, const Request *request, uint32_t number)
{
	if (number < model->items.count)
		return (Subject){number};
	for (uint32_t k = 0; k < request->n_newcomers; k++)
		if (request->newcomers[k].number == number)
			return (Subject){NO_INDEX, request->newcomers[k].vector};
	return (Subject){NO_INDEX};
}

void
rerank(Scorer *scorer, const Profile *profile, const Request *request, Ranked *list,
	   uint32_t length)
{
	const Model *model = scorer->model;
	uint32_t count = MIN(length, RERANKED);
	Subject subjects[RERANKED];
	Ranked candidates[RERANKED];
	double scores[RERANKED];
	Scored entries[RERANKED];
	Top top;

	if (count == 0)
		return;
	for (uint32_t k = 0; k < count; k++)
	{
		candidates[k] = list[k];
		subjects[k] = subject_of(model, request, list[k].item);
	}
	second_stage_scores(scorer, profile, request->network, subjects, count, scores);

	top_init(&top, entries, MIN(count, request->count));
	for (uint32_t k = 0; k < count; k++)
		top_offer(&top, scores[k],
				  subjects[k].item != NO_INDEX ? model->ties[list[k].item] : model->items.count + k,
				  k);
	top_sort(&top);
	for (uint32_t k = 0; k < top.count; k++)
	{
		list[k] = candidates[entries[k].index];
		list[k].score = entries[k].score;
	}
	for (uint32_t k = count; k < length; k++)
		list[k].score = list[count - 1].score * count / (k + 1.0);
}
