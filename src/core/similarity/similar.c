/*
 * similar.c
 *		Each item's most similar items.
 */
#include "core/similarity/similar.h"

#include "core/similarity/pairs.h"

Status
find_similar_items(Job *job, const Matrix *matrix, const SimilaritySettings *settings,
				   Neighbours *result)
{
	Selection selection;
	ScoringRule rule;
	JobMark mark;
	Pairs pairs;

	if (job_failed(job) || pairs_create(job, matrix, settings, &pairs) != JOB_OK)
		return job->status;
	selection_create(job, pairs.n_subjects, settings->neighbours, pairs.bounds, &selection);

	mark = job_mark(job);
	measure_rule(job, &pairs.measure, pairs.totals, pairs.n_subjects, &rule);
	pairs_select(job, &pairs, 0, &rule, &selection);
	job_release(job, mark);

	pairs_free(job, &pairs);
	selection_finish(job, &selection, pairs.order, true, result);
	job_free(job, pairs.order);
	return job->status;
}
