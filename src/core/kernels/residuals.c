/*
 * residuals.c
 *		The squared error of one row's ratings, and how it changes.
 */
#include "core/kernels/residuals.h"

#include "core/kernels/vector.h"

ALWAYS_INLINE double
gradient_of_width(const float *own, const float *partners, const size_t width, Row ratings,
				  float *restrict gradient, float *curvature)
{
	Vector lengths = {0};
	double squares = 0;

	for (size_t k = 0; k < ratings.count; k++)
	{
		const float *partner = partners + ratings.columns[k] * width;
		Vector products = {0};
		float residual;

		for (size_t i = 0; i < width; i += LANES)
			products += vector_load(own + i) * vector_load(partner + i);
		residual = vector_sum(products) - ratings.values[k];
		squares += residual * residual;
		for (size_t i = 0; i < width; i += LANES)
		{
			Vector vector = vector_load(partner + i);

			lengths += vector * vector;
			vector_store(gradient + i, vector_load(gradient + i) + residual * vector);
		}
	}
	*curvature = vector_sum(lengths);
	return squares;
}

static double
gradient(const float *own, const float *partners, size_t width, Row ratings, float *gradient,
		 float *curvature)
{
	if (width == ROW_ALIGNMENT)
		return gradient_of_width(own, partners, ROW_ALIGNMENT, ratings, gradient, curvature);
	return gradient_of_width(own, partners, width, ratings, gradient, curvature);
}

/* Along the line a residual is e + a t + b t^2. */
static void
line(const float *own, const float *own_direction, const float *partners, const float *directions,
	 size_t width, Row ratings, double coefficients[LINE_DEGREE])
{
	double sums[LINE_DEGREE] = {0};

	for (size_t k = 0; k < ratings.count; k++)
	{
		size_t place = ratings.columns[k] * width;
		Vector terms[3] = {{0}};
		double e;
		double a;
		double b;

		for (size_t i = 0; i < width; i += LANES)
		{
			Vector partner = vector_load(partners + place + i);
			Vector direction = vector_load(directions + place + i);

			terms[0] += vector_load(own + i) * partner;
			terms[1] += vector_load(own + i) * direction + vector_load(own_direction + i) * partner;
			terms[2] += vector_load(own_direction + i) * direction;
		}
		e = vector_sum(terms[0]) - ratings.values[k];
		a = vector_sum(terms[1]);
		b = vector_sum(terms[2]);
		sums[0] += e * a;
		sums[1] += a * a / 2 + e * b;
		sums[2] += a * b;
		sums[3] += b * b / 2;
	}
	for (size_t i = 0; i < LINE_DEGREE; i++)
		coefficients[i] += sums[i];
}

const ResidualKernels KERNEL_TABLE(residual_kernels) = {gradient, line};
