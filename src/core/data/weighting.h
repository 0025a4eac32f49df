/*
 * weighting.h
 *		How strongly a pair says "this user likes this item".
 *
 * Rankers train on strengths, and a history is folded in as strengths times
 * their decay.  The model stores the weighting, so that both agree.
 */
#ifndef RECSYS_WEIGHTING_H
#define RECSYS_WEIGHTING_H

#include "core/base/matrix.h"
#include "core/data/log.h"

typedef struct Weighting
{
	/*
	 * Events: log2(1 + weight / unit) ^ damping.  The unit is the median pair,
	 * which makes the scale of the weights irrelevant.
	 */
	float unit;
	float damping;

	/* Ratings and likes: 1 from the threshold up, and low_strength below. */
	float threshold;
	float low_strength;

	/*
	 * A pair's decay is floor + (1 - floor) * 2 ^ (-age / half_life), with the
	 * age in days before the user's own latest event.  A half-life of 0 turns
	 * it off.  A stray event long after reference_time is not trusted to be
	 * that latest event: see events_anchor.
	 */
	float half_life;
	float decay_floor;
	float repeat_half_life; /* for own counts, which have no floor */
	int64_t reference_time;
} Weighting;

extern float pair_strength(const Weighting *weighting, uint32_t feedback, float value);

/*
 * The time from which the ages of one user's events are measured.  A pair that
 * never happened has no say, since a log has dropped it and a live history has not.
 */
extern int64_t events_anchor(const Weighting *weighting, uint32_t feedback, const Events *events);

/* 2 ^ (-age / half_life), or 1 for a half-life of 0 or a negative age. */
extern float time_decay(int64_t time, int64_t anchor, float half_life);
extern float pair_decay(const Weighting *weighting, int64_t time, int64_t anchor);

/*
 * Users by items.  The first holds each pair's net weight or rating; the
 * second the strengths above 0, without decay.  Both may borrow from the log.
 */
extern Status log_to_values(Job *job, const Log *log, Matrix *values);
extern Status log_to_strengths(Job *job, const Log *log, const Weighting *weighting,
							   Matrix *strengths);

#endif
