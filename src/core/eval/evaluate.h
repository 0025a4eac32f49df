/*
 * evaluate.h
 *		Measures a model on held-out rows, through the scorers that serve it.
 */
#ifndef RECSYS_EVALUATE_H
#define RECSYS_EVALUATE_H

#include "core/base/tally.h"
#include "core/eval/holdout.h"
#include "core/list/bulk.h"

#define MAX_CUTOFF 1000

typedef struct Criteria
{
	uint32_t k;		  /* from 1 to MAX_CUTOFF */
	double threshold; /* the least relevant rating */
	bool include_seen;
	bool stepwise; /* a list for each moment of the test, which has times */
} Criteria;

/* It starts zeroed, and each evaluation adds to it, which pools folds. */
typedef struct Evaluation
{
	Tally tallies[N_METRICS]; /* that of RMSE holds squared errors */
} Evaluation;

/* Either is NaN where it is undefined. */
typedef struct Measure
{
	double value;
	double error;
} Measure;

extern Status evaluate_model(Job *job, const Model *model, const Holdout *holdout,
							 const Criteria *criteria, Evaluation *evaluation);
extern Measure evaluation_measure(const Evaluation *evaluation, Metric metric);

/* Visits the list of each user of the answers, on any thread. */
extern Status visit_lists(Job *job, const Model *model, const Answers *answers, uint32_t k,
						  PageVisitor visitor, void *argument);

/*
 * For each event of the test, prediction less rating; NaN for all but the first
 * event of a pair.  Returns an array of the job's.
 */
extern double *prediction_errors(Job *job, const Model *model, const Holdout *holdout);

/* diversity.c: adds the diversity of an even sample of the users' lists. */
extern Status measure_diversity(Job *job, const Model *model, const Holdout *holdout,
								const Answers *answers, uint32_t k, Tally *tally);

#endif
