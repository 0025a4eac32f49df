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
#include "core/model/model.h"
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

typedef struct Description Description;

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
	Description *descriptions; /* by newcomer */
	uint32 n_descriptions;
	TupleDesc row_type;
	struct CatalogueReader *reader;
} Availability;

/* As history_begin, for the catalogue's view. */
extern Availability *availability_begin(Availability *previous, MemoryContext context, Oid table,
										const Model *model, Numbering *numbering);

/* Reads the content vectors of newcomers, for availability_vector. */
extern void availability_describe(Availability *availability, const uint32 *items, uint32 count);

/* A newcomer's vector; empty if it has none. */
extern Row availability_vector(const Availability *availability, uint32 item);

#endif
