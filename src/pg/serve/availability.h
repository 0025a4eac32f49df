/*
 * availability.h
 *		What the catalogue shows the caller at the time of a call.
 *
 * Items go by their numbers in the statement.  Answers are remembered until
 * the statement ends.
 */
#ifndef RECSYS_AVAILABILITY_H
#define RECSYS_AVAILABILITY_H

#include "core/list/filter.h"
#include "core/score/profile.h"
#include "pg/serve/lookup.h"
#include "pg/serve/numbering.h"

/* One check of items against the view.  The filter comes first, so that its host finds the rest. */
typedef struct ItemCheck
{
	ItemFilter filter;
	Lookup *lookup;
	struct Availability *owner;
	int key_column;
} ItemCheck;

typedef struct Availability
{
	MemoryContext context;
	const Model *model;
	IdType item_type;
	ItemCheck available; /* shown, and as available */
	ItemCheck shown;
	ItemCheck described; /* shown; the rows of newcomers are kept */

	/* The statement's. */
	Numbering *numbering;
	Newcomers newcomers;
	List **rows; /* by newcomer, until they are turned into its description */
	uint32 n_described;
	TupleDesc row_type;
	struct CatalogueReader *reader;
} Availability;

/* As history_begin, for the catalogue's view. */
extern Availability *availability_begin(Availability *previous, MemoryContext context, Oid table,
										const Model *model, Numbering *numbering);

/* Describes all the newcomers that have been numbered. */
extern void availability_describe(Availability *availability, Scorer *scorer);

#endif
