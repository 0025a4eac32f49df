/*
 * ridge.c
 *		Many ridge regressions on the same inputs, under one penalty that suits them all.
 *
 * Along each eigenvector of the gram, of eigenvalue d, the table has an energy e, of which the
 * noise accounts for n.  On new observations, a penalty p then lowers the squared error by
 *
 *		sum 2 (e - n) / (d + p) - e d / (d + p) ^ 2
 *
 * on average.  That is Mallows's Cp, which estimates what cross-validation does without a refit.
 */
#include "core/math/ridge.h"

#include <math.h>

#include "core/math/blas.h"
#include "core/math/dense.h"

#define DOUBLINGS 30

/* Outputs go together, so their errors count as only so many independent ones. */
#define INDEPENDENT_OUTPUTS 10

/* The standard errors by which the energy must exceed the noise. */
#define CLEAR_EXCESS 3

typedef struct Direction
{
	double size; /* the eigenvalue */
	double energy;
	double noise;
} Direction;

static double
quadratic_form(const double *matrix, const double *vector, size_t width)
{
	double sum = 0;

	for (size_t i = 0; i < width; i++)
		for (size_t j = 0; j < width; j++)
			sum += vector[i] * matrix[i * width + j] * vector[j];
	return sum;
}

/* For a table that has been turned to the eigenvectors, which are the rows of the gram. */
static void
measure_directions(Job *job, const Ridge *ridge, const double *sizes, Direction *directions)
{
	size_t width = ridge->width;

	for (size_t i = 0; i < width && job_poll(job) == JOB_OK; i++)
		directions[i] = (Direction){MAX(sizes[i], 0), 0,
									quadratic_form(ridge->noise, ridge->gram + i * width, width)};
	for (size_t output = 0; output < ridge->n_outputs && job_poll(job) == JOB_OK; output++)
		for (size_t i = 0; i < width; i++)
		{
			double value = ridge->table[output * width + i];

			directions[i].energy += ridge->importance[output] * value * value;
		}
}

/* Of the penalties, the one that gains most; 0 unless it is clear that it gains at all. */
static double
choose_penalty(const Direction *directions, size_t width, double least)
{
	double best_gain = 0;
	double best = 0;

	for (int doubling = 0; doubling <= DOUBLINGS; doubling++)
	{
		double penalty = ldexp(least, doubling);
		double excess = 0;
		double variance = 0;
		double gain = 0;

		for (const Direction *each = directions; each < directions + width; each++)
		{
			double inverse = 1 / (each->size + penalty);

			excess += (each->energy - each->noise) * inverse;
			variance += 2 * pow(each->noise * inverse, 2) / INDEPENDENT_OUTPUTS;
			gain -= each->energy * each->size * inverse * inverse;
		}
		gain += 2 * excess;
		if (gain > best_gain)
		{
			best_gain = gain;
			best = excess > CLEAR_EXCESS * sqrt(variance) ? penalty : 0;
		}
	}
	return best;
}

double
ridge_solve(Job *job, const Ridge *ridge)
{
	JobMark mark = job_mark(job);
	size_t width = ridge->width;
	double *sizes = NEW(job, double, width);
	float *turn = NEW_ROWS(job, float, width, width);
	Direction *directions = NEW(job, Direction, width);
	double penalty = 0;

	if (job_failed(job) || blas_eigen(job, width, ridge->gram, sizes) != JOB_OK)
		return 0;
	for (size_t i = 0; i < width * width; i++)
		turn[i] = (float) ridge->gram[i];
	dense_transform(job, ridge->table, ridge->n_outputs, width, turn, width, ridge->table);
	measure_directions(job, ridge, sizes, directions);
	if (!job_failed(job))
		penalty = choose_penalty(directions, width, ridge->least_penalty);

	if (penalty > 0)
	{
		for (size_t i = 0; i < width; i++)
			for (size_t j = 0; j < width; j++)
				turn[j * width + i] =
					(float) (ridge->gram[i * width + j] / (directions[i].size + penalty));
		dense_transform(job, ridge->table, ridge->n_outputs, width, turn, width, ridge->table);
	}
	job_release(job, mark);
	return job_failed(job) ? 0 : penalty;
}
