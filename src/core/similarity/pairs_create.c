/*
 * pairs_create.c
 *		Lays out a matrix for the pass over its pairs.
 */
#include "core/similarity/pairs.h"

#include "core/base/parallel.h"
#include "core/base/sort.h"

#define ENTRIES_PER_CHUNK 100000

/* Some hours of one core.  It also keeps every place exact in a float. */
#define MAX_MEETINGS 1e13

/* A line of bits is worth its 64 bytes a witness if it holds this many. */
#define LEAST_LINE_ENTRIES 4

/* The cost of visiting a witness, in additions of one pair. */
#define VISIT_COST 16

typedef struct Arrangement
{
	Job *job;
	const Matrix *matrix;
	Pairs *pairs;
	uint32_t *subjects; /* by column */
	float *places;		/* by entry of the matrix */
} Arrangement;

static Status
check_size(Job *job, const Matrix *matrix)
{
	double meetings = 0;

	for (uint32_t witness = 0; witness < matrix->n_rows; witness++)
	{
		double count = matrix_row(matrix, witness).count;

		meetings += count * count / 2;
	}
	if (meetings > MAX_MEETINGS)
		return job_fail(job, JOB_LIMIT,
						"Leave out the users with the most items, or choose the algorithm \"als\".",
						"the source has %.2g co-occurrences, and the limit is %.2g", meetings,
						MAX_MEETINGS);
	return job->status;
}

static uint32_t
choose_lines(const Pairs *pairs, const uint32_t *counts)
{
	uint32_t n_lines = 0;

	for (size_t first = 0; first < pairs->n_subjects; first += LINE_SUBJECTS, n_lines++)
	{
		uint64_t entries = 0;

		for (size_t subject = first; subject < MIN(first + LINE_SUBJECTS, pairs->n_subjects);
			 subject++)
			entries += counts[pairs->order[subject]];
		if (entries <= (uint64_t) LEAST_LINE_ENTRIES * pairs->lists.n_witnesses)
			break;
	}
	return n_lines;
}

static Status
number_subjects(Arrangement *arrangement)
{
	Job *job = arrangement->job;
	Pairs *pairs = arrangement->pairs;
	uint32_t *counts = matrix_column_counts(job, arrangement->matrix);
	float *sizes = NEW(job, float, pairs->n_subjects);

	arrangement->subjects = NEW(job, uint32_t, pairs->n_subjects);
	if (job_failed(job))
		return job->status;
	for (uint32_t column = 0; column < pairs->n_subjects; column++)
		sizes[column] = counts[column];
	pairs->order = order_by_value(job, sizes, pairs->n_subjects);
	if (job_failed(job))
		return job->status;
	for (uint32_t subject = 0; subject < pairs->n_subjects; subject++)
		arrangement->subjects[pairs->order[subject]] = subject;
	if (pairs->lists.sums == SUMS_COUNT)
		pairs->lists.n_lines = choose_lines(pairs, counts);
	job_free(job, sizes);
	job_free(job, counts);
	return JOB_OK;
}

static void
set_bit(Lists *lists, size_t witness, uint32_t subject)
{
	size_t line = (size_t) (subject / LINE_SUBJECTS) * lists->n_witnesses + witness;

	lists->bits[line * ROW_ALIGNMENT + subject % ROW_ALIGNMENT] |=
		1U << (subject % LINE_SUBJECTS / ROW_ALIGNMENT);
}

/* words has room for twice the witness's entries. */
static void
fill_list(const Arrangement *arrangement, size_t witness, uint64_t *words)
{
	Lists *lists = &arrangement->pairs->lists;
	Row row = matrix_row(arrangement->matrix, witness);
	uint64_t start = lists->starts[witness];
	uint32_t first_listed = lists->n_lines * LINE_SUBJECTS;
	uint32_t listed = 0;
	uint32_t unlisted = 0;

	/* Without a branch, the listed go to the first half and the rest after. */
	for (uint32_t i = 0; i < row.count; i++)
	{
		uint32_t subject = arrangement->subjects[row.columns[i]];

		words[listed] = SORT_WORD(subject, i);
		words[row.count + unlisted] = subject;
		listed += subject >= first_listed;
		unlisted += subject < first_listed;
		arrangement->places[start + i] = 0;
	}
	for (uint32_t i = 0; i < unlisted; i++)
		set_bit(lists, witness, words[row.count + i]);

	sort_words(words, words + row.count, listed);
	for (uint32_t place = 0; place < listed; place++)
	{
		uint32_t i = WORD_INDEX(words[place]);

		if (lists->narrow != NULL)
			lists->narrow[start + place] = WORD_KEY(words[place]);
		else
			lists->wide[start + place] = WORD_KEY(words[place]);
		if (lists->values != NULL)
			lists->values[start + place] = row.values[i];
		arrangement->places[start + i] = place;
	}
}

static void
fill_lists(void *argument, size_t begin, size_t end, int thread)
{
	const Arrangement *arrangement = argument;
	size_t longest = 0;
	uint64_t *words;

	for (size_t witness = begin; witness < end; witness++)
		longest = MAX(longest, matrix_row(arrangement->matrix, witness).count);
	words = NEW(arrangement->job, uint64_t, 2 * longest);
	for (size_t witness = begin; words != NULL && witness < end; witness++)
		fill_list(arrangement, witness, words);
	job_free(arrangement->job, words);
}

/* Weighs a subject's values where they lie, by way of a scratch copy. */
static Totals
weigh_subject(const Pairs *pairs, Row places, float *scratch)
{
	const Lists *lists = &pairs->lists;
	Totals totals;

	if (lists->values == NULL)
		return measure_weigh(&pairs->measure, places.columns, NULL, places.count);
	for (uint32_t i = 0; i < places.count; i++)
		scratch[i] = lists->values[lists->starts[places.columns[i]] + (uint32_t) places.values[i]];
	totals = measure_weigh(&pairs->measure, places.columns, scratch, places.count);
	if (measure_changes_values(&pairs->measure))
		for (uint32_t i = 0; i < places.count; i++)
			lists->values[lists->starts[places.columns[i]] + (uint32_t) places.values[i]] =
				scratch[i];
	return totals;
}

static void
describe_subjects(void *argument, size_t begin, size_t end, int thread)
{
	const Arrangement *arrangement = argument;
	Pairs *pairs = arrangement->pairs;
	const uint64_t *starts = pairs->places.starts;
	float *scratch =
		NEW(arrangement->job, float, pairs->lists.values != NULL ? starts[end] - starts[begin] : 0);

	for (size_t column = begin; scratch != NULL && column < end; column++)
	{
		Row places = matrix_row(&pairs->places, column);
		uint32_t subject = arrangement->subjects[column];
		uint64_t bound = 0;
		uint64_t work = (uint64_t) VISIT_COST * (places.count + 1);

		for (uint32_t i = 0; i < places.count && bound < pairs->n_subjects; i++)
			bound += matrix_row(arrangement->matrix, places.columns[i]).count - 1;
		for (uint32_t i = 0; i < places.count; i++)
			work += (uint32_t) places.values[i];
		pairs->bounds[subject] = MIN(bound, pairs->n_subjects);
		pairs->work[subject + 1] = work;
		pairs->totals[subject] = weigh_subject(pairs, places, scratch);
	}
	job_free(arrangement->job, scratch);
}

static Status
make_lists(Arrangement *arrangement)
{
	Job *job = arrangement->job;
	Pairs *pairs = arrangement->pairs;
	Lists *lists = &pairs->lists;
	Matrix places = *arrangement->matrix;
	uint64_t n_entries = matrix_entries(&places);

	if (pairs->n_subjects <= UINT16_MAX + 1)
		lists->narrow = NEW(job, uint16_t, n_entries);
	else
		lists->wide = NEW(job, uint32_t, n_entries);
	if (pairs->measure.has_values)
		lists->values = NEW(job, float, n_entries);
	lists->bits =
		NEW_ZERO_ROWS(job, uint32_t, (size_t) lists->n_lines *places.n_rows, ROW_ALIGNMENT);
	places.values = arrangement->places = NEW(job, float, n_entries);
	if (parallel_rows(job, places.starts, places.n_rows, ENTRIES_PER_CHUNK, fill_lists,
					  arrangement) != JOB_OK)
		return job->status;
	matrix_transpose(job, &places, &pairs->places);
	job_free(job, arrangement->places);
	return job->status;
}

Status
pairs_create(Job *job, const Matrix *matrix, const SimilaritySettings *settings, Pairs *pairs)
{
	Arrangement arrangement = {.job = job, .matrix = matrix, .pairs = pairs};

	*pairs = (Pairs){.n_subjects = matrix->n_columns};
	if (check_size(job, matrix) != JOB_OK ||
		measure_fit(job, matrix, settings, &pairs->measure) != JOB_OK)
		return job->status;
	pairs->lists = (Lists){.sums = pairs->measure.sums,
						   .starts = matrix->starts,
						   .weights = pairs->measure.weights,
						   .n_witnesses = matrix->n_rows};
	if (number_subjects(&arrangement) != JOB_OK || make_lists(&arrangement) != JOB_OK)
		return job->status;

	pairs->totals = NEW(job, Totals, pairs->n_subjects);
	pairs->bounds = NEW(job, uint32_t, pairs->n_subjects);
	pairs->work = NEW_ZERO(job, uint64_t, (size_t) pairs->n_subjects + 1);
	if (parallel_rows(job, pairs->places.starts, pairs->n_subjects, ENTRIES_PER_CHUNK,
					  describe_subjects, &arrangement) != JOB_OK)
		return job->status;
	counts_to_starts(pairs->work, pairs->n_subjects);
	job_free(job, arrangement.subjects);
	return JOB_OK;
}

void
pairs_free(Job *job, Pairs *pairs)
{
	void *blocks[] = {pairs->measure.weights, pairs->measure.means, pairs->lists.narrow,
					  pairs->lists.wide,	  pairs->lists.values,	pairs->lists.bits,
					  pairs->totals,		  pairs->bounds,		pairs->work};

	for (size_t i = 0; i < LENGTH_OF(blocks); i++)
		job_free(job, blocks[i]);
	matrix_free(job, &pairs->places);
}
