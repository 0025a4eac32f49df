/*
 * residuals.h
 *		The squared error of one row's ratings, and how it changes.
 *
 * A rating's residual is e = own . partner - rating.  Vectors are rows of a
 * width that is a multiple of ROW_ALIGNMENT.
 */
#ifndef RECSYS_KERNELS_RESIDUALS_H
#define RECSYS_KERNELS_RESIDUALS_H

#include "core/base/dispatch.h"
#include "core/base/matrix.h"

/* The degree of the squared error along a line. */
#define LINE_DEGREE 4

typedef struct ResidualKernels
{
	/*
	 * Adds sum e * partner to the gradient, and returns sum e^2.  curvature
	 * receives sum |partner|^2.
	 */
	double (*gradient)(const float *own, const float *partners, size_t width, Row ratings,
					   float *gradient, float *curvature);

	/*
	 * When every vector moves by t times its direction, 1/2 sum e^2 changes by a
	 * polynomial.  Adds its coefficients, from that of t up to that of t^4.
	 */
	void (*line)(const float *own, const float *own_direction, const float *partners,
				 const float *directions, size_t width, Row ratings,
				 double coefficients[LINE_DEGREE]);
} ResidualKernels;

DECLARE_KERNELS(ResidualKernels, residual_kernels)

#endif
