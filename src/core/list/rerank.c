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

#define MOST_CANDIDATES (BOOSTED_RERANKED + SPONSORED_RERANKED)

/*
 * Moves the best sponsored items to the end of the first count, and returns how many those are
 * then. They come in the list's own order, so one pass finds the ones that it has.
 */
static uint32_t
add_sponsored(Scorer *scorer, const Profile *profile, Request request, Ranked **list,
			  uint32_t count, uint32_t *length)
{
	Ranked *sponsored = NULL;
	uint32_t n_sponsored;
	uint32_t next = 0;
	uint32_t n_candidates;
	uint32_t end;
	Ranked *merged;

	request.count = SPONSORED_RERANKED;
	request.rules.least_boost = SPONSORED_BOOST;
	n_sponsored = find_candidates(scorer, profile, &request, &sponsored);
	merged = NEW(scorer->job, Ranked, (size_t) *length + n_sponsored);
	if (merged == NULL)
		return 0;
	for (end = 0; end < count; end++)
	{
		merged[end] = (*list)[end];
		next += next < n_sponsored && sponsored[next].item == merged[end].item;
	}
	for (uint32_t k = next; k < n_sponsored; k++)
		merged[end++] = sponsored[k];
	n_candidates = end;
	for (uint32_t k = count; k < *length; k++)
		if (next < n_sponsored && sponsored[next].item == (*list)[k].item)
			next++;
		else
			merged[end++] = (*list)[k];

	job_free(scorer->job, sponsored);
	job_free(scorer->job, *list);
	*list = merged;
	*length = end;
	return n_candidates;
}

static void
order_candidates(Scorer *scorer, const Profile *profile, const Request *request, Ranked *list,
				 uint32_t count)
{
	const Model *model = scorer->model;
	uint32_t items[MOST_CANDIDATES];
	Ranked candidates[MOST_CANDIDATES];
	double scores[MOST_CANDIDATES];
	Scored entries[MOST_CANDIDATES];
	Top top;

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
}

uint32_t
rerank(Scorer *scorer, const Profile *profile, const Request *request, Ranked **list,
	   uint32_t length)
{
	uint32_t count = MIN(length, count_reranked(request));

	if (request->rules.boosts && count == BOOSTED_RERANKED)
		count = add_sponsored(scorer, profile, *request, list, count, &length);
	if (count == 0)
		return 0;
	order_candidates(scorer, profile, request, *list, count);
	for (uint32_t k = count; k < MIN(length, request->count) && (*list)[k].score != LAST_SCORE; k++)
		(*list)[k].score = (*list)[count - 1].score * count / (k + 1.0);
	return length;
}
