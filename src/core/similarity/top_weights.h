/*
 * top_weights.h
 *		The largest weights in every row of a matrix that is never stored.
 *
 * Each pair of subjects is met once, in the row of the later one, and gives a
 * weight in each direction.  The thread that has the row collects its weights
 * privately, and sends each opposite weight to the other subject's list under
 * that list's lock.  Few get so far, because the thread remembers the floor
 * that it last saw on every list.
 */
#ifndef RECSYS_TOP_WEIGHTS_H
#define RECSYS_TOP_WEIGHTS_H

#include "core/model/neighbours.h"
#include "core/similarity/shortlist.h"

#define OUTBOX_SIZE 64

typedef struct SharedList SharedList;

/* A weight on its way to another subject's list. */
typedef struct Letter
{
	uint32_t subject;
	Candidate candidate;
} Letter;

/* One thread's way into the lists, on cache lines of its own. */
typedef struct __attribute__((aligned(64))) Sifter
{
	Shortlist own;	   /* of the row in hand */
	SharedList *lists; /* NULL if the opposite weights are not wanted */
	float *floors;	   /* by subject, padded: the floor's magnitude... */
	int32_t *ties;	   /* ...and its index */
	uint32_t n_letters;
	Letter outbox[OUTBOX_SIZE];
} Sifter;

typedef struct TopWeights
{
	uint32_t n_subjects;
	SharedList *lists;
	Candidate *candidates;
	Sifter *sifters; /* by thread */
} TopWeights;

/* bounds, unless NULL, has the most weights that each subject may be offered. */
extern Status top_weights_create(Job *job, uint32_t n_subjects, uint32_t kept,
								 const uint32_t *bounds, TopWeights *top);

/*
 * Consumes the lists, and makes weights of the form NEIGHBOURS_ITEM_SUM in
 * which subject s is the item order[s].  NULL keeps the numbers.
 */
extern Status top_weights_finish(Job *job, TopWeights *top, const uint32_t *order,
								 bool with_supports, Neighbours *neighbours);

/* Empties the outbox. */
extern void sifter_deliver(Sifter *sifter);

/* Hands in the private list as the subject's, and empties it. */
extern void sifter_close_row(Sifter *sifter, uint32_t subject);

/* Offers a weight to the list of a subject other than the one in hand. */
static inline void
sifter_send(Sifter *sifter, uint32_t subject, Candidate candidate)
{
	sifter->outbox[sifter->n_letters++] = (Letter){subject, candidate};
	if (sifter->n_letters == OUTBOX_SIZE)
		sifter_deliver(sifter);
}

#endif
