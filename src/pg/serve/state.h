/*
 * state.h
 *		One statement's use of one model.
 *
 * A ServeState belongs to one place in one statement, and remembers what that has
 * read.  Its scratch space, its plans and what it knows of newcomers outlive
 * the statement: they wait with the cached model for the next.
 */
#ifndef RECSYS_STATE_H
#define RECSYS_STATE_H

#include "core/list/list.h"
#include "pg/serve/history.h"
#include "pg/serve/roster.h"
#include "pg/store/cache.h"

typedef struct ServeState
{
	dlist_node link; /* among the model's idle states */
	MemoryContext home;
	CachedModel *cached;
	const Model *model;

	/* These outlive an error. */
	Descriptions *descriptions;
	Numbering numbering;
	Roster *roster;

	/* These do not. */
	MemoryContext context;
	Scorer scorer; /* what a call takes from its job, it gives back */
	History *history;
	Availability *availability;
	struct AttributeLookup *attributes;

	/* The rest is the statement's. */
	MemoryContext statement;
	Oid table; /* InvalidOid for a value */
	bool has_catalogue;
	bool has_users;
	bool history_begun;
	bool availability_begun;
	bool attributes_begun;
	bool in_call;		   /* stays set if an error ends the call */
	void *operation_cache; /* the operation's own */
} ServeState;

/* Reads the current version of a managed model, which checks the permission. */
extern ServeState *serve_begin_table(Oid table);
extern ServeState *serve_begin_value(struct varlena *value);

/* Refuses a model that has no catalogue to hide what the history's policies do. */
extern void serve_check_policies(ServeState *state);

/* Raises no error. */
extern void serve_end(ServeState *state);

/* NULL where history is stored in the model, and where there is no catalogue. */
extern History *serve_history(ServeState *state);
extern Availability *serve_availability(ServeState *state);

/* The filter of the items that row-level security lets the caller see, or NULL for all. */
extern ItemFilter *serve_visible_items(ServeState *state);

/* The id may be NULL, and the result NO_INDEX.  Only with a catalogue are newcomers numbered. */
extern uint32 serve_item_number(ServeState *state, const Id *id);

/* The same, but an item that is hidden from the caller counts as unknown. */
extern uint32 serve_named_item(ServeState *state, const Id *id);

/* Lets the newcomers that the catalogue has compete in a list. */
extern void serve_competitors(ServeState *state, Request *request);

/*
 * Describes the newcomers that the statement has named, and lets the state's scorer know
 * them.  It comes after a call has read its items and histories, and before it scores.
 */
extern const Newcomers *serve_newcomers(ServeState *state);

#endif
