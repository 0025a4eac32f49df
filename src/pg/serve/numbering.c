/*
 * numbering.c
 *		Numbers for the items that statements meet.
 */
#include "postgres.h"

#include "lib/qunique.h"

#include "pg/common/backend.h"
#include "pg/serve/numbering.h"

#define MAX_STRAY_BYTES ((size_t) 2 << 20)

/* So many newcomers may have left the catalogue, or else half of them. */
#define MAX_DEPARTED 65536

/* What a newcomer takes beside the bytes of its id. */
#define NEWCOMER_BYTES 128

void
numbering_begin(Numbering *numbering, Job *job, MemoryContext context)
{
	numbering->job = job;
	numbering->context = context;
	numbering->named = NULL;
	numbering->n_named = numbering->named_capacity = 0;
	numbering->n_met = 0;
}

bool
numbering_is_worn(const Numbering *numbering)
{
	return numbering->is_torn || numbering->stray_bytes > MAX_STRAY_BYTES ||
		   numbering->n_newcomers > numbering->most_met + Max(numbering->most_met, MAX_DEPARTED);
}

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
	copy.label = copy.key = copy_bytes(numbering->home, id->key);
	if (id_kind_is_labelled(numbering->known->kind))
		copy.label = copy_bytes(numbering->home, id->label);
	return copy;
}

static uint32
find_or_add(Numbering *numbering, const Id *id)
{
	uint32 arrival;

	numbering->is_torn = true;
	if (numbering->dictionary == NULL)
	{
		numbering->own_job = backend_job(numbering->home);
		numbering->dictionary = dictionary_create(numbering->own_job, numbering->known->kind);
		backend_check(numbering->own_job);
	}
	arrival = dictionary_add(numbering->dictionary, id, false);
	if (arrival == numbering->capacity)
	{
		numbering->capacity = Max(16, 2 * arrival);
		numbering->newcomers =
			job_resize(numbering->own_job, numbering->newcomers, numbering->capacity, sizeof(Id));
	}
	backend_check(numbering->own_job);
	if (arrival == numbering->n_newcomers)
		numbering->newcomers[numbering->n_newcomers++] = copy_id(numbering, id);
	numbering->is_torn = false;
	return arrival;
}

static void
note_named(Numbering *numbering, uint32 item)
{
	if (numbering->n_named == numbering->named_capacity)
	{
		numbering->named_capacity = Max(16, 2 * numbering->n_named);
		numbering->named =
			job_resize(numbering->job, numbering->named, numbering->named_capacity, sizeof(uint32));
		backend_check(numbering->job);
	}
	numbering->named[numbering->n_named++] = item;
}

uint32
numbering_add_newcomer(Numbering *numbering, const Id *id, bool from_catalogue)
{
	uint32 n_before = numbering->n_newcomers;
	uint32 arrival = find_or_add(numbering, id);
	Id *kept = &numbering->newcomers[arrival];
	bool is_stray = !from_catalogue && arrival == n_before;

	numbering->n_met++;
	numbering->most_met = Max(numbering->most_met, numbering->n_met);
	if (!from_catalogue)
		note_named(numbering, numbering->known->count + arrival);
	else if (id_kind_is_labelled(numbering->known->kind) &&
			 bytes_compare(kept->label, id->label) != 0)
	{
		kept->label = copy_bytes(numbering->home, id->label);
		is_stray = true;
	}
	if (is_stray)
		numbering->stray_bytes += NEWCOMER_BYTES + kept->key.length + kept->label.length;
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
