/*
 * fold.h
 *		The rows that training holds out of its own data, to judge itself on.
 */
#ifndef RECSYS_FOLD_H
#define RECSYS_FOLD_H

#include "core/data/split.h"
#include "core/eval/evaluate.h"
#include "core/eval/validation.h"

/* Validation reports nDCG at this cut-off. */
#define VALIDATION_CUTOFF 10

/* Beyond this many users, more hardly sharpen a comparison. */
#define JUDGED_USERS 4000

/* Fewer users than this say nothing about a model. */
#define LEAST_JUDGED_USERS 20

/* The share of the events that a fold by time holds out. */
#define TIME_FRACTION 0.12

/* Larger data are searched, and their split is chosen, on a sample of the users. */
#define SEARCHED_EVENTS 2e6

typedef struct Fold
{
	Split split;
	double threshold; /* the least relevant rating */
	Dataset dataset;  /* with the training side as its log */
	Holdout holdout;
	Answers answers;
} Fold;

/*
 * The one rule for choosing a split: by time if the latest rows hold enough
 * returning users, and otherwise at random.
 */
extern SplitKind fold_split_kind(Job *job, const Dataset *dataset, const Options *options);

/* The fold of that split.  Beyond most_events, only a sample of the users takes part. */
extern Status fold_first(Job *job, const Dataset *dataset, const Options *options,
						 double most_events, Fold *fold);

/* Makes the rest of a fold that has its split and threshold. */
extern Status fold_fill(Job *job, const Dataset *dataset, Fold *fold);

/* The fold after another, which holds out other rows. */
extern Status fold_next(Job *job, const Dataset *dataset, const Fold *previous, Fold *fold);

/*
 * validation.c: measures the lists of one model and the predictions of another,
 * both trained on the fold, beside popularity's.  Either may be NULL.
 */
extern Status fold_validate(Job *job, const Fold *fold, const Model *ranker, const Model *predictor,
							Validation *validation);

#endif
