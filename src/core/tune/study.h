/*
 * study.h
 *		The state of a search, which the files of this folder share.
 *
 * A trial scores one set of options: it gives each judged user of each fold a
 * gain.  Work is counted in estimated nanoseconds, from the shape of the data
 * and never from a clock, so the same rows always get the same search.
 */
#ifndef RECSYS_STUDY_H
#define RECSYS_STUDY_H

#include "core/eval/fold.h"
#include "core/train/ensemble.h"
#include "core/tune/knobs.h"

#define MAX_FOLDS 5

/* Trials look this far down a list. */
#define TRIAL_DEPTH 40

/* Each user's candidates from every family, with every family's score: see pool.c. */
typedef struct Pool
{
	uint32_t *lengths;
	uint32_t *hits; /* how many of a user's candidates are relevant; those come first */
	uint32_t *items;
	float *scores[N_FAMILIES]; /* in units of the family's typical score; or NULL */
	float *powers[N_FAMILIES]; /* by item: what the family's own exponent makes of it */
} Pool;

/* One fold, and what has been fitted on it. */
typedef struct FoldFit
{
	Fold fold;
	Model base;					 /* its weighting, popularity and baseline */
	Estimator parts[N_FAMILIES]; /* for the best options so far */
	Estimator candidate;		 /* for the options on trial */
	Estimator sum;
	Pool pool;

	/* What follows the options, and the half-lives that it was measured for. */
	float *multipliers;
	float *trends;
	double trend_half_life;
	double popularity_half_life;
} FoldFit;

typedef struct Study Study;

/* refitted says that the candidates stand in for the family's parts. */
typedef void (*Trial)(Study *study, const Options *options, bool refitted, double *gains);

struct Study
{
	Job *job;
	const Options *given; /* what is not searched */
	double pace;		  /* the unit of half-lives, in days */
	FoldFit fits[MAX_FOLDS];
	int n_folds;
	double links; /* the pairs of items that share a user, in one fold */

	double scores[N_FAMILIES]; /* of each on its own; -1 if the user left it out */

	/* The present stage. */
	Trial trial;
	Family family; /* whose knobs are climbed, unless those of the sum are */
	double spent;
	double allowed;

	/* The best options so far, with their gains; and those of the latest trial. */
	Options best;
	double *best_gains;
	double *gains;
	uint32_t trials;
};

/*
 * search.c: records in the settings a choice for each option that is not fixed,
 * the families' shares among them, and unless it is NULL fills the validation.
 * If too few users can be judged it does neither.
 */
extern Status search_options(Training *training, const Options *fixed, Validation *validation);

/* setup.c: makes the folds and the first options; false if there is nothing to search on. */
extern bool study_begin(Study *study, const Training *training, double work);

static inline bool
is_by_time(const Study *study)
{
	return study->fits[0].fold.split.kind == SPLIT_TIME;
}

/* climb.c: starts a stage by scoring the best options. */
extern void study_enter(Study *study, Trial trial, const char *name);

/* Moves one of the best options while that gains and the allowance lasts; true if it moved. */
extern bool study_climb(Study *study, const Knob *knob);
extern double study_score(const Study *study);

/* trial.c: a trial through the real scorers, of the family's parts or of the sum. */
extern void trial_of_family(Study *study, const Options *options, bool refitted, double *gains);
extern void trial_of_sum(Study *study, const Options *options, bool refitted, double *gains);

/* Fits the family on every fold, as its parts or as the candidates. */
extern void study_fit(Study *study, Family family, const Options *options, bool as_candidate);

/* Brings the base up to date with the options, and the multipliers for a popularity exponent. */
extern Status fold_fit_update(Job *job, FoldFit *fit, const Options *options, double exponent);

/* The model that the options make of a part, after fold_fit_update. */
extern Status fold_fit_model(Job *job, const FoldFit *fit, const Estimator *part,
							 const Options *options, Model *model);

/* Bit r of hits says whether the item at rank r + 1 is relevant. */
extern double trial_gain(uint64_t hits, uint32_t relevant);

/* pool.c: gathers the families that have parts, and tries sums of them cheaply. */
extern Status pool_fill(Job *job, FoldFit *fit, const Options *options,
						const bool fitted[N_FAMILIES]);
extern void trial_of_pools(Study *study, const Options *options, bool refitted, double *gains);

/* short.c: the same fold, in which each user has only a few of their held-out items. */
extern Status fold_shorten(Job *job, const Fold *fold, Fold *shortened);

/* cost.c: the work of one fit, and of one trial of a family, on all folds. */
extern double fit_cost(const Study *study, Family family, const Options *options);
extern double lists_cost(const Study *study);

/* The most items that ease can solve on one fold for so much work. */
extern uint32_t affordable_items(double work);

#endif
