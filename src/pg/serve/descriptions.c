/*
 * descriptions.c
 *		The descriptions that a backend has made of one model's newcomers.
 *
 * They are the costly part of serving newcomers, so all of a model's serving
 * states share them, and they survive an error: a call that is cancelled leaves
 * less for the next to do.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "pg/common/backend.h"
#include "pg/serve/descriptions.h"

#define KEPT_BYTES (2 * COMPETING_BYTES)

/* What an entry of the table takes. */
#define ENTRY_BYTES 64

struct Descriptions
{
	dlist_node link;
	MemoryContextCallback cleanup;
	const CachedModel *cached;
	int pins;
	uint64 generation;

	MemoryContext context; /* holds the rest, which is made for the first description */
	Job *job;
	HTAB *table;
	size_t bytes;
};

static dlist_head of_all_models = DLIST_STATIC_INIT(of_all_models);

static void
forget_model(void *argument)
{
	dlist_delete(argument);
}

Descriptions *
descriptions_of(CachedModel *cached)
{
	Descriptions *descriptions;
	dlist_iter iterator;

	dlist_foreach(iterator, &of_all_models)
	{
		descriptions = dlist_container(Descriptions, link, iterator.cur);
		if (descriptions->cached == cached)
			return descriptions;
	}
	descriptions = MemoryContextAllocZero(cached->context, sizeof(Descriptions));
	descriptions->cached = cached;
	descriptions->cleanup =
		(MemoryContextCallback){.func = forget_model, .arg = &descriptions->link};
	MemoryContextRegisterResetCallback(cached->context, &descriptions->cleanup);
	dlist_push_head(&of_all_models, &descriptions->link);
	return descriptions;
}

void
descriptions_pin(Descriptions *descriptions)
{
	descriptions->pins++;
}

void
descriptions_unpin(Descriptions *descriptions)
{
	ASSERT(descriptions->pins > 0);
	if (--descriptions->pins > 0 || descriptions->table == NULL ||
		(descriptions->bytes <= KEPT_BYTES && !job_failed(descriptions->job)))
		return;
	MemoryContextReset(descriptions->context);
	descriptions->table = NULL;
	descriptions->bytes = 0;
	descriptions->generation++;
}

uint64
descriptions_generation(const Descriptions *descriptions)
{
	return descriptions->generation;
}

const Described *
descriptions_find(const Descriptions *descriptions, uint64 fingerprint)
{
	if (descriptions->table == NULL)
		return NULL;
	return hash_search(descriptions->table, &fingerprint, HASH_FIND, NULL);
}

static void
create_table(Descriptions *descriptions)
{
	HASHCTL control = {.keysize = sizeof(uint64), .entrysize = sizeof(Described)};

	if (descriptions->context == NULL)
		descriptions->context = AllocSetContextCreate(descriptions->cached->context,
													  "recsys descriptions", ALLOCSET_SMALL_SIZES);
	control.hcxt = descriptions->context;
	descriptions->job = backend_exempt_job(descriptions->context);
	descriptions->table =
		hash_create("recsys descriptions", 64, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

const Described *
descriptions_add(Descriptions *descriptions, uint64 fingerprint, CatalogueReader *reader,
				 Scorer *scorer, Job *statement)
{
	Described made = {fingerprint};
	Described *entry;
	size_t used;

	if (descriptions->table == NULL)
		create_table(descriptions);
	used = descriptions->job->budget->used;
	made.description = catalogue_live_describe(reader, scorer, descriptions->job);
	made.bytes = descriptions->job->budget->used - used + ENTRY_BYTES;
	descriptions->bytes += made.bytes;
	entry = hash_search(descriptions->table, &fingerprint, HASH_ENTER, NULL);
	*entry = made;

	if (descriptions->bytes > KEPT_BYTES + COMPETING_BYTES)
		job_expect(statement, (double) (descriptions->bytes - KEPT_BYTES - COMPETING_BYTES));
	backend_check(statement);
	return entry;
}
