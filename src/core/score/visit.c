/*
 * visit.c
 *		A history, continued by a visit that is in no table yet.
 *
 * The visit happens at the present.  Order counts moments and not time, so its events
 * are a microsecond apart.  To a model without order they are one basket.
 */
#include "core/score/visit.h"

Events
events_with_visit(Job *job, const Model *model, const Events *history, const Events *visit)
{
	int64_t step = model_order(model) != NULL;
	int64_t present = MAX(model->weighting.reference_time,
						  events_anchor(&model->weighting, model->feedback, history));
	size_t count = (size_t) history->count + visit->count;
	Events events = {(uint32_t) count, job_alloc(job, count, 2 * sizeof(float) + sizeof(int64_t))};

	if (events.items == NULL)
		return (Events){0};
	events.values = (float *) (events.items + count);
	if (step > 0 || (history->count > 0 && history->times != NULL))
		events.times = (int64_t *) (events.values + count);
	present = MIN(present, INT64_MAX - (int64_t) count - 1);

	for (uint32_t k = 0; k < events.count; k++)
	{
		const Events *from = k < history->count ? history : visit;
		uint32_t position = k < history->count ? k : k - history->count;

		events.items[k] = from->items[position];
		events.values[k] = event_value(from, position);
		if (events.times != NULL && from == visit)
			events.times[k] = present + 1 + step * position;
		else if (events.times != NULL)
			events.times[k] =
				visit->count > 0 ? MIN(event_time(history, k), present) : event_time(history, k);
	}
	events_sort(job, &events);
	return events;
}
