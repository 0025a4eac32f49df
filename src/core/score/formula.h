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

/* The score that a list gives the item, for a profile of model_ranker. */
extern Ranked score_item(Scorer *scorer, const Profile *profile, uint32_t item);

/*
 * The same for an item that the model has never seen, from its content vector,
 * which may be empty.  The result's item is NO_INDEX.
 */
extern Ranked score_new_item(Scorer *scorer, const Profile *profile,
							 Row vector);

/*
 * A rating, a probability or a score, for a profile of model_predictor.  The
 * item may be NO_INDEX, and is then described by the vector, if not empty.
 */
extern double predict_item(Scorer *scorer, const Profile *profile,
						   uint32_t item, Row vector);

extern const char *basis_name(Basis basis);

#endif
