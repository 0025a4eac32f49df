/*
 * neighbours.h
 *		What the files of the neighbour scorer share.
 *
 * In every form but ITEM_SUM, a profile's state is a Row of links: the user's
 * items with their residuals, or the most similar users with their similarity.
 * An item's score combines the links that reach it.
 */
#ifndef RECSYS_SCORE_NEIGHBOURS_H
#define RECSYS_SCORE_NEIGHBOURS_H

#include "core/score/forms.h"
#include "core/similarity/shortlist.h"

/* A link's say on one item. */
typedef struct Vote
{
	uint32_t voter; /* an item of the history, or a user */
	float weight;
	float value;
} Vote;

typedef struct VoteTally
{
	double sum;
	double weight;
	uint32_t count;
} VoteTally;

/* Each array is made on first use.  Tallies and sums are zero between calls. */
typedef struct NeighbourScratch
{
	uint32_t room; /* of the next two */
	Vote *votes;
	Candidate *candidates;

	VoteTally *tallies; /* by item */
	uint32_t *tallied;

	float *sums; /* by stored user, with room for the widest kind */
} NeighbourScratch;

/* With room for at least so many votes; NULL if the job failed. */
extern NeighbourScratch *neighbour_scratch(Scorer *scorer, uint32_t room);

/* Makes the profile's state, and returns its arrays to be filled. */
extern bool links_create(Scorer *scorer, Profile *profile, uint32_t count, uint32_t **voters,
						 float **values);

/* neighbours_users.c */
extern void link_similar_users(Scorer *scorer, Profile *profile);

#endif
