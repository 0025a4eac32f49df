/*
 * lookup.h
 *		Prepared reads of one of a model's views: by key, or whole.
 *
 * Rows are read as scan.h describes.
 */
#ifndef RECSYS_LOOKUP_H
#define RECSYS_LOOKUP_H

#include "pg/source/ids.h"
#include "pg/source/scan.h"

typedef struct Lookup Lookup;

/*
 * For SELECT columns FROM view WHERE condition, which may be NULL.  The lookup
 * and its plans, each made on first use, last as long as the current context.
 */
extern Lookup *lookup_create(Oid view, const char *columns, const char *condition,
							 const char *key_name, IdType key_type);

/* False once anything has changed that the lookup was made for. */
extern bool lookup_is_current(const Lookup *lookup, Oid view);

/*
 * A table under the view, or under its functions, whose policies bind the
 * current user, or InvalidOid.  The functions are run to find that out; with
 * denial_ok, a user who may not read the view gets InvalidOid and no error.
 */
extern Oid lookup_secured_table(Lookup *lookup, bool denial_ok);

/* Starts a statement's account of what its reads have cost. */
extern void lookup_begin(Lookup *lookup);

/*
 * Would a read of so many keys bring that account up to the cost of reading
 * everything?  A caller that then switches spends at most twice the optimum.
 */
extern bool lookup_prefers_all(Lookup *lookup, size_t n_keys);

/* Each visits rows as scan_query does. */
extern void lookup_one(Lookup *lookup, const Id *key, RowVisitor visitor, void *argument);
extern void lookup_many(Lookup *lookup, const Id *keys, size_t n_keys, RowVisitor visitor,
						void *argument);
extern void lookup_all(Lookup *lookup, RowVisitor visitor, void *argument);

#endif
