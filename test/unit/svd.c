/*
 * The truncated SVD, against a matrix whose decomposition is known, and the
 * small Cholesky solver.
 */
#include <math.h>
#include <string.h>

#include "check.h"
#include "core/base/random.h"
#include "core/math/cholesky.h"
#include "core/math/sparse.h"
#include "core/math/svd.h"

#define ROWS 128
#define COLUMNS 64

/* Entry i of the orthonormal Walsh vector number k, of a length that is a power of 2. */
static double
walsh(unsigned k, unsigned i, unsigned length)
{
	return (__builtin_parity(k & i) ? -1 : 1) / sqrt(length);
}

static double
singular_value(unsigned k)
{
	return 10 * pow(0.8, k);
}

/* The sum of singular_value(k) walsh(k + 3) walsh(k)' over k below the rank. */
static Matrix
known_matrix(Job *job, unsigned rank)
{
	Matrix matrix;

	matrix_create(job, ROWS, COLUMNS, (uint64_t) ROWS * COLUMNS, &matrix);
	for (unsigned i = 0; i < ROWS * COLUMNS; i++)
	{
		double sum = 0;

		for (unsigned k = 0; k < rank; k++)
			sum += singular_value(k) * walsh(k + 3, i / COLUMNS, ROWS) *
				   walsh(k, i % COLUMNS, COLUMNS);
		matrix.starts[i / COLUMNS + 1] = i + 1;
		matrix.columns[i] = i % COLUMNS;
		matrix.values[i] = (float) sum;
	}
	return matrix;
}

static void
test_leading_directions(Job *job)
{
	Matrix matrix = known_matrix(job, COLUMNS);
	Svd svd;

	svd_truncated(job, &matrix, NULL, (SvdRequest){5, SVD_OVERSAMPLING, SVD_ITERATIONS, 1}, &svd);
	for (unsigned k = 0; k < 5; k++)
	{
		double right = 0;
		double left = 0;

		for (unsigned i = 0; i < COLUMNS; i++)
			right += svd.right[i * PADDED(5) + k] * walsh(k, i, COLUMNS);
		for (unsigned i = 0; i < ROWS; i++)
			left += svd.left[i * PADDED(5) + k] * walsh(k + 3, i, ROWS);
		CHECK_NEAR(svd.values[k], singular_value(k), 1e-4, check_name("singular value %u", k));
		CHECK_NEAR(fabs(right), 1, 1e-4, check_name("right vector %u is the known one", k));
		CHECK_NEAR(left * right, singular_value(k), 1e-3, check_name("left vector %u is U S", k));
	}
	CHECK(svd.values[5] == 0 && svd.right[5] == 0 && svd.left[5] == 0, "the padding is zero");
}

static void
test_deficient_rank(Job *job, unsigned rank)
{
	Matrix matrix = known_matrix(job, rank);
	double error = 0;
	double beyond = 0;
	Svd svd;

	svd_truncated(job, &matrix, NULL, (SvdRequest){80, SVD_OVERSAMPLING, 2, 1}, &svd);
	for (unsigned i = 0; i < ROWS * COLUMNS; i++)
	{
		double entry = 0;

		for (unsigned k = 0; k < 80; k++)
			entry += svd.left[i / COLUMNS * 80 + k] * svd.right[i % COLUMNS * 80 + k];
		error += pow(entry - matrix.values[i], 2);
	}
	for (unsigned i = 0; i < COLUMNS * 80; i++)
		beyond += i % 80 >= rank ? fabsf(svd.right[i]) : 0;
	CHECK_NEAR(sqrt(error), 0, 1e-3, check_name("a matrix of rank %u is reproduced", rank));
	CHECK(beyond == 0, check_name("its columns beyond %u are zero", rank));
}

static Svd
random_svd(Job *job)
{
	Matrix matrix;
	Svd svd;

	matrix_create(job, 9000, 400, 9000 * 8, &matrix);
	for (unsigned i = 0; i < 9000 * 8; i++)
	{
		matrix.starts[i / 8 + 1] = i + 1;
		matrix.columns[i] = i % 8 * 50 + random_bits(1, i) % 50;
		matrix.values[i] = random_unit(2, i);
	}
	svd_truncated(job, &matrix, NULL, (SvdRequest){16, SVD_OVERSAMPLING, 2, 7}, &svd);
	return svd;
}

static void
test_threads(Job *job)
{
	Job *threaded = job_create(4, NULL, NULL);
	const void *one = random_svd(job).left;
	const void *four = random_svd(threaded).left;

	CHECK(memcmp(one, four, sizeof(float) * 9000 * 16) == 0, "1 and 4 threads give the same bytes");
	job_destroy(threaded);
}

static void
test_cholesky(void)
{
	double regular[] = {4, 2, 2, 2, 5, 3, 2, 3, 6};
	double singular[] = {1, 2, 0, 2, 4, 0, 0, 0, 2};
	double x[] = {6, 3, 11};
	double y[] = {3, 6, 8};

	cholesky_factor(3, regular);
	cholesky_solve(3, regular, x);
	CHECK_NEAR(fabs(x[0] - 1) + fabs(x[1] + 1) + fabs(x[2] - 2), 0, 1e-12, "a system is solved");

	cholesky_factor(3, singular);
	cholesky_solve(3, singular, y);
	CHECK_NEAR(fabs(y[0] - 3) + fabs(y[1]) + fabs(y[2] - 4), 0, 1e-12,
			   "a dependent unknown is dropped");
}

int
main(void)
{
	Job *job = job_create(1, NULL, NULL);

	test_leading_directions(job);
	test_deficient_rank(job, 3);
	test_deficient_rank(job, 0);
	test_threads(job);
	test_cholesky();
	job_destroy(job);
	return checks_done();
}
