/*
 * available.c
 *		The best of the available items: a list that is filtered before it is cut.
 *
 * The filter is asked only about the best candidates, ever deeper until enough
 * pass.  Once it is complete and few items pass, just those are ranked.
 */
#include <string.h>

#include "core/base/top.h"
#include "core/list/stages.h"

/* Scoring an item that is named costs about this much less than finding one. */
#define NAMING_ADVANTAGE 8

/* Finding a candidate and asking about it cost as much as asking about this many. */
#define CANDIDATE_COST 3

/* How much deeper to look after finding nothing available. */
#define BLIND_GROWTH 8

void
sort_list(Job *job, Ranked *list, uint32_t length, const uint32_t *ties)
{
	Scored *entries = NEW(job, Scored, length);
	Ranked *unsorted = NEW(job, Ranked, length);
	Top top;

	if (job_failed(job))
		return;
	memcpy(unsorted, list, length * sizeof(Ranked));
	top_init(&top, entries, length);
	for (uint32_t k = 0; k < length; k++)
		top_offer(&top, list[k].score, ties != NULL ? ties[list[k].item] : k, k);
	top_sort(&top);
	for (uint32_t k = 0; k < top.count; k++)
		list[k] = unsorted[entries[k].index];
	job_free(job, entries);
	job_free(job, unsorted);
}

static uint32_t
rank_subject(Scorer *scorer, const Profile *profile, const Request *request, Ranked *list)
{
	if (profile == NULL)
		return rank_similar(scorer, request, list);
	for (const Folded *folded = profile->folded; folded->form != NULL; folded++)
		if (folded->form->propose != NULL)
			folded->form->propose(scorer, profile, folded, &scorer->accumulator);
	return rank_proposed(scorer, profile, request, list);
}

/* Ranks by naming the available items, all of which a complete filter knows. */
static uint32_t
rank_passed(Scorer *scorer, const Profile *profile, Request request, Ranked *list)
{
	const ItemFilter *filter = request.available;
	uint32_t *passing = NULL;
	uint32_t length;

	if (request.among == NULL)
	{
		request.among = filter->passed;
		request.n_among = filter->n_known;
	}
	else
	{
		passing = NEW(scorer->job, uint32_t, request.n_among);
		if (passing == NULL)
			return 0;
		request.n_among = filter_items(filter, request.among, request.n_among, passing);
		request.among = passing;
	}
	length = rank_subject(scorer, profile, &request, list);
	job_free(scorer->job, passing);
	return request.rules.boosts ? rules_settle(scorer->job, &request, list, length) : length;
}

static bool
goes_before(const uint32_t *ties, Ranked a, Ranked b)
{
	return a.score != b.score ? a.score > b.score : ties[a.item] < ties[b.item];
}

/*
 * Settles the candidates, and keeps those that no other item can pass.  If there are more, those
 * can score up to what the last candidate was found by.
 */
static uint32_t
keep_certain(Scorer *scorer, const Request *request, Ranked *candidates, uint32_t count,
			 bool has_more)
{
	const uint32_t *ties = scorer->model->ties;
	Ranked last = has_more ? candidates[count - 1] : (Ranked){-INFINITY};
	bool in_order = true;

	if (has_more)
		last.score = ruled_score(&request->rules, request->available, last.item, last.score);
	count = rules_settle(scorer->job, request, candidates, count);
	if (!request->rules.boosts)
		return count;

	for (uint32_t k = 1; k < count; k++)
		in_order &= !goes_before(ties, candidates[k], candidates[k - 1]);
	if (!in_order)
		sort_list(scorer->job, candidates, count, ties);
	while (count > 0 && goes_before(ties, last, candidates[count - 1]))
		count--;
	return count;
}

/*
 * Fills the list from the best depth candidates, and sets its length.  Returns
 * false if it is short while there are further candidates.
 */
static bool
rank_to_depth(Scorer *scorer, const Profile *profile, Request request, uint32_t depth, Ranked *list,
			  uint32_t *length)
{
	uint32_t wanted = request.count;
	Ranked *candidates = NEW(scorer->job, Ranked, depth);
	uint32_t found;
	bool has_more;

	*length = 0;
	if (candidates == NULL)
		return true;
	request.count = depth;
	found = rank_subject(scorer, profile, &request, candidates);
	has_more = found == depth && depth < scorer->model->items.count;
	found = keep_certain(scorer, &request, candidates, found, has_more);
	*length = MIN(found, wanted);
	memcpy(list, candidates, *length * sizeof(Ranked));
	job_free(scorer->job, candidates);
	return *length == wanted || !has_more;
}

/* The candidates that should yield a full list if a share of them is available. */
static double
depth_for(uint32_t wanted, double share)
{
	return 1.25 * wanted / share + 2;
}

uint32_t
rank_available(Scorer *scorer, const Profile *profile, const Request *request, Ranked *list)
{
	ItemFilter *filter = request->available;
	double n_items = scorer->model->items.count;
	double most = request->among != NULL ? MIN(request->n_among, n_items) : n_items;
	double depth;
	uint32_t length;

	if (filter == NULL)
		return rank_subject(scorer, profile, request, list);
	for (depth = depth_for(request->count, filter->share);;)
	{
		if (filter->host != NULL)
			filter->host->expect(filter, (size_t) MIN(depth, most) * CANDIDATE_COST);
		if (filter->host == NULL)
		{
			depth = MAX(depth, depth_for(request->count, filter->share));
			if (request->among != NULL || filter->n_known <= depth * NAMING_ADVANTAGE)
				return rank_passed(scorer, profile, *request, list);
		}
		if (rank_to_depth(scorer, profile, *request, (uint32_t) MIN(depth, n_items), list, &length))
			return length;
		depth = length == 0 ? depth * BLIND_GROWTH :
							  MAX(2 * depth, depth_for(request->count, length / depth));
	}
}
