/*
 * kinds.h
 *		The kinds of event in a log, and what each is worth.
 */
#ifndef RECSYS_KINDS_H
#define RECSYS_KINDS_H

#include "core/data/ids.h"

#define MAX_KINDS 32

typedef struct Kinds
{
	Ids names;		  /* of kind ID_TEXT; none if the events have no kinds */
	uint32_t targets; /* a bit for each kind that lists aim at */

	/* What an event's weight is multiplied by as it is read. */
	float scales[MAX_KINDS];
} Kinds;

#endif
