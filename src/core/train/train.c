/*
 * train.c
 *		The table of algorithms, and the steps that every training takes.
 */
#include "core/train/train.h"

#include <string.h>

#include "core/train/analogues.h"
#include "core/train/blend.h"
#include "core/train/ensemble.h"
#include "core/train/evidence.h"
#include "core/train/ratings.h"
#include "core/train/trainers.h"

const Algorithm algorithms[N_ALGORITHMS] = {
	[ALGORITHM_AUTO] = {"auto", train_ensemble},
	[ALGORITHM_POPULAR] = {"popular", train_popular, .links_no_items = true},
	[ALGORITHM_ALS] = {"als", train_als_events, train_als_ratings},
	[ALGORITHM_BAYESIAN_MF] = {"bayesian_mf", NULL, train_bayesian_mf},
	[ALGORITHM_GRADIENT_DESCENT] = {"gradient_descent", NULL, train_gradient_descent,
									.refuses_likes = true},
	[ALGORITHM_PURE_SVD] = {"pure_svd", train_pure_svd},
	[ALGORITHM_ITEM_KNN] = {"item_knn", train_item_knn_events, train_item_knn_ratings},
	[ALGORITHM_USER_KNN] = {"user_knn", train_user_knn_events, train_user_knn_ratings,
							.needs_history = true},
	[ALGORITHM_EASE] = {"ease", train_ease},
	[ALGORITHM_CONTENT] = {"content", train_content, .needs_catalogue = true,
						   .links_no_items = true},
	[ALGORITHM_CONTENT_REGRESSION] = {"content_regression", NULL, train_content_regression,
									  .needs_catalogue = true, .links_no_items = true},
};

AlgorithmId
algorithm_find(const char *name)
{
	AlgorithmId id = 0;

	while (id < N_ALGORITHMS && strcmp(algorithms[id].name, name) != 0)
		id++;
	return id;
}

Status
algorithm_check(Job *job, AlgorithmId algorithm, Feedback feedback, bool has_catalogue)
{
	const Algorithm *chosen = &algorithms[algorithm];

	if (feedback == FEEDBACK_EVENTS && chosen->train_ranker == NULL)
		job_fail(job, JOB_BAD_INPUT,
				 "Name the feedback column \"rating\", or choose an algorithm such as als or ease.",
				 "algorithm \"%s\" cannot learn from events", chosen->name);
	if (feedback == FEEDBACK_LIKES && chosen->refuses_likes)
		job_fail(job, JOB_BAD_INPUT, "Choose an algorithm such as bayesian_mf or als.",
				 "algorithm \"%s\" cannot learn from likes", chosen->name);
	if (chosen->needs_catalogue && !has_catalogue)
		job_fail(job, JOB_BAD_INPUT,
				 "Pass items => a table or query with item_id, and text or features.",
				 "algorithm \"%s\" needs a catalogue", chosen->name);
	return job->status;
}

Status
training_begin(Training *training)
{
	Job *job = training->job;
	const Dataset *dataset = training->dataset;
	Model *model = training->model;

	*model = (Model){
		.feedback = dataset->log.feedback,
		.algorithm = training->algorithm,
		.user_kind = dataset->users.kind,
		.items = dataset->items,
		.kinds = dataset->kinds,
		.attributes = dataset->attributes,
	};
	if (job_progress(job, "counting", 0, 0) != JOB_OK || fit_weighting(training) != JOB_OK ||
		fit_popularity(training) != JOB_OK)
		return job->status;

	for (uint32_t item = 0; item < model->items.count; item++)
		model->n_pairs += model->item_users[item];
	for (uint32_t user = 0; user < dataset->log.n_users; user++)
		model->n_users += log_events(&dataset->log, user).count > 0;

	if (model->feedback != FEEDBACK_EVENTS && fit_baseline(training) == JOB_OK &&
		train_calibrated(training, NULL) == JOB_OK)
	{
		blend_reset(&model->predictor);
		model->predictor.prior_weight = 1;
	}
	if (job_failed(job))
		return job->status;
	if (!algorithms[training->algorithm].links_no_items)
		fit_item_evidence(training);
	fit_dislikes(training);
	if (training->content == NULL)
		return fit_content(training);
	ASSERT(training->content->postings.starts == NULL);
	model->content = *training->content;
	return JOB_OK;
}

static Status
run_trainer(Training *training, const Algorithm *algorithm, const Dataset *history)
{
	Model *model = training->model;

	if (algorithm->needs_history)
		training->settings->used.history = HISTORY_STORED;
	if (training->settings->used.history == HISTORY_STORED)
	{
		model->users = history->users;
		model->history = history->log;
	}

	if (model->feedback != FEEDBACK_EVENTS && algorithm->train_predictor != NULL)
		return algorithm->train_predictor(training);

	model->ranker = estimator_create(model->popularity);
	blend_reset(&model->ranker);
	if (algorithm->train_ranker(training) != JOB_OK)
		return training->job->status;
	return fit_multipliers(training, sum_exponent(&training->settings->used));
}

Status
training_check(Training *training, Dataset *kept)
{
	Job *job = training->job;
	const Dataset *dataset = training->dataset;

	if (algorithm_check(job, training->algorithm, dataset->log.feedback,
						dataset->catalogue != NULL) != JOB_OK ||
		dataset_without_returns(job, dataset, kept) != JOB_OK)
		return job->status;
	if (log_size(&kept->log) == 0)
		return job_fail(
			job, JOB_BAD_INPUT,
			"Check that the source has rows with ids and feedback, and weights above 0.",
			"there are no interactions to learn from");
	if (training->settings->used.horizon == HORIZON_NEXT && kept->log.times == NULL)
		return job_fail(job, JOB_BAD_INPUT, "Select a timestamp AS occurred_at.",
						"the horizon \"next\" needs the column \"occurred_at\"");
	training->dataset = kept;
	return JOB_OK;
}

Status
training_finish(Training *training, const Dataset *history)
{
	Job *job = training->job;
	Model *model = training->model;

	if (job_failed(job) ||
		run_trainer(training, &algorithms[training->algorithm], history) != JOB_OK ||
		apply_evidence(training) != JOB_OK)
		return job->status;

	if (training->settings->used.horizon == HORIZON_NEXT && model->ranker.prior != NULL)
		fit_order(training);
	if (fit_conversions(training) != JOB_OK || fit_affinities(training) != JOB_OK)
		return job->status;
	job_progress(job, "indexing", 0, 0);
	if (model_prepare(job, model) == JOB_OK)
		fit_analogues(training);
	blend_model(job, &training->dataset->log, &training->settings->used, model);
	model->settings = ""; /* whoever stores the model writes them out */
	return job->status;
}

static Status
fit(Training training)
{
	const Dataset *dataset = training.dataset;
	Dataset kept;

	if (training_check(&training, &kept) == JOB_OK)
		training_begin(&training);
	return training_finish(&training, dataset);
}

Status
fit_model(Job *job, const Dataset *dataset, AlgorithmId algorithm, const Options *options,
		  Model *model)
{
	return fit((Training){job, dataset, &(Settings){*options}, model, algorithm});
}

Status
fit_on_part(const Training *whole, const Dataset *part, Model *model)
{
	Settings settings = *whole->settings;

	return fit(
		(Training){whole->job, part, &settings, model, whole->algorithm, &whole->model->content});
}
