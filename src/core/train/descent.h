/*
 * descent.h
 *		Minimises, over the vectors of both users and items at once,
 *
 *		J = 1/2 sum over ratings (theta_u . x_i - y_ui)^2 + ridge/2 (|Theta|^2 + |X|^2)
 */
#ifndef RECSYS_DESCENT_H
#define RECSYS_DESCENT_H

#include "core/train/ratings.h"

typedef struct DescentSide
{
	const Matrix *ratings;
	float *vectors; /* rows x PADDED(rank), as are the next two */
	float *gradients;
	float *directions;
	float *scales; /* by row: the preconditioner */
} DescentSide;

typedef struct Descent
{
	Job *job;
	size_t rank;
	float ridge;
	DescentSide sides[N_SIDES];
	double *sums; /* scratch, by row */

	/* From descent_evaluate. */
	double cost;
	double steepness; /* the gradient's squared length, preconditioned */
	double momentum;  /* the share of the last direction in the next */

	bool cut_short; /* the last step stopped before the minimum on its line */
} Descent;

/* The vectors start at 0, for the caller to set. */
extern Status descent_create(Job *job, const Matrix ratings[N_SIDES], size_t rank, float ridge,
							 Descent *descent);

/* Sets the cost and the gradients. */
extern Status descent_evaluate(Descent *descent);

/* Moves from an evaluated point to one whose cost is no higher, and evaluates that. */
extern Status descent_step(Descent *descent);

#endif
