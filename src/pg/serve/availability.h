/*
 * availability.h
 *		What the catalogue shows the caller at the time of a call.
 *
 * Items go by their numbers.  Answers are remembered until the statement ends,
 * and beyond that while they are known to hold.
 */
#ifndef RECSYS_AVAILABILITY_H
#define RECSYS_AVAILABILITY_H

#include "core/list/filter.h"
#include "core/score/profile.h"
#include "pg/serve/rule_table.h"

/* One check of items against the view.  The filter comes first, so that its host finds the rest. */
typedef struct ItemCheck
{
	ItemFilter filter;
	Lookup *lookup;
	struct Availability *owner;
	int key_column;
	MemoryContext context; /* holds the verdicts */
} ItemCheck;

typedef struct Availability
{
	MemoryContext context;
	const Model *model;
	Oid view;
	IdType item_type;
	TupleDesc row_type;
	ItemCheck available; /* shown, and as available */
	ItemCheck shown;
	ItemCheck described; /* shown; the rows of newcomers are kept */

	bool has_boosts;
	bool has_variants;
	RuleReader *rules; /* NULL until a rule is used; then it reads the rows of the first check */

	Numbering *numbering;
	MemoryContext answers; /* of the first two checks */

	/* The statement's. */
	List **rows; /* by newcomer */
	uint32 n_rows;
	const bool *wanted; /* by newcomer, while a pass is to keep only some rows */
	uint32 n_wanted;
} Availability;

/*
 * As history_begin, for the catalogue's view.  The previous statement's
 * answers are kept for the items that have not changed.
 */
extern Availability *availability_begin(Availability *previous, MemoryContext context, Oid view,
										const Model *model, Numbering *numbering, Changes changes);

/*
 * Has the check of available items fill a table, with groups for these columns.  Their
 * positions in it go into the caps.
 */
extern RuleReader *availability_read_rules(Availability *availability, bool boosts,
										   const List *names, Cap *caps);

/* Reads the rows of newcomers.  With more_follow, a pass keeps those of all the others too. */
extern void availability_fetch(Availability *availability, const uint32 *items, uint32 count,
							   bool more_follow);

/* The heap tuples of a newcomer that the statement has fetched. */
extern const List *availability_rows(const Availability *availability, uint32 item);

#endif
