/*
 * network.h
 *		Trains the second stage's network on lists with known hits.
 *
 * The users fall into groups, and each member learns from all groups but its own.  So
 * every user can be judged by a member that never saw them.  The network that serves
 * is the mean of the members, which is steadier than any one.
 */
#ifndef RECSYS_TRAIN_NETWORK_H
#define RECSYS_TRAIN_NETWORK_H

#include "core/score/features.h"

#define MEMBERS 2
#define MEMBER_UNITS 32

/*
 * The rows are candidates, then arbitrary items, then hits that the first stage missed.
 * The candidates compete with the arbitrary items, and so, apart, do the missed.
 */
typedef struct Example
{
	uint32_t group;
	uint32_t n_candidates;
	uint32_t n_arbitrary;
	uint32_t n_rows;
	uint32_t relevant; /* the user's items, be they among the rows or not */
	float weight;	   /* of the candidates' contest */
	float level;	   /* what the logarithm of the sum of its scores should be */

	/* By row: 0 for a hit; otherwise how many items that are no hits it stands for. */
	uint8_t *misses;
	int16_t *inputs; /* rows x the network's inputs */
} Example;

static inline uint32_t
user_group(uint32_t user)
{
	return user % MEMBERS;
}

/* Makes a network without inputs or units, and with room for all the members'. */
extern Status network_create(Job *job, Network *network);

/* Makes one with an input for each feature that varies in the sample. */
extern Status network_choose_inputs(Job *job, const Features *sample, size_t count,
									Network *network);

/*
 * Returns the loss of an example, and adds its gradient to the weights and outputs of
 * another network.  The scratch holds MAX_DESCRIBED rows of inputs, and as many of units.
 */
extern double example_gradient(const Network *network, const Example *example, float *scratch,
							   const Network *gradient);

/* The logit of each of an example's candidates. */
extern void example_logits(const Network *network, const Example *example, float *logits);

/* Each member starts as a copy of the network without units. */
extern Status members_learn(Job *job, const Example *examples, size_t count, uint64_t seed,
							Network members[MEMBERS]);

/* Puts their mean in a network from network_create. */
extern void members_merge(const Network members[MEMBERS], Network *network);

#endif
