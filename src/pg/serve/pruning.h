/*
 * pruning.h
 *		Whether a lookup's key spares it most partitions or shards.
 */
#ifndef RECSYS_PRUNING_H
#define RECSYS_PRUNING_H

#include "nodes/plannodes.h"

#include "pg/source/ids.h"

typedef struct Pruning
{
	bool by_key;  /* so each key is worth a plan of its own */
	int n_pruned; /* at least so many partitions stay unlocked */
} Pruning;

/* Is one of the relations, a list of OIDs, partitioned? */
extern bool pruning_is_possible(const List *relations);

/* Judges by a plan that was made for the value of one key. */
extern Pruning pruning_of_plan(const PlannedStmt *plan, IdKind key_kind);

#endif
