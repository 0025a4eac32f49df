/*
 * managed.h
 *		Changes a managed model, one transaction at a time and as its owner.
 */
#ifndef RECSYS_MANAGED_H
#define RECSYS_MANAGED_H

#include "catalog/pg_type_d.h"
#include "utils/builtins.h"

#include "pg/common/json.h"
#include "pg/store/locks.h"
#include "pg/store/store.h"

#define SAFE_SEARCH_PATH "pg_catalog, pg_temp"

typedef struct Managed
{
	char *schema;	   /* as it was named at the start */
	Oid table;		   /* InvalidOid until the model exists */
	char *caller_path; /* the schemas that the caller's search_path stood for */
	LOCKTAG lock;	   /* the writer's, held until the transaction ends */

	/* What managed_end restores. */
	Oid caller;
	int security_context;
	int nest_level;
} Managed;

/*
 * Waits for the model's lock, and becomes its owner under a fresh snapshot.
 * command names the SQL function.  An error needs no call of managed_end.
 */
extern Managed *managed_begin(const char *command, const text *name, bool missing_ok);
extern void managed_end(Managed *model);

typedef struct QueryArgument
{
	Oid type;
	Datum value;
	bool is_null;
} QueryArgument;

#define ARG_BOOL(value) ((QueryArgument) {BOOLOID, BoolGetDatum(value)})
#define ARG_INT8(value) ((QueryArgument) {INT8OID, Int64GetDatum(value)})
#define ARG_JSONB(value) ((QueryArgument) {JSONBOID, JsonbPGetDatum(value)})
#define ARG_OID(type, value) ((QueryArgument) {type, ObjectIdGetDatum(value)})
#define ARG_TEXT(value) ((QueryArgument) {TEXTOID, CStringGetTextDatum(value)})

/*
 * Runs a query for one value, which is 0 for NULL.  $1 is the model's table,
 * and %s its name.  The arguments follow $1.
 */
extern Datum managed_query(const Managed *model, const char *query, int n_arguments,
						   const QueryArgument *arguments);

#define MANAGED_QUERY(model, query, ...) \
	managed_query(model, query, lengthof(((QueryArgument[]) {__VA_ARGS__})), \
				  (QueryArgument[]) {__VA_ARGS__})

/* What is recorded of the model and the version that it serves.  Having none is an error. */
extern Jsonb *managed_facts(const Managed *model);

/* The same with NULL for none. */
extern Jsonb *managed_find_facts(const Managed *model);

/* Stores the bytes of the next version, which is not served yet, and returns its number. */
extern int64 managed_write(const Managed *model, Job *job, const char *bytes, size_t size);

#endif
