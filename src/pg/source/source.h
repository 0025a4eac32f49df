/*
 * source.h
 *		What a user names as input: a table, a view or one query.
 */
#ifndef RECSYS_SOURCE_H
#define RECSYS_SOURCE_H

#include "access/tupdesc.h"
#include "nodes/parsenodes.h"

typedef struct Source
{
	const char *argument; /* for messages: "source", "history", "items", "users" or "test" */
	char *name;			  /* of the relation, quoted as needed; NULL for a query */
	Oid relation;		  /* if it was given by that, and is to be followed through a rename */
	char *query;		  /* one SELECT that changes nothing */
	Query *tree;		  /* the query, analysed but not rewritten */
	TupleDesc columns;
} Source;

/* A relation's present name, qualified and quoted. */
extern char *relation_name(Oid relation);

/* The serialization failure for a name that has passed to another relation since. */
[[noreturn]] extern void raise_renamed(void);

/* Names are resolved by the current search_path.  Nothing is executed. */
extern Source *source_parse(const char *argument, const char *name_or_query);
extern Source *source_of_relation(const char *argument, Oid relation);

/* A query for some of the columns, given as a list of C strings. */
extern char *source_select(const Source *source, const List *names);

/* The OIDs of the tables and views that it names, and of those under the views. */
extern List *source_relations(const Source *source);

extern char *source_column_name(const Source *source, int column);

/* The position, from 0, of the only column of that name; -1 if there is none. */
extern int source_find_column(const Source *source, const char *name);

#endif
