/*
 * profile.h
 *		A user's history, folded into one estimator of a model.
 */
#ifndef RECSYS_PROFILE_H
#define RECSYS_PROFILE_H

#include "core/model/model.h"

typedef struct Accumulator Accumulator;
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
	Accumulator *accumulator; /* made on first use */
	void *neighbour_scratch;  /* each form's own, made on first use */
	void *content_scratch;
} Scorer;

/* A profile stays valid while others are made, and outlives its events. */
typedef struct Profile
{
	const Estimator *estimator; /* the model's fallback, unless personal */
	uint32_t user;				/* in the model's stored history, or NO_INDEX */

	/* Whether the history says anything; if not, popularity alone ranks. */
	bool personal;

	/* The pairs, by rising item. */
	uint32_t count;
	uint32_t *items;
	float *values;	  /* net weights or ratings */
	float *strengths; /* times their decay; not above 0 for a dislike */
	float *repeats;	  /* own counts; NULL if the estimator has no use */

	/* The other items that the user has had, in no order. */
	uint32_t n_returned;
	uint32_t *returned;

	/* The estimator's weights, as they suit this history. */
	float prior_weight;
	float content_weight;
	float cold_weight;

	/* What the forms make of them.  Each state is one block of the job's. */
	double offset;	/* starts as the user's bias for a predictor, else 0 */
	float *vector;	/* PADDED(rank), or NULL without factors */
	bool by_cosine; /* for similar items: divide by each item's length */
	void *neighbour_state;
	void *content_state;
	Twins *twins; /* of the disliked items; may be NULL */
} Profile;

static inline Scorer
scorer_for(Job *job, const Model *model)
{
	return (Scorer){.job = job, .model = model};
}

/*
 * Folds in sorted events, whose items are the model's.  The estimator is
 * model_ranker's for lists and explanations, and model_predictor's for
 * predictions.  Returns NULL if the job failed.
 */
extern Profile *profile_create(Scorer *scorer, const Estimator *estimator, const Events *events,
							   uint32_t user);
extern void profile_free(Scorer *scorer, Profile *profile);

static inline Row
profile_pairs(const Profile *profile)
{
	return (Row){profile->count, profile->items, profile->values};
}

/* The position of the item among the pairs, or -1. */
static inline int64_t
profile_find(const Profile *profile, uint32_t item)
{
	return row_find(profile_pairs(profile), item);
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
