/*
 * advice.h
 *		Tells the owner of a model when reading the rows of one user or item is slow.
 */
#ifndef RECSYS_ADVICE_H
#define RECSYS_ADVICE_H

#include "pg/source/source.h"

typedef struct IndexAdvice
{
	List *statements; /* CREATE INDEX, for the key */
	List *scanned;	  /* the names of other tables that a lookup reads whole */
	bool for_join;	  /* they lack an index on a join's columns; otherwise none can help */
} IndexAdvice;

/* What a lookup by the key, "user_id" or "item_id", lacks.  Nothing is executed. */
extern IndexAdvice advice_find(const Source *input, const char *key);

/* Each gives a NOTICE with the CREATE INDEX that is missing.  There may be no view of users. */
extern void advise_on_history(Oid view);
extern void advise_on_users(Oid view);

#endif
