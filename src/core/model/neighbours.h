/*
 * neighbours.h
 *		The neighbour forms: sparse item-item weights, and user neighbours.
 */
#ifndef RECSYS_NEIGHBOURS_H
#define RECSYS_NEIGHBOURS_H

#include "core/model/archive.h"

/* These numbers are stored in models. */
typedef enum NeighbourForm
{
	NEIGHBOURS_NONE = 0,
	NEIGHBOURS_ITEM_SUM = 1,  /* p_j = sum over the history of x_i w_ij */
	NEIGHBOURS_ITEM_MEAN = 2, /* a weighted mean of the user's residuals */
	NEIGHBOURS_USER_SUM = 3,  /* the strengths of similar users */
	NEIGHBOURS_USER_MEAN = 4, /* a weighted mean of their residuals */
	NEIGHBOUR_FORMS
} NeighbourForm;

typedef struct Neighbours
{
	uint32_t form; /* a NeighbourForm */

	/* The item forms: row i holds the items most like i, never i itself. */
	Matrix weights;
	uint32_t *supports; /* users in common, per weight; NULL if unknown */
} Neighbours;

/* Frees the weights and supports of a result that is not needed. */
extern void neighbours_free(Job *job, Neighbours *neighbours);

typedef struct Model Model;

extern void archive_neighbours(Archive *archive, const Model *model,
							   Neighbours *neighbours);
extern Status neighbours_prepare(Job *job, const Model *model,
								 Neighbours *neighbours);

#endif
