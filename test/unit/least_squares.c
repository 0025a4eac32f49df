/*
 * The kernels of the rating models, under each instruction set, against their
 * formulas in double precision.
 */
#include "check.h"
#include "core/base/random.h"
#include "core/train/descent.h"

#define ROWS 21
#define PARTNERS 150

/* Multiples of 5 have no ratings, and the last rows have more than a kernel's block. */
static Matrix
random_ratings(Job *job)
{
	Matrix ratings;
	uint64_t count = 0;

	matrix_create(job, ROWS, PARTNERS, (uint64_t) ROWS * PARTNERS, &ratings);
	for (uint32_t row = 0; row < ROWS; row++)
	{
		for (uint32_t column = 0; column < PARTNERS && row % 5 != 0; column++)
			if (random_unit(row, column) < (float) row / ROWS)
			{
				ratings.columns[count] = column;
				ratings.values[count] = random_centred(1, count);
				count++;
			}
		ratings.starts[row + 1] = count;
	}
	return ratings;
}

static float *
random_floats(Job *job, size_t count, float low, float high)
{
	float *values = NEW(job, float, count);

	for (size_t i = 0; i < count; i++)
		values[i] = low + (high - low) * random_unit(count, i);
	return values;
}

static Sweep
random_sweep(Job *job, const Matrix *ratings, size_t rank)
{
	size_t width = PADDED(rank + 1);
	float *vectors = random_floats(job, PARTNERS * width, -0.5F, 0.5F);
	float *variances = random_floats(job, PARTNERS * width + 1, 0, 0.1F);
	float *precision = NEW_ROWS(job, float, width, width);

	for (size_t i = 0; i < width * width; i++)
		precision[i] = i / width == i % width ? 3 : 0.25F;
	return (Sweep){
		.ratings = ratings,
		.partners = {rank, width, vectors, variances, width, vectors + rank, variances + rank,
					 random_floats(job, PARTNERS, 0.5F, 2)},
		.scale = 1.5F,
		.scales = random_floats(job, ROWS, 0.5F, 2),
		.precision = precision,
		.n_features = 2,
		.features = random_floats(job, (size_t) 2 * ROWS, -1, 1),
		.pulls = random_floats(job, 2 * width, -1, 1),
		.solutions = NEW_ZERO_ROWS(job, float, ROWS, width),
		.variances = NEW_ZERO_ROWS(job, float, ROWS, width),
		.errors = NEW_ZERO(job, float, ROWS),
	};
}

/* The rating less its prediction from the row's solution. */
static double
residual(const Sweep *sweep, const float *x, Row ratings, size_t k)
{
	size_t rank = sweep->partners.rank;
	const float *partner = sweep->partners.vectors + ratings.columns[k] * sweep->partners.stride;
	double error = (double) ratings.values[k] - partner[rank] - x[rank];

	for (size_t d = 0; d < rank; d++)
		error -= (double) x[d] * partner[d];
	return error;
}

/* How far a row's results are from a zero gradient, and from its variances and error. */
static double
row_discrepancy(const Sweep *sweep, size_t row)
{
	const Partners *partners = &sweep->partners;
	size_t rank = partners->rank;
	size_t width = partners->stride;
	const float *x = sweep->solutions + row * width;
	Row ratings = matrix_row(sweep->ratings, row);
	double scale = sweep->scale * sweep->scales[row];
	double discrepancy = 0;
	double error = 0;

	for (size_t d = 0; d <= rank; d++)
	{
		double gradient = sweep->features[2 * row] * sweep->pulls[d] +
						  sweep->features[2 * row + 1] * sweep->pulls[width + d];
		double diagonal = sweep->precision[d * width + d];

		for (size_t e = 0; e <= rank; e++)
			gradient -= sweep->precision[d * width + e] * x[e];
		for (size_t k = 0; k < ratings.count; k++)
		{
			double weight = partners->weights[ratings.columns[k]];
			double variance = partners->variances[ratings.columns[k] * width + d];
			double y = d < rank ? partners->vectors[ratings.columns[k] * width + d] : 1;
			double s = d < rank ? variance : 0;
			double missed = residual(sweep, x, ratings, k);

			gradient += scale * weight * (missed * y - s * x[d]);
			diagonal += scale * weight * (y * y + s);
			error += weight * (y * y + s) * sweep->variances[row * width + d];
			error += weight * (d < rank ? s * x[d] * x[d] : missed * missed + variance);
		}
		discrepancy +=
			fabs(gradient) / diagonal + fabs(sweep->variances[row * width + d] * diagonal - 1);
	}
	return discrepancy + fabs(sweep->errors[row] / error - 1);
}

static void
test_sweep(Job *job, const Matrix *ratings, size_t rank, InstructionSet set)
{
	Sweep sweep = random_sweep(job, ratings, rank);
	double discrepancy = 0;

	run_sweep(job, &sweep);
	for (size_t row = 0; row < ROWS; row++)
		discrepancy += matrix_row(ratings, row).count > 0 ?
						   row_discrepancy(&sweep, row) :
						   fabsf(sweep.solutions[row * sweep.partners.stride]);
	CHECK_NEAR(discrepancy, 0, 1e-3,
			   check_name("a sweep of rank %zu solves its equations, in set %d", rank, set));
}

static double
textbook_cost(const Descent *descent)
{
	size_t width = PADDED(descent->rank);
	const DescentSide *users = &descent->sides[USERS];
	double cost = 0;

	for (size_t user = 0; user < ROWS; user++)
		for (uint64_t k = users->ratings->starts[user]; k < users->ratings->starts[user + 1]; k++)
		{
			const float *item = descent->sides[ITEMS].vectors + users->ratings->columns[k] * width;
			double error = -users->ratings->values[k];

			for (size_t d = 0; d < width; d++)
				error += (double) users->vectors[user * width + d] * item[d];
			cost += error * error / 2;
		}
	for (Side side = USERS; side < N_SIDES; side++)
		for (size_t i = 0; i < descent->sides[side].ratings->n_rows * width; i++)
			cost += descent->ridge / 2 * pow(descent->sides[side].vectors[i], 2);
	return cost;
}

/* The mean difference between a sample of the gradient and central differences of the cost. */
static double
gradient_discrepancy(const Descent *descent)
{
	double discrepancy = 0;

	for (size_t trial = 0; trial < 40; trial++)
	{
		const DescentSide *side = &descent->sides[trial % 2];
		size_t i = random_bits(3, trial) % side->ratings->n_rows * PADDED(descent->rank) +
				   trial % descent->rank;
		float saved = side->vectors[i];
		double difference;

		side->vectors[i] = saved + 0.0625F;
		difference = textbook_cost(descent);
		side->vectors[i] = saved - 0.0625F;
		difference -= textbook_cost(descent);
		side->vectors[i] = saved;
		discrepancy += fabs(difference / 0.125 - side->gradients[i]) / 40;
	}
	return discrepancy;
}

static void
test_descent(Job *job, const Matrix ratings[N_SIDES], size_t rank, InstructionSet set)
{
	Descent descent;
	bool falls = true;

	descent_create(job, ratings, rank, 1.5F, &descent);
	for (Side side = USERS; side < N_SIDES; side++)
		for (size_t i = 0; i < ratings[side].n_rows * rank; i++)
			descent.sides[side].vectors[i / rank * PADDED(rank) + i % rank] =
				0.3F * random_centred(side, i);
	descent_evaluate(&descent);
	CHECK_NEAR(descent.cost, textbook_cost(&descent), 1e-2,
			   check_name("the cost at rank %zu is the textbook's, in set %d", rank, set));
	CHECK_NEAR(gradient_discrepancy(&descent), 0, 1e-4, "its gradient matches finite differences");

	for (int step = 0; step < 150; step++)
	{
		double before = descent.cost;

		descent_step(&descent);
		falls &= descent.cost <= before * (1 + 1e-6);
	}
	CHECK(falls, "no step raises the cost");
	CHECK_NEAR(descent.steepness, 0, 1e-2, "the steps end where the gradient vanishes");
}

int
main(void)
{
	static const size_t ranks[] = {1, 7, 15, 16, 40};
	Job *job = job_create(2, NULL, NULL);
	Matrix ratings[N_SIDES];
	InstructionSet widest = instructions_in_use();

	ratings[USERS] = random_ratings(job);
	matrix_transpose(job, &ratings[USERS], &ratings[ITEMS]);
	for (InstructionSet set = INSTRUCTIONS_PORTABLE; set <= widest; set++)
	{
		instructions_limit(set);
		for (size_t r = 0; r < LENGTH_OF(ranks); r++)
			test_sweep(job, &ratings[USERS], ranks[r], set);
		test_descent(job, ratings, 3, set);
		test_descent(job, ratings, 20, set);
	}
	job_destroy(job);
	return checks_done();
}
