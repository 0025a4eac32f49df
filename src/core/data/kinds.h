/*
 * kinds.h
 *		The kinds of event in a log, and what each is worth.
 */
#ifndef RECSYS_KINDS_H
#define RECSYS_KINDS_H

#include "core/data/ids.h"
#include "core/data/log.h"

#define MAX_KINDS 32
#define MAX_KIND_SCALE 1e6F

typedef struct Kinds
{
	Ids names;			/* of kind ID_TEXT; none if the events have no kinds */
	uint32_t targets;	/* a bit for each kind that lists aim at */
	uint32_t commonest; /* of those that count, the kind with the most rows in training */

	/* What an event's weight is multiplied by as it is read; 0 for a kind that is noise. */
	float scales[MAX_KINDS];
} Kinds;

static inline bool
kinds_present(const Kinds *kinds)
{
	return kinds->names.count > 0;
}

/* The targets if lists aim at every kind. */
static inline uint32_t
kinds_all(const Kinds *kinds)
{
	return (uint32_t) ((UINT64_C(1) << kinds->names.count) - 1);
}

static inline bool
kinds_aim_at_all(const Kinds *kinds)
{
	return !kinds_present(kinds) || kinds->targets == kinds_all(kinds);
}

static inline bool
kind_is_target(const Kinds *kinds, uint32_t kind)
{
	return (kinds->targets >> kind & 1) != 0;
}

/* What an event of the kind has in Events.kinds. */
static inline uint8_t
kind_byte(const Kinds *kinds, uint32_t kind)
{
	return (uint8_t) (kind_is_target(kinds, kind) ? kind : kind | KIND_ASIDE);
}

/* The weight of an event as a model sees it. */
static inline float
kind_weigh(const Kinds *kinds, uint32_t kind, float weight)
{
	weight *= kinds->scales[kind];
	return MAX(MIN(weight, (float) MAX_VALUE), (float) -MAX_VALUE);
}

/* The target kind that is worth most. */
extern uint32_t kinds_best_target(const Kinds *kinds);

/* Sets the targets, and marks the log's other events. */
extern Status kinds_aim(Job *job, Kinds *kinds, uint32_t targets, Log *log);

/* Whether two sets of kinds, or none, aim at the same names.  Any two that aim at all do. */
extern bool kinds_aim_alike(const Kinds *a, const Kinds *b);

/*
 * Makes a log of some kinds what a model with others, which are prepared, would have read.
 * Events of a kind that it does not know are left with no weight.
 */
extern Status kinds_translate(Job *job, const Kinds *from, const Kinds *to, Log *log);

#endif
