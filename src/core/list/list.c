/*
 * list.c
 *		The pipeline: request, profile, candidates, second stage, rules, page.
 */
#include <string.h>

#include "core/list/stages.h"
#include "core/score/second_stage.h"

/* How much deeper a list looks, at first and each time, for items that its caps leave room for. */
#define CAPPED_GROWTH 4

uint32_t
find_candidates(Scorer *scorer, const Profile *profile, const Request *request, Ranked **list)
{
	uint32_t length;

	*list = NEW(scorer->job, Ranked, MIN(request->count, scorer->model->items.count));
	if (*list == NULL || request->count == 0)
		return 0;
	rules_ask_unbounded(request);
	length = rank_available(scorer, profile, request, *list);
	return request->trending ? length : add_newcomers(scorer, profile, request, list, length);
}

static bool
is_reranked(const Profile *profile, const Request *request)
{
	return profile != NULL && network_has_say(request->network, profile);
}

/* The first so many items before any caps, in a list of the job's. */
static uint32_t
order_items(Scorer *scorer, const Profile *profile, Request request, uint32_t wanted, Ranked **list)
{
	Request first = request;
	uint32_t length;

	request.count = request.diversity > 0 ? ROUND_UP(wanted, DIVERSITY_WINDOW) : wanted;
	first.count = MAX(request.count, is_reranked(profile, &request) ? count_reranked(&request) : 0);
	length = find_candidates(scorer, profile, &first, list);
	if (is_reranked(profile, &request) && !job_failed(scorer->job))
		length = rerank(scorer, profile, &request, list, length);
	if (request.diversity > 0)
		diversify(scorer, *list, length, request.diversity, wanted);
	return MIN(length, wanted);
}

/* The same under the caps, and with exploration. */
static uint32_t
place_items(Scorer *scorer, const Profile *profile, const Request *request, uint32_t wanted,
			Ranked **list)
{
	uint64_t depth = request->rules.n_caps > 0 ? (uint64_t) CAPPED_GROWTH * wanted : wanted;
	Explorers explorers;

	explorers.count = 0;
	if (request->rules.explore > 0 && !request->trending)
		draw_explorers(scorer, profile, *request, &explorers);
	if (is_reranked(profile, request) && request->diversity == 0)
		depth = MAX(depth, count_reranked(request));
	for (;; depth *= CAPPED_GROWTH)
	{
		Ranked *ordered = NULL;
		uint32_t length =
			order_items(scorer, profile, *request, (uint32_t) MIN(depth, INT32_MAX), &ordered);
		uint32_t filled = 0;

		*list = job_resize(scorer->job, *list, MIN(wanted, (size_t) length + explorers.count),
						   sizeof(Ranked));
		if (!job_failed(scorer->job))
			filled = fill_places(scorer->job, &request->rules, ordered, length, &explorers, wanted,
								 *list);
		job_free(scorer->job, ordered);
		if (filled == wanted || length < depth)
			return filled;
	}
}

/* Gives the scores that a page shows. */
static void
finish_scores(Scorer *scorer, const Profile *profile, const Request *request, Ranked *list,
			  uint32_t length)
{
	double least = 0;

	for (Ranked *ranked = list; ranked < list + length; ranked++)
	{
		if (ranked->basis == BASIS_EXPLORE && is_reranked(profile, request))
			ranked->score = boosted_score(&request->rules, ranked->item,
										  score_item(scorer, profile, ranked->item));
		if (ranked->score == LAST_SCORE)
			ranked->score = least;
		least = MIN(least, ranked->score);
	}
}

ListPage
list_page(Scorer *scorer, const Request *request)
{
	const Model *model = scorer->model;
	uint32_t end = request->skip + request->count;
	Request whole = *request;
	ListPage page = {0};
	uint32_t length;

	if (request->like == NULL)
		page.profile = profile_create(
			scorer, request->trending ? &model->rises : model_ranker(model), &request->history);
	if (accumulator_prepare(scorer->job, model->items.count, content_present(&model->content),
							&scorer->accumulator) != JOB_OK ||
		request->count == 0)
		return page;

	if (whole.network == NULL)
		whole.network = &model->second_stage.network;
	rules_prepare(scorer, &whole);
	if (whole.rules.n_caps > 0 || whole.rules.explore > 0)
		length = place_items(scorer, page.profile, &whole, end, &page.items);
	else
		length = order_items(scorer, page.profile, whole, end, &page.items);
	job_free(scorer->job, whole.rules.barred);

	if (length > request->skip && !job_failed(scorer->job))
	{
		finish_scores(scorer, page.profile, &whole, page.items, length);
		page.count = length - request->skip;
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
