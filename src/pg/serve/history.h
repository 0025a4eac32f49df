/*
 * history.h
 *		Users' events at the time of a call: from the view, or stored in the model.
 */
#ifndef RECSYS_HISTORY_H
#define RECSYS_HISTORY_H

#include "core/score/profile.h"
#include "pg/serve/lookup.h"
#include "pg/serve/numbering.h"

typedef struct History History;

/* The histories of many users. */
typedef struct Population
{
	Ids users; /* prepared */
	Log log;
	Log newer; /* as in UserHistory; starts is NULL if there are none */
} Population;

/*
 * Readies the view of a managed model for a statement.  previous is NULL, or
 * the result of an earlier call for this model, whose plans are used again if
 * they can be.  The result belongs to the given context.
 */
extern History *history_begin(History *previous, MemoryContext context, Oid table,
							  const Model *model, Numbering *numbering);

/* As lookup_secured_table. */
extern Oid history_secured_table(const History *history, bool denial_ok);

/* Visits the rows that any lookup by user has for some users, or for NULL all its rows. */
extern void history_look_up(Lookup *lookup, Job *job, const Ids *users, RowVisitor visitor,
							void *argument);

/* Sorts events in place, and sets those with newcomers apart. */
extern UserHistory history_of_events(const Numbering *numbering, Events events);

/*
 * In the rest, a NULL history stands for the one stored in the model.
 *
 * A user may be NULL.  The events last until the current context is reset.
 */
extern UserHistory history_of_user(History *history, const Model *model, const Id *user);

/* Everybody, until the end of the statement. */
extern Population history_of_all(History *history, const Model *model);

/* At least the given users, for as long as the job lasts. */
extern Population history_of_some(History *history, const Model *model, Job *job, const Ids *users);

#endif
