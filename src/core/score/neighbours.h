/*
 * neighbours.h
 *		What the files of the neighbour scorer share, and the order scorer with them.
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

/* Makes a state that is a Row of links, and returns its arrays to be filled. */
extern bool links_create(Job *job, Folded *folded, uint32_t count, uint32_t **voters,
						 float **values);

/* Adds each link's row of the targets, times the link's value. */
extern void accumulate_sums(const Matrix *targets, Row links, const Accumulator *accumulator);

/* Points to what that adds to one item, in the order of the links, and returns the number. */
extern uint32_t find_votes(Scorer *scorer, const Matrix *targets, Row links, uint32_t item,
						   const Vote **votes);

/* neighbours_users.c.  The scratch has room for twice users_kept. */
extern Shortlist find_similar_users(Scorer *scorer, const Profile *profile, const UserIndex *index,
									NeighbourScratch *scratch);

#endif
