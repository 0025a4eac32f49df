/*
 * train.h
 *		From a dataset to a model.
 */
#ifndef RECSYS_TRAIN_H
#define RECSYS_TRAIN_H

#include "core/data/dataset.h"
#include "core/model/model.h"
#include "core/train/options.h"

/*
 * What a trainer is handed.  The model already has its items, weighting,
 * popularity and content; for ratings and likes its baseline; and its stored
 * history, if any.  The trainer adds to one estimator, or to both.
 */
typedef struct Training
{
	Job *job;
	const Dataset *dataset;
	Settings *settings;
	Model *model;
	AlgorithmId algorithm;
	const Content *content; /* NULL, or that of a model with the same catalogue, to share */
} Training;

/* The value of an option.  If that is open, the default is taken and recorded. */
#define RECORD_SETTING(training, name, value) option_fill(&(training)->settings->used.name, value)

/*
 * A ranker's trainer starts from a ranker whose prior is popularity, with a
 * prior_weight of NAN: unless the trainer sets it, popularity only fills the
 * list.  A predictor's trainer starts from the baseline.  On ratings and likes
 * an algorithm's predictor is trained if it has one, and otherwise its ranker.
 */
typedef struct Algorithm
{
	const char *name;
	Status (*train_ranker)(Training *training);
	Status (*train_predictor)(Training *training);
	bool needs_catalogue;
	bool needs_history;
	bool refuses_likes;
	bool links_no_items; /* it learns nothing from which items share users */
} Algorithm;

extern const Algorithm algorithms[N_ALGORITHMS];

/* Returns N_ALGORITHMS for an unknown name. */
extern AlgorithmId algorithm_find(const char *name);

/* Fails, naming the cause, if the algorithm cannot learn from such data. */
extern Status algorithm_check(Job *job, AlgorithmId algorithm, Feedback feedback,
							  bool has_catalogue);

/*
 * Trains a prepared model, which is the job's and points into the dataset.  It
 * does not search, so auto needs its shares: see tune/auto.h.
 */
extern Status fit_model(Job *job, const Dataset *dataset, AlgorithmId algorithm,
						const Options *options, Model *model);

/* The same on part of a training's rows, with its algorithm, settings and content. */
extern Status fit_on_part(const Training *whole, const Dataset *part, Model *model);

/*
 * Its three steps.  The first checks the dataset, which gives way to kept, without
 * the returns.  The second starts the model afresh, with all that every algorithm has.
 */
extern Status training_check(Training *training, Dataset *kept);
extern Status training_begin(Training *training);
extern Status training_finish(Training *training, const Dataset *history);

static inline uint64_t
training_seed(const Training *training)
{
	return (uint64_t) RECORD_SETTING(training, seed, 0);
}

#endif
