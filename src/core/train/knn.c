/*
 * knn.c
 *		item_knn and user_knn.
 *
 * item_knn keeps each item's most similar items.  user_knn keeps only its
 * settings, and finds a user's neighbours in the stored history when it scores.
 */
#include "core/similarity/item_weights.h"
#include "core/train/calibration.h"
#include "core/train/ratings.h"
#include "core/train/trainers.h"

/* A neighbour helps with a rating only where it has one, so more are kept. */
#define NEIGHBOURS_FOR_RATINGS 200

/* Keeps items with one or two users from crowding the lists. */
#define EVENT_SHRINKAGE 4

/* The weight of a vote for the baseline itself. */
#define DEFAULT_REGULARIZATION 0.2

static SimilaritySettings
default_settings(bool on_ratings)
{
	return similarity_defaults(on_ratings ? SIMILARITY_PEARSON_BASELINE : SIMILARITY_COSINE,
							   on_ratings);
}

static SimilaritySettings
chosen_settings(Options *options, bool on_ratings)
{
	SimilaritySettings settings = similarity_defaults(
		(Similarity) option_or(&options->similarity, default_settings(on_ratings).similarity),
		on_ratings);

	settings.neighbours =
		option_or(&options->neighbors, on_ratings ? NEIGHBOURS_FOR_RATINGS : settings.neighbours);
	settings.min_support = option_or(&options->min_support, settings.min_support);
	settings.shrinkage = option_or(&options->shrinkage, settings.shrinkage);
	if (similarity_has_exponents(&settings))
	{
		settings.source_exponent = option_or(&options->source_exponent, settings.source_exponent);
		settings.target_exponent = option_or(&options->target_exponent, settings.target_exponent);
		settings.witness_exponent = option_or(&options->user_exponent, settings.witness_exponent);
	}
	return settings;
}

static Status
fit_item_weights(Training *training, SimilaritySettings settings, Neighbours *neighbours)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	Matrix matrix;

	settings.cold_users = training->model->evidence.cold_users;
	job_progress(job, "comparing items", 0, 0);
	if (settings.on_ratings ? log_to_values(job, log, &matrix) :
							  log_to_strengths(job, log, &training->model->weighting, &matrix))
		return job->status;
	if (similarity_takes_residuals(&settings))
		subtract_centres(job, training->model, CENTERING_BASELINE, &matrix);
	find_similar_items(job, &matrix, &settings, neighbours);
	matrix_free(job, &matrix);
	return job->status;
}

/* Makes the predictor's weights a mean form, with the prior that it centres on. */
static Status
predict_by_means(Training *training, NeighbourForm form)
{
	Options *options = training->options;
	Model *model = training->model;
	Neighbours *neighbours = &model->predictor.neighbours;
	float *prior;

	neighbours->form = form;
	neighbours->centering = option_or(&options->centering, CENTERING_BASELINE);
	neighbours->nearest = option_or(&options->nearest, 0);
	neighbours->regularization =
		option_or(&options->regularization,
				  neighbours->centering == CENTERING_BASELINE ? DEFAULT_REGULARIZATION : 0);
	if (neighbours->centering == CENTERING_BASELINE)
		return training->job->status;

	prior = NEW(training->job, float, model->items.count);
	if (prior == NULL)
		return training->job->status;
	for (uint32_t item = 0; item < model->items.count; item++)
		prior[item] = model->baseline.mean;
	if (form == NEIGHBOURS_ITEM_MEAN && neighbours->centering == CENTERING_MEAN)
		plain_item_means(training, prior);
	model->predictor.prior = prior;
	return training->job->status;
}

/* A similarity that the user names is the textbook one, without shrinkage. */
Status
train_item_knn_events(Training *training)
{
	if (!option_is_set(training->options->similarity))
		option_or(&training->options->shrinkage, EVENT_SHRINKAGE);
	return fit_item_weights(training, chosen_settings(training->options, false),
							&training->model->ranker.neighbours);
}

Status
train_user_knn_events(Training *training)
{
	Neighbours *neighbours = &training->model->ranker.neighbours;

	fit_item_weights(training, default_settings(false), neighbours);
	neighbours->form = NEIGHBOURS_USER_SUM;
	neighbours->users.measure.settings = chosen_settings(training->options, false);
	return training->job->status;
}

static Status
fit_item_predictor(Training *training)
{
	fit_item_weights(training, chosen_settings(training->options, true),
					 &training->model->predictor.neighbours);
	return predict_by_means(training, NEIGHBOURS_ITEM_MEAN);
}

static Status
fit_user_predictor(Training *training)
{
	Neighbours *neighbours = &training->model->predictor.neighbours;

	fit_item_weights(training, default_settings(true), neighbours);
	neighbours->users.measure.settings = chosen_settings(training->options, true);
	return predict_by_means(training, NEIGHBOURS_USER_MEAN);
}

/*
 * Unless a form is named, many neighbours are kept, so that a user with few ratings
 * still finds some, and only the nearest vote, so that one with many is not diluted.
 */
Status
train_item_knn_ratings(Training *training)
{
	Options *options = training->options;

	if (!option_is_set(options->similarity) && !option_is_set(options->centering))
	{
		option_or(&options->neighbors, 300);
		option_or(&options->nearest, 30);
		option_or(&options->shrinkage, 300);
		option_or(&options->regularization, 0.05);
	}
	return train_calibrated(training, fit_item_predictor);
}

Status
train_user_knn_ratings(Training *training)
{
	return train_calibrated(training, fit_user_predictor);
}
