/*
 * selection.c
 *		The largest weights in every row of a matrix that is never stored.
 */
#include "core/similarity/selection.h"

#include <sched.h>
#include <stdatomic.h>

#include "core/kernels/dispatch.h"
#include "core/math/parallel.h"
#include "core/math/sort.h"

#define WEIGHTS_PER_CHUNK 50000

struct SharedList
{
	Shortlist list;
	atomic_bool locked;
	atomic_uint count; /* the list's, for reading without the lock */
};

typedef struct Output
{
	const Selection *selection;
	const uint32_t *order;
	Neighbours *neighbours;
	uint64_t *words; /* two rows' worth for each thread */
	size_t kept;
} Output;

static uint32_t
room_for(uint32_t kept, const uint32_t *bounds, uint32_t subject)
{
	uint32_t room = kept + kept / 2 + 1;

	return bounds ? MIN(room, bounds[subject]) : room;
}

Status
selection_create(Job *job, uint32_t n_subjects, uint32_t kept, const uint32_t *bounds,
				 Selection *selection)
{
	size_t padded = PADDED((size_t) n_subjects);
	size_t total = 0;

	kept = MAX(MIN(kept, n_subjects), 1);
	for (uint32_t subject = 0; subject < n_subjects; subject++)
		total += room_for(kept, bounds, subject);
	*selection = (Selection){.n_subjects = n_subjects,
							 .lists = NEW(job, SharedList, n_subjects),
							 .candidates = NEW(job, Candidate, total),
							 .sieves = NEW(job, Sieve, job->threads)};
	if (job_failed(job))
		return job->status;

	total = 0;
	for (uint32_t subject = 0; subject < n_subjects; subject++)
	{
		uint32_t room = room_for(kept, bounds, subject);

		selection->lists[subject].list = shortlist_in(selection->candidates + total, kept, room);
		atomic_init(&selection->lists[subject].locked, false);
		atomic_init(&selection->lists[subject].count, 0);
		total += room;
	}
	for (int thread = 0; thread < job->threads; thread++)
		selection->sieves[thread] =
			(Sieve){.own = shortlist_in(NEW(job, Candidate, 2 * (size_t) kept), kept, 2 * kept),
					.lists = selection->lists,
					.floors = NEW_ZERO(job, float, padded),
					.ties = NEW_ZERO(job, int32_t, padded)};
	return job->status;
}

static Shortlist *
acquire_list(Sieve *sieve, uint32_t subject)
{
	SharedList *shared = &sieve->lists[subject];

	while (atomic_exchange_explicit(&shared->locked, true, memory_order_acquire))
		sched_yield();
	return &shared->list;
}

static void
release_list(Sieve *sieve, uint32_t subject)
{
	SharedList *shared = &sieve->lists[subject];

	sieve->floors[subject] = key_magnitude(shared->list.floor);
	sieve->ties[subject] = (int32_t) key_index(shared->list.floor);
	atomic_store_explicit(&shared->count, shared->list.count, memory_order_relaxed);
	atomic_store_explicit(&shared->locked, false, memory_order_release);
}

/* A lock waits for earlier stores, so their lines are fetched beforehand. */
void
sieve_deliver(Sieve *sieve)
{
	const Letter *end = sieve->outbox + sieve->n_letters;

	for (const Letter *letter = sieve->outbox; letter < end; letter++)
	{
		SharedList *shared = &sieve->lists[letter->subject];
		Candidate *next =
			shared->list.candidates + atomic_load_explicit(&shared->count, memory_order_relaxed);

		__builtin_prefetch((char *) (next + 1) - 1, 1);
		__builtin_prefetch(next, 1);
	}
	for (const Letter *letter = sieve->outbox; letter < end; letter++)
	{
		shortlist_offer(acquire_list(sieve, letter->subject), letter->candidate);
		release_list(sieve, letter->subject);
	}
	sieve->n_letters = 0;
}

void
sieve_close_row(Sieve *sieve, uint32_t subject)
{
	Shortlist *own = &sieve->own;
	Shortlist *list;

	sieve_deliver(sieve);
	shortlist_cut(own);
	list = acquire_list(sieve, subject);
	for (uint32_t i = 0; i < own->count; i++)
		shortlist_offer(list, own->candidates[i]);
	list->floor = MAX(list->floor, own->floor);
	release_list(sieve, subject);
	*own = shortlist_in(own->candidates, own->kept, own->room);
}

static uint32_t
item_of(const Output *output, size_t subject)
{
	return output->order ? output->order[subject] : subject;
}

static void
write_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Output *output = argument;
	Neighbours *neighbours = output->neighbours;
	uint64_t *words = output->words + 2 * output->kept * thread;

	for (size_t subject = begin; subject < end; subject++)
	{
		Shortlist *list = &output->selection->lists[subject].list;
		uint64_t at = neighbours->weights.starts[item_of(output, subject)];

		shortlist_cut(list);
		for (uint32_t i = 0; i < list->count; i++)
			words[i] = SORT_WORD(item_of(output, key_index(list->candidates[i].key)), i);
		sort_words(words, words + output->kept, list->count);
		for (uint32_t i = 0; i < list->count; i++, at++)
		{
			Candidate candidate = list->candidates[WORD_INDEX(words[i])];
			float magnitude = key_magnitude(candidate.key);

			neighbours->weights.columns[at] = WORD_KEY(words[i]);
			neighbours->weights.values[at] = candidate.negative ? -magnitude : magnitude;
			if (neighbours->supports)
				neighbours->supports[at] = candidate.support;
		}
	}
}

static void
selection_free(Job *job, Selection *selection)
{
	for (int thread = 0; thread < job->threads; thread++)
	{
		job_free(job, selection->sieves[thread].own.candidates);
		job_free(job, selection->sieves[thread].floors);
		job_free(job, selection->sieves[thread].ties);
	}
	job_free(job, selection->sieves);
	job_free(job, selection->candidates);
	job_free(job, selection->lists);
}

Status
selection_finish(Job *job, Selection *selection, const uint32_t *order, bool with_supports,
				 Neighbours *neighbours)
{
	uint32_t n_subjects = selection->n_subjects;
	Output output = {.selection = selection, .order = order, .neighbours = neighbours};
	uint64_t total = 0;

	*neighbours = (Neighbours){.form = NEIGHBOURS_ITEM_SUM};
	if (job_failed(job))
		return job->status;
	output.kept = selection->sieves[0].own.kept;
	for (uint32_t subject = 0; subject < n_subjects; subject++)
		total += MIN(selection->lists[subject].list.count, output.kept);
	if (with_supports)
		neighbours->supports = NEW(job, uint32_t, total);
	output.words = NEW_ROWS(job, uint64_t, 2 * output.kept, job->threads);
	if (matrix_create(job, n_subjects, n_subjects, total, &neighbours->weights))
		return job->status;

	for (uint32_t subject = 0; subject < n_subjects; subject++)
		neighbours->weights.starts[item_of(&output, subject) + 1] =
			MIN(selection->lists[subject].list.count, output.kept);
	counts_to_starts(neighbours->weights.starts, n_subjects);
	parallel_for(job, n_subjects, WEIGHTS_PER_CHUNK / output.kept + 1, write_rows, &output);
	job_free(job, output.words);
	selection_free(job, selection);
	return job->status;
}
