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
} Margin;

typedef struct Knob
{
	size_t option;		  /* its position in Options */
	const double *values; /* in order, ended by NAN; the later neighbour is tried first */
	Margin margin;
	bool refits; /* the family must be fitted again */
} Knob;

/* Each list is in order of what its knobs usually gain, and ended by an empty one. */
extern const Knob *const family_knobs[N_FAMILIES];

extern const Knob trend_knob;
extern const Knob content_knob;

#endif
