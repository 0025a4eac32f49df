/*
 * formula.h
 *		The score of one item: the formula of estimator.h.
 */
#ifndef RECSYS_FORMULA_H
#define RECSYS_FORMULA_H

#include "core/score/signals.h"

/* What placed an item in a list. */
typedef enum Basis
{
	BASIS_PERSONAL,
	BASIS_CONTENT,
	BASIS_POPULAR,
	BASIS_NEW,
	BASIS_EXPLORE
} Basis;

typedef struct Ranked
{
	double score;
	uint32_t item;
	Basis basis;
} Ranked;

/* The addends of the formula, before the link. */
typedef struct Terms
{
	double prior;	   /* weighted, with the user's offset */
	double personal;   /* p */
	double multiplied; /* what the multiplier adds to p */
	double content;
	double repeat;
	double twin; /* takes back what a twin of a disliked item has gained */
} Terms;

extern Terms formula_terms(const Model *model, const Profile *profile, uint32_t item,
						   const Addends *addends);
extern Ranked terms_ranked(const Model *model, const Profile *profile, uint32_t item,
						   const Terms *terms);
extern double terms_sum(const Terms *terms);

/* link_invert gives the least sum whose score could reach the given one. */
extern double link_apply(const Model *model, const Link *link, double sum);
extern double link_invert(const Model *model, const Link *link, double score);

/*
 * The score that a list gives the item, for a profile of model_ranker.  Here and
 * below it may be a newcomer, or NO_INDEX for one of which nothing is known.
 */
extern double score_item(Scorer *scorer, const Profile *profile, uint32_t item);

/* The same before any second stage. */
extern Ranked formula_item(Scorer *scorer, const Profile *profile, uint32_t item);

/* The same for several newcomers, which is quicker. */
extern void formula_newcomers(Scorer *scorer, const Profile *profile, const uint32_t *items,
							  uint32_t count, Ranked *ranked);

/* A rating, a probability or a score, for a profile of model_predictor. */
extern double predict_item(Scorer *scorer, const Profile *profile, uint32_t item);

/* The reasons that add up to score_item.  A new item's latent content is one term, NO_INDEX. */
extern Status explain_item(Scorer *scorer, const Profile *profile, uint32_t item,
						   Explanation *explanation);

extern const char *basis_name(Basis basis);

#endif
