/*
 * available.c
 *		The best of the available items: a list that is filtered before it is cut.
 *
 * The filter is asked only about the best candidates, ever deeper until enough
 * pass.  Once it is complete and few items pass, just those are ranked.
 */
#include "core/list/stages.h"

/* Scoring an item that is named costs about this much less than finding one. */
#define NAMING_ADVANTAGE 8

/* Finding a candidate and asking about it cost as much as asking about this many. */
#define CANDIDATE_COST 3

/* How much deeper to look after finding nothing available. */
#define BLIND_GROWTH 8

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
	return length;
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
	Ranked *candidates = job_alloc(scorer->job, depth, sizeof(Ranked) + sizeof(uint32_t));
	uint32_t *items;
	uint32_t found;

	*length = 0;
	if (candidates == NULL)
		return true;
	request.count = depth;
	found = rank_subject(scorer, profile, &request, candidates);

	items = (uint32_t *) (candidates + depth);
	for (uint32_t k = 0; k < found; k++)
		items[k] = candidates[k].item;
	filter_ask(request.available, items, found);
	for (uint32_t k = 0; k < found && *length < wanted; k++)
	{
		if (filter_passes(request.available, items[k]))
			list[(*length)++] = candidates[k];
	}
	job_free(scorer->job, candidates);
	return *length == wanted || found < depth || depth == scorer->model->items.count;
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
