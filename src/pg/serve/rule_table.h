/*
 * rule_table.h
 *		The catalogue's columns that rules read, for the items that have been looked up.
 */
#ifndef RECSYS_RULE_TABLE_H
#define RECSYS_RULE_TABLE_H

#include "core/list/rules.h"
#include "pg/serve/lookup.h"
#include "pg/serve/tracker.h"

typedef struct RuleReader
{
	RuleTable table;
	MemoryContext context;
	Oid view;
	TupleDesc row_type;
	IdType item_type;
	Numbering *numbering;

	Oid boost_type; /* a base type, or InvalidOid without the column */
	bool has_available;
	bool checks_boosts;
	bool took_bad_boost; /* while it did not */

	/* The columns of the table's groups. */
	List *group_names;
	IdType *group_types;

	/* Finds the boosts over a floor, and the bad ones.  It has a context of its own. */
	Lookup *lifting;
	MemoryContext lifting_context;
	double floor;
	double next_floor;
	uint64 n_liftings;
	bool lifted_hold;
} RuleReader;

/* It lasts as long as the current context, and points to the view's columns. */
extern RuleReader *rule_reader_create(Oid view, TupleDesc row_type, IdType item_type,
									  Numbering *numbering);

/* The position among the groups of a column that can hold them.  It is added if need be. */
extern uint32 rule_reader_group(RuleReader *reader, const char *name);

/* The columns that rule_reader_read needs, for a query.  The first is item_id. */
extern char *rule_reader_columns(const RuleReader *reader);

/* An item is cleared before its rows are read.  Each row tells whether it is available. */
extern void rule_reader_clear(RuleReader *reader, uint32 item);
extern bool rule_reader_read(RuleReader *reader, uint32 item, const TupleTableSlot *slot);

/* Comes first in each statement. */
extern void rule_reader_begin(RuleReader *reader, Changes changes);

/* Brings the lifted items and the ceiling up to date. */
extern void rule_reader_find_lifted(RuleReader *reader);

#endif
