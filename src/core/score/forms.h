/*
 * forms.h
 *		What each form of model contributes to the formula.
 *
 * A form is called only if the profile's estimator has it, and only for a
 * personal profile.  Its score for one item equals what it accumulates for
 * that item, to the last bit, and its reasons add up to that score.
 */
#ifndef RECSYS_FORMS_H
#define RECSYS_FORMS_H

#include "core/score/accumulator.h"
#include "core/score/explain.h"

/* factors.c: fills profile->vector. */
extern void factors_fold_in(Scorer *scorer, Profile *profile);
extern void factors_explain(Scorer *scorer, const Profile *profile, uint32_t item,
							Explanation *explanation);

/*
 * regression.c: FOLD_IN_REGRESSION.  Fills profile->vector and sets
 * profile->offset.  The reasons add up to the dot product alone.
 */
extern void regression_fold_in(Scorer *scorer, Profile *profile);
extern void regression_explain(Scorer *scorer, const Profile *profile, uint32_t item,
							   Explanation *explanation);

/*
 * neighbours.c: the neighbour forms.  Under a predictor they give what is to
 * be added to the prior and the offset, and 0 where no neighbour applies.
 */
extern void neighbours_fold_in(Scorer *scorer, Profile *profile);
extern float neighbours_score(Scorer *scorer, const Profile *profile, uint32_t item);
extern void neighbours_accumulate(Scorer *scorer, const Profile *profile, Accumulator *accumulator);
extern void neighbours_explain(Scorer *scorer, const Profile *profile, uint32_t item,
							   Explanation *explanation);

/*
 * content.c: cosines with the user's Rocchio profile.  Where the profile's
 * content_weight is 0, only cold items need be accumulated.  The reasons are
 * multiplied by weight.
 */
extern void content_fold_in(Scorer *scorer, Profile *profile);
extern float content_score(Scorer *scorer, const Profile *profile, uint32_t item);
extern void content_accumulate(Scorer *scorer, const Profile *profile, Accumulator *accumulator);
extern void content_explain(Scorer *scorer, const Profile *profile, uint32_t item, double weight,
							Explanation *explanation);

/*
 * The same for a unit vector over the model's terms, which may be an item's
 * that the model has never seen: its cosine with the profile and the reasons
 * for that, its cosine with every item, and with another such vector.
 */
extern float content_score_vector(Scorer *scorer, const Profile *profile, Row vector);
extern void content_explain_vector(Scorer *scorer, const Profile *profile, Row vector,
								   double weight, Explanation *explanation);
extern void content_accumulate_vector(Scorer *scorer, Row vector, Accumulator *accumulator);
extern float content_cosine(Row a, Row b);

#endif
