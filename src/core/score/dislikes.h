/*
 * dislikes.h
 *		What a ranker makes of the low ratings in a history.
 */
#ifndef RECSYS_DISLIKES_H
#define RECSYS_DISLIKES_H

#include "core/score/profile.h"

/* The strength of a pair of a history, before its decay. */
extern float history_strength(const Model *model, float value);

/* Limits the negative strengths of a ranker's profile, and finds its twins. */
extern void dislikes_fold_in(Scorer *scorer, Profile *profile);

/* The disliked item of which this one is a twin, or NO_INDEX. */
extern uint32_t disliked_twin(const Profile *profile, uint32_t item);

#endif
