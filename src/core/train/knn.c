/*
 * knn.c
 *		item_knn and user_knn.
 *
 * item_knn keeps each item's most similar items.  user_knn keeps only its
 * settings, and finds a user's neighbours in the stored history when it scores.
 */
#include "core/similarity/item_weights.h"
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
chosen_settings(const Training *training, bool on_ratings)
{
	SimilaritySettings settings = similarity_defaults(
		(Similarity) RECORD_SETTING(training, similarity, default_settings(on_ratings).similarity),
		on_ratings);

	settings.neighbours = RECORD_SETTING(training, neighbors,
										 on_ratings ? NEIGHBOURS_FOR_RATINGS : settings.neighbours);
	settings.min_support = RECORD_SETTING(training, min_support, settings.min_support);
	settings.shrinkage = RECORD_SETTING(training, shrinkage, settings.shrinkage);
	if (similarity_has_exponents(&settings))
	{
		settings.source_exponent =
			RECORD_SETTING(training, source_exponent, settings.source_exponent);
		settings.target_exponent =
			RECORD_SETTING(training, target_exponent, settings.target_exponent);
		settings.user_exponent = RECORD_SETTING(training, user_exponent, settings.user_exponent);
	}
	return settings;
}

static Status
fit_item_weights(Training *training, SimilaritySettings settings, ItemWeights *similar)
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
	find_similar_items(job, &matrix, &settings, similar);
	matrix_free(job, &matrix);
	return job->status;
}

/* Completes a mean form, and gives the predictor the prior that it centres on. */
static Status
predict_by_means(Training *training, Neighbours *neighbours)
{
	Model *model = training->model;
	float *prior;

	neighbours->centering = RECORD_SETTING(training, centering, CENTERING_BASELINE);
	neighbours->nearest = RECORD_SETTING(training, nearest, 0);
	neighbours->regularization =
		RECORD_SETTING(training, regularization,
					   neighbours->centering == CENTERING_BASELINE ? DEFAULT_REGULARIZATION : 0);
	if (neighbours->centering == CENTERING_BASELINE)
		return training->job->status;

	prior = NEW(training->job, float, model->items.count);
	if (prior == NULL)
		return training->job->status;
	for (uint32_t item = 0; item < model->items.count; item++)
		prior[item] = model->baseline.mean;
	if (neighbours->form == NEIGHBOURS_ITEM_MEAN && neighbours->centering == CENTERING_MEAN)
		plain_item_means(training, prior);
	model->predictor.prior = prior;
	return training->job->status;
}

/* A similarity that the user names is the textbook one, without shrinkage. */
Status
train_item_knn_events(Training *training)
{
	if (!option_is_set(training->settings->used.similarity))
		RECORD_SETTING(training, shrinkage, EVENT_SHRINKAGE);
	return fit_item_weights(
		training, chosen_settings(training, false),
		&estimator_add_neighbours(&training->model->ranker, NEIGHBOURS_ITEM_SUM)->items);
}

Status
train_user_knn_events(Training *training)
{
	Neighbours *neighbours =
		estimator_add_neighbours(&training->model->ranker, NEIGHBOURS_USER_SUM);

	fit_item_weights(training, default_settings(false), &neighbours->items);
	neighbours->users.measure.settings = chosen_settings(training, false);
	return training->job->status;
}

static Status
fit_item_predictor(Training *training)
{
	Neighbours *neighbours =
		estimator_add_neighbours(&training->model->predictor, NEIGHBOURS_ITEM_MEAN);

	fit_item_weights(training, chosen_settings(training, true), &neighbours->items);
	return predict_by_means(training, neighbours);
}

static Status
fit_user_predictor(Training *training)
{
	Neighbours *neighbours =
		estimator_add_neighbours(&training->model->predictor, NEIGHBOURS_USER_MEAN);

	fit_item_weights(training, default_settings(true), &neighbours->items);
	neighbours->users.measure.settings = chosen_settings(training, true);
	return predict_by_means(training, neighbours);
}

/*
 * Unless a form is named, many neighbours are kept, so that a user with few ratings
 * still finds some, and only the nearest vote, so that one with many is not diluted.
 */
Status
train_item_knn_ratings(Training *training)
{
	const Options *options = &training->settings->used;

	if (!option_is_set(options->similarity) && !option_is_set(options->centering))
	{
		RECORD_SETTING(training, neighbors, 300);
		RECORD_SETTING(training, nearest, 30);
		RECORD_SETTING(training, shrinkage, 300);
		RECORD_SETTING(training, regularization, 0.05);
	}
	return train_calibrated(training, fit_item_predictor);
}

Status
train_user_knn_ratings(Training *training)
{
	return train_calibrated(training, fit_user_predictor);
}
