/*
 * session.h
 *		One statement's use of one model.
 *
 * A session belongs to one place in one statement, and remembers what that has
 * read.  Its scratch space and its plans outlive the statement: they wait with
 * the cached model for the next.
 */
#ifndef RECSYS_SESSION_H
#define RECSYS_SESSION_H

#include "core/list/list.h"
#include "pg/serve/availability.h"
#include "pg/serve/history.h"
#include "pg/store/cache.h"

typedef struct Session
{
	dlist_node link; /* among the model's idle sessions */
	MemoryContext context;
	CachedModel *cached;
	const Model *model;
	Scorer scorer; /* what a call takes from its job, it gives back */
	History *history;
	Availability *availability;

	/* The rest is the statement's. */
	MemoryContext statement;
	Oid table; /* InvalidOid for a value */
	bool has_catalogue;
	bool history_begun;
	bool availability_begun;
	bool interrupted; /* by an error in the middle of a call */
	Numbering numbering;
	void *memo; /* the operation's own */
} Session;

/* Reads the current version of a managed model, which checks the permission. */
extern Session *session_of_table(Oid table);
extern Session *session_of_value(struct varlena *value);

/* Refuses a model that has no catalogue to hide what the history's policies do. */
extern void session_check_policies(Session *session);

/* Raises no error. */
extern void session_end(Session *session);

/* NULL where history is stored in the model, and where there is no catalogue. */
extern History *session_history(Session *session);
extern Availability *session_availability(Session *session);

/* The filter of the items that row-level security lets the caller see, or NULL for all. */
extern ItemFilter *session_visible_items(Session *session);

/* The id may be NULL, and the result NO_INDEX.  Only with a catalogue are newcomers numbered. */
extern uint32 session_number(Session *session, const Id *id);

/*
 * The id may be NULL.  An item that is hidden from the caller counts as unknown.
 * A newcomer gets a number only if that is asked for, or it may have content.
 */
extern NamedItem session_item(Session *session, const Id *id, bool numbered);

#endif
