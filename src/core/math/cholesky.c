/*
 * cholesky.c
 *		Small symmetric systems.
 *
 * Keeping the upper factor makes the inner loops run along rows without a
 * reduction, so the compiler vectorises them.
 */
#include "core/math/cholesky.h"

#include <math.h>

#include "core/kernels/least_squares.h"

static inline void
subtract_multiple(double *restrict to, const double *restrict from, double multiple, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to[i] -= multiple * from[i];
}

void
cholesky_factor(size_t n, double *a)
{
	for (size_t p = 0; p < n; p++)
	{
		double *row = a + p * n;
		double least = PIVOT_TOLERANCE * fabs(row[p]);

		for (size_t k = 0; k < p; k++)
			subtract_multiple(row + p, a + k * n + p, a[k * n + p], n - p);
		row[p] = row[p] > least ? 1 / sqrt(row[p]) : 0;
		for (size_t j = p + 1; j < n; j++)
			row[j] *= row[p];
	}
}

void
cholesky_forward(size_t n, const double *factor, double *x)
{
	for (size_t p = 0; p < n; p++)
	{
		const double *row = factor + p * n;

		x[p] *= row[p];
		subtract_multiple(x + p + 1, row + p + 1, x[p], n - p - 1);
	}
}

void
cholesky_solve(size_t n, const double *factor, double *x)
{
	cholesky_forward(n, factor, x);
	for (size_t p = n; p-- > 0;)
	{
		const double *row = factor + p * n;
		double sum = x[p];

		for (size_t j = n - 1; j > p; j--)
			sum -= row[j] * x[j];
		x[p] = sum * row[p];
	}
}
