/*
 * store.h
 *		Reads a managed model from its table.
 *
 * A model is the table recsys_model in its schema, keyed by (version, part).
 * The row (0, 0) is the head, which names the version being served.  Each
 * version has a description in part 0 and its bytes in the parts after it.
 *
 * A statement is served the version of its snapshot, whole, whatever is
 * published meanwhile.  But the catalogs show it the model's latest views.  If
 * those are newer than its snapshot, it is served the version that they go with.
 */
#ifndef RECSYS_STORE_H
#define RECSYS_STORE_H

#include "fmgr.h"
#include "utils/jsonb.h"
#include "utils/uuid.h"

#include "core/base/job.h"

#define MODEL_TABLE "recsys_model"
#define SOURCE_VIEW "recsys_source"
#define HISTORY_VIEW "recsys_history"
#define ITEMS_VIEW "recsys_items"
#define USERS_VIEW "recsys_users"

typedef struct StoredVersion
{
	int64 number;
	pg_uuid_t id;			  /* random; the same id always means the same bytes */
	bool has_catalogue;		  /* the model was given items, so lists must consult ITEMS_VIEW */
	bool has_users;			  /* likewise for users, and USERS_VIEW */
	bool is_newer;			  /* than the active snapshot */
	TransactionId written_by; /* that last changed the head */
} StoredVersion;

static inline bool
uuids_equal(const pg_uuid_t *a, const pg_uuid_t *b)
{
	return memcmp(a->data, b->data, UUID_LEN) == 0;
}

/* The name of a schema or role, given as it is spelt or in double quotes. */
extern char *store_unquote(const text *name);

/* The schema that the argument "model" names; NULL means the current schema. */
extern char *store_schema_name(const text *model);

/* The table of that name in a schema, neither locked nor checked; or InvalidOid. */
extern Oid store_lookup(const char *schema);

/* The model table of a schema.  InvalidOid, or an error, if there is none. */
extern Oid store_find(const char *schema, bool missing_ok);

/* The present name of a table's model. */
extern char *store_model_name(Oid table);

/*
 * Checks that the table is a model's and that the current user may be served
 * from it, and returns the version to serve.  The table and the views that go
 * with the version stay locked until the end of the transaction.
 */
extern StoredVersion store_current(Oid oid);

/* The same, but a model without a version gives the number 0 instead of an error. */
extern StoredVersion store_find_current(Oid oid);

/* The version that a statement beginning now would get.  Its number is 0 if there is none. */
extern StoredVersion store_latest(Oid oid);

/* The stored bytes of such a version, in a buffer of the job's; and their number alone. */
extern char *store_load(Job *job, Oid oid, const StoredVersion *version, size_t *size);
extern size_t store_size(Oid oid, const StoredVersion *version);

/* What is recorded of a version, or under the number 0 of the model; NULL if it is missing. */
extern Jsonb *store_facts(Oid oid, const StoredVersion *version);

/* The error for a model whose table holds no version. */
[[noreturn]] extern void store_raise_empty(Oid table);

/* One of the model's views, locked for reading, or InvalidOid.  A new definition has a new OID. */
extern Oid store_find_view(Oid table, const char *name);

/* The same, but a missing view is an error that says why it is missing. */
extern Oid store_view(Oid table, const char *name);

#endif
