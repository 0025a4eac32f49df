/*
 * similar.c
 *		Each item's most similar items.
 */
#include "core/similarity/similar.h"

#include "core/similarity/pairs.h"

/* The settings all need the same sums. */
static Status
find_in_one_pass(Job *job, const Matrix *matrix, const SimilaritySettings *settings, size_t count,
				 Neighbours *results)
{
	ScoringRule *rules = NEW(job, ScoringRule, count);
	Selection *selections = NEW(job, Selection, count);
	JobMark mark;
	Pairs pairs;

	if (pairs_create(job, matrix, settings, &pairs))
		return job->status;
	for (size_t i = 0; i < count; i++)
		selection_create(job, pairs.n_subjects, settings[i].neighbours, pairs.bounds,
						 &selections[i]);

	mark = job_mark(job);
	for (size_t i = 0; i < count; i++)
	{
		SimilarityMeasure measure = pairs.measure;

		measure.settings = settings[i];
		measure_rule(job, &measure, pairs.totals, pairs.n_subjects, &rules[i]);
	}
	pairs_select(job, &pairs, 0, rules, selections, count);
	job_release(job, mark);
	pairs_free(job, &pairs);

	for (size_t i = 0; i < count; i++)
		selection_finish(job, &selections[i], pairs.order, true, &results[i]);
	job_free(job, pairs.order);
	job_free(job, selections);
	job_free(job, rules);
	return job->status;
}

Status
find_similar_items(Job *job, const Matrix *matrix, const SimilaritySettings *settings, size_t count,
				   Neighbours *results)
{
	size_t end;

	for (size_t first = 0; first < count && !job_failed(job); first = end)
	{
		end = first + 1;
		while (end < count && similarities_share_sums(&settings[first], &settings[end]))
			end++;
		find_in_one_pass(job, matrix, settings + first, end - first, results + first);
	}
	return job->status;
}
