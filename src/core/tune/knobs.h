/*
 * knobs.h
 *		The options that auto searches, and the values that it tries.
 */
#ifndef RECSYS_KNOBS_H
#define RECSYS_KNOBS_H

#include "core/train/ensemble.h"

/* What a change must gain to be made. */
typedef struct Margin
{
	double errors; /* in standard errors of the gain */
	double share;  /* of the score */
	double pull;   /* a further share, times the rise in the square of the value */
} Margin;

typedef struct Knob
{
	size_t option;		  /* its position in Options */
	const double *values; /* in order, ended by NAN; the later neighbour is tried first */
	Margin margin;
	bool refits;  /* the family must be fitted again */
	bool in_days; /* the values are multiples of the data's pace */
} Knob;

typedef struct Knobs
{
	Knob trend;
	Knob trend_half_life;
	Knob half_life;
	Knob decay_floor;
	Knob damping;
	Knob low_strength;

	/* Each list is in order of what its knobs usually gain, and ended by an empty one. */
	const Knob *of_family[N_FAMILIES];

	/* Every family has these two, under its own option. */
	Knob exponent;
	Knob share;

	Knob popularity_weight;
	Knob popularity_half_life;
	Knob content_weight;
	Knob cold_weight;
	Knob dislike_twins;
	Knob short_popularity_weight;
	Knob short_content_weight;
	Knob repeat_weight;
	Knob repeat_half_life;
} Knobs;

extern const Knobs knobs;

#endif
