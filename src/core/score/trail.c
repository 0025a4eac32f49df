/*
 * trail.c
 *		A history in the order of time.
 */
#include "core/score/trail.h"

#include "core/base/sort.h"
#include "core/score/dislikes.h"

#define RECENT_STEPS 40
#define LONG_DECAY 0.93F

/* By item, as the events are. */
static uint32_t
list_steps(const Model *model, const Events *events, int64_t latest, Step *steps)
{
	uint32_t count = 0;
	Pair pair = {0};

	for (uint32_t position = 0; events_next_pair(model->feedback, events, &pair); position++)
	{
		bool rated = model->feedback != FEEDBACK_EVENTS;
		uint32_t first = count;

		if (rated && history_strength(model, pair.value) > 0)
			steps[count++] = (Step){MIN(pair.time, latest), pair.item, position, .share = 1};
		for (uint32_t k = pair.first; !rated && k < pair.end; k++)
		{
			int64_t time = MIN(event_time(events, k), latest);
			float worth = event_worth(&model->kinds, events, k);

			if (event_value(events, k) <= 0)
				continue;
			if (count == first || steps[count - 1].time != time)
				steps[count++] = (Step){time, pair.item, position, .share = worth};
			else
				steps[count - 1].share = MAX(steps[count - 1].share, worth);
		}
	}
	return count;
}

/* A key that falls as the time rises. */
static inline uint64_t
time_key(int64_t time)
{
	return (uint64_t) time ^ INT64_MAX;
}

Trail
trail_in(void *room, const Model *model, const Events *events, int64_t latest)
{
	Step *steps = room;
	Step *by_item = steps + events->count;
	uint64_t *words = (uint64_t *) (by_item + events->count);
	uint32_t count = list_steps(model, events, latest, by_item);
	uint32_t age = 0;

	for (uint32_t k = 0; k < count; k++)
		words[k] = SORT_WORD((uint32_t) time_key(by_item[k].time), k);
	sort_words(words, words + count, count);
	for (uint32_t k = 0; k < count; k++)
		words[k] = SORT_WORD(time_key(by_item[WORD_INDEX(words[k])].time) >> 32, words[k]);
	sort_words(words, words + count, count);
	for (uint32_t k = 0; k < count; k++)
		steps[k] = by_item[WORD_INDEX(words[k])];

	for (uint32_t first = 0, end = 0; first < count; age++)
	{
		float share;

		while (end < count && steps[end].time == steps[first].time)
			end++;
		for (share = 1 / sqrtf((float) (end - first)); first < end; first++)
		{
			steps[first].age = age;
			steps[first].share *= share;
		}
	}
	return (Trail){count, steps};
}

Trail
trail_recent(Trail trail)
{
	uint32_t count = MIN(trail.count, RECENT_STEPS);

	while (count < trail.count && trail.steps[count].age == trail.steps[count - 1].age)
		count++;
	return (Trail){count, trail.steps};
}

void
step_readings(const Step *step, float readings[N_READINGS])
{
	float age = (float) step->age;

	readings[READING_LAST] = step->age == 0 ? step->share : 0;
	readings[READING_SECOND_LAST] = step->age == 1 ? step->share : 0;
	readings[READING_RECENT] = step->share / (age + 1);
	readings[READING_LONG] = step->share * exp2f(MIN(age, 400) * log2f(LONG_DECAY));
}
