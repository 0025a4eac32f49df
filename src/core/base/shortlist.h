/*
 * shortlist.h
 *		The best few of very many weights, in no order.
 *
 * Candidates are appended, and when the room is used up the worst are cut off
 * together.  That costs a few instructions a candidate and next to no
 * mispredicted branch, where a heap pays for one at every level.
 */
#ifndef RECSYS_SHORTLIST_H
#define RECSYS_SHORTLIST_H

#include <string.h>

#include "core/base/job.h"

/*
 * The key is a weight's magnitude above the complement of its index.  Keys are
 * therefore unique, and what is kept does not depend on the order of arrival.
 */
typedef struct __attribute__((packed, aligned(4))) Candidate
{
	uint64_t key;
	uint32_t support : 31;
	uint32_t negative : 1;
} Candidate;

typedef struct Shortlist
{
	Candidate *candidates;
	uint64_t floor; /* only a greater key can enter */
	uint32_t count;
	uint32_t kept;
	uint32_t room; /* above kept, or else enough for all that will be offered */
} Shortlist;

/* Cuts the list to the kept best. */
extern void shortlist_cut(Shortlist *list);

/* An empty list, which takes no weight of 0. */
static inline Shortlist
shortlist_in(Candidate *candidates, uint32_t kept, uint32_t room)
{
	return (Shortlist) {candidates, UINT32_MAX, 0, kept, room};
}

static inline void
shortlist_offer(Shortlist *list, Candidate candidate)
{
	if (candidate.key <= list->floor)
		return;
	list->candidates[list->count++] = candidate;
	if (list->count == list->room)
		shortlist_cut(list);
}

static inline Candidate
candidate_of(float weight, uint32_t index, uint32_t support)
{
	uint32_t bits;

	memcpy(&bits, &weight, sizeof(bits));
	return (Candidate) {(uint64_t) (bits & INT32_MAX) << 32 | ~index, support, bits >> 31};
}

static inline uint32_t
key_index(uint64_t key)
{
	return ~(uint32_t) key;
}

static inline float
key_magnitude(uint64_t key)
{
	uint32_t bits = key >> 32;
	float magnitude;

	memcpy(&magnitude, &bits, sizeof(bits));
	return magnitude;
}

static inline float
candidate_weight(Candidate candidate)
{
	return candidate.negative ? -key_magnitude(candidate.key) : key_magnitude(candidate.key);
}

#endif
