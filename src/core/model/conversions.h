/*
 * conversions.h
 *		How other kinds of event lead to the target.
 */
#ifndef RECSYS_CONVERSIONS_H
#define RECSYS_CONVERSIONS_H

#include "core/model/archive.h"

typedef struct Conversions
{
	bool present;
} Conversions;

/* The second stage's features of kinds, in three groups: the item's, the history's and the pair's.
 */
#define N_KIND_ITEM_FEATURES 1
#define N_KIND_TASTE_FEATURES 1
#define N_KIND_OWN_FEATURES 1

typedef struct Model Model;

extern void archive_conversions(Archive *archive, Model *model);

#endif
