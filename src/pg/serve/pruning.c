/*
 * pruning.c
 *		Whether a lookup's key spares it most partitions or shards.
 *
 * The plan cache finds that out by making the generic plan as well, which locks
 * every partition: a burst of new connections would fill the lock table.  So
 * only a plan for one key is looked at.
 */
#include "postgres.h"

#include "access/table.h"
#include "partitioning/partdesc.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "pg/serve/pruning.h"

/* Locking so few partitions costs less than planning. */
#define FEW_PARTITIONS 16

bool
pruning_is_possible(const List *relations)
{
	ListCell *cell;

	foreach(cell, relations)
	{
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_PARTITIONED_TABLE)
			return true;
	}
	return false;
}

/* A window of time prunes too, but does so in a generic plan as well. */
static int
count_pruned(const PlannedStmt *plan, Oid parent, IdKind key_kind)
{
	Relation table = table_open(parent, NoLock);
	PartitionDesc partitions = RelationGetPartitionDesc(table, true);
	IdType type;
	int count = 0;

	ASSERT(CheckRelationLockedByMe(table, AccessShareLock, true));
	if (id_type_find(get_partition_col_typid(RelationGetPartitionKey(table), 0), &type) &&
		type.kind == key_kind)
	{
		for (int i = 0; i < partitions->nparts; i++)
			count += !list_member_oid(plan->relationOids, partitions->oids[i]);
	}
	table_close(table, NoLock);
	return count;
}

Pruning
pruning_of_plan(const PlannedStmt *plan, IdKind key_kind)
{
	int n_pruned = 0;
	ListCell *cell;

	foreach(cell, plan->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);

		if (entry->rtekind == RTE_RELATION && entry->relkind == RELKIND_PARTITIONED_TABLE)
			n_pruned += count_pruned(plan, entry->relid, key_kind);
	}
	if (n_pruned >= FEW_PARTITIONS)
		return (Pruning){true, n_pruned};

	/* Citus finds the shard as it plans, and has no generic plan. */
	return (Pruning){IsA(plan->planTree, CustomScan), 0};
}
