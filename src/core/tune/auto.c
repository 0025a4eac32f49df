/*
 * auto.c
 *		Training as the user asks for it: with auto's search, and with validation.
 *
 * The search only fills in options.  The model is then fitted on all rows from
 * those options alone, so passing them back repeats it without a search.
 */
#include "core/tune/auto.h"

#include <stdio.h>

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
 * A search's outcome has a low_strength and a popularity_weight, and is served with
 * the defaults for dislikes and short histories.  Where the user gives one of the
 * two, it holds for those as well, as under the other algorithms.
 */
static void
honour_given_weights(Training *training, Options *fixed)
{
	Options *options = &training->settings->used;

	if (shares_are_set(options))
		return;
	if (options->low_strength > 0 && training->model->feedback != FEEDBACK_EVENTS)
		option_fill(&options->dislike_below, training->model->baseline.low);
	if (options->popularity_weight == 0)
		fixed->short_popularity_weight = option_fill(&options->short_popularity_weight, 0);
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

static void
name_choice(const Training *training, char *name, size_t size)
{
	int length = 0;

	for (Family family = 0; family < N_FAMILIES; family++)
		if (family_share(&training->settings->used, family) > 0)
			length += snprintf(name + length, size - length, "%s%s", length > 0 ? " + " : "",
							   families[family].name);
	if (length == 0)
		length = snprintf(name, size, "popular");
	if (training->model->feedback != FEEDBACK_EVENTS)
		snprintf(name + length, size - length, " with %s",
				 algorithms[choose_predictor(training->model)].name);
}

/* Settles every share, by a search if there are rows enough. */
static void
choose_sum(Training *training, Options fixed, Validation *validation)
{
	const Options *used = &training->settings->used;

	if (honour_min_support(training, &fixed) != JOB_OK)
		return;
	honour_given_weights(training, &fixed);
	if (!shares_are_set(used) && log_size(&training->dataset->log) >= LEAST_SEARCHED_EVENTS &&
		search_options(training, &fixed, validation) != JOB_OK)
		return;
	if (!shares_are_set(used))
		choose_safely(training);

	if (validation != NULL && validation->ndcg.count == 0)
		validate_algorithm(training->job, training->dataset, ALGORITHM_AUTO, used, validation);
	if (validation != NULL)
		name_choice(training, validation->chosen, sizeof(validation->chosen));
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
	if (training_begin(&training) == JOB_OK && algorithm == ALGORITHM_AUTO)
		choose_sum(&training, *options, options->validate != 0 ? validation : NULL);
	return training_finish(&training, dataset);
}
