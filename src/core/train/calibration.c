/*
 * calibration.c
 *		Turns a predictor's scores on likes into probabilities.
 *
 * A model is too sure of the pairs that it was trained on, so the curve is
 * fitted to other ones: a trial model is trained without some pairs, and scores
 * them as serving would.  Small data needs several folds to collect enough.
 */
#include "core/data/split.h"
#include "core/score/formula.h"
#include "core/train/ratings.h"
#include "core/train/trainers.h"

#define FOLDS 5
#define ENOUGH_SCORES 4000

/* Large data holds out about this many pairs, from at least this many users. */
#define WANTED_SCORES 20000
#define LEAST_USERS 200.0
#define MAX_SCORES 100000

/* A score is roughly a probability already, and the logistic's slope at 1/2 is 1/4. */
#define ASSUMED_SLOPE 4.0
#define SLOPE_PENALTY 0.25
#define LEAST_SLOPE 0.05

#define NEWTON_STEPS 40

typedef struct Sample
{
	size_t count;
	size_t capacity;
	float *scores;
	float *labels;
} Sample;

/*
 * Newton's method on the log loss of slope * (score - centre) + intercept.  As
 * in Platt's scaling the labels are moved in from 0 and 1, by the rule of
 * succession, so that the result is finite even if all are alike.
 */
Link
fit_logistic(const float *scores, const float *labels, size_t count)
{
	double centre = count > 0 ? 0 : 0.5;
	double likes = 0;
	double slope = ASSUMED_SLOPE;
	double intercept = 0;
	double low;
	double high;

	for (size_t k = 0; k < count; k++)
	{
		centre += scores[k] / (double) count;
		likes += labels[k];
	}
	low = 1 / ((double) count - likes + 2);
	high = (likes + 1) / (likes + 2);

	for (int step = 0; step < NEWTON_STEPS; step++)
	{
		double gradient[2] = {SLOPE_PENALTY * (slope - ASSUMED_SLOPE), 0};
		double hessian[3] = {SLOPE_PENALTY, 0, 1e-9};
		double change[2];
		double length;

		for (size_t k = 0; k < count; k++)
		{
			double x = scores[k] - centre;
			double p = 1 / (1 + exp(-(slope * x + intercept)));
			double error = p - (low + labels[k] * (high - low));

			gradient[0] += error * x;
			gradient[1] += error;
			hessian[0] += p * (1 - p) * x * x;
			hessian[1] += p * (1 - p) * x;
			hessian[2] += p * (1 - p);
		}
		change[0] = (hessian[1] * gradient[1] - hessian[2] * gradient[0]) /
					(hessian[0] * hessian[2] - hessian[1] * hessian[1]);
		change[0] = MAX(change[0], LEAST_SLOPE - slope);
		change[1] = -(gradient[1] + hessian[1] * change[0]) / hessian[2];

		/* Far from the optimum a full step overshoots. */
		length = MAX(fabs(change[0]) / 2, fabs(change[1]));
		slope += change[0] / MAX(length, 1);
		intercept += change[1] / MAX(length, 1);
		if (length < 1e-5)
			break;
	}
	return (Link){LINK_LOGISTIC, (float) slope, (float) (intercept - slope * centre)};
}

static void
score_held_out(Job *job, const Model *model, const Log *kept, const Log *held_out, Sample *sample)
{
	Scorer scorer = scorer_for(job, model);

	for (uint32_t user = 0; user < held_out->n_users && sample->count < sample->capacity; user++)
	{
		UserHistory history = {log_events(kept, user),
							   .stored_user = model->history.starts != NULL ? user : NO_INDEX};
		Events tests = log_events(held_out, user);
		Pair pair = {0};
		Profile *profile;

		if (tests.count == 0)
			continue;
		profile = profile_create(&scorer, &model->predictor, &history);
		while (job_poll(job) == JOB_OK && sample->count < sample->capacity &&
			   events_next_pair(FEEDBACK_LIKES, &tests, &pair))
		{
			sample->scores[sample->count] = (float) predict_item(&scorer, profile, pair.item);
			sample->labels[sample->count++] = pair.value;
		}
		if (job_failed(job))
			return;
		profile_free(&scorer, profile);
	}
}

/* Trains a trial model without one fold, and adds its scores on that fold to the sample. */
static void
try_fold(const Training *training, Status (*fit)(Training *), uint32_t fold, Sample *sample)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	double share = MAX(FOLDS * WANTED_SCORES / (double) log_size(log), LEAST_USERS / log->n_users);
	Split split = {SPLIT_RANDOM, 1.0 / FOLDS, ~training_seed(training), fold, 1, MIN(share, 1)};
	Dataset dataset = *training->dataset;
	Model model = *training->model;
	Training trial = {job, &dataset, &(Settings){training->settings->used}, &model};
	Log held_out;

	if (split_log(job, log, &split, &dataset.log, &held_out) != JOB_OK ||
		log_size(&dataset.log) == 0 || log_size(&held_out) == 0)
		return;
	model.ranker = (Estimator){0};
	model.popularity = NULL;
	if (model.history.starts != NULL)
		model.history = dataset.log;
	if (fit_popularity(&trial) != JOB_OK || fit_baseline(&trial) != JOB_OK ||
		(fit != NULL && fit(&trial) != JOB_OK))
		return;

	model.content = (Content){0};
	model.predictor.content_weight = 0;
	model.predictor.cold_weight = 0;
	model.predictor.link.kind = LINK_IDENTITY;
	if (model_prepare(job, &model) == JOB_OK)
		score_held_out(job, &model, &dataset.log, &held_out, sample);
}

Status
train_calibrated(Training *training, Status (*fit)(Training *training))
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	Sample sample = {.capacity = MIN(log_size(log), MAX_SCORES)};

	if ((fit != NULL && fit(training) != JOB_OK) || log->feedback != FEEDBACK_LIKES)
		return job->status;

	sample.scores = NEW(job, float, sample.capacity);
	sample.labels = NEW(job, float, sample.capacity);
	for (uint32_t fold = 0; fold < FOLDS && sample.count < ENOUGH_SCORES && !job_failed(job);
		 fold++)
	{
		JobMark mark = job_mark(job);

		try_fold(training, fit, fold, &sample);
		job_release(job, mark);
	}
	training->model->predictor.link = fit_logistic(sample.scores, sample.labels, sample.count);
	job_free(job, sample.scores);
	job_free(job, sample.labels);
	return job->status;
}
