/*
 * second_stage.h
 *		The second stage: a network, and the features that it may read.
 *
 * A feature depends on the user and the item alone, never on the other candidates.
 * It is 0 where the model lacks what it measures.  The numbers are stored in models,
 * so a feature keeps its meaning, and new ones go at the end.
 */
#ifndef RECSYS_SECOND_STAGE_H
#define RECSYS_SECOND_STAGE_H

#include "core/kernels/network.h"
#include "core/model/affinities.h"
#include "core/model/conversions.h"
#include "core/model/order.h"

/* What counting says of an item. */
typedef enum Trait
{
	TRAIT_FAST_TREND, /* its decayed pairs over those expected, under three half-lives */
	TRAIT_TREND,
	TRAIT_SLOW_TREND,
	TRAIT_AGE,		/* since its first event, in paces */
	TRAIT_REPEATS,	/* the share of its pairs that span several moments */
	TRAIT_GAP,		/* the usual time between those, in paces */
	TRAIT_STRENGTH, /* the mean of its pairs', or of their ratings' distance from the mean */
	TRAIT_ACTIVITY, /* the geometric mean of its users' numbers of pairs, over that of all */
	N_TRAITS
} Trait;

/* Ways to weigh a history by the age of its steps. */
typedef enum Reading
{
	READING_LAST,
	READING_SECOND_LAST,
	READING_RECENT, /* 1 / (age + 1) */
	READING_LONG,	/* 0.93 ^ age */
	N_READINGS
} Reading;

typedef enum Feature
{
	FEATURE_ZERO,

	/* The user. */
	FEATURE_PAIRS,
	FEATURE_MOMENTS,
	FEATURE_BASKET,		/* the items of the last moment */
	FEATURE_MAINSTREAM, /* the geometric mean of FEATURE_USERS over the history */
	FEATURE_LAST_USERS, /* its mean over the last moment */
	FEATURE_HABIT,		/* the share of the steps that repeat an item */
	FEATURE_IDLE,		/* paces from the last moment to the present */
	FEATURE_USER_LENGTH,

	/* The item. */
	FEATURE_USERS, /* over the mean item's */
	FEATURE_POPULARITY,
	FEATURE_ITEM_LENGTH,
	FEATURE_TRAITS,

	/* The item as a new one: 1, and the weighted sums of its analogues' 1, users and popularity. */
	FEATURE_NEW = FEATURE_TRAITS + N_TRAITS,
	FEATURE_ANALOGUES,
	FEATURE_EXPECTED_USERS,
	FEATURE_EXPECTED_POPULARITY,

	/* The neighbours and the factors.  A link is a weight from an item of the history. */
	FEATURE_PERSONAL, /* their sum, times the multiplier */
	FEATURE_NEIGHBOURS,
	FEATURE_LINKS,
	FEATURE_BEST_LINK,
	FEATURE_LOSSES,		/* the links below 0 */
	FEATURE_CONFIDENCE, /* of support / the source's users */
	FEATURE_COSINES,	/* of support / sqrt(both items' users) */
	FEATURE_BEST_COSINE,
	FEATURE_LAST_NEIGHBOURS,
	FEATURE_RECENT_NEIGHBOURS,
	FEATURE_FACTORS,
	FEATURE_FACTOR_COSINE,
	FEATURE_FACTOR_READINGS, /* cosines with the sums of the history's unit vectors */

	/* The order. */
	FEATURE_ORDER = FEATURE_FACTOR_READINGS + N_READINGS,
	FEATURE_ORDER_COUNTS, /* by reading, then by direction */
	FEATURE_ORDER_READINGS = FEATURE_ORDER_COUNTS + N_READINGS * N_DIRECTIONS,

	/* The description. */
	FEATURE_CONTENT = FEATURE_ORDER_READINGS + N_READINGS,
	FEATURE_LAST_CONTENT,
	FEATURE_EMBEDDING,
	FEATURE_LAST_EMBEDDING,
	FEATURE_LIKENESS, /* this and the next three only of an item as a new one */
	FEATURE_KIN,
	FEATURE_BEST_LIKENESS,
	FEATURE_RECENT_LIKENESS,

	/* The user's own steps on the item. */
	FEATURE_OWN_STEPS,
	FEATURE_OWN_STRENGTH,
	FEATURE_OWN_READINGS,
	FEATURE_OWN_NEARNESS = FEATURE_OWN_READINGS + N_READINGS, /* 1 / (the last one's age + 1) */
	FEATURE_OWN_SHARE,										  /* of the moments since the first */
	FEATURE_OWN_FAST,  /* each decayed, with a half-life of 0.4 paces */
	FEATURE_OWN_SLOW,  /* of 3 paces */
	FEATURE_OWN_SINCE, /* paces since the last */
	FEATURE_OWN_DUE,   /* that, over their usual gap */
	FEATURE_ITEM_DUE,  /* or over the item's */

	/* The kinds of event, as conversions.h has them, and the user's attributes. */
	FEATURE_KIND_OWN,
	FEATURE_KIND_TASTE = FEATURE_KIND_OWN + N_KIND_OWN_FEATURES,
	FEATURE_AFFINITY = FEATURE_KIND_TASTE + N_KIND_TASTE_FEATURES,
	FEATURE_KIND_ITEM = FEATURE_AFFINITY + N_AFFINITY_FEATURES,

	N_FEATURES = FEATURE_KIND_ITEM + N_KIND_ITEM_FEATURES
} Feature;

typedef struct SecondStage
{
	float pace;	   /* the unit of time, in days; 0 if features do not read the clock */
	float *traits; /* items x N_TRAITS; NULL if the model has no second stage */
	Network network;
} SecondStage;

typedef struct Model Model;

extern void archive_second_stage(Archive *archive, Model *model);

#endif
