/*
 * numbering.h
 *		Numbers for the items that statements meet.
 *
 * The model's items keep their indexes.  A newcomer, which is an item that the
 * model has never seen, gets the next number after them.  It keeps that from
 * one statement to the next, until the numbering is made anew.
 */
#ifndef RECSYS_NUMBERING_H
#define RECSYS_NUMBERING_H

#include "core/data/dictionary.h"

typedef struct Numbering
{
	const Ids *known;

	MemoryContext home; /* holds the newcomers' bytes, and their job */
	Job *own_job;		/* made for the first newcomer, as is the dictionary */
	Dictionary *dictionary;
	Id *newcomers;
	uint32 n_newcomers;
	uint32 capacity;
	size_t stray_bytes; /* taken by ids that need not be in the catalogue */
	uint64 most_met;	/* in any one statement */
	bool is_torn;		/* an error came while one was being added */

	/* The statement's. */
	Job *job;
	MemoryContext context;
	uint64 n_met;  /* newcomers, with repeats */
	uint32 *named; /* the newcomers that came from elsewhere than the catalogue; they may repeat */
	uint32 n_named;
	uint32 named_capacity;
} Numbering;

extern void numbering_begin(Numbering *numbering, Job *job, MemoryContext context);

/* Should it be made anew before the next statement? */
extern bool numbering_is_worn(const Numbering *numbering);

/* The label of an id from the catalogue becomes the one that is shown. */
extern uint32 numbering_add_newcomer(Numbering *numbering, const Id *id, bool from_catalogue);

static inline uint32
numbering_add(Numbering *numbering, const Id *id, bool from_catalogue)
{
	uint32 item = ids_find(numbering->known, id);

	return item != NO_INDEX ? item : numbering_add_newcomer(numbering, id, from_catalogue);
}

static inline bool
is_newcomer(const Numbering *numbering, uint32 item)
{
	return item >= numbering->known->count;
}

static inline Id
numbering_id(const Numbering *numbering, uint32 item)
{
	if (is_newcomer(numbering, item))
		return numbering->newcomers[item - numbering->known->count];
	return ids_get(numbering->known, item);
}

/* Sorts items by their ids and drops repeats; returns how many are left. */
extern uint32 numbering_sort(const Numbering *numbering, uint32 *items, uint32 count);

#endif
