/*
 * tracker.h
 *		Finds what has changed in some tables since the last look.
 */
#ifndef RECSYS_TRACKER_H
#define RECSYS_TRACKER_H

#include "pg/serve/footprint.h"
#include "pg/serve/numbering.h"

#define MAX_CHANGED_ITEMS 2048

/* The items whose rows may have changed: these, which may repeat, or all. */
typedef struct Changes
{
	bool all;
	uint32 count;
	const uint32 *items;
} Changes;

#define ALL_CHANGED ((Changes) {.all = true})

/* Is told of a newcomer that a changed page has, or had. */
typedef void (*NewcomerVisitor)(void *argument, uint32 item);

typedef struct Tracker
{
	MemoryContext context;
	List *tables;
	Numbering *numbering;
	NewcomerVisitor visitor;
	void *argument;

	/* No transaction before this was running at the last look. */
	TransactionId horizon;

	/* The visitor hears of every newcomer, unless there are too many to list. */
	bool lists_newcomers;
	size_t n_listed;
	bool is_blind; /* the last look could not read a table that has keys */

	/* Set when a change may bear on newcomers that the visitor was not told of. */
	bool missed_change;

	/* Of the last look. */
	uint64 effort; /* in pages pinned, or the like */
	uint32 changed_items[MAX_CHANGED_ITEMS];
} Tracker;

/* The tracker has a context of its own under the parent.  It has seen nothing yet. */
extern Tracker *tracker_create(MemoryContext parent, const Footprint *footprint,
							   Numbering *numbering, NewcomerVisitor visitor, void *argument);

/* Is it for the same tables, in the same storage? */
extern bool tracker_fits(const Tracker *tracker, const Footprint *footprint);

/*
 * Compares what the active snapshot sees with what that of the last look did.
 * After an error, the next look tells the visitor what is left, but its result
 * is incomplete.
 */
extern Changes tracker_look(Tracker *tracker);

#endif
