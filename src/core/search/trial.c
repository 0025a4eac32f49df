/*
 * trial.c
 *		Scores a set of options through the scorers that will serve the model.
 *
 * A fit is the costly step, so each fold keeps its parts, and every option that
 * acts only at scoring time is tried on the same ones.
 */
#include "core/search/study.h"
#include "core/train/blend.h"
#include "core/train/evidence.h"
#include "core/train/popular.h"
#include "core/train/strengths.h"
#include "core/train/trainers.h"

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
bench_follow(Job *job, Bench *bench, const Options *options, Family family)
{
	Options own = *options;
	Training training = {job, &bench->fold.dataset, &own, &bench->base};
	bool timed = bench->fold.dataset.log.times != NULL;
	bool trending = timed && own.trend > 0;

	weighting_follow_options(&bench->base.weighting, &bench->fold.dataset.log, &own);
	fit_dislikes(&training);
	if (timed && own.popularity_half_life != bench->popularity_half_life)
	{
		fit_popularity(&training);
		bench->popularity_half_life = own.popularity_half_life;
	}
	if (trending && (bench->trends == NULL || own.trend_half_life != bench->trend_half_life))
	{
		job_free(job, bench->trends);
		bench->trends = measure_trends(&training);
		bench->trend_half_life = own.trend_half_life;
	}
	if (job_failed(job))
		return job->status;
	popularity_powers(&bench->base, ranker_exponent(options, family), bench->multipliers);
	if (trending)
		apply_trends(&bench->base, bench->trends, own.trend, bench->multipliers);
	return job->status;
}

Status
bench_model(Job *job, const Bench *bench, const Part *part, const Options *options, Model *model)
{
	if (part_model(job, &bench->base, part, bench->multipliers, model) != JOB_OK)
		return job->status;
	blend_reset(&model->ranker);
	return blend_model(job, &bench->fold.dataset.log, options, model);
}

void
study_fit(Study *study, Family family, const Options *options, bool as_candidate)
{
	for (int i = 0; i < study->n_benches; i++)
	{
		Bench *bench = &study->benches[i];

		if (bench_follow(study->job, bench, options, family) == JOB_OK)
			part_fit(study->job, family, &bench->fold.dataset.log, &bench->base.weighting, options,
					 as_candidate ? &bench->candidate : &bench->parts[family]);
	}
	study->spent += fit_cost(study, family, options);
}

typedef struct Gaining
{
	const Answers *answers;
	double *gains;
} Gaining;

static void
gain_of_list(void *argument, const Profile *profile, size_t position, const Ranked *list,
			 uint32_t length)
{
	const Gaining *work = argument;
	uint64_t hits = 0;

	for (uint32_t place = 0; place < length; place++)
		hits |= (uint64_t) answers_contain(work->answers, position, list[place].item) << place;
	work->gains[position] = trial_gain(hits, work->answers->relevant[position]);
}

void
trial_of_lists(Study *study, const Options *options, bool refitted, double *gains)
{
	Job *job = study->job;

	for (int i = 0; i < study->n_benches; i++)
	{
		Bench *bench = &study->benches[i];
		const Part *part = study->family == N_FAMILIES ? &bench->sum : &bench->parts[study->family];
		Gaining work = {&bench->fold.answers, gains};
		JobMark mark;
		Model model;

		if (bench_follow(job, bench, options, study->family) != JOB_OK)
			return;
		mark = job_mark(job);
		if (bench_model(job, bench, refitted ? &bench->candidate : part, options, &model) == JOB_OK)
			visit_lists(job, &model, &bench->fold.holdout, work.answers, TRIAL_DEPTH, gain_of_list,
						&work);
		job_release(job, mark);
		gains += work.answers->count;
	}
	study->spent += lists_cost(study, study->family);
}
