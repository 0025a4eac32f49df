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
#define SEARCHED_EVENTS 1e6

typedef struct Fold
{
	Split split;
	double threshold; /* the least relevant rating */
	bool stepwise;	  /* its answers are those of steps_find */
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

/* The fold on which a training is validated, and its second stage learnt. */
extern Status validation_fold(Job *job, const Dataset *dataset, const Options *options, Fold *fold);

/* The kind of its split, for lists that aim at the next event or for others. */
extern SplitKind validation_split_kind(Job *job, const Dataset *dataset, const Options *options,
									   bool for_next);

/* The fold's own answers are those without include_seen. */
extern Status fold_answers(Job *job, const Fold *fold, bool include_seen, Answers *answers);

/* The users with a target and another event, who alone can be on both sides; at least 1. */
extern double count_active_users(const Log *log);

/* horizon.c: whether the users of a log with times are soon gone. */
extern bool log_holds_visits(Job *job, const Log *log);

/* next for the events of visits, and otherwise later. */
extern Horizon default_horizon(Job *job, const Log *log);

/* For the next item, in a log with times: the latest visits, or else each user's last moments. */
extern SplitKind next_split_kind(Job *job, const Log *log);
extern Status fold_of_steps(Job *job, const Dataset *dataset, const Options *options, Fold *fold);

/* The lengths that histories are cut to, in turn.  Each draw cuts them differently. */
typedef struct Shortening
{
	const uint32_t *lengths;
	uint32_t n_lengths;
	uint32_t draw;
} Shortening;

/* short.c: at most so many questions, each with a few held-out items or its latest moments. */
extern Status fold_shorten(Job *job, const Fold *fold, const Shortening *cut, uint32_t most,
						   Answers *answers);

/*
 * validation.c: measures a model that was trained on the fold, beside popularity.  Unless
 * members is NULL, each user's second stage is the one that did not learn from them.
 */
extern Status fold_validate(Job *job, const Fold *fold, const Model *model, const Network *members,
							Validation *validation);

/* The nDCG of each question's list, under members as above, in an array of the job's. */
extern double *list_scores(Job *job, const Model *model, const Answers *answers,
						   const Network *members);

#endif
