/*
 * ensemble.h
 *		The models that auto chooses from, and their weighted sum.
 */
#ifndef RECSYS_ENSEMBLE_H
#define RECSYS_ENSEMBLE_H

#include "core/train/train.h"

typedef enum Family
{
	FAMILY_EASE,
	FAMILY_KNN,
	FAMILY_ALS,
	N_FAMILIES
} Family;

/* A family's name, and the positions in Options of the two options that every family has. */
typedef struct FamilySpec
{
	const char *name;
	size_t share;	 /* of the sum */
	size_t exponent; /* of an item's count, which multiplies the family's scores */
} FamilySpec;

extern const FamilySpec families[N_FAMILIES];

static inline double
family_share(const Options *options, Family family)
{
	return option_get(options, families[family].share);
}

/* The popularity exponent of a ranker that holds one family's part, and of their sum. */
extern double family_exponent(const Options *options, Family family);
extern double sum_exponent(const Options *options);

/* Has a search, or the user, settled every family's share? */
extern bool shares_are_set(const Options *options);

/* Is an option set that a second stage would overrule?  All three shares count as one. */
extern bool options_shape_formula(const Options *options);

/* The algorithm that predicts ratings and likes beside the sum. */
extern AlgorithmId choose_predictor(const Model *model);

/* Gives the family's options their defaults where they are not set. */
extern void family_defaults(Family family, Options *options);

/* The weights that ease, and a sum, keep for each item. */
extern uint32_t kept_weights(uint32_t n_items);

/* A part is an estimator with one family's signal, or with their sum.  This replaces its signals.
 */
extern Status part_fit(Job *job, Family family, const Log *log, const Weighting *weighting,
					   const Options *options, Estimator *part);

/* A model, yet to be prepared, that ranks by the part alone and has all else from a base. */
extern Status part_model(Job *job, const Model *base, const Estimator *part, Model *model);

#endif
