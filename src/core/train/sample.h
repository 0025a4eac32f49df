/*
 * sample.h
 *		Some of the pairs of some of a log's users, as a matrix.
 */
#ifndef RECSYS_SAMPLE_H
#define RECSYS_SAMPLE_H

#include "core/base/matrix.h"
#include "core/data/log.h"

typedef struct Sampling
{
	/* A pair's entry.  One that is not above 0 is left out. */
	float (*value)(const void *argument, uint32_t user, const Events *events, const Pair *pair);
	const void *argument;

	double events;	  /* about as many as the users who take part have in all */
	uint32_t longest; /* a longer row is thinned to so many entries */
} Sampling;

/* Makes a matrix of all the log's users by its items.  The same events mean the same users. */
extern Status sample_pairs(Job *job, const Log *log, const Sampling *sampling, Matrix *pairs);

#endif
