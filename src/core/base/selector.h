/*
 * selector.h
 *		Fills a shortlist for every subject, from many threads.
 *
 * Each pair of subjects is met once, in the row of the later one, and gives a
 * weight in each direction.  The thread that has the row collects its weights
 * privately, and sends each opposite weight to the other subject's list under
 * that list's lock.  Few get so far, because the thread remembers the floor
 * that it last saw on every list.
 */
#ifndef RECSYS_SELECTOR_H
#define RECSYS_SELECTOR_H

#include <stdatomic.h>

#include "core/base/shortlist.h"

#define OUTBOX_SIZE 64

typedef struct SharedList
{
	Shortlist list;
	atomic_bool locked;
	atomic_uint count; /* the list's, for reading without the lock */
} SharedList;

/* A weight on its way to another subject's list. */
typedef struct Letter
{
	uint32_t subject;
	Candidate candidate;
} Letter;

/* One thread's way into the lists, on cache lines of its own. */
typedef struct __attribute__((aligned(64))) Selector
{
	Shortlist own;	   /* of the row in hand */
	SharedList *lists; /* NULL if the opposite weights are not wanted */
	float *floors;	   /* by subject, padded: the floor's magnitude... */
	int32_t *ties;	   /* ...and its index */
	uint32_t n_letters;
	Letter outbox[OUTBOX_SIZE];
} Selector;

/* Empties the outbox. */
extern void selector_deliver(Selector *selector);

/* Hands in the private list as the subject's, and empties it. */
extern void selector_close_row(Selector *selector, uint32_t subject);

/* Offers a weight to the list of a subject other than the one in hand. */
static inline void
selector_send(Selector *selector, uint32_t subject, Candidate candidate)
{
	selector->outbox[selector->n_letters++] = (Letter) {subject, candidate};
	if (selector->n_letters == OUTBOX_SIZE)
		selector_deliver(selector);
}

#endif
