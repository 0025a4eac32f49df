/*
 * numbering.h
 *		Numbers for the items that a statement meets.
 *
 * The model's items keep their indexes.  A newcomer, which is an item that the
 * model has never seen, gets the next number after them, for one statement.
 */
#ifndef RECSYS_NUMBERING_H
#define RECSYS_NUMBERING_H

#include "core/data/dictionary.h"

typedef struct Numbering
{
	Job *job; /* the statement's */
	const Ids *known;
	Dictionary *dictionary; /* of the newcomers, made for the first */
	Id *newcomers;
	uint32 n_newcomers;
	uint32 capacity;
	MemoryContext context; /* holds their bytes */
} Numbering;

/* With relabel, the id's label becomes the one that is shown. */
extern uint32 numbering_add_newcomer(Numbering *numbering, const Id *id, bool relabel);

static inline uint32
numbering_add(Numbering *numbering, const Id *id, bool relabel)
{
	uint32 item = ids_find(numbering->known, id);

	return item != NO_INDEX ? item : numbering_add_newcomer(numbering, id, relabel);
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
