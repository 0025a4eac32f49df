/*
 * places.c
 *		Fills the places of a list, under its caps, from the ordered items and the explorers.
 *
 * Each place takes the first item that the places above it leave room for.  So a list does not
 * depend on its length, and pages never overlap.
 */
#include "core/base/random.h"
#include "core/list/stages.h"

/* How many items of each group have been taken, in an open hash table. */
typedef struct Counter
{
	uint64_t key; /* 0 in a free slot */
	uint32_t count;
} Counter;

typedef struct Tallies
{
	const Rules *rules;
	Counter *counters;
	size_t mask;
} Tallies;

typedef struct Queue
{
	const Ranked *next;
	const Ranked *end;
} Queue;

/* The key's slot, or else the free one that it would take. */
static Counter *
find_counter(const Tallies *tallies, uint64_t key)
{
	size_t slot = key & tallies->mask;

	while (tallies->counters[slot].key != key && tallies->counters[slot].key != 0)
		slot = (slot + 1) & tallies->mask;
	return &tallies->counters[slot];
}

/* Counts the item, unless it has been taken or one of its groups is full. */
static bool
take_item(const Tallies *tallies, uint32_t item)
{
	const Rules *rules = tallies->rules;
	uint64_t keys[MAX_CAPS + 2];
	uint32_t n_keys = 0;

	for (uint32_t cap = 0; cap <= rules->n_caps; cap++)
	{
		bool is_own = cap == rules->n_caps;
		uint64_t group = is_own ? item + 1UL : item_group(rules, cap, item);

		if (group == 0)
			continue;
		keys[n_keys] = random_bits(group, cap) | UINT64_C(1) << 63;
		if (find_counter(tallies, keys[n_keys++])->count >= (is_own ? 1 : rules->caps[cap].most))
			return false;
	}
	for (uint32_t k = 0; k < n_keys; k++)
	{
		Counter *counter = find_counter(tallies, keys[k]);

		*counter = (Counter){keys[k], counter->count + 1};
	}
	return true;
}

static const Ranked *
take_next(const Tallies *tallies, Queue *queue)
{
	while (queue->next < queue->end)
		if (take_item(tallies, queue->next++->item))
			return queue->next - 1;
	return NULL;
}

uint32_t
fill_places(Job *job, const Rules *rules, const Ranked *ordered, uint32_t length,
			const Explorers *explorers, uint32_t wanted, Ranked *list)
{
	Queue regular = {ordered, ordered + length};
	Queue drawn = {explorers->items, explorers->items + explorers->count};
	Tallies tallies = {rules, .mask = 15};
	uint32_t place = 0;

	while (tallies.mask <
		   2 * MIN(wanted, (size_t) length + explorers->count) * (rules->n_caps + 1UL))
		tallies.mask = 2 * tallies.mask + 1;
	tallies.counters = NEW_ZERO(job, Counter, tallies.mask + 1);
	for (; place < wanted && tallies.counters != NULL; place++)
	{
		const Ranked *taken =
			random_unit(rules->seed, place) < rules->explore ? take_next(&tallies, &drawn) : NULL;

		if (taken == NULL)
			taken = take_next(&tallies, &regular);
		if (taken == NULL)
			break;
		list[place] = *taken;
	}
	job_free(job, tallies.counters);
	return place;
}
