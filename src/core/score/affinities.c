/*
 * affinities.c
 *		What a user's attributes add to their scores.
 */
#include "core/score/affinities.h"

#include "core/score/describing.h"

void
affinities_fold_in(Scorer *scorer, Profile *profile, Row attributes, Folded *folded)
{
}

void
add_affinity_features(const Describing *work)
{
}

const FormScorer affinities_scorer = {0};
