/*
 * posterior.h
 *		The users, or the items, of bayesian_mf: each row's posterior, and the
 *		prior that they share.
 */
#ifndef RECSYS_POSTERIOR_H
#define RECSYS_POSTERIOR_H

#include "core/train/covariates.h"

/*
 * A row's vector and offset have the prior N(covariates * coefficients, C).
 * Matrices of floats are width wide, and those of doubles unpadded.
 */
typedef struct Posterior
{
	const Matrix *ratings;
	const Covariates *covariates;
	size_t size;  /* rank + 1 */
	size_t width; /* PADDED(size) */

	/* By row.  All are 0 for a row without ratings, except its weight. */
	float *rows;	/* the means, and then as many variances */
	float *errors;	/* see Sweep */
	float *weights; /* the precision of its ratings, relative to all ratings' */

	double *coefficients; /* size x covariates */
	double *covariance;	  /* C */
	float *precision;	  /* its inverse */
	float *pulls;		  /* covariates x width: the coefficients times the precision */

	/* The covariates' Gramian, and its factor with the ridge. */
	double *gramian;
	double *factor;

	double error; /* the sum of the rows' errors times their weights */
} Posterior;

extern Status posterior_create(Job *job, const Matrix *ratings, const Covariates *covariates,
							   size_t rank, Posterior *posterior);

/* Fits the prior and the weights to the posteriors, given the precision of all ratings. */
extern Status posterior_learn(Job *job, Posterior *posterior, double noise_precision,
							  bool is_first);

/*
 * Gives each row with at most so many ratings a vector that owes nothing to them:
 * from the catalogue, if its count is not 0.  A row without any gets an offset too.
 */
extern Status posterior_fill_cold(Job *job, Posterior *posterior, uint32_t cold_ratings,
								  const ItemFeatures *catalogue);

#endif
