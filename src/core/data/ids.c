/*
 * ids.c
 *		Identifiers numbered in canonical order.
 */
#include "core/data/ids.h"

#include <string.h>

#include "core/base/random.h"

/* Integers that are this dense need no hashing, and no more memory than it would. */
#define DIRECT_SLOTS_PER_ID 4

static Bytes
strings_get(const Strings *strings, uint32_t index)
{
	uint64_t start = strings->starts[index];

	return (Bytes){strings->bytes + start, (uint32_t) (strings->starts[index + 1] - start)};
}

Id
ids_get(const Ids *ids, uint32_t index)
{
	Id id = {0};

	if (ids->kind == ID_INTEGER)
		id.number = ids->numbers[index];
	else
	{
		id.key = strings_get(&ids->keys, index);
		id.label = id_kind_is_labelled(ids->kind) ? strings_get(&ids->labels, index) : id.key;
	}
	return id;
}

int
bytes_compare(Bytes a, Bytes b)
{
	uint32_t shared = MIN(a.length, b.length);
	int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;

	return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

int
id_compare(uint32_t kind, const Id *a, const Id *b)
{
	if (kind == ID_INTEGER)
		return (a->number > b->number) - (a->number < b->number);
	return bytes_compare(a->key, b->key);
}

uint64_t
id_hash(uint32_t kind, const Id *id)
{
	uint64_t hash = id->key.length;
	uint64_t word = 0;
	size_t done = 0;

	if (kind == ID_INTEGER)
		return mix_bits((uint64_t) id->number);

	hash = mix_bits(hash);
	for (; done + sizeof(word) < id->key.length; done += sizeof(word))
	{
		memcpy(&word, id->key.data + done, sizeof(word));
		hash = mix_bits(hash ^ word);
	}
	/* The last word may overlap the one before. */
	if (id->key.length >= sizeof(word))
		memcpy(&word, id->key.data + id->key.length - sizeof(word), sizeof(word));
	else
		for (; done < id->key.length; done++)
			word = word << 8 | (uint8_t) id->key.data[done];
	return mix_bits(hash ^ word);
}

/* The slot that holds the id, or the empty one where it belongs. */
static uint32_t *
find_slot(const Ids *ids, const Id *id)
{
	uint32_t mask = ids->n_slots - 1;

	for (uint32_t i = (uint32_t) id_hash(ids->kind, id);; i++)
	{
		uint32_t *slot = &ids->slots[i & mask];

		if (*slot == NO_INDEX ||
			(ids->kind == ID_INTEGER ? ids->numbers[*slot] == id->number :
									   bytes_compare(strings_get(&ids->keys, *slot), id->key) == 0))
			return slot;
	}
}

static uint64_t
distance_from_first(const Ids *ids, int64_t number)
{
	return (uint64_t) number - (uint64_t) ids->numbers[0];
}

uint32_t
ids_find(const Ids *ids, const Id *id)
{
	uint64_t distance;

	if (!ids->is_direct)
		return *find_slot(ids, id);
	distance = distance_from_first(ids, id->number);
	return distance < ids->n_slots ? ids->slots[distance] : NO_INDEX;
}

static void
choose_slots(Ids *ids)
{
	if (ids->kind == ID_INTEGER && ids->count > 0)
	{
		uint64_t range = distance_from_first(ids, ids->numbers[ids->count - 1]);

		ids->is_direct = range < DIRECT_SLOTS_PER_ID * (uint64_t) ids->count;
		ids->n_slots = (uint32_t) range + 1;
	}
	if (!ids->is_direct)
		for (ids->n_slots = 2; ids->n_slots < 2 * ids->count;)
			ids->n_slots *= 2;
}

Status
ids_prepare(Job *job, Ids *ids)
{
	if (ids->slots != NULL)
		return job->status;

	choose_slots(ids);
	ids->slots = NEW(job, uint32_t, ids->n_slots);
	if (ids->slots == NULL)
		return job->status;

	memset(ids->slots, 0xff, ids->n_slots * sizeof(uint32_t));
	for (uint32_t index = 0; index < ids->count; index++)
	{
		Id id = ids_get(ids, index);

		if (index % 256 == 0 && job_poll(job) != JOB_OK)
			break;
		if (ids->is_direct)
			ids->slots[distance_from_first(ids, id.number)] = index;
		else
			*find_slot(ids, &id) = index;
	}
	return job->status;
}

static void *
copy_bytes(Job *job, const void *bytes, size_t size)
{
	void *copy = job_alloc(job, size, 1);

	return copy != NULL && size > 0 ? memcpy(copy, bytes, size) : copy;
}

static Strings
strings_copy(Job *job, const Strings *strings, uint32_t count)
{
	return (Strings){copy_bytes(job, strings->starts, (count + 1UL) * sizeof(uint64_t)),
					 copy_bytes(job, strings->bytes, strings->starts[count])};
}

Status
ids_copy(Job *job, const Ids *ids, Ids *copy)
{
	*copy = (Ids){ids->kind, ids->count};
	if (ids->kind == ID_INTEGER)
		copy->numbers = copy_bytes(job, ids->numbers, ids->count * sizeof(int64_t));
	else
		copy->keys = strings_copy(job, &ids->keys, ids->count);
	if (id_kind_is_labelled(ids->kind))
		copy->labels = strings_copy(job, &ids->labels, ids->count);
	return job->status;
}

static void
strings_keep(Strings *strings, uint32_t count, const uint8_t *keep)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++)
	{
		Bytes string = strings_get(strings, i);

		if (keep[i] == 0)
			continue;
		if (kept < i)
		{
			memmove(strings->bytes + strings->starts[kept], string.data, string.length);
			strings->starts[kept + 1] = strings->starts[kept] + string.length;
		}
		kept++;
	}
}

void
ids_keep(Ids *ids, const uint8_t *keep)
{
	uint32_t kept = 0;

	if (ids->kind != ID_INTEGER)
		strings_keep(&ids->keys, ids->count, keep);
	if (id_kind_is_labelled(ids->kind))
		strings_keep(&ids->labels, ids->count, keep);
	for (uint32_t i = 0; i < ids->count; i++)
	{
		if (keep[i] != 0 && ids->kind == ID_INTEGER)
			ids->numbers[kept] = ids->numbers[i];
		kept += keep[i] != 0;
	}
	ids->count = kept;
}
