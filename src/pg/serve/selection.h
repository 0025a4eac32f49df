/*
 * selection.h
 *		The best of the eligible items: a list that is filtered before it is cut.
 */
#ifndef RECSYS_SELECTION_H
#define RECSYS_SELECTION_H

#include "core/score/rank.h"
#include "pg/serve/call.h"

/* Whom or what a list is for. */
typedef struct Subject
{
	const Profile *profile; /* NULL for the items like one */
	Events newer;			/* the user's, with newcomers */
	NamedItem like;
} Subject;

typedef struct ItemSet
{
	uint32 *items;
	uint32 count;
} ItemSet;

/* Which items are eligible, and how many are wanted. */
typedef struct Selection
{
	Request request;   /* for the model's items */
	ItemSet among_new; /* those available, in the order of their ids */
	ItemSet exclude_new;
	Availability *availability; /* NULL without a catalogue */
} Selection;

/* From the call's among, exclude and include_seen; lasts as the current context does. */
extern Selection selection_read(const Call *call, uint32 count);

/* Asks the catalogue all that lists could need, so that any thread may make them. */
extern void selection_settle(const Selection *selection);

/*
 * Sets list to an array of the scorer's job, in which items have their numbers
 * in the statement, and returns its length.  The caller checks the job.
 */
extern uint32 selection_rank(const Selection *selection, Scorer *scorer, const Subject *subject,
							 Ranked **list);

/* Fills rank, item_id, score and basis. */
extern void ranked_columns(const Call *call, uint32 position, const Ranked *ranked, Datum *values);

#endif
