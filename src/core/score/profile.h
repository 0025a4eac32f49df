/*
 * profile.h
 *		A user's history, folded into one estimator of a model.
 */
#ifndef RECSYS_PROFILE_H
#define RECSYS_PROFILE_H

#include "core/model/description.h"
#include "core/model/model.h"
#include "core/score/accumulator.h"
#include "core/score/trail.h"

typedef struct FeatureScratch FeatureScratch;
typedef struct FormScorer FormScorer;
typedef struct Outlook Outlook;
typedef struct Prospects Prospects;
typedef struct Twins Twins;

/*
 * The scratch space for scoring one prepared model on one thread.  Scorers
 * allocate from their job, and report failure through it; they never call its
 * hooks.  After a failure, discard the scorer.
 */
typedef struct Scorer
{
	Job *job;
	const Model *model;
	const Newcomers *newcomers; /* NULL for none */
	Accumulator accumulator;
	void *scratch[N_FORMS]; /* each form's own, made on first use */
	FeatureScratch *features;
	struct Likeness *likenesses; /* by item; all 0 between calls */
	float *by_item;				 /* see scorer_by_item */
	Prospects *prospects;		 /* the items that exploration may draw */
} Scorer;

typedef struct UserHistory
{
	Events events;		  /* with the model's items, sorted */
	Events newer;		  /* with other items, each one's together */
	uint32_t stored_user; /* in the model's stored history, or NO_INDEX */
	Events visit;		  /* those of the events that a caller gave as a visit, in any order */
	Row attributes;		  /* over the model's; empty if none is known */
} UserHistory;

/* What one signal has made of a history. */
typedef struct Folded
{
	const FormScorer *form;
	const Signal *signal;
	void *state; /* NULL, or one block of the job's */
} Folded;

/* A profile stays valid while others are made, and copies what it is given. */
typedef struct Profile
{
	const Estimator *estimator; /* the model's fallback or rises, unless personal */
	uint32_t user;				/* in the model's stored history, or NO_INDEX */

	/* Whether the history says anything; if not, popularity alone ranks. */
	bool personal;

	/* The events, by item and then time.  Their ages count from the anchor. */
	Events events;
	int64_t anchor;

	/* The pairs, by rising item. */
	uint32_t count;
	uint32_t *items;
	float *values;	  /* net weights or ratings */
	float *strengths; /* times their decay; not above 0 for a dislike */

	bool *aside; /* none of the pair's events is of a target kind; NULL if all have one */

	uint32_t *sources; /* the item that each stands in for, or NO_INDEX; NULL if none does */

	bool reranked; /* a second stage will order its candidates */
	bool faded;	   /* the history gives way to a visit, which no second stage has learnt */

	/* Only for a ranker with order or a second stage. */
	Trail trail;
	uint32_t *ages;	  /* by pair, of its latest step; past the oldest if it has none */
	Outlook *outlook; /* NULL if the second stage has no say on this history */

	/* The pairs with newcomers that have a description, as their numbers and values. */
	Row newer;

	/* The other items that the user has had, in no order. */
	uint32_t n_returned;
	uint32_t *returned;

	/* The estimator's weights, as they suit this history. */
	float prior_weight;
	float content_weight;
	float cold_weight;

	double offset; /* starts as the user's bias for a predictor, else 0 */
	Twins *twins;  /* of the disliked items; may be NULL */

	/* The user's vector, PADDED(rank) long, and the items'; or NULL. */
	float *vector;
	const Factors *factors;
	bool by_cosine; /* for similar items: divide by each item's length */

	Folded folded[MAX_SIGNALS + 3]; /* the signals that have a say; ended by one without a form */
} Profile;

static inline Scorer
scorer_for(Job *job, const Model *model)
{
	return (Scorer) {.job = job, .model = model};
}

/* A float for each of the model's items, all 0 between uses; NULL if the job failed. */
static inline float *
scorer_by_item(Scorer *scorer)
{
	if (scorer->by_item == NULL)
		scorer->by_item = NEW_ZERO(scorer->job, float, scorer->model->items.count);
	return scorer->by_item;
}

/*
 * The estimator is model_ranker's for lists and explanations, and
 * model_predictor's for predictions.  The model's rises take an empty history.
 * Returns NULL if the job failed.
 */
extern Profile *profile_create(Scorer *scorer, const Estimator *estimator,
							   const UserHistory *history);
extern void profile_free(Scorer *scorer, Profile *profile);

static inline Row
profile_pairs(const Profile *profile)
{
	return (Row) {profile->count, profile->items, profile->values};
}

/* The position of the item among the pairs, or -1. */
static inline int64_t
profile_find(const Profile *profile, uint32_t item)
{
	return row_find(profile_pairs(profile), item);
}

/* The profile's signal of a form, or NULL. */
static inline const Folded *
profile_folded(const Profile *profile, const FormScorer *form)
{
	for (const Folded *folded = profile->folded; folded->form != NULL; folded++)
		if (folded->form == form)
			return folded;
	return NULL;
}

/* What order leaves of a pair's strength and of its own counts; 1 without order. */
extern float profile_recency(const Model *model, const Profile *profile, uint32_t pair);

/* The weight of the item's content; 0 if the model has none. */
static inline float
content_weight(const Model *model, const Profile *profile, uint32_t item)
{
	if (!content_present(&model->content))
		return 0;
	return item_is_cold(model, item) ? profile->cold_weight : profile->content_weight;
}

/* Whether a pair is not the user's own, but stands in for an item that is new. */
static inline bool
profile_stands_in(const Profile *profile, uint32_t pair)
{
	return profile->sources != NULL && profile->sources[pair] != NO_INDEX;
}

/* As profile_find, among the user's own pairs. */
static inline int64_t
profile_own_pair(const Profile *profile, uint32_t item)
{
	int64_t pair = profile_find(profile, item);

	return pair >= 0 && profile_stands_in(profile, (uint32_t) pair) ? -1 : pair;
}

/* Whether a pair counts as had, which takes an event of a target kind. */
static inline bool
profile_had_pair(const Profile *profile, uint32_t pair)
{
	return (profile->aside == NULL || !profile->aside[pair]) && !profile_stands_in(profile, pair);
}

/* Whether the user has had the item, be it kept or returned. */
extern bool profile_has_had(const Profile *profile, uint32_t item);

/* The user's bias under the model's baseline. */
static inline double
profile_bias(const Model *model, const Profile *profile)
{
	return user_offset(model, CENTERING_BASELINE, profile_pairs(profile));
}

#endif
