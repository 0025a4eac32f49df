/*
 * trial.c
 *		Scores a set of options through the scorers that will serve the model.
 *
 * A fit is the costly step, so each fold keeps its parts, and every option that
 * acts only at scoring time is tried on the same ones.
 */
#include "core/train/blend.h"
#include "core/train/trainers.h"
#include "core/tune/study.h"

/* Trials look this far down a list. */
#define TRIAL_DEPTH 40

/*
 * The mean of nDCG at two depths, which ranks options as the first does, with less noise.
 * Bit r of hits says whether the item at rank r + 1 is relevant.
 */
static double
trial_gain(uint64_t hits, uint32_t relevant)
{
	Hits top = {0};
	Hits all = {0};

	for (; hits != 0; hits &= hits - 1)
	{
		int rank = __builtin_ctzll(hits) + 1;

		hits_add(&all, rank);
		if (rank <= VALIDATION_CUTOFF)
			top = all;
	}
	return (hits_metric(&top, METRIC_NDCG, relevant, VALIDATION_CUTOFF) +
			hits_metric(&all, METRIC_NDCG, relevant, TRIAL_DEPTH)) /
		   2;
}

/* The model that the options make of a part. */
static Status
trial_model(Job *job, const FoldFit *fit, const Estimator *part, const Options *options,
			double exponent, Model *model)
{
	Training training = {job, &fit->fold.dataset, &(Settings){*options}, model};

	if (part_model(job, &fit->base, part, model) != JOB_OK)
		return job->status;
	blend_reset(&model->ranker);
	if (fit_multipliers(&training, exponent) != JOB_OK || model_prepare(job, model) != JOB_OK)
		return job->status;
	return blend_model(job, &fit->fold.dataset.log, options, model);
}

void
study_fit(Study *study, Family family, const Options *options, bool as_candidate)
{
	for (int i = 0; i < study->n_folds; i++)
	{
		FoldFit *fit = &study->fits[i];

		part_fit(study->job, family, &fit->fold.dataset.log, &fit->base.weighting, options,
				 as_candidate ? &fit->candidate : &fit->parts[family]);
	}
	study->spent += fit_cost(study, family, options);
}

typedef struct Gaining
{
	const Answers *answers;
	double *gains;
} Gaining;

static void
gain_of_list(void *argument, const ListPage *page, size_t position)
{
	const Gaining *work = argument;
	uint64_t hits = 0;

	for (uint32_t place = 0; place < page->count; place++)
		hits |= (uint64_t) answers_contain(work->answers, position, page->items[place].item)
				<< place;
	work->gains[position] = trial_gain(hits, work->answers->relevant[position]);
}

void
study_try(Study *study, const Options *options, bool refitted, double *gains)
{
	Job *job = study->job;

	for (FoldFit *fit = study->fits; fit < study->fits + study->n_folds; fit++)
	{
		JobMark mark = job_mark(job);
		Model model;

		if (trial_model(job, fit, refitted ? &fit->candidate : &fit->parts[study->family], options,
						family_exponent(options, study->family), &model) == JOB_OK)
			visit_lists(job, &model, &fit->fold.answers, TRIAL_DEPTH, gain_of_list,
						&(Gaining){&fit->fold.answers, gains});
		job_release(job, mark);
		gains += fit->fold.answers.count;
	}
	study->spent += lists_cost(study);
}
