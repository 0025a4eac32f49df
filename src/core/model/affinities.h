/*
 * affinities.h
 *		How much more, or less, users with an attribute like each item.
 */
#ifndef RECSYS_AFFINITIES_H
#define RECSYS_AFFINITIES_H

#include "core/model/archive.h"

typedef struct Affinities
{
	Matrix weights; /* attributes by items; starts is NULL without them */
} Affinities;

/* The second stage's features of attributes. */
#define N_AFFINITY_FEATURES 1

typedef struct Model Model;

extern void archive_affinities(Archive *archive, Model *model);

#endif
