/*
 * affinities.h
 *		How much more, or less, users with an attribute like each item.
 */
#ifndef RECSYS_AFFINITIES_H
#define RECSYS_AFFINITIES_H

#include "core/model/archive.h"

/*
 * A user with attributes x is expected to like item j as if its popularity were
 *
 *		popularity_j + sum x_a weight_aj + intercept_j
 */
typedef struct Affinities
{
	Matrix weights; /* attributes by items, and last the intercepts; starts is NULL without them */
} Affinities;

#define MAX_AFFINITY 1e6F

/* The second stage's features of attributes: what they add, and that over the popularity. */
#define N_AFFINITY_FEATURES 2

typedef struct Model Model;

extern void archive_affinities(Archive *archive, Model *model);

#endif
