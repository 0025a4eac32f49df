/*
 * overlap.h
 *		Sets a test that a user gives beside a model's history.
 */
#ifndef RECSYS_OVERLAP_H
#define RECSYS_OVERLAP_H

#include "core/eval/holdout.h"

/* What became of the pairs that are in both. */
typedef struct Overlap
{
	bool learnt;	   /* the model has evidently been trained on the test */
	uint64_t repeats;  /* they stay in the history, though no time shows them to be earlier */
	uint64_t doubtful; /* those of them that may be the test's own rows, added since training */
} Overlap;

/*
 * Matches a test set that has ids of its own to a model and a history.  The
 * holdout's history is what the users had before the test, as far as that can
 * be known.  In doubt a pair stays, so it is never a hit that no list would show.
 */
extern Overlap holdout_match(Job *job, const Model *model, Ids *user_ids, const Log *history,
							 const Dataset *test, Holdout *holdout);

#endif
