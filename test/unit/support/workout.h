/*
 * Puts an algorithm through all that the core does with a model.
 */
#ifndef RECSYS_TEST_WORKOUT_H
#define RECSYS_TEST_WORKOUT_H

#include "support/fixture.h"

typedef struct Workout
{
	AlgorithmId algorithm;
	Feedback feedback;
	const FixtureRow *rows;
	size_t n_rows;
	bool with_extras; /* every term of the formula, latent content, and validation */

	/* What came of it. */
	bool not_finite; /* a score was NaN or infinite */
	bool leaked;	 /* serving the same users again took more memory; needs a budget */
} Workout;

/* Reads the rows, trains, stores, opens, serves and evaluates, until the job fails. */
extern Status workout_run(Job *job, Workout *workout);

/* Calls the check for each algorithm with each kind of feedback that it can learn from. */
extern void workout_each(void (*check)(Workout workout, const char *label));

#endif
