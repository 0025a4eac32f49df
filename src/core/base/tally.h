/*
 * tally.h
 *		Running means and variances.
 *
 * These are Welford's updates, under which equal values have a variance of
 * exactly 0.
 */
#ifndef RECSYS_TALLY_H
#define RECSYS_TALLY_H

#include <math.h>

#include "core/base/job.h"

/* It starts zeroed. */
typedef struct Tally
{
	double count;
	double mean;
	double squares; /* of the distances from the mean */
} Tally;

/* The standard error of the mean; NaN for fewer than two values. */
extern double tally_error(const Tally *tally);

/* A tally of each of a table's first columns, in an array of the job's; NULL if it failed. */
extern Tally *tally_columns(Job *job, const float *table, size_t n_rows, size_t stride,
							size_t n_columns);

/* A NaN, which stands for an undefined value, is not counted. */
static inline void
tally_add(Tally *tally, double value)
{
	double distance = value - tally->mean;

	if (isnan(value))
		return;
	tally->count++;
	tally->mean += distance / tally->count;
	tally->squares += distance * (value - tally->mean);
}

/* The standard deviation of the values themselves; 0 without any. */
static inline double
tally_deviation(const Tally *tally)
{
	return sqrt(tally->squares / MAX(tally->count, 1));
}

#endif
