/*
 * newcomers.c
 *		Adds to a list the items that the model has never seen.
 *
 * Those that among names are scored from their descriptions, and take their
 * places by score.  Without among they follow the model's items, in the order of
 * their ids, when those run out.
 */
#include "core/base/top.h"
#include "core/list/stages.h"

/* Flags the newcomers that are not eligible.  Numbers that the filter lacks share the last flag. */
static uint8_t *
closed_newcomers(Scorer *scorer, const Request *request)
{
	uint32_t first = scorer->model->items.count;
	uint32_t last = request->available->capacity - first;
	uint8_t *closed = NEW_ZERO(scorer->job, uint8_t, last + 1UL);
	Pair pair = {0};

	if (closed == NULL)
		return NULL;
	for (uint32_t i = 0; i < request->n_exclude; i++)
		closed[MIN(request->exclude[i] - first, last)] = true;
	while (!request->include_seen &&
		   events_next_had(scorer->model->feedback, &request->history.newer, &pair))
		closed[MIN(pair.item - first, last)] = true;
	if (request->like != NULL)
		closed[MIN(request->like->number - first, last)] = true;
	return closed;
}

static Ranked
score_newcomer(Scorer *scorer, const Profile *profile, const Request *request,
			   const NamedItem *newcomer)
{
	Ranked ranked = {.basis = BASIS_CONTENT};

	if (profile != NULL)
		ranked = formula_item(scorer, profile, NO_INDEX, newcomer->vector);
	else
		ranked.score = item_similarity(scorer, request->like, newcomer);
	ranked.item = newcomer->number;
	return ranked;
}

/* Cuts a list to its best entries, of which the earlier wins a tie. */
static uint32_t
keep_best(Job *job, Ranked **list, uint32_t length, uint32_t wanted)
{
	uint32_t capacity = MIN(wanted, length);
	Scored *entries = NEW(job, Scored, capacity);
	Ranked *best = NEW(job, Ranked, capacity);
	Top top;

	if (job_failed(job))
		return 0;
	top_init(&top, entries, capacity);
	for (uint32_t k = 0; k < length; k++)
		top_offer(&top, (*list)[k].score, k, k);
	top_sort(&top);
	for (uint32_t k = 0; k < top.count; k++)
		best[k] = (*list)[entries[k].index];
	job_free(job, entries);
	job_free(job, *list);
	*list = best;
	return top.count;
}

uint32_t
add_newcomers(Scorer *scorer, const Profile *profile, const Request *request, Ranked **list,
			  uint32_t length)
{
	ItemFilter *filter = request->available;
	bool named = request->among != NULL;
	uint32_t count;
	uint32_t limit;
	uint8_t *closed;

	if (!named && length < request->count)
		filter_complete(filter);
	count = named ? request->n_newcomers : filter->n_newcomers;
	limit = named ? length + count : MIN(length + count, request->count);
	if (limit == length)
		return length;

	closed = closed_newcomers(scorer, request);
	*list = job_resize(scorer->job, *list, limit, sizeof(Ranked));
	if (job_failed(scorer->job))
		return 0;
	for (uint32_t i = 0; i < count && length < limit; i++)
	{
		NamedItem newcomer = named ? request->newcomers[i] :
									 (NamedItem){filter->passed[filter->n_known + i], NO_INDEX};
		Ranked *ranked = *list + length;

		if (closed[newcomer.number - scorer->model->items.count])
			continue;
		*ranked = score_newcomer(scorer, profile, request, &newcomer);
		if (!named && length > 0)
			ranked->score = MIN(ranked->score, ranked[-1].score);
		length++;
	}
	job_free(scorer->job, closed);
	return named ? keep_best(scorer->job, list, length, request->count) : length;
}
