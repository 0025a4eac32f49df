/*
 * compare.c
 *		Trains and measures several algorithms on the same splits.
 *
 * A trainer is given the training side alone, which is also the history that
 * its model is scored on.  One model exists at a time.
 */
#include "core/tune/compare.h"

#include <time.h>

#include "core/model/format.h"

static double
clock_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

static void
run_contender(Job *job, const Dataset *training, const Holdout *holdout, const Criteria *criteria,
			  uint32_t n_folds, Contender *contender)
{
	JobMark mark = job_mark(job);
	Settings settings;
	double start = clock_seconds();
	size_t size = 0;
	Model model;

	if (train_model(job, training, contender->algorithm, &contender->options, &settings, &model,
					NULL) != JOB_OK)
		return;
	contender->seconds += (clock_seconds() - start) / n_folds;
	job_free(job, model_encode(job, &model, LAYOUT_STORED, &size));
	contender->bytes += (double) size / n_folds;
	evaluate_model(job, &model, holdout, criteria, &contender->evaluation);
	job_release(job, mark);
}

/*
 * Under the split's own seed, auto would hold out the pairs that are gone, and find none to
 * search on.
 */
static void
reseed_searches(const Split *split, Contender *contenders, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (contenders[i].algorithm == ALGORITHM_AUTO && split->kind == SPLIT_RANDOM &&
			(uint64_t) option_value(contenders[i].options.seed, 0) == split->seed)
			contenders[i].options.seed = (uint32_t) (split->seed + 1);
}

Status
compare_algorithms(Job *job, const Dataset *dataset, Split split, uint32_t n_folds,
				   const Criteria *criteria, Contender *contenders, size_t count)
{
	reseed_searches(&split, contenders, count);
	for (split.fold = 0; split.fold < n_folds; split.fold++)
	{
		JobMark mark = job_mark(job);
		Dataset training = *dataset;
		Holdout holdout = {.attributes = dataset->user_attributes, .judges_newcomers = true};

		if (split_log(job, &dataset->log, &split, &holdout.history, &holdout.test) != JOB_OK)
			return job->status;
		if (log_size(&holdout.history) == 0 || log_size(&holdout.test) == 0)
			return job_fail(job, JOB_BAD_INPUT, "Use more rows, or another split.",
							"the split leaves no rows to %s on",
							log_size(&holdout.test) == 0 ? "test" : "train");

		training.log = holdout.history;
		for (size_t i = 0; i < count && !job_failed(job); i++)
			run_contender(job, &training, &holdout, criteria, n_folds, &contenders[i]);
		job_release(job, mark);
	}
	return job->status;
}
