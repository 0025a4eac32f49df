/*
 * auto.c
 *		The default algorithm: a sum of rankers, chosen on held-out rows.
 *
 * The search only fills in options.  The model is then fitted on all rows from
 * those options alone, so passing them back repeats it without a search.
 *
 * On ratings and likes the ranker learns which items a user will like, and
 * bayesian_mf predicts: ranking by predicted rating favours obscure items.
 */
#include <stdio.h>
#include <string.h>

#include "core/eval/fold.h"
#include "core/search/search.h"
#include "core/train/ensemble.h"
#include "core/train/evidence.h"
#include "core/train/ratings.h"
#include "core/train/strengths.h"
#include "core/train/trainers.h"

/* Fewer events than this cannot tell one setting from another. */
#define LEAST_SEARCHED_EVENTS 3000

static bool
shares_are_set(const Options *options)
{
	for (Family family = 0; family < N_FAMILIES; family++)
		if (!option_is_set(family_share(options, family)))
			return false;
	return true;
}

/*
 * Factors have no support to test, so min_support rules als out.  Shares that are
 * all set are the outcome of a search, in which als gives way to the others.
 */
static Status
honour_min_support(Training *training)
{
	Options *options = training->options;

	if (!(options->min_support > 1))
		return training->job->status;
	if (options->als_weight > 0 && !shares_are_set(options))
		return job_fail(training->job, JOB_BAD_INPUT,
						"Leave out als_weight, or set min_users in place of min_support.",
						"option \"min_support\" cannot hold for als");
	if (options->als_weight > 0 && options->ease_weight + options->knn_weight == 0)
		options->knn_weight = 1;
	options->als_weight = training->given.als_weight = 0;
	return JOB_OK;
}

/*
 * A search's outcome has a low_strength and a popularity_weight, and is served with
 * the defaults for dislikes and short histories.  Where the user gives one of the
 * two, it holds for those as well, as under the other algorithms.
 */
static void
honour_given_weights(Training *training)
{
	Options *options = training->options;

	if (shares_are_set(options))
		return;
	if (options->low_strength > 0 && training->model->feedback != FEEDBACK_EVENTS)
		option_or(&options->dislike_below, training->model->baseline.low);
	if (options->popularity_weight == 0)
		training->given.short_popularity_weight = option_or(&options->short_popularity_weight, 0);
}

/* Without a search, item_knn alone ranks: it needs no tuning to be sensible. */
static void
choose_safely(const Training *training)
{
	Options *options = training->options;

	option_or(&options->ease_weight, 0);
	option_or(&options->knn_weight, 1);
	option_or(&options->als_weight, 0);
	if (training->model->feedback == FEEDBACK_EVENTS &&
		log_size(&training->dataset->log) > (uint64_t) training->model->n_pairs)
		option_or(&options->repeat_weight, 1);
}

/* bayesian_mf would take all of a handful of ratings for noise. */
static AlgorithmId
choose_predictor(const Model *model)
{
	return model->n_pairs < FEW_RATINGS ? ALGORITHM_ALS : ALGORITHM_BAYESIAN_MF;
}

static void
name_choice(const Training *training, char *name, size_t size)
{
	int length = 0;

	for (Family family = 0; family < N_FAMILIES; family++)
		if (family_share(training->options, family) > 0)
			length += snprintf(name + length, size - length, "%s%s", length > 0 ? " + " : "",
							   families[family].name);
	if (length == 0)
		length = snprintf(name, size, "popular");
	if (training->model->feedback != FEEDBACK_EVENTS)
		snprintf(name + length, size - length, " with %s",
				 algorithms[choose_predictor(training->model)].name);
}

static Status
fit_ranker(Training *training)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	Model *model = training->model;
	Part parts[N_FAMILIES] = {0};
	Part sum;

	/* The search may have changed the options that these follow. */
	if (fit_weighting(training) != JOB_OK || fit_popularity(training) != JOB_OK)
		return job->status;
	fit_dislikes(training);

	for (Family family = 0; family < N_FAMILIES; family++)
		if (family_share(training->options, family) > 0)
		{
			family_defaults(family, training->options);
			part_fit(job, family, log, &model->weighting, training->options, &parts[family]);
		}
	if (job_failed(job) || parts_sum(job, model, log, training->options, parts, &sum) != JOB_OK)
		return job->status;
	model->ranker.neighbours = sum.neighbours;
	model->ranker.factors = sum.factors;
	return JOB_OK;
}

/* The options factors and iterations are the ranker's, so the predictor is given none. */
static Status
fit_predictor(const Training *training)
{
	Training predicting = *training;
	Options options;

	options_init(&options);
	options.seed = training->options->seed;
	predicting.options = &options;
	return algorithms[choose_predictor(training->model)].train_predictor(&predicting);
}

Status
train_auto(Training *training)
{
	Job *job = training->job;
	Options *options = training->options;
	Validation *validation = options->validate != 0 ? training->validation : NULL;

	if (honour_min_support(training) != JOB_OK)
		return job->status;
	honour_given_weights(training);
	if (!shares_are_set(options) && log_size(&training->dataset->log) >= LEAST_SEARCHED_EVENTS &&
		search_options(training, validation) != JOB_OK)
		return job->status;
	if (!shares_are_set(options))
		choose_safely(training);

	if (validation != NULL && validation->ndcg.count == 0)
		validate_algorithm(job, training->dataset, ALGORITHM_AUTO, options, validation);
	if (validation != NULL)
		name_choice(training, validation->chosen, sizeof(validation->chosen));

	if (!job_failed(job) && fit_ranker(training) == JOB_OK &&
		training->model->feedback != FEEDBACK_EVENTS)
		fit_predictor(training);
	return job->status;
}
