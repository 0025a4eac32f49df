/*
 * dictionary.c
 *		Collects distinct ids as they arrive, in an open-addressed hash table.
 *
 * A slot holds the whole hash.  For integers that is a bijection, so a match
 * of the hash is a match of the id, and a lookup touches one cache line.
 */
#include "core/data/dictionary.h"

#include "core/base/sort.h"

#define FIRST_CAPACITY 16
#define SHORTCUTS_PER_ID 4

typedef struct Slot
{
	uint64_t hash;
	uint32_t occupant; /* the arrival number plus 1; 0 for none */
} Slot;

/* A string in the dictionary's pool. */
typedef struct Span
{
	uint64_t start;
	uint32_t length;
	bool preferred;
} Span;

struct Dictionary
{
	Job *job;
	IdKind kind;
	uint32_t count;
	uint32_t capacity;
	Slot *slots; /* twice the capacity */
	Shortcuts shortcuts;

	/* By arrival number. */
	int64_t *numbers;
	Span *keys;
	Span *labels;

	char *pool;
	size_t pool_used;
	size_t pool_size;
};

static Bytes
span_bytes(const Dictionary *dictionary, Span span)
{
	return (Bytes){dictionary->pool + span.start, span.length};
}

static Span
pool_add(Dictionary *dictionary, Bytes bytes, bool preferred)
{
	Span span = {dictionary->pool_used, bytes.length, preferred};

	if (span.start + span.length >= dictionary->pool_size)
	{
		size_t size = 2 * (span.start + span.length) + 256;
		char *pool = job_resize(dictionary->job, dictionary->pool, size, 1);

		if (pool == NULL)
			return (Span){0};
		dictionary->pool = pool;
		dictionary->pool_size = size;
	}
	if (bytes.length > 0)
		memcpy(dictionary->pool + span.start, bytes.data, bytes.length);
	dictionary->pool_used += bytes.length;
	return span;
}

/* The slot that holds the id, or the empty one where it belongs. */
static inline Slot *
find_slot(const Dictionary *dictionary, const Id *id, uint64_t hash)
{
	size_t mask = 2 * (size_t) dictionary->capacity - 1;

	for (size_t i = hash;; i++)
	{
		Slot *slot = &dictionary->slots[i & mask];

		if (slot->occupant == 0)
			return slot;
		if (slot->hash == hash &&
			(dictionary->kind == ID_INTEGER ||
			 bytes_compare(span_bytes(dictionary, dictionary->keys[slot->occupant - 1]), id->key) ==
				 0))
			return slot;
	}
}

static bool
grow(Dictionary *dictionary, uint32_t capacity)
{
	Job *job = dictionary->job;
	size_t mask = 2 * (size_t) capacity - 1;
	Slot *slots = NEW_ZERO(job, Slot, mask + 1);

	if (dictionary->kind == ID_INTEGER)
	{
		size_t count = SHORTCUTS_PER_ID * (size_t) capacity;

		dictionary->numbers = job_resize(job, dictionary->numbers, capacity, sizeof(int64_t));
		job_free(job, dictionary->shortcuts.occupants);
		dictionary->shortcuts.occupants = NEW_ZERO(job, uint32_t, count);
		dictionary->shortcuts.count = job_failed(job) ? 0 : count;
	}
	else
		dictionary->keys = job_resize(job, dictionary->keys, capacity, sizeof(Span));
	if (id_kind_is_labelled(dictionary->kind))
		dictionary->labels = job_resize(job, dictionary->labels, capacity, sizeof(Span));
	if (job_failed(job))
		return false;

	for (size_t old = 0; old < 2 * (size_t) dictionary->capacity; old++)
	{
		Slot slot = dictionary->slots[old];
		size_t i = slot.hash;

		if (job_stops_at(job, old + 1))
			return false;
		if (slot.occupant == 0)
			continue;
		while (slots[i & mask].occupant != 0)
			i++;
		slots[i & mask] = slot;
	}
	job_free(job, dictionary->slots);
	dictionary->slots = slots;
	dictionary->capacity = capacity;
	return true;
}

Dictionary *
dictionary_create(Job *job, IdKind kind)
{
	Dictionary *dictionary = NEW_ZERO(job, Dictionary, 1);

	if (dictionary == NULL)
		return NULL;
	dictionary->job = job;
	dictionary->kind = kind;
	return grow(dictionary, FIRST_CAPACITY) ? dictionary : NULL;
}

void
dictionary_destroy(Dictionary *dictionary)
{
	Job *job = dictionary->job;

	job_free(job, dictionary->slots);
	job_free(job, dictionary->shortcuts.occupants);
	job_free(job, dictionary->numbers);
	job_free(job, dictionary->keys);
	job_free(job, dictionary->labels);
	job_free(job, dictionary->pool);
	job_free(job, dictionary);
}

static uint32_t
add_new(Dictionary *dictionary, const Id *id, uint64_t hash, bool preferred)
{
	Job *job = dictionary->job;
	uint32_t arrival = dictionary->count;

	if (arrival == MAX_IDS)
		job_fail(job, JOB_LIMIT, "Train on a sample or a window of time.",
				 "there are more than %d distinct ids", MAX_IDS);
	if (dictionary->kind != ID_INTEGER &&
		(id->key.length > MAX_ID_BYTES ||
		 (dictionary->labels != NULL && id->label.length > MAX_ID_BYTES)))
		job_fail(job, JOB_LIMIT, "Use a shorter key, such as its md5().",
				 "an id is longer than %d bytes", MAX_ID_BYTES);
	if (job_failed(job) || (arrival == dictionary->capacity && !grow(dictionary, 2 * arrival)))
		return NO_INDEX;

	if (dictionary->kind == ID_INTEGER)
		dictionary->numbers[arrival] = id->number;
	else
		dictionary->keys[arrival] = pool_add(dictionary, id->key, false);
	if (dictionary->labels != NULL)
		dictionary->labels[arrival] = pool_add(dictionary, id->label, preferred);
	if (job_failed(job))
		return NO_INDEX;

	*find_slot(dictionary, id, hash) = (Slot){hash, ++dictionary->count};
	return arrival;
}

static void
offer_label(Dictionary *dictionary, Span *held, Bytes label, bool preferred)
{
	if (label.length > MAX_ID_BYTES || preferred < held->preferred)
		return;
	if (preferred > held->preferred || bytes_compare(label, span_bytes(dictionary, *held)) < 0)
		*held = pool_add(dictionary, label, preferred);
}

uint32_t
dictionary_add(Dictionary *dictionary, const Id *id, bool preferred)
{
	uint64_t hash = id_hash(dictionary->kind, id);
	uint32_t occupant;

	if (job_failed(dictionary->job))
		return NO_INDEX;
	occupant = find_slot(dictionary, id, hash)->occupant;
	if (occupant == 0)
		return add_new(dictionary, id, hash, preferred);
	if (dictionary->kind == ID_INTEGER && (uint64_t) id->number < dictionary->shortcuts.count)
		dictionary->shortcuts.occupants[id->number] = occupant;
	if (dictionary->labels != NULL)
		offer_label(dictionary, &dictionary->labels[occupant - 1], id->label, preferred);
	return occupant - 1;
}

const Shortcuts *
dictionary_shortcuts(const Dictionary *dictionary)
{
	return &dictionary->shortcuts;
}

/*
 * The depth'th digit of an id.  An integer has two.  A string's are three
 * bytes each, then how many remain, so that a prefix sorts first.
 */
static uint32_t
digit_at(const Dictionary *dictionary, uint32_t arrival, uint32_t depth)
{
	uint32_t digit = 0;
	Bytes key;

	if (dictionary->kind == ID_INTEGER)
	{
		uint64_t biased = (uint64_t) dictionary->numbers[arrival] ^ (UINT64_C(1) << 63);

		return (uint32_t) (depth == 0 ? biased >> 32 : biased);
	}

	key = span_bytes(dictionary, dictionary->keys[arrival]);
	for (uint32_t i = 3 * depth; i < 3 * depth + 3; i++)
		digit = digit << 8 | (i < key.length ? (uint8_t) key.data[i] : 0);
	return digit << 8 | MIN(key.length - 3 * depth, 4);
}

/* Sorts by one digit, then each run of equals by the next. */
static void
sort_from_digit(const Dictionary *dictionary, uint64_t *words, uint64_t *scratch, size_t count,
				uint32_t depth)
{
	for (size_t i = 0; i < count; i++)
	{
		uint32_t arrival = WORD_INDEX(words[i]);

		if (job_stops_at(dictionary->job, i))
			return;
		words[i] = SORT_WORD(digit_at(dictionary, arrival, depth), arrival);
	}
	sort_words(words, scratch, count);

	for (size_t first = 0, end = 0; first < count; first = end)
	{
		while (end < count && WORD_KEY(words[end]) == WORD_KEY(words[first]))
			end++;
		if (end - first > 1)
			sort_from_digit(dictionary, words + first, scratch, end - first, depth + 1);
	}
}

static Strings
gather_strings(const Dictionary *dictionary, const Span *spans, const uint64_t *order)
{
	Job *job = dictionary->job;
	uint32_t count = dictionary->count;
	uint64_t size = 0;
	Strings strings;

	for (uint32_t i = 0; i < count; i++)
		size += spans[i].length;
	strings.starts = NEW_ZERO(job, uint64_t, (size_t) count + 1);
	strings.bytes = NEW(job, char, size);

	for (uint32_t i = 0; i < count && !job_stops_at(job, i); i++)
	{
		Bytes bytes = span_bytes(dictionary, spans[WORD_INDEX(order[i])]);

		memcpy(strings.bytes + strings.starts[i], bytes.data, bytes.length);
		strings.starts[i + 1] = strings.starts[i] + bytes.length;
	}
	return strings;
}

uint32_t *
dictionary_finish(Dictionary *dictionary, Ids *ids)
{
	Job *job = dictionary->job;
	uint32_t count = dictionary->count;
	uint32_t *indexes = NEW(job, uint32_t, count);
	uint64_t *order = NEW(job, uint64_t, 2 * (size_t) count);

	*ids = (Ids){.kind = dictionary->kind, .count = count};
	if (ids->kind == ID_INTEGER)
		ids->numbers = NEW(job, int64_t, count);
	if (job_failed(job))
		return NULL;

	for (uint32_t arrival = 0; arrival < count; arrival++)
		order[arrival] = arrival;
	sort_from_digit(dictionary, order, order + count, count, 0);
	for (uint32_t i = 0; i < count && !job_stops_at(job, i); i++)
	{
		indexes[WORD_INDEX(order[i])] = i;
		if (ids->kind == ID_INTEGER)
			ids->numbers[i] = dictionary->numbers[WORD_INDEX(order[i])];
	}
	if (dictionary->keys != NULL)
		ids->keys = gather_strings(dictionary, dictionary->keys, order);
	if (dictionary->labels != NULL)
		ids->labels = gather_strings(dictionary, dictionary->labels, order);

	job_free(job, order);
	dictionary_destroy(dictionary);
	return job_failed(job) ? NULL : indexes;
}
