/*
 * search.c
 *		The plan of auto's search.
 *
 * 1. Each family is fitted with its defaults, and its bias towards popular
 *	  items corrected.  The first also settles what they all share: decay,
 *	  trend, and the strength of a pair.
 * 2. Those that come close to the best are tuned.
 * 3. The shares of their sum are found on pools of candidates.
 * 4. The sum is built, and popularity, content and repeats are weighed into it,
 *	  for the users as they are and for newcomers with a few items.
 *
 * The steps that fit have an allowance of work; the others are cheap.
 */
#include "core/similarity/item_weights.h"
#include "core/train/blend.h"
#include "core/train/evidence.h"
#include "core/tune/study.h"

/* The work of a search grows with the events, up to a limit. */
#define WORK_PER_EVENT 2e5
#define MOST_WORK 14e9

/* The share of the best family's score that another needs to be tried in the sum. */
#define HOPEFUL_SHARE 0.6

/*
 * With these shares of the best score, a family starts in the sum as an equal, or
 * as a minor part: a sum is steadier than its best part.
 */
#define EQUAL_SHARE 0.95
#define MINOR_SHARE 0.75

/* The share from which tuning a family tends to pay.  ALS's defaults are the least sure. */
static const double tuned_shares[N_FAMILIES] = {
	[FAMILY_EASE] = 0.8, [FAMILY_KNN] = 0.92, [FAMILY_ALS] = HOPEFUL_SHARE};

static void
enter_family(Study *study, Family family)
{
	study->family = family;
	study_enter(study, trial_of_family, families[family].name);
}

/* Climbs a knob that every family has, under an option of its own. */
static void
climb_option(Study *study, Knob knob, size_t option)
{
	knob.option = option;
	study_climb(study, &knob);
}

static void
tune_trend(Study *study)
{
	study_climb(study, &knobs.trend);
	if (study->best.trend > 0)
	{
		study_climb(study, &knobs.trend_half_life);
		study_climb(study, &knobs.trend);
	}
}

static void
tune_decay(Study *study)
{
	study_climb(study, &knobs.half_life);
	if (study->best.half_life > 0)
		study_climb(study, &knobs.decay_floor);
}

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

static bool
strengths_vary(const Study *study)
{
	const FoldFit *fit = &study->fits[0];

	return fit->fold.dataset.log.values != NULL ||
		   log_size(&fit->fold.dataset.log) > (uint64_t) fit->base.n_pairs;
}

/* The first family also settles what all of them share. */
static void
start_families(Study *study, double work)
{
	bool first = true;

	for (Family family = 0; family < N_FAMILIES; family++)
	{
		study->scores[family] = -1;
		if (family_share(study->given, family) == 0)
			continue;
		study_fit(study, family, &study->best, false);
		enter_family(study, family);
		if (first && is_by_time(study))
		{
			tune_trend(study);
			tune_decay(study);
		}
		climb_option(study, knobs.exponent, families[family].exponent);
		if (first && strengths_vary(study))
		{
			study->allowed = study->spent + work / 4;
			study_climb(study, study->fits[0].base.feedback == FEEDBACK_EVENTS ?
								   &knobs.damping :
								   &knobs.low_strength);
			study->allowed = INFINITY;
		}
		study->scores[family] = study_score(study);
		first = false;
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
		enter_family(study, order[i]);
		for (const Knob *knob = knobs.of_family[order[i]]; knob->values != NULL; knob++)
			if (study_climb(study, knob))
				climb_option(study, knobs.exponent, families[order[i]].exponent);
		study->scores[order[i]] = study_score(study);
	}
	study->allowed = INFINITY;
}

static void
tune_shares(Study *study)
{
	bool pooled[N_FAMILIES];

	for (Family family = 0; family < N_FAMILIES; family++)
	{
		pooled[family] =
			scores_at_least(study, family, HOPEFUL_SHARE) || family_share(study->given, family) > 0;
		if (!option_is_set(family_share(study->given, family)))
			option_put(&study->best, families[family].share,
					   scores_at_least(study, family, EQUAL_SHARE) ? 1 :
					   scores_at_least(study, family, MINOR_SHARE) ? 0.3 :
																	 0);
	}
	for (int i = 0; i < study->n_folds; i++)
		pool_fill(study->job, &study->fits[i], &study->best, pooled);

	study_enter(study, trial_of_pools, "the sum");
	for (int round = 0; round < 3; round++)
	{
		for (Family family = 0; family < N_FAMILIES; family++)
		{
			if (pooled[family] && family != best_family(study))
				climb_option(study, knobs.share, families[family].share);
			if (family_share(&study->best, family) > 0)
				climb_option(study, knobs.exponent, families[family].exponent);
		}
		if (is_by_time(study))
			tune_trend(study);
	}
}

static void
tune_sum(Study *study, const Content *content)
{
	bool has_twins = study->fits[0].base.dislikes.span > 0;

	study->best.dislike_twins = study->given->dislike_twins;
	if (has_twins)
		option_fill(&study->best.dislike_twins, DEFAULT_DISLIKE_TWINS);
	for (int i = 0; i < study->n_folds; i++)
	{
		FoldFit *fit = &study->fits[i];
		Signal *merged;

		fit->sum = estimator_create(NULL);
		parts_sum(study->job, &fit->base, &fit->fold.dataset.log, &study->best, fit->parts,
				  &fit->sum);
		merged = estimator_find(&fit->sum, FORM_NEIGHBOURS);
		if (has_twins && merged != NULL)
			count_supports(study->job, &fit->fold.dataset.log, &merged->neighbours.items);

		/* Indexed here, so that no trial does it again. */
		fit->base.content = *content;
		if (content_present(content))
			content_prepare(study->job, &fit->base);
	}

	study_enter(study, trial_of_sum, "the sum");
	if (is_by_time(study))
		tune_decay(study);
	if (has_twins)
		study_climb(study, &knobs.dislike_twins);
	study_climb(study, &knobs.popularity_weight);
	if (is_by_time(study) && study->best.popularity_weight > 0)
		study_climb(study, &knobs.popularity_half_life);
	if (content_present(content))
	{
		option_fill(&study->best.content_weight, 0);
		study_climb(study, &knobs.content_weight);
		option_fill(&study->best.cold_weight, MAX(study->best.content_weight, 1));
		study_climb(study, &knobs.cold_weight);
	}
}

static void
climb_short_weights(Study *study, bool with_content)
{
	/* From a modest start, popularity gains only as much weight as it clearly earns. */
	if (!option_is_set(study->given->short_popularity_weight))
		study->best.short_popularity_weight = MIN(study->best.short_popularity_weight, 1);
	if (with_content)
		option_fill(&study->best.short_content_weight, study->best.content_weight);
	study_enter(study, trial_of_sum, "the sum");
	study_climb(study, &knobs.short_popularity_weight);
	if (with_content && study_climb(study, &knobs.short_content_weight))
		study_climb(study, &knobs.short_popularity_weight);
}

static void
tune_short_histories(Study *study, const Content *content)
{
	Fold whole[MAX_FOLDS];
	uint32_t judged = 0;

	for (int i = 0; i < study->n_folds; i++)
	{
		whole[i] = study->fits[i].fold;
		fold_shorten(study->job, &whole[i], &study->fits[i].fold);
		judged += study->fits[i].fold.answers.count;
	}
	if (judged >= LEAST_JUDGED_USERS && !job_failed(study->job))
		climb_short_weights(study, content_present(content) &&
									   !option_is_set(study->given->content_weight));
	for (int i = 0; i < study->n_folds; i++)
		study->fits[i].fold = whole[i];
}

/* Own counts move only items that the user has, so they are tuned apart, with those allowed. */
static void
tune_repeats(Study *study)
{
	for (int i = 0; i < study->n_folds; i++)
	{
		Fold *fold = &study->fits[i].fold;

		answers_find(study->job, &fold->holdout, fold->threshold, true, JUDGED_USERS,
					 &fold->answers);
	}
	option_fill(&study->best.repeat_weight, 1);
	option_fill(&study->best.repeat_half_life, 8 * study->pace);
	study_enter(study, trial_of_sum, "the sum");
	study_climb(study, &knobs.repeat_weight);
	if (study->best.repeat_weight > 0)
	{
		study_climb(study, &knobs.repeat_half_life);
		study_climb(study, &knobs.repeat_weight);
	}
}

static void
validate_best(Study *study, Validation *validation)
{
	Job *job = study->job;
	FoldFit *fit = &study->fits[0];
	bool rated = fit->base.feedback != FEEDBACK_EVENTS;
	Model ranker;
	Model predictor;
	Options options;
	JobMark mark;

	validation->searched = true;
	options_init(&options);
	options.seed = study->best.seed;
	fold_fit_update(job, fit, &study->best, sum_exponent(&study->best));
	mark = job_mark(job);
	if (fold_fit_model(job, fit, &fit->sum, &study->best, &ranker) == JOB_OK &&
		(!rated ||
		 fit_model(job, &fit->fold.dataset, ALGORITHM_BAYESIAN_MF, &options, &predictor) == JOB_OK))
		fold_validate(job, &fit->fold, &ranker, rated ? &predictor : NULL, validation);
	job_release(job, mark);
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
		for (const Knob *knob = knobs.of_family[family]; knob->values != NULL; knob++)
			option_put(options, knob->option, option_get(study->given, knob->option));
		option_put(options, families[family].exponent,
				   option_get(study->given, families[family].exponent));
	}
}

Status
search_options(Training *training, const Options *fixed, Validation *validation)
{
	Job *job = training->job;
	const Model *model = training->model;
	double events = (double) log_size(&training->dataset->log);
	double work = MIN(WORK_PER_EVENT * events, MOST_WORK);
	JobMark mark = job_mark(job);
	Study study = {job, fixed, .best = training->settings->used, .allowed = INFINITY};

	if (job_progress(job, "searching", 0, 0) == JOB_OK && study_begin(&study, training, work))
	{
		/* The rankers are tuned on their own merits. */
		study.best.short_popularity_weight = 0;
		study.best.dislike_twins = 0;
		start_families(&study, work);
		tune_families(&study, work);
		tune_shares(&study);
		study.best.short_popularity_weight =
			option_value(fixed->short_popularity_weight,
						 default_short_popularity(model, &training->dataset->log));
		tune_sum(&study, &model->content);
		tune_short_histories(&study, &model->content);
		if (validation != NULL)
			validate_best(&study, validation);
		if (is_by_time(&study) && model->feedback == FEEDBACK_EVENTS &&
			events > (double) model->n_pairs)
			tune_repeats(&study);
		study_finish(&study, &training->settings->used);
	}
	job_release(job, mark);
	return job->status;
}
