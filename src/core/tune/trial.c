/*
 * trial.c
 *		Scores a set of options through the scorers that will serve the model.
 *
 * A fit is the costly step, so each fold keeps its parts, and every option that
 * acts only at scoring time is tried on the same ones.
 */
#include "core/train/blend.h"
#include "core/train/evidence.h"
#include "core/train/trainers.h"
#include "core/tune/study.h"

/* The mean of nDCG at two depths, which ranks options as the first does, with less noise. */
double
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

Status
fold_fit_update(Job *job, FoldFit *fit, const Options *options, double exponent)
{
	Training training = {job, &fit->fold.dataset, &(Settings){*options}, &fit->base};
	bool timed = fit->fold.dataset.log.times != NULL;
	bool trending = timed && options->trend > 0;

	weighting_follow_settings(&training);
	fit_dislikes(&training);
	if (timed && options->popularity_half_life != fit->popularity_half_life)
	{
		fit_popularity(&training);
		fit->popularity_half_life = options->popularity_half_life;
	}
	if (trending && (fit->trends == NULL || options->trend_half_life != fit->trend_half_life))
	{
		job_free(job, fit->trends);
		fit->trends = measure_trends(&training);
		fit->trend_half_life = options->trend_half_life;
	}
	if (job_failed(job))
		return job->status;
	popularity_powers(&fit->base, exponent, fit->multipliers);
	if (trending)
		apply_trends(&fit->base, fit->trends, options->trend, fit->multipliers);
	return job->status;
}

Status
fold_fit_model(Job *job, const FoldFit *fit, const Estimator *part, const Options *options,
			   Model *model)
{
	if (part_model(job, &fit->base, part, fit->multipliers, model) != JOB_OK)
		return job->status;
	blend_reset(&model->ranker);
	return blend_model(job, &fit->fold.dataset.log, options, model);
}

void
study_fit(Study *study, Family family, const Options *options, bool as_candidate)
{
	for (int i = 0; i < study->n_folds; i++)
	{
		FoldFit *fit = &study->fits[i];

		if (fold_fit_update(study->job, fit, options, family_exponent(options, family)) == JOB_OK)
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

/* Returns where the next fold's gains go. */
static double *
try_part(Job *job, FoldFit *fit, const Estimator *part, const Options *options, double exponent,
		 double *gains)
{
	Gaining work = {&fit->fold.answers, gains};
	JobMark mark;
	Model model;

	if (fold_fit_update(job, fit, options, exponent) != JOB_OK)
		return gains;
	mark = job_mark(job);
	if (fold_fit_model(job, fit, part, options, &model) == JOB_OK)
		visit_lists(job, &model, &fit->fold.holdout, work.answers, TRIAL_DEPTH, gain_of_list,
					&work);
	job_release(job, mark);
	return gains + work.answers->count;
}

void
trial_of_family(Study *study, const Options *options, bool refitted, double *gains)
{
	for (FoldFit *fit = study->fits; fit < study->fits + study->n_folds; fit++)
		gains = try_part(study->job, fit, refitted ? &fit->candidate : &fit->parts[study->family],
						 options, family_exponent(options, study->family), gains);
	study->spent += lists_cost(study);
}

/* The sum has no allowance, so its work is not counted. */
void
trial_of_sum(Study *study, const Options *options, bool refitted, double *gains)
{
	for (FoldFit *fit = study->fits; fit < study->fits + study->n_folds; fit++)
		gains = try_part(study->job, fit, &fit->sum, options, sum_exponent(options), gains);
}
