/*
 * watch.h
 *		Sees the tables that a query reads through functions.
 */
#ifndef RECSYS_WATCH_H
#define RECSYS_WATCH_H

#include "nodes/pg_list.h"

/* Does any of the queries call a function that may read tables of its own? */
extern bool watch_is_needed(List *queries);

/*
 * Calls read, and returns a table that it read under row-level security, or
 * InvalidOid.  A table that is newer than its reader's snapshot is an error.
 */
extern Oid watch_reads(void (*read)(void *argument), void *argument);

/* Changes whenever a function or a role does, or a relation that a watch has seen read. */
extern uint64 watch_generation(void);

/* Has any table in the database row-level security?  Call watch_generation first. */
extern bool watch_finds_policies(void);

#endif
