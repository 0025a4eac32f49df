/*
 * compare.h
 *		Trains and measures several algorithms on the same splits.
 */
#ifndef RECSYS_COMPARE_H
#define RECSYS_COMPARE_H

#include "core/data/split.h"
#include "core/eval/evaluate.h"
#include "core/tune/auto.h"

typedef struct Contender
{
	AlgorithmId algorithm;
	Options options;

	/* The outcome, which starts zeroed.  Time and size are means over the folds. */
	Evaluation evaluation;
	double seconds;
	double bytes;
} Contender;

/* Runs folds 0 to n_folds - 1 of the split.  One with an empty side is an error. */
extern Status compare_algorithms(Job *job, const Dataset *dataset, Split split, uint32_t n_folds,
								 const Criteria *criteria, Contender *contenders, size_t count);

#endif
