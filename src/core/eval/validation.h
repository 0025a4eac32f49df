/*
 * validation.h
 *		How a model scores on rows held out of its own training data.
 */
#ifndef RECSYS_VALIDATION_H
#define RECSYS_VALIDATION_H

#include "core/train/train.h"

#define SUMMARY_SIZE 400

/* One metric of a model, beside the same metric of the algorithm popular. */
typedef struct Contest
{
	uint64_t count; /* the users or pairs measured; 0 if none were */
	double score;
	double popularity;
	double error; /* the standard error of their difference */
} Contest;

/* A zeroed Validation says that nothing was validated. */
typedef struct Validation
{
	char chosen[96];	/* what auto chose, such as "ease + als"; else empty */
	bool searched;		/* it chose by a search, rather than being told */
	bool reranked;		/* it has a second stage */
	bool overruled;		/* or options that shape the formula kept it from trying one */
	const char *split;	/* what was held out: "random", "time", or for steps "next" */
	Contest ndcg;		/* nDCG@10 of the lists */
	Contest rmse;		/* of the predictions */
	Contest short_ndcg; /* of the lists for histories of one to three items */
} Validation;

/*
 * Trains on a part of the dataset and measures on the rest.  Data too small to
 * split is no error, and leaves the counts at 0.
 */
extern Status validate_algorithm(Job *job, const Dataset *dataset, AlgorithmId algorithm,
								 const Options *options, Validation *validation);

extern bool validation_has_metrics(const Validation *validation);

/* Whether the model is ahead of popularity, or behind, by more than noise. */
extern bool validation_wins(const Validation *validation);
extern bool validation_loses(const Validation *validation);

/* A line of plain words in the buffer, or NULL if there is nothing to report. */
extern const char *validation_summary(const Validation *validation, char summary[SUMMARY_SIZE]);

#endif
