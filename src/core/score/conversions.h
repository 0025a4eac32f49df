/*
 * conversions.h
 *		What a user's events of each kind say of an item.
 */
#ifndef RECSYS_SCORE_CONVERSIONS_H
#define RECSYS_SCORE_CONVERSIONS_H

#include "core/score/profile.h"

/* One of the profile's pairs, with the range of its events. */
extern Pair profile_pair(const Model *model, const Profile *profile, uint32_t item);

/* The chance, from 0 to 1, that the pair's events since its last target lead to another. */
extern float pending_chance(const Model *model, const Profile *profile, const Pair *pair);

#endif
