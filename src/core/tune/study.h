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

/* One fold, and what has been fitted on it. */
typedef struct FoldFit
{
	Fold fold;
	Model base;					 /* its weighting, popularity and baseline */
	Estimator parts[N_FAMILIES]; /* for the best options so far */
	Estimator candidate;		 /* for the options on trial */
} FoldFit;

typedef struct Study
{
	Job *job;
	const Options *given; /* what is not searched */

	FoldFit fits[MAX_FOLDS];
	int n_folds;
	double links; /* the pairs of items that share a user, in one fold */

	double scores[N_FAMILIES]; /* of each on its own; -1 if the user left it out */

	/* The present stage. */
	Family family; /* whose parts are on trial */
	double spent;
	double allowed;

	/* The best options so far, with their gains; and those of the latest trial. */
	Options best;
	double *best_gains;
	double *gains;
	uint32_t trials;
} Study;

/*
 * search.c: records in the settings a choice for each option that is not fixed,
 * the families' shares among them; or none, if too few users can be judged.
 */
extern Status search_options(Training *training, const Options *fixed);

/* setup.c: makes the folds and the first options; false if there is nothing to search on. */
extern bool study_begin(Study *study, const Training *training, double work);

static inline bool
is_by_time(const Study *study)
{
	return study->fits[0].fold.split.kind == SPLIT_TIME;
}

/* climb.c: starts a stage by scoring the best options on the family. */
extern void study_enter(Study *study, Family family);

/* Moves one of the best options while that gains and the allowance lasts. */
extern void study_climb(Study *study, const Knob *knob);
extern double study_score(const Study *study);

/* trial.c: scores the family's parts, or its candidates if it was refitted. */
extern void study_try(Study *study, const Options *options, bool refitted, double *gains);

/* Fits the family on every fold, as its parts or as the candidates. */
extern void study_fit(Study *study, Family family, const Options *options, bool as_candidate);

/* cost.c: the work of one fit, and of one trial of a family, on all folds. */
extern double fit_cost(const Study *study, Family family, const Options *options);
extern double lists_cost(const Study *study);

/* The most items that ease can solve on one fold for so much work. */
extern uint32_t affordable_items(double work);

#endif
