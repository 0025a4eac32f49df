/*
 * supports.c
 *		The users behind item-item weights.
 *
 * A pass over the pairs meets two items once, in the row of the later subject.
 * That row serves the subject's own weights to earlier ones, and their weights
 * to it, which are listed beforehand.
 */
#include "core/data/weighting.h"
#include "core/similarity/pairs.h"

/* A weight, by its item and its position in that item's row. */
typedef struct Place
{
	uint32_t item;
	uint32_t position;
} Place;

typedef struct Counting
{
	Pairs pairs;
	ItemWeights *similar;
	uint32_t *subjects; /* by item */

	/* By item: the weights to it from earlier subjects. */
	uint64_t *starts;
	Place *incoming;
} Counting;

/* Without places to fill, it counts them. */
static void
sweep_incoming(Job *job, const Counting *work, uint64_t *cursors)
{
	const Matrix *weights = &work->similar->weights;

	for (uint32_t item = 0; item < weights->n_rows && !job_stops_at(job, item * 64UL); item++)
	{
		Row row = matrix_row(weights, item);

		for (uint32_t k = 0; k < row.count; k++)
		{
			uint64_t at;

			if (work->subjects[row.columns[k]] < work->subjects[item])
				continue;
			at = cursors[row.columns[k]]++;
			if (work->incoming != NULL)
				work->incoming[at] = (Place){item, k};
		}
	}
}

static Status
list_incoming(Job *job, Counting *work)
{
	uint32_t n_items = work->pairs.n_subjects;

	work->subjects = NEW(job, uint32_t, n_items);
	work->starts = NEW_ZERO(job, uint64_t, n_items + 2UL);
	if (job_failed(job))
		return job->status;
	for (uint32_t subject = 0; subject < n_items; subject++)
		work->subjects[work->pairs.order[subject]] = subject;

	/* Filling moves each item's start on to the next one's, so they begin one place late. */
	sweep_incoming(job, work, work->starts + 2);
	work->incoming = NEW(job, Place, counts_to_starts(work->starts + 1, n_items));
	if (work->incoming != NULL)
		sweep_incoming(job, work, work->starts + 1);
	return job->status;
}

static void
take_counts(void *argument, const SumsRow *row, int thread)
{
	const Counting *work = argument;
	const Matrix *weights = &work->similar->weights;
	uint32_t *supports = work->similar->supports;
	const uint32_t *counts = row->sums;
	uint32_t item = work->pairs.order[row->subject];

	for (uint64_t at = weights->starts[item]; at < weights->starts[item + 1]; at++)
		if (work->subjects[weights->columns[at]] < row->subject)
			supports[at] = counts[work->subjects[weights->columns[at]]];
	for (uint64_t at = work->starts[item]; at < work->starts[item + 1]; at++)
	{
		Place place = work->incoming[at];

		supports[weights->starts[place.item] + place.position] = counts[work->subjects[place.item]];
	}
}

Status
count_supports(Job *job, const Log *log, ItemWeights *similar)
{
	SimilaritySettings counts_only = similarity_defaults(SIMILARITY_JACCARD, true);
	Counting work = {.similar = similar};
	Matrix values;
	JobMark mark;

	if (job_failed(job))
		return job->status;
	if (similar->supports == NULL)
		similar->supports = NEW(job, uint32_t, matrix_entries(&similar->weights));
	mark = job_mark(job);
	if (log_to_values(job, log, &values) == JOB_OK &&
		pairs_create(job, &values, &counts_only, &work.pairs) == JOB_OK &&
		list_incoming(job, &work) == JOB_OK)
		pairs_visit(job, &work.pairs, 0, work.pairs.n_subjects, take_counts, &work);
	job_release(job, mark);
	return job->status;
}

Status
item_weights_prune(Job *job, ItemWeights *similar, const uint32_t *item_users, uint32_t min_users,
				   uint32_t min_support)
{
	Matrix *weights = &similar->weights;
	uint32_t *supports = similar->supports;
	uint64_t kept = 0;
	uint64_t at = 0;

	for (uint32_t item = 0; item < weights->n_rows && !job_stops_at(job, item * 64UL); item++)
	{
		uint64_t end = weights->starts[item + 1];

		for (at = item_users[item] < min_users ? end : at; at < end; at++)
		{
			weights->columns[kept] = weights->columns[at];
			weights->values[kept] = weights->values[at];
			if (supports != NULL)
				supports[kept] = supports[at];
			kept += item_users[weights->columns[at]] >= min_users &&
					(supports == NULL || supports[at] >= min_support);
		}
		weights->starts[item + 1] = kept;
	}
	return job->status;
}
