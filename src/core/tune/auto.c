/*
 * auto.c
 *		Training as the user asks for it: with auto's search, and with validation.
 *
 * The presets and the search only fill in options.  The second stage is learnt, and the
 * model fitted, from those alone, so passing them back repeats it without a search.
 */
#include "core/tune/auto.h"

#include <stdio.h>

#include "core/train/evidence.h"
#include "core/train/trainers.h"
#include "core/tune/presets.h"
#include "core/tune/second_stage.h"
#include "core/tune/study.h"

/* Fewer events than this cannot tell one setting from another. */
#define LEAST_SEARCHED_EVENTS 3000

/*
 * Factors have no support to test, so min_support rules als out.  Shares that are
 * all set are the outcome of a search, in which als gives way to the others.
 */
static Status
honour_min_support(Training *training, Options *fixed)
{
	Options *options = &training->settings->used;

	if (!(options->min_support > 1))
		return training->job->status;
	if (options->als_weight > 0 && !shares_are_set(options))
		return job_fail(training->job, JOB_BAD_INPUT,
						"Leave out als_weight, or set min_users in place of min_support.",
						"option \"min_support\" cannot hold for als");
	if (options->als_weight > 0 && options->ease_weight + options->knn_weight == 0)
		options->knn_weight = 1;
	options->als_weight = fixed->als_weight = 0;
	return JOB_OK;
}

/*
 * A search's outcome may have a low_strength and a popularity_weight, and is served with
 * the defaults for dislikes and short histories.  Where the user gives one of the
 * two, it holds for those as well, as under the other algorithms.
 */
static void
honour_given_weights(const Training *training)
{
	Options *options = &training->settings->used;

	if (shares_are_set(options))
		return;
	if (options->low_strength > 0 && training->model->feedback != FEEDBACK_EVENTS)
		option_fill(&options->dislike_below, training->model->baseline.low);
	if (options->popularity_weight == 0)
		option_fill(&options->short_popularity_weight, 0);
}

/* Without a search, item_knn alone ranks: it needs no tuning to be sensible. */
static void
choose_safely(const Training *training)
{
	Options *options = &training->settings->used;

	option_fill(&options->ease_weight, 0);
	option_fill(&options->knn_weight, 1);
	option_fill(&options->als_weight, 0);
	if (training->model->feedback == FEEDBACK_EVENTS &&
		log_size(&training->dataset->log) > (uint64_t) training->model->n_pairs)
		option_fill(&options->repeat_weight, 1);
}

bool
auto_fell_back(const Options *given, const Options *settings)
{
	for (Family family = 0; family < N_FAMILIES; family++)
		if (!option_is_set(family_share(given, family)) &&
			family_share(settings, family) != (family == FAMILY_KNN))
			return false;
	return !shares_are_set(given) &&
		   (option_is_set(given->popularity_weight) || !option_is_set(settings->popularity_weight));
}

static void
name_choice(const Training *training, char *name, size_t size)
{
	int length = 0;

	for (Family family = 0; family < N_FAMILIES; family++)
		if (family_share(&training->settings->used, family) > 0)
			length += snprintf(name + length, size - length, "%s%s", length > 0 ? " + " : "",
							   families[family].name);
	if (model_order(training->model) != NULL)
		length += snprintf(name + length, size - length, "%sorder", length > 0 ? " + " : "");
	if (length == 0)
		length = snprintf(name, size, "popular");
	if (training->model->feedback != FEEDBACK_EVENTS)
		snprintf(name + length, size - length, " with %s",
				 algorithms[choose_predictor(training->model)].name);
}

/* Settles every share.  Returns false if they were given, or it fell back on a safe choice. */
static bool
choose_sum(Training *training, Options fixed)
{
	Options *used = &training->settings->used;
	bool chooses =
		!shares_are_set(used) && log_size(&training->dataset->log) >= LEAST_SEARCHED_EVENTS;

	if (honour_min_support(training, &fixed) != JOB_OK)
		return false;
	honour_given_weights(training);
	if (chooses)
		apply_presets(training, &fixed);
	if (chooses && used->horizon != HORIZON_NEXT)
		search_options(training, &fixed);
	chooses &= shares_are_set(used);
	if (!shares_are_set(used))
		choose_safely(training);

	/* These follow the options. */
	if (!job_failed(training->job) && fit_weighting(training) == JOB_OK)
		fit_dislikes(training);
	return chooses;
}

static void
train_auto(Training *training, const Dataset *history, const Options *options,
		   Validation *validation)
{
	Job *job = training->job;
	Options *used = &training->settings->used;
	const Log *log = &training->dataset->log;
	Learnt learnt;
	bool searched;

	if (log->times != NULL && !shares_are_set(options))
		option_fill(&used->horizon, default_horizon(job, log));
	if (options_shape_formula(options) || log_size(log) < LEAST_SEARCHED_EVENTS)
		option_fill(&used->rerank, false);
	searched = choose_sum(training, *options);
	if (job_failed(job) || learn_second_stage(training, &learnt, validation) != JOB_OK ||
		training_finish(training, history) != JOB_OK)
		return;
	if (learnt.network.n_units > 0 && fit_traits(training, learnt.pace) == JOB_OK)
		training->model->second_stage.network = learnt.network;
	else if (used->rerank == 1)
		used->rerank = false;
	if (validation == NULL)
		return;
	validation->overruled =
		!option_is_set(options->rerank) && options_shape_formula(options) && searched;
	name_choice(training, validation->chosen, sizeof(validation->chosen));
	validation->searched = searched;
	validation->reranked = learnt.network.n_units > 0;
}

Status
train_model(Job *job, const Dataset *dataset, AlgorithmId algorithm, const Options *options,
			Settings *settings, Model *model, Validation *validation)
{
	Training training = {job, dataset, settings, model, algorithm};
	Dataset kept;

	settings->used = *options;
	if (validation != NULL)
		*validation = (Validation){0};
	if (training_check(&training, &kept) != JOB_OK)
		return job->status;
	if (algorithm != ALGORITHM_AUTO && validation != NULL && options->validate == 1)
		validate_algorithm(job, dataset, algorithm, options, validation);
	if (training_begin(&training) != JOB_OK || algorithm != ALGORITHM_AUTO)
		training_finish(&training, dataset);
	else
		train_auto(&training, dataset, options, options->validate != 0 ? validation : NULL);
	return fit_rises(&training);
}
