/*
 * visit.c
 *		A history, continued by a visit that is in no table yet.
 *
 * The visit happens at the present.  Order counts moments and not time, so its events
 * are a microsecond apart.  To a model without order they are one basket, which a long
 * history would drown, so that fades.
 */
#include "core/score/visit.h"

/* What the rest of a history keeps, were it as strong in all as the visit. */
#define HISTORY_SHARE 0.5F

/* As in a trail, events that are not believed keep their order unless the user is live. */
static int64_t
visit_start(const Model *model, const Events *history)
{
	int64_t start = model->weighting.reference_time;
	int64_t anchor = events_anchor(&model->weighting, model->feedback, history);

	if (anchor > start)
		return anchor;
	for (uint32_t k = 0; k < history->count; k++)
		start = MAX(start, event_time(history, k));
	return start;
}

Events
events_with_visit(Job *job, const Model *model, const Events *history, const Events *visit)
{
	int64_t step = model_order(model) != NULL;
	int64_t present = visit_start(model, history);
	uint8_t usual_kind = kind_byte(&model->kinds, model->kinds.commonest);
	Events events = events_create(job, history->count + visit->count, kinds_present(&model->kinds));

	if (step == 0 && (history->count == 0 || history->times == NULL))
		events.times = NULL;
	present = MIN(present, INT64_MAX - events.count - 1);

	for (uint32_t k = 0; k < events.count; k++)
	{
		const Events *from = k < history->count ? history : visit;
		uint32_t position = k < history->count ? k : k - history->count;

		events.items[k] = from->items[position];
		events.values[k] = event_value(from, position);
		if (events.kinds != NULL)
			events.kinds[k] = from->kinds != NULL ? from->kinds[position] : usual_kind;
		if (events.times != NULL && from == visit)
			events.times[k] = present + 1 + step * position;
		else if (events.times != NULL)
			events.times[k] =
				visit->count > 0 ? MIN(event_time(history, k), present) : event_time(history, k);
	}
	events_sort(job, &events);
	return events;
}

/* Unlike items add up as the root of their number, so the two parts then have a like say. */
float
visit_fade_history(Scorer *scorer, const Events *visit, Profile *profile)
{
	bool *visited = NEW_ZERO(scorer->job, bool, profile->count);
	float sums[2] = {0}; /* of the rest, and of the visit */
	float share;

	if (visited == NULL)
		return 0;
	for (uint32_t k = 0; k < visit->count; k++)
		if (profile_find(profile, visit->items[k]) >= 0)
			visited[profile_find(profile, visit->items[k])] = true;
	for (uint32_t k = 0; k < profile->count; k++)
		sums[visited[k]] += MAX(profile->strengths[k], 0);

	profile->faded = sums[false] > 0 && sums[true] > 0;
	share = profile->faded ? MIN(HISTORY_SHARE * sqrtf(sums[true] / sums[false]), 1) : 1;
	for (uint32_t k = 0; k < profile->count; k++)
		profile->strengths[k] *= visited[k] || profile->strengths[k] < 0 ? 1 : share;
	job_free(scorer->job, visited);
	return sums[true] + share * sums[false];
}
