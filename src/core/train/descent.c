/*
 * descent.c
 *		Full-batch descent on the squared error of a factorisation.
 *
 * Directions are conjugate gradients (Polak-Ribiere), with each row's gradient
 * divided by its curvature, so that rows with few and with many ratings move
 * alike.  Along any line the cost is a polynomial of degree four.  One pass
 * finds its coefficients, and the step goes to its minimum: there is no learning
 * rate, and the cost cannot rise.
 *
 * No step is longer than a share of the vectors' own length.  Small random
 * vectors so have time to turn towards the strongest structure while they grow,
 * where one leap would often land in a poor local minimum.
 */
#include "core/train/descent.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/kernels/basic.h"
#include "core/kernels/residuals.h"

/* Multiplications per chunk. */
#define DESCENT_GRAIN ((size_t) 1 << 19)

#define LEAST_CURVATURE 1e-6F
#define SHORTEST_STEP 0x1p-40
#define SEARCH_STEPS 60
#define LONGEST_STEP 0.5

/* A smaller coordinate is stored as 0, which keeps products from going denormal. */
#define NEGLIGIBLE 1e-12F

/* What evaluate_rows sums. */
enum
{
	SUM_COST,
	SUM_STEEPNESS,
	SUM_OVERLAP /* with the previous gradient */
};

/* What turn_rows sums: products of the vectors x and the directions d. */
enum
{
	SUM_XX,
	SUM_XD,
	SUM_DD
};

typedef struct Pass
{
	const Descent *descent;
	Side side;
	float step;
} Pass;

Status
descent_create(Job *job, const Matrix ratings[N_SIDES], size_t rank, float ridge, Descent *descent)
{
	size_t most_rows = MAX(ratings[USERS].n_rows, ratings[ITEMS].n_rows);

	*descent = (Descent){job, rank, ridge, .sums = NEW_ROWS(job, double, LINE_DEGREE, most_rows)};
	for (Side side = USERS; side < N_SIDES; side++)
	{
		size_t size = ratings[side].n_rows * PADDED(rank);

		descent->sides[side] = (DescentSide){
			.ratings = &ratings[side],
			.vectors = NEW_ZERO(job, float, size),
			.gradients = NEW_ZERO(job, float, size),
			.directions = NEW_ZERO(job, float, size),
			.scales = NEW(job, float, ratings[side].n_rows),
		};
	}
	return job->status;
}

/* Runs a body over a side's rows, and adds up each row's sums in order, unless totals is NULL. */
static Status
run_pass(Pass pass, ParallelBody body, double totals[LINE_DEGREE])
{
	const Descent *descent = pass.descent;
	const Matrix *ratings = descent->sides[pass.side].ratings;

	if (parallel_rows(descent->job, ratings->starts, ratings->n_rows,
					  DESCENT_GRAIN / PADDED(descent->rank), body, &pass) != JOB_OK)
		return descent->job->status;
	for (size_t row = 0; totals != NULL && row < ratings->n_rows; row++)
		for (size_t i = 0; i < LINE_DEGREE; i++)
			totals[i] += descent->sums[row * LINE_DEGREE + i];
	return JOB_OK;
}

static void
evaluate_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Pass *pass = argument;
	const Descent *descent = pass->descent;
	const DescentSide *side = &descent->sides[pass->side];
	const BasicKernels *basic = basic_kernels();
	size_t width = PADDED(descent->rank);

	for (size_t row = begin; row < end; row++)
	{
		const float *vector = side->vectors + row * width;
		float *stored = side->gradients + row * width;
		double *sums = memset(descent->sums + row * LINE_DEGREE, 0, LINE_DEGREE * sizeof(double));
		float gradient[MAX_REGRESSION_RANK];
		float curvature;
		double squares;

		for (size_t d = 0; d < width; d++)
			gradient[d] = descent->ridge * vector[d];
		squares =
			residual_kernels()->gradient(vector, descent->sides[OTHER(pass->side)].vectors, width,
										 matrix_row(side->ratings, row), gradient, &curvature);
		side->scales[row] = 1 / (descent->ridge + curvature / descent->rank + LEAST_CURVATURE);

		/* Each rating is seen from both sides. */
		sums[SUM_COST] =
			squares / 4 + (double) descent->ridge / 2 * basic->dot(vector, vector, width);
		sums[SUM_STEEPNESS] = (double) side->scales[row] * basic->dot(gradient, gradient, width);
		sums[SUM_OVERLAP] = (double) side->scales[row] * basic->dot(gradient, stored, width);
		memcpy(stored, gradient, width * sizeof(float));
	}
}

Status
descent_evaluate(Descent *descent)
{
	double totals[LINE_DEGREE] = {0};
	double previous = descent->steepness;

	for (Side side = USERS; side < N_SIDES; side++)
		run_pass((Pass){descent, side}, evaluate_rows, totals);
	descent->cost = totals[SUM_COST];
	descent->steepness = totals[SUM_STEEPNESS];
	descent->momentum =
		previous > 0 ? MAX(descent->steepness - totals[SUM_OVERLAP], 0) / previous : 0;
	return descent->job->status;
}

static void
turn_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Pass *pass = argument;
	const Descent *descent = pass->descent;
	const DescentSide *side = &descent->sides[pass->side];
	size_t width = PADDED(descent->rank);
	float momentum = (float) descent->momentum;

	for (size_t row = begin; row < end; row++)
	{
		const float *vector = side->vectors + row * width;
		float *direction = side->directions + row * width;
		double *sums = memset(descent->sums + row * LINE_DEGREE, 0, LINE_DEGREE * sizeof(double));

		for (size_t d = 0; d < width; d++)
			direction[d] =
				momentum * direction[d] - side->scales[row] * side->gradients[row * width + d];
		sums[SUM_XX] = basic_kernels()->dot(vector, vector, width);
		sums[SUM_XD] = basic_kernels()->dot(vector, direction, width);
		sums[SUM_DD] = basic_kernels()->dot(direction, direction, width);
	}
}

static void
sum_line_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Descent *descent = ((const Pass *) argument)->descent;
	const DescentSide *users = &descent->sides[USERS];
	const DescentSide *items = &descent->sides[ITEMS];
	size_t width = PADDED(descent->rank);

	for (size_t user = begin; user < end; user++)
		residual_kernels()->line(
			users->vectors + user * width, users->directions + user * width, items->vectors,
			items->directions, width, matrix_row(users->ratings, user),
			memset(descent->sums + user * LINE_DEGREE, 0, LINE_DEGREE * sizeof(double)));
}

static void
move_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Pass *pass = argument;
	const DescentSide *side = &pass->descent->sides[pass->side];
	size_t width = PADDED(pass->descent->rank);

	for (size_t i = begin * width; i < end * width; i++)
	{
		float moved = side->vectors[i] + pass->step * side->directions[i];

		side->vectors[i] = fabsf(moved) > NEGLIGIBLE ? moved : 0;
	}
}

static double
slope_at(const double c[LINE_DEGREE], double t)
{
	return c[0] + t * (2 * c[1] + t * (3 * c[2] + t * 4 * c[3]));
}

/* A minimum of the polynomial at t > 0, by doubling and bisection; 0 if it does not fall. */
static double
best_step(const double c[LINE_DEGREE])
{
	double low = 0;
	double high = SHORTEST_STEP;

	for (int i = 0; i < SEARCH_STEPS && slope_at(c, high) < 0; i++)
	{
		low = high;
		high *= 2;
	}
	for (int i = 0; i < SEARCH_STEPS; i++)
	{
		double middle = (low + high) / 2;

		if (slope_at(c, middle) < 0)
			low = middle;
		else
			high = middle;
	}
	return c[0] + low * (c[1] + low * (c[2] + low * c[3])) < 0 ? low : 0;
}

Status
descent_step(Descent *descent)
{
	double products[LINE_DEGREE] = {0};
	double coefficients[LINE_DEGREE] = {0};
	double step;

	for (Side side = USERS; side < N_SIDES; side++)
		run_pass((Pass){descent, side}, turn_rows, products);
	coefficients[0] = descent->ridge * products[SUM_XD];
	coefficients[1] = descent->ridge * products[SUM_DD] / 2;
	run_pass((Pass){descent, USERS}, sum_line_rows, coefficients);

	step = best_step(coefficients);
	descent->cut_short = step * sqrt(products[SUM_DD]) > LONGEST_STEP * sqrt(products[SUM_XX]);
	if (descent->cut_short)
		step = LONGEST_STEP * sqrt(products[SUM_XX] / products[SUM_DD]);
	for (Side side = USERS; side < N_SIDES && step > 0; side++)
		run_pass((Pass){descent, side, (float) step}, move_rows, NULL);
	descent_evaluate(descent);

	/* Directions are conjugate only if each is followed to its minimum. */
	if (descent->cut_short)
		descent->momentum = 0;
	return descent->job->status;
}
