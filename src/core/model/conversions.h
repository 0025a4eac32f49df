/*
 * conversions.h
 *		How other kinds of event lead to the target.
 *
 * A pair is led by a kind if an event of that kind comes no later than its first target,
 * or if it has no target.  It converts if it has one.
 */
#ifndef RECSYS_CONVERSIONS_H
#define RECSYS_CONVERSIONS_H

#include <math.h>

#include "core/data/kinds.h"
#include "core/model/archive.h"

/* The second stage tells so many groups of kinds apart. */
#define N_KIND_GROUPS 5

/* What counting says of an item, each over the same for all items. */
typedef enum KindTrait
{
	KIND_TRAIT_HITS,	   /* its pairs that have a target */
	KIND_TRAIT_LED,		   /* those that any kind leads */
	KIND_TRAIT_CONVERSION, /* the share of the second that convert */
	KIND_TRAIT_LED_HITS,   /* the share of the first that were led */
	N_KIND_TRAITS
} KindTrait;

/* Where a walk starts.  All end at targets. */
typedef enum WalkStart
{
	WALK_FROM_TARGETS,
	WALK_FROM_OTHERS,
	N_WALKS
} WalkStart;

typedef struct Conversions
{
	bool present; /* there are several kinds */

	/* By kind, and 0 for a target. */
	float rates[MAX_KINDS];	 /* the share of the pairs that it leads which convert */
	float delays[MAX_KINDS]; /* the usual days until they do; 0 if none are known */

	/* The rest serves the second stage. */
	uint32_t groups[MAX_KINDS];
	float *traits; /* items x N_KIND_TRAITS; NULL, and no walks, if every kind is a target */
	Matrix walks[N_WALKS];
} Conversions;

/*
 * The second stage's features of kinds, by what explains them.  The pair's are its chance to
 * convert, and the count and nearness of its events in each group.  The history's are each walk
 * from the pairs with a target, and from those without.  The rest are the item's traits,
 * and three of the user.
 */
#define N_KIND_OWN_FEATURES (1 + 2 * N_KIND_GROUPS)
#define N_KIND_TASTE_FEATURES (2 * N_WALKS)
#define N_KIND_ITEM_FEATURES (N_KIND_TRAITS + 3)

/* The least worth of a kind whose events count at all. */
#define LEAST_WORTH 0.05F

/* About the strength of one event of the kind, where the best target has 1. */
static inline float
kind_worth(const Kinds *kinds, uint32_t kind)
{
	return MAX(sqrtf(MIN(kinds->scales[kind], 1)), LEAST_WORTH);
}

static inline float
event_worth(const Kinds *kinds, const Events *events, uint32_t k)
{
	return events->kinds != NULL ? kind_worth(kinds, event_kind(events, k)) : 1;
}

/* What a pair's events of target kinds come to, or those of the other kinds. */
typedef struct PairPart
{
	float worth; /* the greatest; 0 if there are none */
	int64_t first;
	int64_t last;
} PairPart;

extern PairPart pair_part(const Kinds *kinds, const Events *events, const Pair *pair, bool targets);

/* Whether any kind leads the pair. */
extern bool pair_is_led(const Kinds *kinds, const Events *events, const Pair *pair);

typedef struct Model Model;

extern void archive_conversions(Archive *archive, Model *model);

#endif
