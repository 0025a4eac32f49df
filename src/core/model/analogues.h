/*
 * analogues.h
 *		New items, as sums of the known items that are described most like them.
 *
 * An item's analogues have the weights of a kernel ridge regression.  With those, their
 * strengths in a history add up to the item's likeness, which estimates its own.
 */
#ifndef RECSYS_ANALOGUES_H
#define RECSYS_ANALOGUES_H

#include "core/model/archive.h"

#define MAX_ANALOGUES 32
#define MAX_ANALOGUE_WEIGHT 2
#define LEAST_NOVELTY 0.01F

typedef struct Analogues
{
	Matrix weights;	   /* row j has the analogues of j; starts is NULL without them */
	float *novelties;  /* by item, from 0 to 1: how far it is taken for new */
	float novelty;	   /* multiplies those, and is that of a newcomer */
	float least_share; /* of its likeness that an item gets, where its novelty is less */

	/* In a history of n likes, p gains weight * n ^ exponent for each unit of likeness. */
	float weight;
	float exponent;

	/* Derived: the transpose of the weights. */
	Matrix targets;
} Analogues;

typedef struct Model Model;

extern void archive_analogues(Archive *archive, Model *model);
extern Status analogues_prepare(Job *job, Analogues *analogues);

static inline bool
analogues_present(const Analogues *analogues)
{
	return analogues->weights.starts != NULL;
}

#endif
