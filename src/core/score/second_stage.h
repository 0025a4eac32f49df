/*
 * second_stage.h
 *		The second stage's score, which is exp(logit), and its reasons.
 *
 * These are for a profile that has an outlook.
 */
#ifndef RECSYS_SCORE_SECOND_STAGE_H
#define RECSYS_SCORE_SECOND_STAGE_H

#include "core/score/features.h"

/* As features_of_items.  An unknown item without a description scores 0, and no other does. */
extern void second_stage_scores(Scorer *scorer, const Profile *profile, const Network *network,
								const uint32_t *items, uint32_t count, double *scores);

extern Status second_stage_explain(Scorer *scorer, const Profile *profile, uint32_t item,
								   Explanation *explanation);

static inline bool
network_has_say(const Network *network, const Profile *profile)
{
	return profile->outlook != NULL && network->n_units > 0;
}

#endif
