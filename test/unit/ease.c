/*
 * EASE, on either side and with a tail, against a plain inverse in doubles.
 */
#include "core/train/ease.h"

#include "check.h"
#include "core/base/dispatch.h"
#include "support/weights.h"

/* X' W X, with the penalties on its diagonal. */
static double *
plain_system(Job *job, const Matrix *matrix, const EaseSettings *settings, double regularization)
{
	size_t n = matrix->n_columns;
	double *system = NEW_ZERO_ROWS(job, double, n, n);
	uint32_t *counts = matrix_column_counts(job, matrix);

	for (uint32_t user = 0; user < matrix->n_rows; user++)
	{
		Row row = matrix_row(matrix, user);
		double weight = pow(row.count, -settings->user_exponent);

		for (uint32_t i = 0; i < row.count; i++)
			for (uint32_t j = 0; j < row.count; j++)
				system[row.columns[i] * n + row.columns[j]] +=
					weight * row.values[i] * row.values[j];
	}
	for (size_t i = 0; i < n; i++)
		system[i * n + i] += regularization * pow(counts[i], settings->penalty_exponent);
	return system;
}

/* Gauss-Jordan elimination, and then -P_ij / P_jj. */
static double *
plain_weights(Job *job, double *a, size_t n)
{
	double *weights = NEW_ROWS(job, double, n, n);

	for (size_t k = 0; k < n; k++)
	{
		double pivot = a[k * n + k];

		a[k * n + k] = 1;
		for (size_t j = 0; j < n; j++)
			a[k * n + j] /= pivot;
		for (size_t i = 0; i < n; i++)
		{
			double factor = a[i * n + k];

			if (i == k)
				continue;
			a[i * n + k] = 0;
			for (size_t j = 0; j < n; j++)
				a[i * n + j] -= factor * a[k * n + j];
		}
	}
	for (size_t i = 0; i < n; i++)
		for (size_t j = 0; j < n; j++)
			weights[i * n + j] = i == j ? 0 : -a[i * n + j] / a[j * n + j];
	return weights;
}

static bool
matches(Job *job, const ItemWeights *found, const double *expected, uint32_t kept)
{
	size_t n = found->weights.n_rows;
	bool holds = !job_failed(job);

	for (size_t item = 0; holds && item < n; item++)
		holds = row_holds_largest(matrix_row(&found->weights, item), expected + item * n, kept, n,
								  2e-5);
	return holds;
}

static void
test_exact(Job *job, const char *name, Matrix matrix, EaseSettings settings)
{
	const double regularizations[] = {2, 30};
	double *expected[2];

	for (int i = 0; i < 2; i++)
		expected[i] = plain_weights(job, plain_system(job, &matrix, &settings, regularizations[i]),
									matrix.n_columns);
	for (InstructionSet set = INSTRUCTIONS_PORTABLE; set <= INSTRUCTIONS_AVX512; set++)
	{
		ItemWeights found[2];

		instructions_limit(set);
		for (int i = 0; i < 2; i++)
			fit_ease(job, &matrix, &settings, regularizations[i], &found[i]);
		CHECK(matches(job, &found[0], expected[0], settings.neighbours) &&
				  matches(job, &found[1], expected[1], settings.neighbours),
			  check_name("%s equals a plain inverse with kernel set %d", name, set));
		for (int i = 0; i < 2; i++)
			fit_ease_by_users(job, &matrix, &settings, regularizations[i], &found[i]);
		CHECK(matches(job, &found[0], expected[0], settings.neighbours) &&
				  matches(job, &found[1], expected[1], settings.neighbours),
			  check_name("%s is the same from the user side with kernel set %d", name, set));
	}
}

/*
 * Items 0 and 1 share three users, and one of those also has item 2, which is
 * the tail.  With a penalty of 1 the head's system is [4 3; 3 4], whose inverse
 * is [4 -3; -3 4] / 7.  The weight of 3/4 there is 7/16 of its estimate 3 * 4/7.
 */
static void
test_tail(Job *job)
{
	uint64_t starts[] = {0, 2, 4, 7};
	uint32_t columns[] = {0, 1, 0, 1, 0, 1, 2};
	float values[] = {1, 1, 1, 1, 1, 1, 1};
	Matrix matrix = {3, 3, starts, columns, values, true};
	EaseSettings settings = {.neighbours = 10, .exact_items = 2};
	const double expected[] = {0, 0.75, 0.25, 0.75, 0, 0.25, 7.0 / 32, 7.0 / 32, 0};
	const double regularization = 1;
	ItemWeights found;

	fit_ease(job, &matrix, &settings, regularization, &found);
	CHECK(matches(job, &found, expected, 10),
		  "the head is exact, and the tail has first-order weights");
}

static void
test_threads(Job *job, const char *name, Matrix matrix, uint32_t exact_items)
{
	EaseSettings settings = {0.5F, 0.5F, 20, exact_items};
	const double regularization = 2;
	Budget budget = {.limit = 1 << 30};
	Job *serial = job_create(1, &budget, NULL);
	size_t before = budget.used;
	ItemWeights one;
	ItemWeights many;

	fit_ease(serial, &matrix, &settings, regularization, &one);
	fit_ease(job, &matrix, &settings, regularization, &many);
	CHECK(weights_equal(&one, &many),
		  check_name("%s gives the same bytes on 1 and 4 threads", name));
	item_weights_free(serial, &one);
	CHECK(budget.used == before, check_name("%s leaves nothing but its result allocated", name));
	job_destroy(serial);
}

static void
test_singular(Job *job)
{
	Matrix matrix = weights_sample(job, 3, 200, 3000, true);
	EaseSettings settings = {.neighbours = 200, .exact_items = 200};
	const double regularization = 1e-12;
	ItemWeights found;

	fit_ease(job, &matrix, &settings, regularization, &found);
	CHECK(!job_failed(job) && matrix_entries(&found.weights) > 0,
		  "identical items and next to no penalty still give weights");
}

int
main(void)
{
	Job *job = job_create(4, NULL, NULL);

	test_exact(job, "the textbook form", weights_sample(job, 150, 45, 900, true),
			   (EaseSettings){0, 0, 100, 1000});
	test_exact(job, "the scaled and pruned form", weights_sample(job, 140, 300, 4000, false),
			   (EaseSettings){0.5F, 0.5F, 12, 300});
	test_tail(job);
	test_threads(job, "a head with a tail", weights_sample(job, 900, 900, 20000, false), 600);
	test_threads(job, "the user side", weights_sample(job, 50, 900, 5000, false), 1000);
	test_singular(job);
	job_destroy(job);
	return checks_done();
}
