/*
 * affinities.h
 *		What a user's attributes add to their scores.
 */
#ifndef RECSYS_SCORE_AFFINITIES_H
#define RECSYS_SCORE_AFFINITIES_H

#include "core/score/signals.h"

/*
 * For a profile of a ranker or of the fallback that is otherwise complete, but for its outlook.
 * If the attributes have a say, this fills the entry that ends its signals, and ends them anew.
 */
extern void affinities_fold_in(Scorer *scorer, Profile *profile, Row attributes, Folded *folded);

extern const FormScorer affinities_scorer;

#endif
