/*
 * store.h
 *		Reads a managed model from its table.
 *
 * A model is the table recsys_model in its schema, keyed by (version, part).
 * The row (0, 0) is the head, which names the version being served.  Each
 * version has a description in part 0 and its bytes in the parts after it.
 * Every read is under the active snapshot, so a statement sees one version,
 * and that version whole, whatever is published meanwhile.
 */
#ifndef RECSYS_STORE_H
#define RECSYS_STORE_H

#include "fmgr.h"
#include "utils/relcache.h"
#include "utils/uuid.h"

#include "core/job.h"

#define MODEL_TABLE "recsys_model"
#define SOURCE_VIEW "recsys_source"
#define HISTORY_VIEW "recsys_history"
#define ITEMS_VIEW "recsys_items"

/* Sets the locks on models and images apart from those of SQL, which use 1 and 2. */
#define ADVISORY_LOCK_CLASS 0x7273

typedef struct StoredVersion
{
	int64 number;
	pg_uuid_t id;		/* random; the same id always means the same bytes */
	bool has_catalogue; /* the model was given items, so lists must consult ITEMS_VIEW */
} StoredVersion;

/* The name of a schema or role, given as it is spelt or in double quotes. */
extern char *store_unquote(const text *name);

/* The schema that the argument "model" names; NULL means the current schema. */
extern char *store_schema_name(const text *model);

/* The model table of a schema.  InvalidOid, or an error, if there is none. */
extern Oid store_find(const char *schema, bool missing_ok);

/*
 * Checks that the table is a model's and that the current user may be served
 * from it, and returns the version to serve.  The table stays locked against
 * DROP until the end of the transaction.
 */
extern StoredVersion store_current(Oid oid);

/* The stored bytes of a version that store_current gave, in a buffer of the job's. */
extern char *store_load(Job *job, Oid oid, const StoredVersion *version, size_t *size);

/*
 * One of the model's views, locked for reading.  If it is missing, the error
 * says that the model is detached.  Replacing a model may change its OID.
 */
extern Oid store_view(Oid table, const char *name);

/* recsys._facts: what is recorded of a model, as jsonb. */
extern PGDLLEXPORT Datum recsys_model_facts(PG_FUNCTION_ARGS);

#endif
