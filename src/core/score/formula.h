/*
 * formula.h
 *		The score of one item: the formula of model.h.
 */
#ifndef RECSYS_FORMULA_H
#define RECSYS_FORMULA_H

#include "core/score/profile.h"

/* What placed an item in a list. */
typedef enum Basis
{
	BASIS_PERSONAL,
	BASIS_CONTENT,
	BASIS_POPULAR,
	BASIS_NEW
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
	double prior;	 /* weighted, with the user's offset */
	double personal; /* p */
	double trend;	 /* what the trend adds to p */
	double content;
	double repeat;
	double twin; /* takes back what a twin of a disliked item has gained */
} Terms;

/* The terms, given what the neighbour and content forms make of the item. */
extern Terms formula_terms(const Model *model, const Profile *profile, uint32_t item,
						   float neighbours, float content);

/* The same, asking those forms, for an item of the model or for a new one's content vector. */
extern Terms item_terms(Scorer *scorer, const Profile *profile, uint32_t item);
extern Terms new_item_terms(Scorer *scorer, const Profile *profile, Row vector);

extern Ranked terms_ranked(const Model *model, const Profile *profile, uint32_t item,
						   const Terms *terms);
extern double terms_sum(const Terms *terms);

/* link_invert gives the least sum whose score could reach the given one. */
extern double link_apply(const Model *model, const Link *link, double sum);
extern double link_invert(const Model *model, const Link *link, double score);

/* The weight of the item's content; 0 if the model has none. */
extern float content_weight(const Model *model, const Profile *profile, uint32_t item);
extern float new_item_weight(const Model *model, const Profile *profile);

/* The score that a list gives the item, for a profile of model_ranker. */
extern Ranked score_item(Scorer *scorer, const Profile *profile, uint32_t item);

/*
 * The same for an item that the model has never seen, from its content vector,
 * which may be empty.  The result's item is NO_INDEX.
 */
extern Ranked score_new_item(Scorer *scorer, const Profile *profile, Row vector);

/*
 * A rating, a probability or a score, for a profile of model_predictor.  The
 * item may be NO_INDEX, and is then described by the vector, if not empty.
 */
extern double predict_item(Scorer *scorer, const Profile *profile, uint32_t item, Row vector);

extern const char *basis_name(Basis basis);

#endif
