/*
 * list.c
 *		The pipeline: request, profile, candidates, rules, page.
 */
#include <string.h>

#include "core/list/stages.h"

/* The first stage: the best eligible items under the estimator's formula. */
static uint32_t
find_candidates(Scorer *scorer, const Profile *profile, const Request *request, Ranked **list)
{
	uint32_t length;

	*list = NEW(scorer->job, Ranked, MIN(request->count, scorer->model->items.count));
	if (*list == NULL || request->count == 0)
		return 0;
	length = rank_available(scorer, profile, request, *list);
	return request->available != NULL ? add_newcomers(scorer, profile, request, list, length) :
										length;
}

ListPage
list_page(Scorer *scorer, const Request *request)
{
	const Model *model = scorer->model;
	uint32_t end = request->count > 0 ? request->skip + request->count : 0;
	Request whole = *request;
	ListPage page = {0};
	uint32_t length;

	if (request->like == NULL)
		page.profile = profile_create(scorer, model_ranker(model), &request->history);
	if (accumulator_prepare(scorer->job, model->items.count, content_present(&model->content),
							&scorer->accumulator) != JOB_OK)
		return page;

	whole.count = request->diversity > 0 ? ROUND_UP(end, DIVERSITY_WINDOW) : end;
	length = find_candidates(scorer, page.profile, &whole, &page.items);

	/* A second stage belongs here, where it would score the candidates again. */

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
