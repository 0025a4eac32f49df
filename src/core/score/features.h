/*
 * features.h
 *		What the second stage knows of a user and an item.
 */
#ifndef RECSYS_FEATURES_H
#define RECSYS_FEATURES_H

#include "core/score/signals.h"

/* The most items that are described at once. */
#define MAX_DESCRIBED 112

typedef float Features[N_FEATURES];

/* What the features share for one user. */
struct Outlook
{
	float user[FEATURE_USERS]; /* the features that come before the item's */
	int64_t present;
	float scale; /* of sums over the history, so that they grow slowly with it */

	/* The unit sums of each reading, N_READINGS rows; NULL without that form. */
	float *factor_readings;
	float *order_readings;
};

/* outlook.c: one block of the job's, for a profile that is otherwise complete. */
extern Outlook *outlook_create(Scorer *scorer, const Profile *profile);

/* The item's users, over the mean item's. */
static inline float
relative_users(const Model *model, uint32_t item)
{
	return (float) model->item_users[item] * ((float) model->items.count / (float) model->n_pairs);
}

static inline float
paces_between(const Model *model, int64_t from, int64_t to)
{
	return (float) (((double) to - (double) from) /
					(model->second_stage.pace * MICROSECONDS_PER_DAY));
}

/*
 * Describes distinct items to a profile that has an outlook.  An item's features are
 * the same to the last bit, whichever others come with it.  Returns rows of the
 * scorer's, which last until its next call; NULL if the job failed.
 */
extern Features *features_of_items(Scorer *scorer, const Profile *profile, const uint32_t *items,
								   uint32_t count);

/*
 * features_content.c: the network takes an item either as it is known, or as if it were new.
 * Each of these blanks what belongs to the other view.  What only users could tell of a new item
 * is unknown, which the network takes for the usual: 0 would be worse than any item that it has
 * met.
 */
extern void features_as_known(Features features);
extern void features_as_new(Features features);

#endif
