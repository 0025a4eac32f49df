/*
 * selector.c
 *		Fills a shortlist for every subject, from many threads.
 */
#include "core/base/selector.h"

#include <sched.h>

static Shortlist *
acquire_list(Selector *selector, uint32_t subject)
{
	SharedList *shared = &selector->lists[subject];

	while (atomic_exchange_explicit(&shared->locked, true, memory_order_acquire))
		sched_yield();
	return &shared->list;
}

static void
release_list(Selector *selector, uint32_t subject)
{
	SharedList *shared = &selector->lists[subject];

	selector->floors[subject] = key_magnitude(shared->list.floor);
	selector->ties[subject] = (int32_t) key_index(shared->list.floor);
	atomic_store_explicit(&shared->count, shared->list.count, memory_order_relaxed);
	atomic_store_explicit(&shared->locked, false, memory_order_release);
}

/* A lock waits for earlier stores, so their lines are fetched beforehand. */
void
selector_deliver(Selector *selector)
{
	const Letter *end = selector->outbox + selector->n_letters;

	for (const Letter *letter = selector->outbox; letter < end; letter++)
	{
		SharedList *shared = &selector->lists[letter->subject];
		Candidate *next =
			shared->list.candidates + atomic_load_explicit(&shared->count, memory_order_relaxed);

		__builtin_prefetch((char *) (next + 1) - 1, 1);
		__builtin_prefetch(next, 1);
	}
	for (const Letter *letter = selector->outbox; letter < end; letter++)
	{
		shortlist_offer(acquire_list(selector, letter->subject), letter->candidate);
		release_list(selector, letter->subject);
	}
	selector->n_letters = 0;
}

void
selector_close_row(Selector *selector, uint32_t subject)
{
	Shortlist *own = &selector->own;
	Shortlist *list;

	selector_deliver(selector);
	shortlist_cut(own);
	list = acquire_list(selector, subject);
	for (uint32_t i = 0; i < own->count; i++)
		shortlist_offer(list, own->candidates[i]);
	list->floor = MAX(list->floor, own->floor);
	release_list(selector, subject);
	*own = shortlist_in(own->candidates, own->kept, own->room);
}
