/*
 * snapshot.h
 *		Notices a relation that is newer than the statement's snapshot.
 */
#ifndef RECSYS_SNAPSHOT_H
#define RECSYS_SNAPSHOT_H

#include "access/genam.h"
#include "catalog/pg_class.h"

/* A copy of the first row of pg_class with these keys, or NULL.  The index may be InvalidOid. */
extern Form_pg_class snapshot_find_class(Snapshot snapshot, Oid index, int n_keys, ScanKey keys);

/*
 * Was the table or view created, truncated or rewritten after the active
 * snapshot was taken?  The answer lasts only if the caller has locked it.
 */
extern bool snapshot_predates(Oid relation);

/* Makes a snapshot of this moment the active one, until PopActiveSnapshot. */
extern void snapshot_push_latest(void);

/* The serialization failure for a table whose rows the snapshot cannot see. */
[[noreturn]] extern void snapshot_raise_too_old(Oid table);

#endif
