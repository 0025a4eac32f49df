/*
 * signals.h
 *		What every form of signal does for a user, and the loops over a profile's.
 *
 * A form's score for one item equals what it accumulates for that item, to the
 * last bit, and its reasons add up to its term of the formula.
 */
#ifndef RECSYS_SIGNALS_H
#define RECSYS_SIGNALS_H

#include "core/score/explain.h"
#include "core/score/profile.h"

/* What the signals make of one item, before the formula weighs it. */
typedef struct Addends
{
	float neighbours;
	float content;
	double factors;
	double repeats;
} Addends;

struct FormScorer
{
	/* Only for a personal profile.  Returns false if the signal has nothing to say. */
	bool (*fold_in)(Scorer *scorer, Profile *profile, Folded *folded);

	/* Tells the accumulator which items may gain.  NULL for factors, which have an index. */
	void (*propose)(Scorer *scorer, const Profile *profile, const Folded *folded,
					Accumulator *accumulator);
	void (*score)(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
				  Addends *addends);
	void (*explain)(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
					Explanation *explanation);
	bool accumulates; /* propose leaves every item's score in the accumulator */
};

#define DECLARE_SCORER(number, name, Data) extern const FormScorer name##_scorer;
FORMS(DECLARE_SCORER)

/* Adds every signal's score, or only those that are not accumulated. */
static inline void
signals_score(Scorer *scorer, const Profile *profile, uint32_t item, bool accumulated,
			  Addends *addends)
{
	for (const Folded *folded = profile->folded; folded->form != NULL; folded++)
		if (!accumulated || !folded->form->accumulates)
			folded->form->score(scorer, profile, folded, item, addends);
}

/*
 * regression.c: FOLD_IN_REGRESSION.  Fills profile->vector and sets
 * profile->offset.  The reasons add up to the dot product alone.
 */
extern void regression_fold_in(Scorer *scorer, Profile *profile);
extern void regression_explain(Scorer *scorer, const Profile *profile, uint32_t item,
							   Explanation *explanation);

/*
 * content.c, for a unit vector over the model's terms, which may be a newcomer's: its cosine
 * with every item of the model, and with some of any kind, whose sums lie a stride apart.
 */
extern void content_accumulate_vector(Scorer *scorer, Row vector, Accumulator *accumulator);
extern void content_add_cosines(Scorer *scorer, Row vector, const uint32_t *items, uint32_t count,
								float *cosines, size_t stride);

/* The profile as such a vector, and the reasons for its cosine with an item. */
extern Row content_taste(Scorer *scorer, const Profile *profile);
extern void content_explain_item(Scorer *scorer, const Profile *profile, uint32_t item,
								 double weight, Explanation *explanation);

#endif
