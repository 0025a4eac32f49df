/*
 * search.c
 *		The plan of auto's search.
 *
 * It settles only what the second stage cannot make up for: how each family is
 * fitted, and which of them find the candidates.
 *
 * 1. Each family is fitted with its defaults.
 * 2. Those that come close to the best are tuned, within an allowance of work.
 * 3. Their scores give their shares, and the best one settles trend and content.
 */
#include "core/tune/study.h"

/* The work of a search grows with the events, up to a limit. */
#define WORK_PER_EVENT 4e4
#define MOST_WORK 5e9

/*
 * With these shares of the best score, a family is in the sum as an equal, or
 * as a minor part: a sum is steadier than its best part.
 */
#define EQUAL_SHARE 0.95
#define MINOR_SHARE 0.6

/* The share from which tuning a family tends to pay.  ALS's defaults are the least sure. */
static const double tuned_shares[N_FAMILIES] = {
	[FAMILY_EASE] = 0.8, [FAMILY_KNN] = 0.92, [FAMILY_ALS] = MINOR_SHARE};

static Family
best_family(const Study *study)
{
	Family best = 0;

	for (Family family = 0; family < N_FAMILIES; family++)
		if (study->scores[family] > study->scores[best])
			best = family;
	return best;
}

static bool
scores_at_least(const Study *study, Family family, double share)
{
	return study->scores[family] >= 0 &&
		   study->scores[family] >= share * study->scores[best_family(study)];
}

static void
start_families(Study *study)
{
	for (Family family = 0; family < N_FAMILIES; family++)
	{
		study->scores[family] = -1;
		if (family_share(study->given, family) == 0)
			continue;
		study_fit(study, family, &study->best, false);
		study_enter(study, family);
		study->scores[family] = study_score(study);
	}
}

/* The cheapest goes first, and leaves the others what it does not spend. */
static void
tune_families(Study *study, double work)
{
	static const Family order[] = {FAMILY_ALS, FAMILY_KNN, FAMILY_EASE};

	for (size_t i = 0; i < N_FAMILIES; i++)
	{
		int waiting = 0;

		if (!scores_at_least(study, order[i], tuned_shares[order[i]]))
			continue;
		for (size_t j = i; j < N_FAMILIES; j++)
			waiting += scores_at_least(study, order[j], tuned_shares[order[j]]);
		study->allowed = study->spent + (work - study->spent) / waiting;
		study_enter(study, order[i]);
		for (const Knob *knob = family_knobs[order[i]]; knob->values != NULL; knob++)
			study_climb(study, knob);
		study->scores[order[i]] = study_score(study);
	}
	study->allowed = INFINITY;
}

static void
choose_shares(Study *study)
{
	for (Family family = 0; family < N_FAMILIES; family++)
		if (!option_is_set(family_share(study->given, family)))
			option_put(&study->best, families[family].share,
					   scores_at_least(study, family, EQUAL_SHARE) ? 1 :
					   scores_at_least(study, family, MINOR_SHARE) ? 0.3 :
																	 0);
}

/* These need no fit, and so no allowance. */
static void
tune_candidates(Study *study, const Content *content)
{
	if (!is_by_time(study) && !content_present(content))
		return;
	for (int i = 0; i < study->n_folds && content_present(content); i++)
	{
		/* Indexed here, so that no trial does it again. */
		study->fits[i].base.content = *content;
		content_prepare(study->job, &study->fits[i].base);
		option_fill(&study->best.content_weight, 0);
	}
	study_enter(study, best_family(study));
	if (is_by_time(study))
		study_climb(study, &trend_knob);
	if (content_present(content))
		study_climb(study, &content_knob);
}

/* Copies the best options, less those that only made trials cheap or belong to no chosen family. */
static void
study_finish(const Study *study, Options *options)
{
	*options = study->best;
	options->exact_items = study->given->exact_items;
	options->iterations = study->given->iterations;
	if (options->knn_weight == 0)
		options->similarity = study->given->similarity;

	for (Family family = 0; family < N_FAMILIES; family++)
	{
		if (family_share(options, family) > 0)
			continue;
		for (const Knob *knob = family_knobs[family]; knob->values != NULL; knob++)
			option_put(options, knob->option, option_get(study->given, knob->option));
	}
}

Status
search_options(Training *training, const Options *fixed)
{
	Job *job = training->job;
	double events = (double) log_size(&training->dataset->log);
	double work = MIN(WORK_PER_EVENT * events, MOST_WORK);
	JobMark mark = job_mark(job);
	Study study = {job, fixed, .best = training->settings->used, .allowed = INFINITY};

	if (job_progress(job, "searching", 0, 0) == JOB_OK && study_begin(&study, training, work))
	{
		start_families(&study);
		tune_families(&study, work);
		choose_shares(&study);
		if (scores_at_least(&study, best_family(&study), 1))
			tune_candidates(&study, &training->model->content);
		study_finish(&study, &training->settings->used);
	}
	job_release(job, mark);
	return job->status;
}
