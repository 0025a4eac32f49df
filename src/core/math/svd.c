/*
 * svd.c
 *		The truncated singular value decomposition of a sparse matrix.
 *
 * Randomised subspace iteration: a random basis V is multiplied by A and A' in
 * turn, which turns it towards the leading singular vectors.  It is made
 * orthonormal after each product, through the Cholesky factor of its Gramian.
 * Last, the eigenvectors of (A V)' (A V) rotate it onto the singular vectors.
 *
 * Gramians are summed in single precision, so a direction whose singular value
 * is below about a thousandth of the largest counts as absent.
 */
#include "core/math/svd.h"

#include <math.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/math/blas.h"
#include "core/math/cholesky.h"
#include "core/math/dense.h"
#include "core/math/sparse.h"

#define RANDOM_GRAIN 262144

typedef struct Subspace
{
	Job *job;
	const Matrix *matrix;
	size_t width;
	uint64_t seed;
	float *left;	 /* rows x width */
	float *right;	 /* columns x width */
	double *gramian; /* width x width, as are the next two */
	double *inverse;
	float *transform;
} Subspace;

static void
draw_basis(void *argument, size_t begin, size_t end, int thread)
{
	const Subspace *space = argument;

	for (size_t i = begin; i < end; i++)
		space->right[i] = random_centred(space->seed, i);
}

/* The transform is the inverse of the transposed factor, made by column. */
static void
invert_factor(void *argument, size_t begin, size_t end, int thread)
{
	const Subspace *space = argument;
	size_t width = space->width;

	for (size_t j = begin; j < end; j++)
	{
		double *column = space->inverse + j * width;

		for (size_t i = 0; i < width; i++)
			column[i] = i == j;
		cholesky_forward(width, space->gramian, column);
		for (size_t i = 0; i < width; i++)
			space->transform[i * width + j] = (float) column[i];
	}
}

/* A column that the earlier ones span becomes zero. */
static Status
orthonormalise(Subspace *space, float *basis, size_t n_rows)
{
	size_t width = space->width;

	if (dense_gramian(space->job, basis, n_rows, width, space->gramian) != JOB_OK)
		return space->job->status;
	cholesky_factor(width, space->gramian);
	parallel_for(space->job, width, 64, invert_factor, space);
	return dense_transform(space->job, basis, n_rows, width, space->transform, width, basis);
}

/* Rotates both bases onto the leading singular vectors. */
static Status
extract(Subspace *space, size_t rank, Svd *svd)
{
	Job *job = space->job;
	size_t width = space->width;
	double *squares = space->inverse;

	if (dense_gramian(job, space->left, space->matrix->n_rows, width, space->gramian) != JOB_OK ||
		blas_eigen(job, width, space->gramian, squares) != JOB_OK)
		return job->status;

	memset(space->transform, 0, width * width * sizeof(float));
	for (size_t d = 0; d < MIN(rank, width) && squares[d] > 1e-7 * squares[0]; d++)
	{
		svd->values[d] = (float) sqrt(squares[d]);
		for (size_t i = 0; i < width; i++)
			space->transform[d * width + i] = (float) space->gramian[d * width + i];
	}
	dense_transform(job, space->left, space->matrix->n_rows, width, space->transform, PADDED(rank),
					svd->left);
	return dense_transform(job, space->right, space->matrix->n_columns, width, space->transform,
						   PADDED(rank), svd->right);
}

static Status
decompose(Job *job, const Matrix *matrix, const Matrix *transposed, SvdRequest request, Svd *svd)
{
	size_t width = PADDED((size_t) request.rank + request.oversampling);
	Subspace space = {
		.job = job,
		.matrix = matrix,
		.width = width,
		.seed = request.seed,
		.left = NEW_ROWS(job, float, matrix->n_rows, width),
		.right = NEW_ROWS(job, float, matrix->n_columns, width),
		.gramian = NEW_ROWS(job, double, width, width),
		.inverse = NEW_ROWS(job, double, width, width),
		.transform = NEW_ROWS(job, float, width, width),
	};

	if (parallel_for(job, matrix->n_columns * width, RANDOM_GRAIN, draw_basis, &space) != JOB_OK)
		return job->status;
	for (uint32_t pass = 0; pass < request.iterations && !job_failed(job); pass++)
	{
		sparse_product(job, matrix, space.right, width, space.left);
		orthonormalise(&space, space.left, matrix->n_rows);
		sparse_product(job, transposed, space.left, width, space.right);
		orthonormalise(&space, space.right, matrix->n_columns);
	}

	/* The second time removes what rounding left of the first. */
	orthonormalise(&space, space.right, matrix->n_columns);
	sparse_product(job, matrix, space.right, width, space.left);
	return extract(&space, request.rank, svd);
}

Status
svd_truncated(Job *job, const Matrix *matrix, const Matrix *transposed, SvdRequest request,
			  Svd *svd)
{
	size_t width = PADDED((size_t) request.rank);
	Matrix own;
	JobMark mark;

	svd->values = NEW_ZERO(job, float, width);
	svd->left = NEW_ROWS(job, float, matrix->n_rows, width);
	svd->right = NEW_ROWS(job, float, matrix->n_columns, width);
	if (job_failed(job))
		return job->status;

	mark = job_mark(job);
	if (transposed != NULL || matrix_transpose(job, matrix, &own) == JOB_OK)
		decompose(job, matrix, transposed != NULL ? transposed : &own, request, svd);
	job_release(job, mark);
	return job->status;
}

void
svd_free(Job *job, Svd *svd)
{
	job_free(job, svd->values);
	job_free(job, svd->left);
	job_free(job, svd->right);
	*svd = (Svd){0};
}
