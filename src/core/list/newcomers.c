/*
 * newcomers.c
 *		Adds to a list the items that the model has never seen.
 *
 * Those that the request names are scored from their descriptions, and take their places
 * by score.  The filter is asked only about those that would get in.  Without among, any
 * others follow in the order of their ids when the list would be short.
 */
#include <math.h>

#include "core/list/stages.h"

/* The newcomers that a list may not take, or has taken, by their numbers less the first. */
typedef struct Closed
{
	uint32_t first;
	uint32_t count;
	bool *flags;
} Closed;

/* Returns whether the item was open until now. */
static bool
close_newcomer(const Closed *closed, uint32_t item)
{
	bool open = item - closed->first < closed->count && !closed->flags[item - closed->first];

	if (open)
		closed->flags[item - closed->first] = true;
	return open;
}

/* Flags, among the given newcomers, those that are not eligible. */
static Closed
find_closed(Scorer *scorer, const Request *request, const uint32_t *items, uint32_t count)
{
	Closed closed = {scorer->model->items.count};

	for (uint32_t k = 0; k < count; k++)
		closed.count = MAX(closed.count, items[k] - closed.first + 1);
	closed.flags = NEW_ZERO(scorer->job, bool, closed.count);
	if (closed.flags == NULL)
		return (Closed){0};

	for (uint32_t k = 0; k < request->n_exclude; k++)
		close_newcomer(&closed, request->exclude[k]);
	for (Pair pair = {0}; !request->include_seen &&
						  events_next_had(scorer->model->feedback, &request->history.newer, &pair);)
		if (!pair.aside)
			close_newcomer(&closed, pair.item);
	if (request->like != NULL)
		close_newcomer(&closed, *request->like);
	return closed;
}

static void
score_newcomers(Scorer *scorer, const Profile *profile, const Request *request,
				const uint32_t *items, uint32_t count, Ranked *ranked)
{
	if (profile != NULL)
		formula_newcomers(scorer, profile, items, count, ranked);
	else
		similar_newcomers(scorer, *request->like, items, count, ranked);
}

/* Appends the open newcomers that beat the end of a full list, and returns the new length. */
static uint32_t
append_contenders(Scorer *scorer, const Profile *profile, const Request *request, Ranked *list,
				  uint32_t length)
{
	Closed closed = find_closed(scorer, request, request->newcomers, request->n_newcomers);
	double threshold = length < request->count ? -INFINITY : list[length - 1].score;
	Ranked *scored = list + length;

	score_newcomers(scorer, profile, request, request->newcomers, request->n_newcomers, scored);
	for (uint32_t k = 0; k < request->n_newcomers; k++)
		if (ruled_score(&request->rules, request->available, scored[k].item, scored[k].score) >
				threshold &&
			close_newcomer(&closed, scored[k].item))
			list[length++] = scored[k];
	job_free(scorer->job, closed.flags);
	return length;
}

/* Cuts a list to so many of the entries that pass, asking about ever more of them at once. */
static uint32_t
keep_available(Job *job, ItemFilter *filter, Ranked *list, uint32_t length, uint32_t wanted)
{
	uint32_t *items = NEW(job, uint32_t, length);
	uint32_t kept = 0;

	for (size_t k = 0, asked = 0; items != NULL && k < length && kept < wanted; k++)
	{
		if (k == asked)
		{
			for (; asked < MIN(length, 2 * k + wanted); asked++)
				items[asked] = list[asked].item;
			filter_ask(filter, items + k, (uint32_t) (asked - k));
		}
		if (filter_passes(filter, items[k]))
			list[kept++] = list[k];
	}
	job_free(job, items);
	return kept;
}

static uint32_t
add_contenders(Scorer *scorer, const Profile *profile, const Request *request, Ranked **list,
			   uint32_t length)
{
	uint32_t longer;

	*list = job_resize(scorer->job, *list, (size_t) length + request->n_newcomers, sizeof(Ranked));
	if (job_failed(scorer->job))
		return 0;
	longer = append_contenders(scorer, profile, request, *list, length);
	if (longer == length)
		return length;
	if (rules_choose_candidates(&request->rules))
		longer = length + rules_settle(scorer->job, request, *list + length, longer - length);
	sort_list(scorer->job, *list, longer, NULL);
	if (request->available == NULL)
		return MIN(longer, request->count);
	return keep_available(scorer->job, request->available, *list, longer, request->count);
}

static uint32_t
fill_list(Scorer *scorer, const Profile *profile, const Request *request, Ranked **list,
		  uint32_t length)
{
	const ItemFilter *filter = request->available;
	const uint32_t *others = filter->passed + filter->n_known;
	uint32_t limit = MIN(length + filter->n_newcomers, request->count);
	Closed closed = find_closed(scorer, request, others, filter->n_newcomers);

	*list = job_resize(scorer->job, *list, limit, sizeof(Ranked));
	if (job_failed(scorer->job))
		return 0;
	for (uint32_t k = 0; k < length; k++)
		close_newcomer(&closed, (*list)[k].item);
	for (uint32_t k = 0; k < filter->n_newcomers && length < limit; k++)
		if (ruled_score(&request->rules, filter, others[k], 0) > -INFINITY &&
			close_newcomer(&closed, others[k]))
		{
			Ranked *ranked = *list + length;

			score_newcomers(scorer, profile, request, &(uint32_t){NO_INDEX}, 1, ranked);
			ranked->item = others[k];
			ranked->score = boosted_score(&request->rules, others[k], ranked->score);
			if (length++ > 0)
				ranked->score = MIN(ranked->score, ranked[-1].score);
		}
	job_free(scorer->job, closed.flags);
	return length;
}

uint32_t
add_newcomers(Scorer *scorer, const Profile *profile, const Request *request, Ranked **list,
			  uint32_t length)
{
	if (request->n_newcomers > 0)
		length = add_contenders(scorer, profile, request, list, length);
	if (request->available == NULL || request->among != NULL || length == request->count ||
		request->rules.least_boost > 0)
		return length;
	filter_complete(request->available);
	return fill_list(scorer, profile, request, list, length);
}
