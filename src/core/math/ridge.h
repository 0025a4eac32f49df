/*
 * ridge.h
 *		Many ridge regressions on the same inputs, under one penalty that suits them all.
 */
#ifndef RECSYS_RIDGE_H
#define RECSYS_RIDGE_H

#include "core/base/job.h"

/* Inputs X and outputs y are centred, and each observation has a weight in D. */
typedef struct Ridge
{
	size_t width; /* the inputs */
	size_t n_outputs;
	float *table;			 /* outputs x width: X'Dy */
	const float *importance; /* by output: the weight of its squared error */
	double *gram;			 /* width x width: X'DX */
	double *noise;			 /* the covariance of a row of the table, summed by importance */
	double least_penalty;
} Ridge;

/*
 * Replaces the table by the coefficients, and returns the penalty.  That is 0 if the inputs
 * explain no more than chance would, or the job failed.  It consumes the gram, and loads OpenBLAS.
 */
extern double ridge_solve(Job *job, const Ridge *ridge);

#endif
