/*
 * regression.c
 *		Folds a user's ratings into a regression, and explains the result.
 *
 * The equations are summed by the kernel that training uses, and solved in
 * double precision.  A plain ridge over fewer ratings than factors is solved in
 * its dual form, which has one unknown per rating.
 */
#include "core/model/regression.h"

#include <math.h>
#include <string.h>

#include "core/kernels/basic.h"
#include "core/kernels/least_squares.h"
#include "core/math/cholesky.h"
#include "core/score/signals.h"

/*
 * Room for a system, in one block that starts at sums.  In the primal form the
 * offset is the first unknown, so that too few ratings drop factors and not it.
 */
typedef struct System
{
	size_t size;
	float *sums;
	float *pull;
	double *matrix;
	double *solution;
	double *spare;
} System;

static System
system_create(Job *job, size_t rank, size_t size)
{
	size_t floats = equations_size(rank) + PADDED(rank + 1);
	System system = {.size = size};

	system.sums = job_alloc(job, floats * sizeof(float) + size * (size + 2) * sizeof(double), 1);
	if (system.sums != NULL)
	{
		system.pull = system.sums + equations_size(rank);
		system.matrix = (double *) (system.sums + floats);
		system.solution = system.matrix + size * size;
		system.spare = system.solution + size;
	}
	return system;
}

static double
item_target(const Profile *profile, uint32_t k)
{
	return (double) profile->values[k] - profile->estimator->prior[profile->items[k]];
}

static void
add_learned_prior(const Profile *profile, const System *system)
{
	const LearnedPrior *prior = &profile->factors->regression.learned;
	size_t size = system->size;
	size_t width = PADDED(size);
	double log_count = log1p(MIN(MAX(profile->count, prior->least_count), prior->greatest_count));
	double share = 1 / sqrt(MAX(profile->count, 1));

	memset(system->pull, 0, width * sizeof(float));
	basic_kernels()->add_rows(system->pull, prior->item_pulls, width, profile->items, NULL,
							  profile->count);
	for (size_t i = 0; i < size; i++)
	{
		size_t d = i == 0 ? size - 1 : i - 1;

		system->solution[i] +=
			prior->base[d] + log_count * prior->per_log_count[d] + share * system->pull[d];
		for (size_t j = MAX(i, 1); j < size; j++)
			system->matrix[i * size + j] += prior->precision[d * width + j - 1];
	}
	system->matrix[0] += prior->precision[(size - 1) * width + size - 1];
}

static void
add_ridge(const Regression *regression, const System *system)
{
	double *matrix = system->matrix;

	/* Without a pivot the offset is dropped. */
	matrix[0] = regression->offset_ridge == NO_OFFSET ? 0 : matrix[0] + regression->offset_ridge;
	for (size_t i = 1; i < system->size; i++)
		matrix[i * system->size + i] += regression->ridge;
}

/* Leaves the factored system in the matrix, and its right-hand side in the solution. */
static void
factor_primal(const Profile *profile, const System *system)
{
	const Factors *factors = profile->factors;
	const LearnedPrior *learned = &factors->regression.learned;
	size_t rank = factors->rank;
	size_t size = system->size;
	Partners partners = {
		.rank = rank,
		.stride = PADDED(rank),
		.vectors = factors->vectors,
		.variances = learned->variances,
		.offset_stride = 1,
		.offsets = profile->estimator->prior,
		.weights = learned->weights,
	};
	Row ratings = profile_pairs(profile);
	Equations equations = least_squares_kernels()->sum(&partners, ratings, system->sums);

	system->solution[0] = equations.target;
	system->matrix[0] = equations.weight;
	for (size_t i = 0; i < rank; i++)
	{
		system->solution[i + 1] = equations.moments[i];
		system->matrix[i + 1] = equations.gramian[rank * partners.stride + i];
		for (size_t j = i; j < rank; j++)
			system->matrix[(i + 1) * size + j + 1] = equations.gramian[j * partners.stride + i];
	}

	if (learned->precision != NULL)
		add_learned_prior(profile, system);
	else
		add_ridge(&factors->regression, system);
	cholesky_factor(size, system->matrix);
}

static void
solve_primal(Profile *profile, const System *system)
{
	size_t rank = system->size - 1;

	factor_primal(profile, system);
	cholesky_solve(system->size, system->matrix, system->solution);
	for (size_t i = 0; i < rank; i++)
		profile->vector[i] = (float) system->solution[i + 1];
	profile->offset = system->solution[0];
}

/*
 * With K = Y Y' + ridge I over the rated items' vectors Y, and the targets t:
 *
 *		offset = ridge 1'inverse(K) t / (ridge 1'inverse(K) 1 + offset_ridge)
 *		vector = Y' inverse(K) (t - offset)
 */
static void
solve_dual(Profile *profile, const System *system)
{
	const BasicKernels *kernels = basic_kernels();
	const Factors *factors = profile->factors;
	const Regression *regression = &factors->regression;
	size_t count = system->size;
	size_t width = PADDED(factors->rank);
	double of_targets = 0;
	double of_ones = regression->offset_ridge / regression->ridge;

	for (size_t i = 0; i < count; i++)
	{
		for (size_t j = i; j < count; j++)
			system->matrix[i * count + j] =
				kernels->dot(factors_vector(factors, profile->items[i]),
							 factors_vector(factors, profile->items[j]), width);
		system->matrix[i * count + i] += regression->ridge;
		system->solution[i] = item_target(profile, i);
		system->spare[i] = 1;
	}
	cholesky_factor(count, system->matrix);
	cholesky_solve(count, system->matrix, system->solution);
	cholesky_solve(count, system->matrix, system->spare);

	for (size_t i = 0; i < count; i++)
	{
		of_targets += system->solution[i];
		of_ones += system->spare[i];
	}
	profile->offset = regression->offset_ridge == NO_OFFSET ? 0 : of_targets / of_ones;
	for (size_t i = 0; i < count; i++)
		system->pull[i] = (float) (system->solution[i] - profile->offset * system->spare[i]);
	kernels->add_rows(profile->vector, factors->vectors, width, profile->items, system->pull,
					  count);
}

/*
 * The dual form divides by the ridge wherever the rated vectors are dependent,
 * so the ridge must stand clear of their rounding error.
 */
static bool
suits_dual(const Profile *profile)
{
	const Factors *factors = profile->factors;
	bool suits = factors->regression.learned.precision == NULL && profile->count <= factors->rank;

	for (uint32_t k = 0; suits && k < profile->count; k++)
	{
		const float *vector = factors_vector(factors, profile->items[k]);

		suits = factors->regression.ridge >
				1e-4F * basic_kernels()->dot(vector, vector, PADDED(factors->rank));
	}
	return suits;
}

void
regression_fold_in(Scorer *scorer, Profile *profile)
{
	size_t rank = profile->factors->rank;
	bool dual = suits_dual(profile);
	System system = system_create(scorer->job, rank, dual ? profile->count : rank + 1);
	bool finite;

	if (system.sums == NULL)
		return;
	memset(profile->vector, 0, PADDED(rank) * sizeof(float));
	if (dual)
		solve_dual(profile, &system);
	else
		solve_primal(profile, &system);
	job_free(scorer->job, system.sums);

	finite = isfinite(profile->offset);
	for (size_t i = 0; i < PADDED(rank); i++)
		finite &= isfinite(profile->vector[i]) != 0;
	if (!finite)
	{
		memset(profile->vector, 0, PADDED(rank) * sizeof(float));
		profile->offset = 0;
	}
}

/* What the kth rating adds to the right-hand side, times the influence. */
static double
rating_contribution(const Profile *profile, uint32_t k, const double *influence)
{
	const Factors *factors = profile->factors;
	const LearnedPrior *learned = &factors->regression.learned;
	size_t rank = factors->rank;
	size_t item = profile->items[k];
	const float *vector = factors_vector(factors, item);
	double rated = influence[0];
	double pulled = 0;

	for (size_t i = 0; i < rank; i++)
		rated += influence[i + 1] * vector[i];
	rated *= item_target(profile, k);
	if (learned->precision == NULL)
		return rated;

	for (size_t i = 0; i <= rank; i++)
		pulled +=
			influence[i < rank ? i + 1 : 0] * learned->item_pulls[item * PADDED(rank + 1) + i];
	return learned->weights[item] * rated + pulled / sqrt(profile->count);
}

/*
 * The dot product with the item's vector q is q' inverse(A) b for the system
 * A x = b, and b is a sum over the ratings.  So inverse(A) q is the influence of
 * each.  What remains is the prior's own pull, and counts as baseline.
 */
void
regression_explain(Scorer *scorer, const Profile *profile, uint32_t item, Explanation *explanation)
{
	const Factors *factors = profile->factors;
	const float *vector = factors_vector(factors, item);
	System system = system_create(scorer->job, factors->rank, factors->rank + 1);
	double rest = basic_kernels()->dot(profile->vector, vector, PADDED(factors->rank));

	if (system.sums == NULL)
		return;
	factor_primal(profile, &system);
	for (size_t i = 0; i < system.size; i++)
		system.solution[i] = i > 0 ? vector[i - 1] : 0;
	cholesky_solve(system.size, system.matrix, system.solution);

	for (uint32_t k = 0; k < profile->count; k++)
	{
		double contribution = rating_contribution(profile, k, system.solution);

		if (!isfinite(contribution))
			continue;
		explanation_add(explanation, REASON_ITEM, profile->items[k], contribution);
		rest -= contribution;
	}
	explanation_add(explanation, REASON_BASELINE, NO_INDEX, rest);
	job_free(scorer->job, system.sums);
}
