/*
 * trail.h
 *		A history in the order of time.
 */
#ifndef RECSYS_TRAIL_H
#define RECSYS_TRAIL_H

#include "core/model/model.h"

/* One item at one moment, however many events that took. */
typedef struct Step
{
	int64_t time;
	uint32_t item;
	uint32_t pair; /* its position among those that were not returned */
	uint32_t age;  /* the moments that came after it */
	float share;   /* the worth of its best kind, over sqrt(the items of its moment) */
} Step;

/* The steps that speak for their items, latest first, and by item within a moment. */
typedef struct Trail
{
	uint32_t count;
	Step *steps;
} Trail;

/* The bytes that trail_in needs for each event. */
#define TRAIL_ROOM (2 * sizeof(Step) + 2 * sizeof(uint64_t))

/*
 * The steps start at room.  Events after latest count as if they were at that time,
 * and events without times are one moment.
 */
extern Trail trail_in(void *room, const Model *model, const Events *events, int64_t latest);

static inline uint32_t
trail_moments(Trail trail)
{
	return trail.count > 0 ? trail.steps[trail.count - 1].age + 1 : 0;
}

/* The steps that order is read from: whole moments, until they hold enough. */
extern Trail trail_recent(Trail trail);

extern void step_readings(const Step *step, float readings[N_READINGS]);

#endif
