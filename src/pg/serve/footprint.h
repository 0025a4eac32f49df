/*
 * footprint.h
 *		Everything on which the rows of a catalogue's view depend.
 */
#ifndef RECSYS_FOOTPRINT_H
#define RECSYS_FOOTPRINT_H

#include "pg/source/ids.h"
#include "pg/source/scan.h"

/* One use of a heap table.  A table that the view reads twice has two. */
typedef struct BaseTable
{
	Oid relation;

	/* The column that item_id is, if a row of the table bears on that item alone; or 0. */
	AttrNumber key;
	IdType key_type;
} BaseTable;

typedef struct Footprint
{
	MemoryContext context;
	List *tables;
	bool is_keyed; /* every item_id is in a key column of those */

	bool has_policies;
	bool names_role;
	List *settings; /* the names of those that it reads */

	/* Its rows may change while nothing above does: with the time, say, or a foreign table. */
	bool drifts;

	/* They may even follow who is asking, in some way that cannot be told from outside. */
	bool is_personal;

	/* What it was made from. */
	PreparedScan scan;
	uint64 generation;
	MemoryContextCallback cleanup;
} Footprint;

/*
 * For the current role, in a context of its own under the current one.  It
 * takes a lock on every partition; with spare_partitions, they count as drift.
 */
extern Footprint *footprint_create(Oid view, IdKind kind, bool spare_partitions);

/* Locks the view and its tables, but for partitions.  False after a change to any definition. */
extern bool footprint_is_current(const Footprint *footprint, Oid view);

/* Appends the role and the values of settings, as far as the rows may depend on them. */
extern void footprint_describe_reader(const Footprint *footprint, StringInfo reader);

/* May the current role be answered from what it was told about the same rows before? */
extern bool footprint_allows_recall(const Footprint *footprint);

#endif
