/*
 * list.c
 *		The pipeline: request, profile, candidates, second stage, rules, page.
 */
#include <string.h>

#include "core/list/stages.h"
#include "core/score/second_stage.h"

/* The first stage: the best eligible items under the estimator's formula, and at least so many. */
static uint32_t
find_candidates(Scorer *scorer, const Profile *profile, Request request, uint32_t least,
				Ranked **list)
{
	uint32_t length;

	request.count = MAX(request.count, least);
	*list = NEW(scorer->job, Ranked, MIN(request.count, scorer->model->items.count));
	if (*list == NULL || request.count == 0)
		return 0;
	length = rank_available(scorer, profile, &request, *list);
	return add_newcomers(scorer, profile, &request, list, length);
}

ListPage
list_page(Scorer *scorer, const Request *request)
{
	const Model *model = scorer->model;
	uint32_t end = request->count > 0 ? request->skip + request->count : 0;
	Request whole = *request;
	ListPage page = {0};
	uint32_t length;
	bool reranks;

	if (request->like == NULL)
		page.profile = profile_create(scorer, model_ranker(model), &request->history);
	if (accumulator_prepare(scorer->job, model->items.count, content_present(&model->content),
							&scorer->accumulator) != JOB_OK)
		return page;

	whole.count = request->diversity > 0 ? ROUND_UP(end, DIVERSITY_WINDOW) : end;
	if (whole.network == NULL)
		whole.network = &model->second_stage.network;
	reranks = end > 0 && page.profile != NULL && network_has_say(whole.network, page.profile);
	length = find_candidates(scorer, page.profile, whole, reranks ? RERANKED : 0, &page.items);

	if (reranks && !job_failed(scorer->job))
		rerank(scorer, page.profile, &whole, page.items, length);

	if (request->diversity > 0)
		diversify(scorer, page.items, length, request->diversity, end);

	if (MIN(length, end) > request->skip && !job_failed(scorer->job))
	{
		page.count = MIN(length, end) - request->skip;
		memmove(page.items, page.items + request->skip, page.count * sizeof(Ranked));
	}
	return page;
}

void
page_free(Scorer *scorer, ListPage *page)
{
	job_free(scorer->job, page->items);
	profile_free(scorer, page->profile);
	*page = (ListPage){0};
}
