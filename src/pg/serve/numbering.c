/*
 * numbering.c
 *		Numbers for the items that a statement meets.
 */
#include "postgres.h"

#include "lib/qunique.h"

#include "pg/common/backend.h"
#include "pg/serve/numbering.h"

static Bytes
copy_bytes(MemoryContext context, Bytes bytes)
{
	return (Bytes){memcpy(MemoryContextAlloc(context, bytes.length), bytes.data, bytes.length),
				   bytes.length};
}

static Id
copy_id(const Numbering *numbering, const Id *id)
{
	Id copy = {0};

	if (numbering->known->kind == ID_INTEGER)
		return (Id){.number = id->number};
	copy.label = copy.key = copy_bytes(numbering->context, id->key);
	if (id_kind_is_labelled(numbering->known->kind))
		copy.label = copy_bytes(numbering->context, id->label);
	return copy;
}

uint32
numbering_add_newcomer(Numbering *numbering, const Id *id, bool relabel)
{
	Job *job = numbering->job;
	uint32 kind = numbering->known->kind;
	uint32 arrival;

	if (numbering->dictionary == NULL)
		numbering->dictionary = dictionary_create(job, kind);
	backend_check(job);
	arrival = dictionary_add(numbering->dictionary, id, false);
	backend_check(job);

	if (arrival == numbering->capacity)
	{
		numbering->capacity = Max(16, 2 * arrival);
		numbering->newcomers =
			job_resize(job, numbering->newcomers, numbering->capacity, sizeof(Id));
		backend_check(job);
	}
	if (arrival == numbering->n_newcomers || (relabel && id_kind_is_labelled(kind)))
		numbering->newcomers[arrival] = copy_id(numbering, id);
	numbering->n_newcomers = Max(numbering->n_newcomers, arrival + 1);
	return numbering->known->count + arrival;
}

static int
compare_items(const void *a, const void *b, void *argument)
{
	const Numbering *numbering = argument;
	Id first = numbering_id(numbering, *(const uint32 *) a);
	Id second = numbering_id(numbering, *(const uint32 *) b);

	return id_compare(numbering->known->kind, &first, &second);
}

uint32
numbering_sort(const Numbering *numbering, uint32 *items, uint32 count)
{
	qsort_interruptible(items, count, sizeof(uint32), compare_items, (void *) numbering);
	return qunique_arg(items, count, sizeof(uint32), compare_items, (void *) numbering);
}
