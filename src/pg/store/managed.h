/*
 * managed.h
 *		Changes a managed model, one transaction at a time and as its owner.
 */
#ifndef RECSYS_MANAGED_H
#define RECSYS_MANAGED_H

#include "pg/store/facts.h"
#include "pg/store/store.h"

#define PINNED_SEARCH_PATH "pg_catalog, pg_temp"

typedef struct Managed
{
	char *schema;	   /* as it was named at the start */
	Oid table;		   /* InvalidOid until the model exists */
	char *caller_path; /* the schemas that the caller's search_path stood for */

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

/*
 * Runs a query for one value, which is 0 for NULL.  $1 is the model's table,
 * and %s its name.  The arguments, C strings or NULL, follow $1 as text.
 */
extern Datum managed_query(const Managed *model, const char *query, int n_arguments,
						   const char *const *arguments);

#define MANAGED_QUERY(model, query, ...) \
	managed_query(model, query, lengthof(((const char *[]){__VA_ARGS__})), \
				  (const char *[]){__VA_ARGS__})

/* What is recorded of the model and the version that it serves.  Having none is an error. */
extern Jsonb *managed_facts(const Managed *model);

/* The same with NULL for none. */
extern Jsonb *managed_find_facts(const Managed *model);

/* Stores the bytes of the next version, which is not served yet, and returns its number. */
extern int64 managed_write(const Managed *model, Job *job, const char *bytes, size_t size);

#endif
