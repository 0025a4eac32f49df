/*
 * diversity.c
 *		How unlike one another the items of a list are.
 *
 * The diversity of a list is 1 less the mean cosine of its pairs of items, an
 * item being the set of its users in the history.  That does not depend on the
 * model, so algorithms can be compared.  One pass over the items' users finds
 * it: each item's unit vector meets the sum of those before it.
 */
#include <math.h>

#include "core/base/parallel.h"
#include "core/eval/evaluate.h"

/* A list costs as much as its items have users, so only so many are measured. */
#define MEASURED_LISTS 1000

typedef struct Measuring
{
	Matrix audiences; /* items by users */
	ListPage *pages;
	float *sums; /* for each thread, by user; zero between lists */
	double *diversities;
} Measuring;

static double
list_diversity(const Matrix *audiences, const Ranked *list, uint32_t length, float *sum)
{
	double cosines = 0;

	for (uint32_t place = 0; place < length; place++)
	{
		Row users = matrix_row(audiences, list[place].item);
		float unit = 1 / sqrtf((float) MAX(users.count, 1));

		for (uint32_t k = 0; k < users.count; k++)
		{
			cosines += (double) sum[users.columns[k]] * unit;
			sum[users.columns[k]] += unit;
		}
	}
	for (uint32_t place = 0; place < length; place++)
	{
		Row users = matrix_row(audiences, list[place].item);

		for (uint32_t k = 0; k < users.count; k++)
			sum[users.columns[k]] = 0;
	}
	return length < 2 ? NAN : MAX(1 - cosines / (length * (length - 1.0) / 2), 0);
}

static void
measure_lists(void *argument, size_t begin, size_t end, int thread)
{
	const Measuring *work = argument;

	for (size_t i = begin; i < end; i++)
		work->diversities[i] =
			list_diversity(&work->audiences, work->pages[i].items, work->pages[i].count,
						   work->sums + (size_t) thread * work->audiences.n_columns);
}

Status
measure_diversity(Job *job, const Model *model, const Holdout *holdout, const Answers *answers,
				  uint32_t k, Tally *tally)
{
	JobMark mark = job_mark(job);
	size_t count = MIN(answers->count, MEASURED_LISTS);
	Answers sample;
	Request request = {.count = k, .include_seen = answers->include_seen};
	Measuring work = {
		.pages = NEW(job, ListPage, count),
		.sums = NEW_ZERO_ROWS(job, float, job->threads, holdout->history.n_users),
		.diversities = NEW(job, double, count),
	};
	Matrix pairs;
	Bulk bulk;

	if (answers_sample(job, answers, MEASURED_LISTS, &sample) != JOB_OK ||
		log_to_values(job, &holdout->history, &pairs) != JOB_OK ||
		matrix_transpose(job, &pairs, &work.audiences) != JOB_OK)
		return job->status;

	answers_bulk(job, model, &sample, &bulk);
	bulk_pages(&bulk, sample.users, count, &request, work.pages);
	if (parallel_for(job, count, 1, measure_lists, &work) == JOB_OK)
		for (size_t i = 0; i < count; i++)
			tally_add(tally, work.diversities[i]);
	job_release(job, mark);
	return job->status;
}
