/*
 * pairs.c
 *		The pass over every pair of subjects that share a witness.
 *
 * A thread's sums are a dense array, which is zero between rows.  A row that
 * meets few subjects lists the blocks that it touched, so that a large, sparse
 * catalogue does not pay for the square of its size.
 */
#include "core/similarity/pairs.h"

#include "core/base/parallel.h"

#define WORK_PER_CHUNK 250000

typedef struct Workspace
{
	uint32_t *sums;
	uint32_t *blocks;
	uint8_t *listed; /* by block */
} Workspace;

typedef struct Pass
{
	const Pairs *pairs;
	uint32_t begin;
	PairsBody body;
	void *argument;
	Workspace workspaces[MAX_THREADS];
} Pass;

typedef struct Selecting
{
	const ScoringRule *rule;
	TopWeights *top;
} Selecting;

static uint32_t
list_blocks(const Lists *lists, Row places, const Workspace *space)
{
	uint32_t count = 0;

	for (; count < lists->n_lines * LINE_SUBJECTS / ROW_ALIGNMENT; count++)
		space->blocks[count] = count;
	for (uint32_t i = 0; i < places.count; i++)
	{
		uint64_t start = lists->starts[places.columns[i]];

		for (uint64_t at = start; at < start + (uint32_t) places.values[i]; at++)
		{
			uint32_t block = lists_subject(lists, at) / ROW_ALIGNMENT;

			space->blocks[count] = block;
			count += space->listed[block] == 0;
			space->listed[block] = 1;
		}
	}
	return count;
}

static void
clear_sums(const Lists *lists, const SumsRow *row, const Workspace *space)
{
	size_t block_words = ROW_ALIGNMENT * SUMS_WIDTH(lists->sums);

	if (row->blocks == NULL)
		memset(space->sums, 0, row->n_blocks * block_words * sizeof(uint32_t));
	for (uint32_t i = 0; row->blocks != NULL && i < row->n_blocks; i++)
	{
		memset(space->sums + row->blocks[i] * block_words, 0, block_words * sizeof(uint32_t));
		space->listed[row->blocks[i]] = 0;
	}
}

static void
visit_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Pass *pass = argument;
	const Pairs *pairs = pass->pairs;
	const Lists *lists = &pairs->lists;
	const Workspace *space = &pass->workspaces[thread];
	const CooccurrenceKernels *kernels = cooccurrence_kernels();

	for (uint32_t subject = pass->begin + begin; subject < pass->begin + end; subject++)
	{
		Row places = pairs_witnesses(pairs, subject);
		SumsRow row = {subject, space->sums, NULL, PADDED(subject) / ROW_ALIGNMENT};

		/* Lines overwrite their counts, so what a row leaves there is harmless. */
		for (size_t line = 0; line < lists->n_lines && line * LINE_SUBJECTS < subject; line++)
			kernels->count_line(space->sums + line * LINE_SUBJECTS,
								lists->bits + line * lists->n_witnesses * ROW_ALIGNMENT, places);
		if (subject >= lists->n_lines * LINE_SUBJECTS)
		{
			kernels->add_earlier(space->sums, lists, places);
			if (pairs->work[subject + 1] - pairs->work[subject] < row.n_blocks)
			{
				row.blocks = space->blocks;
				row.n_blocks = list_blocks(lists, places, space);
			}
		}
		pass->body(pass->argument, &row, thread);
		clear_sums(lists, &row, space);
	}
}

Status
pairs_visit(Job *job, const Pairs *pairs, uint32_t begin, uint32_t end, PairsBody body,
			void *argument)
{
	Pass pass = {.pairs = pairs, .begin = begin, .body = body, .argument = argument};
	size_t room = ROUND_UP((size_t) end, LINE_SUBJECTS);
	JobMark mark = job_mark(job);
	uint64_t *costs = NEW(job, uint64_t, (size_t) end - begin + 1);

	for (int thread = 0; thread < job->threads; thread++)
		pass.workspaces[thread] =
			(Workspace){NEW_ZERO_ROWS(job, uint32_t, room, SUMS_WIDTH(pairs->lists.sums)),
						NEW(job, uint32_t, room / ROW_ALIGNMENT + 1),
						NEW_ZERO(job, uint8_t, room / ROW_ALIGNMENT)};
	if (job_failed(job))
		return job->status;

	/* Every row also reads the counts of all lines. */
	for (size_t i = 0; i <= end - begin; i++)
		costs[i] =
			pairs->work[begin + i] - pairs->work[begin] + i * pairs->lists.n_lines * LINE_SUBJECTS;
	parallel_rows(job, costs, end - begin, WORK_PER_CHUNK, visit_rows, &pass);
	job_release(job, mark);
	return job->status;
}

static void
select_pairs(void *argument, const SumsRow *row, int thread)
{
	const Selecting *work = argument;
	const ScoringRule *rule = work->rule;
	Selector *selector = &work->top->selectors[thread];
	uint32_t subject = row->subject;
	SubjectTerms terms = {rule->sources[subject], rule->targets[subject], rule->shifts[subject]};

	select_kernels()->select_sums(selector, row, rule, terms);
	selector_close_row(selector, subject);
}

Status
pairs_select(Job *job, const Pairs *pairs, uint32_t begin, const ScoringRule *rule, TopWeights *top)
{
	Selecting work = {rule, top};

	return pairs_visit(job, pairs, begin, pairs->n_subjects, select_pairs, &work);
}
