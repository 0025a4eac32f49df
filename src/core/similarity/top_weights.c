/*
 * top_weights.c
 *		The largest weights in every row of a matrix that is never stored.
 */
#include "core/similarity/top_weights.h"

#include "core/base/dispatch.h"
#include "core/base/parallel.h"
#include "core/base/sort.h"

#define WEIGHTS_PER_CHUNK 50000

typedef struct Output
{
	const TopWeights *top;
	const uint32_t *order;
	ItemWeights *similar;
	uint64_t *words; /* two rows' worth for each thread */
	size_t kept;
} Output;

static uint32_t
room_for(uint32_t kept, const uint32_t *bounds, uint32_t subject)
{
	uint32_t room = kept + kept / 2 + 1;

	return bounds != NULL ? MIN(room, bounds[subject]) : room;
}

Status
top_weights_create(Job *job, uint32_t n_subjects, uint32_t kept, const uint32_t *bounds,
				   TopWeights *top)
{
	size_t padded = PADDED((size_t) n_subjects);
	size_t total = 0;

	kept = MAX(MIN(kept, n_subjects), 1);
	for (uint32_t subject = 0; subject < n_subjects; subject++)
		total += room_for(kept, bounds, subject);
	*top = (TopWeights){.n_subjects = n_subjects,
						.lists = NEW(job, SharedList, n_subjects),
						.candidates = NEW(job, Candidate, total),
						.selectors = NEW(job, Selector, job->threads)};
	if (job_failed(job))
		return job->status;

	total = 0;
	for (uint32_t subject = 0; subject < n_subjects; subject++)
	{
		uint32_t room = room_for(kept, bounds, subject);

		top->lists[subject].list = shortlist_in(top->candidates + total, kept, room);
		atomic_init(&top->lists[subject].locked, false);
		atomic_init(&top->lists[subject].count, 0);
		total += room;
	}
	for (int thread = 0; thread < job->threads; thread++)
		top->selectors[thread] =
			(Selector){.own = shortlist_in(NEW(job, Candidate, 2 * (size_t) kept), kept, 2 * kept),
					   .lists = top->lists,
					   .floors = NEW_ZERO(job, float, padded),
					   .ties = NEW_ZERO(job, int32_t, padded)};
	return job->status;
}

static uint32_t
item_of(const Output *output, size_t subject)
{
	return output->order != NULL ? output->order[subject] : subject;
}

static void
write_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Output *output = argument;
	ItemWeights *similar = output->similar;
	uint64_t *words = output->words + 2 * output->kept * thread;

	for (size_t subject = begin; subject < end; subject++)
	{
		Shortlist *list = &output->top->lists[subject].list;
		uint64_t at = similar->weights.starts[item_of(output, subject)];

		shortlist_cut(list);
		for (uint32_t i = 0; i < list->count; i++)
			words[i] = SORT_WORD(item_of(output, key_index(list->candidates[i].key)), i);
		sort_words(words, words + output->kept, list->count);
		for (uint32_t i = 0; i < list->count; i++, at++)
		{
			Candidate candidate = list->candidates[WORD_INDEX(words[i])];

			similar->weights.columns[at] = WORD_KEY(words[i]);
			similar->weights.values[at] = candidate_weight(candidate);
			if (similar->supports != NULL)
				similar->supports[at] = candidate.support;
		}
	}
}

static void
top_weights_free(Job *job, TopWeights *top)
{
	for (int thread = 0; thread < job->threads; thread++)
	{
		job_free(job, top->selectors[thread].own.candidates);
		job_free(job, top->selectors[thread].floors);
		job_free(job, top->selectors[thread].ties);
	}
	job_free(job, top->selectors);
	job_free(job, top->candidates);
	job_free(job, top->lists);
}

Status
top_weights_finish(Job *job, TopWeights *top, const uint32_t *order, bool with_supports,
				   ItemWeights *similar)
{
	uint32_t n_subjects = top->n_subjects;
	Output output = {.top = top, .order = order, .similar = similar};
	uint64_t total = 0;

	*similar = (ItemWeights){0};
	if (job_failed(job))
		return job->status;
	output.kept = top->selectors[0].own.kept;
	for (uint32_t subject = 0; subject < n_subjects; subject++)
		total += MIN(top->lists[subject].list.count, output.kept);
	if (with_supports)
		similar->supports = NEW(job, uint32_t, total);
	output.words = NEW_ROWS(job, uint64_t, 2 * output.kept, job->threads);
	if (matrix_create(job, n_subjects, n_subjects, total, &similar->weights) != JOB_OK)
		return job->status;

	for (uint32_t subject = 0; subject < n_subjects; subject++)
		similar->weights.starts[item_of(&output, subject) + 1] =
			MIN(top->lists[subject].list.count, output.kept);
	counts_to_starts(similar->weights.starts, n_subjects);
	parallel_for(job, n_subjects, WEIGHTS_PER_CHUNK / output.kept + 1, write_rows, &output);
	job_free(job, output.words);
	top_weights_free(job, top);
	return job->status;
}
