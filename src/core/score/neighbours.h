/*
 * neighbours.h
 *		What the files of the neighbour scorer share.
 *
 * In every form but ITEM_SUM, the folded state is a Row of links: the user's
 * items with their residuals, or the most similar users with their similarity.
 * An item's score combines the links that reach it.
 */
#ifndef RECSYS_SCORE_NEIGHBOURS_H
#define RECSYS_SCORE_NEIGHBOURS_H

#include "core/base/shortlist.h"
#include "core/score/signals.h"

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

static inline uint32_t
users_kept(const UserIndex *index)
{
	return MAX(MIN(index->measure.settings.neighbours, index->compared.n_columns), 1);
}

/* neighbours_users.c.  The scratch has room for twice users_kept. */
extern Shortlist find_similar_users(Scorer *scorer, const Profile *profile, const UserIndex *index,
									NeighbourScratch *scratch);

#endif
