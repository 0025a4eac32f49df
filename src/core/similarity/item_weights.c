/*
 * item_weights.c
 *		Each item's most similar items.
 */
#include "core/similarity/item_weights.h"

#include "core/similarity/pairs.h"

void
item_weights_free(Job *job, ItemWeights *similar)
{
	matrix_free(job, &similar->weights);
	job_free(job, similar->supports);
	*similar = (ItemWeights){0};
}

Status
find_similar_items(Job *job, const Matrix *matrix, const SimilaritySettings *settings,
				   ItemWeights *result)
{
	TopWeights top;
	ScoringRule rule;
	JobMark mark;
	Pairs pairs;

	if (job_failed(job) || pairs_create(job, matrix, settings, &pairs) != JOB_OK)
		return job->status;
	top_weights_create(job, pairs.n_subjects, settings->neighbours, pairs.bounds, &top);

	mark = job_mark(job);
	measure_rule(job, &pairs.measure, pairs.totals, pairs.n_subjects, &rule);
	for (uint32_t subject = 0; subject < pairs.n_subjects && !job_failed(job); subject++)
		if (pairs.totals[subject].count <= settings->cold_users)
			rule.sources[subject] = rule.targets[subject] = 0;
	pairs_select(job, &pairs, 0, &rule, &top);
	job_release(job, mark);

	pairs_free(job, &pairs);
	top_weights_finish(job, &top, pairs.order, true, result);
	job_free(job, pairs.order);
	return job->status;
}
