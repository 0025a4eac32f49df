/*
 * watch.c
 *		Sees the tables that a query reads through functions.
 *
 * No catalog records what a PL/pgSQL function reads.  But each of its queries
 * passes the executor's permission check, with its tables locked and under the
 * role and the snapshot that it reads with.  The hook there is ours for the
 * length of one read.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "core/base/job.h"
#include "pg/common/walker.h"
#include "pg/source/snapshot.h"
#include "pg/source/watch.h"

static ExecutorCheckPerms_hook_type next_hook = NULL;
static bool hooked = false;
static Oid *secured_table = NULL; /* the innermost watch's result; NULL outside any */
static uint64 generation = 0;

/* The relations that a watch has seen, by a hash of their OIDs.  A collision costs another look. */
static bool was_read[4096];
#define WAS_READ(relation) was_read[(relation) % lengthof(was_read)]

/* Changes to any relation, and what pg_class said after so many of them. */
static uint64 relation_changes = 1;
static uint64 changes_at_search = 0;
static bool found_policies = false;

static bool
may_read_tables(Oid function, void *context)
{
	return function >= FirstNormalObjectId && func_volatile(function) != PROVOLATILE_IMMUTABLE;
}

static bool
calls_reading_function(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, AS_WALKER(calls_reading_function), context, 0);
	return check_functions_in_node(node, may_read_tables, context) ||
		   expression_tree_walker(node, AS_WALKER(calls_reading_function), context);
}

bool
watch_is_needed(List *queries)
{
	return calls_reading_function((Node *) queries, NULL);
}

static void
examine_tables(const List *range_table)
{
	ListCell *cell;

	foreach(cell, range_table)
	{
		const RangeTblEntry *entry = lfirst(cell);

		if (secured_table == NULL || !OidIsValid(entry->relid))
			continue;
		WAS_READ(entry->relid) = true;
		if (entry->rtekind != RTE_RELATION || entry->relkind == RELKIND_VIEW)
			continue;
		if (snapshot_predates(entry->relid))
			snapshot_raise_too_old(entry->relid);
		if (check_enable_rls(entry->relid, InvalidOid, true) == RLS_ENABLED)
			*secured_table = entry->relid;
	}
}

#if PG_VERSION_NUM >= 160000
static bool
check_permissions(List *range_table, List *permissions, bool raise)
{
	examine_tables(range_table);
	return next_hook == NULL || next_hook(range_table, permissions, raise);
}
#else
static bool
check_permissions(List *range_table, bool raise)
{
	examine_tables(range_table);
	return next_hook == NULL || next_hook(range_table, raise);
}
#endif

Oid
watch_reads(void (*read)(void *argument), void *argument)
{
	Oid *outer = secured_table;
	Oid secured = InvalidOid;

	if (!hooked)
	{
		next_hook = ExecutorCheckPerms_hook;
		ExecutorCheckPerms_hook = check_permissions;
		hooked = true;
	}
	secured_table = &secured;
	PG_TRY();
	{
		read(argument);
	}
	PG_FINALLY();
	{
		secured_table = outer;

		/* A library that was loaded meanwhile may call our hook from its own. */
		if (outer == NULL && ExecutorCheckPerms_hook == check_permissions)
		{
			ExecutorCheckPerms_hook = next_hook;
			hooked = false;
		}
	}
	PG_END_TRY();
	if (outer != NULL && OidIsValid(secured))
		*outer = secured;
	return secured;
}

static void
relation_changed(Datum argument, Oid relation)
{
	relation_changes++;
	if (!OidIsValid(relation) || WAS_READ(relation))
		generation++;
}

static void
object_changed(Datum argument, int cache, uint32 hash)
{
	generation++;
}

uint64
watch_generation(void)
{
	if (generation == 0)
	{
		CacheRegisterRelcacheCallback(relation_changed, 0);
		CacheRegisterSyscacheCallback(PROCOID, object_changed, 0);
		CacheRegisterSyscacheCallback(AUTHOID, object_changed, 0);
		CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, object_changed, 0);
		generation = 1;
	}
	return generation;
}

bool
watch_finds_policies(void)
{
	uint64 changes = relation_changes;
	ScanKeyData key;

	ASSERT(generation > 0);
	if (changes_at_search == changes)
		return found_policies;
	ScanKeyInit(&key, Anum_pg_class_relrowsecurity, BTEqualStrategyNumber, F_BOOLEQ,
				BoolGetDatum(true));
	found_policies = snapshot_find_class(NULL, InvalidOid, 1, &key) != NULL;
	changes_at_search = changes;
	return found_policies;
}
