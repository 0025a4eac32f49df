/*
 * als_events.c
 *		Confidence-weighted matrix factorisation by alternating least squares.
 *
 * With p = 1 for a pair of strength s, and p = s = 0 for any other, it minimises
 *
 *		sum over all u, i of (1 + alpha s) (p - x_u . y_i)^2 + lambda (|X|^2 + |Y|^2)
 *
 * (Hu, Koren and Volinsky 2008).  The loss does not change when both matrices are
 * rotated alike, so each half-step first turns them into the eigenbasis of the
 * fixed side's Gramian.  That makes the dense part of every row's system
 * diagonal: it costs nothing to apply, and preconditions the rest so well that
 * two steps of conjugate gradients are enough.
 */
#include <string.h>

#include "core/kernels/solve.h"
#include "core/math/blas.h"
#include "core/math/dense.h"
#include "core/math/parallel.h"
#include "core/math/random.h"
#include "core/train/trainers.h"

#define DEFAULT_FACTORS 64
#define DEFAULT_ITERATIONS 15
#define DEFAULT_ALPHA 5
#define PENALTY_SCALE 0.55
#define STEPS_PER_ROW 2

/* Rows are rotated this many at a time, and used while they are in the cache. */
#define BLOCK_ROWS 128

/* The entries times factors in a chunk of rows. */
#define CHUNK_WORK (1 << 21)

/* The users or the items. */
typedef struct Half
{
	Matrix matrix;
	float *vectors; /* rows x width */
} Half;

typedef struct Alternation
{
	Job *job;
	size_t rank;
	size_t width;
	uint64_t seed;
	double penalty;
	Half *fixed;
	Half *solved;

	RowSystem system;
	uint32_t *packed; /* the fixed side's vectors */
	float *diagonal;
	float *rotation; /* width x width: an eigenvector a row */
	double *gramian;
	float *scratch; /* threads x BLOCK_ROWS x width */
} Alternation;

static void
randomise(void *argument, size_t begin, size_t end, int thread)
{
	const Alternation *work = argument;
	const Half *half = work->fixed;
	float scale = 1 / sqrtf((float) work->rank);

	for (size_t row = begin; row < end; row++)
		for (size_t i = 0; i < work->rank && matrix_row(&half->matrix, row).count > 0; i++)
			half->vectors[row * work->width + i] =
				scale * random_centred(work->seed, row * work->rank + i);
}

/* Finds the rotation that makes the fixed side's Gramian diagonal, and that diagonal. */
static Status
diagonalise(Alternation *work)
{
	size_t rank = work->rank;
	double eigenvalues[MAX_FACTORS];

	if (dense_gramian(work->job, work->fixed->vectors, work->fixed->matrix.n_rows, work->width,
					  work->gramian) != JOB_OK)
		return work->job->status;
	for (size_t i = 0; i < rank; i++)
		memmove(work->gramian + i * rank, work->gramian + i * work->width, rank * sizeof(double));
	if (blas_eigen(work->job, rank, work->gramian, eigenvalues) != JOB_OK)
		return work->job->status;

	for (size_t i = 0; i < rank; i++)
		for (size_t j = 0; j < rank; j++)
			work->rotation[i * work->width + j] = (float) work->gramian[i * rank + j];

	/* Without a penalty, a direction that the data lack would divide by rounding noise. */
	for (size_t i = 0; i < work->width; i++)
		work->diagonal[i] = (float) ((i < rank ? MAX(eigenvalues[i], 0) : 1) +
									 MAX(work->penalty, 1e-4 * eigenvalues[0] + 1e-12));
	return JOB_OK;
}

/* Rotates up to BLOCK_ROWS rows in place, and returns the first. */
static float *
rotate_block(const Alternation *work, const Half *half, size_t first, size_t count, int thread)
{
	size_t width = work->width;
	float *rows = half->vectors + first * width;
	float *copy = work->scratch + (size_t) thread * BLOCK_ROWS * width;

	memcpy(copy, rows, count * width * sizeof(float));
	blas_gemm(AS_IS, TRANSPOSED, count, width, width, 1, copy, width, work->rotation, width, 0,
			  rows, width);
	return rows;
}

static void
rotate_and_pack(void *argument, size_t begin, size_t end, int thread)
{
	const Alternation *work = argument;

	for (size_t first = begin; first < end; first += BLOCK_ROWS)
	{
		size_t count = MIN(end - first, BLOCK_ROWS);

		solve_kernels()->pack(rotate_block(work, work->fixed, first, count, thread),
							  count * work->width, work->packed + first * work->width / 2);
	}
}

static void
rotate_and_solve(void *argument, size_t begin, size_t end, int thread)
{
	const Alternation *work = argument;

	for (size_t first = begin; first < end; first += BLOCK_ROWS)
	{
		size_t count = MIN(end - first, BLOCK_ROWS);

		solve_kernels()->improve(&work->system, &work->solved->matrix, first, first + count,
								 rotate_block(work, work->solved, first, count, thread));
	}
}

static Status
prepare_fixed(Alternation *work, Half *fixed)
{
	work->fixed = fixed;
	diagonalise(work);
	return parallel_for(work->job, fixed->matrix.n_rows, 4 * (size_t) BLOCK_ROWS, rotate_and_pack,
						work);
}

static Status
half_step(Alternation *work, Half *solved, Half *fixed)
{
	work->solved = solved;
	prepare_fixed(work, fixed);
	return parallel_rows(work->job, solved->matrix.starts, solved->matrix.n_rows,
						 CHUNK_WORK / work->width, rotate_and_solve, work);
}

/*
 * The penalty removes the singular values of the weighted matrix below it.
 * Those of a matrix of noise with as many pairs reach about sqrt(pairs per user)
 * + sqrt(pairs per item), so that, at the pairs' confidence, is its scale.
 */
double
als_default_penalty(const Matrix *strengths, double alpha)
{
	double pairs = (double) matrix_entries(strengths);
	double noise = sqrt(pairs / strengths->n_rows) + sqrt(pairs / strengths->n_columns);

	return PENALTY_SCALE * (1 + alpha) * noise;
}

Status
fit_confidence_factors(Job *job, const Matrix *strengths, Options *options, Factors *factors)
{
	size_t rank = (size_t) option_or(&options->factors, DEFAULT_FACTORS);
	size_t width = ROUND_UP(rank, PACKED_ALIGNMENT);
	uint32_t iterations = (uint32_t) option_or(&options->iterations, DEFAULT_ITERATIONS);
	double alpha = option_or(&options->alpha, DEFAULT_ALPHA);
	size_t n_users = strengths->n_rows;
	size_t n_items = strengths->n_columns;
	Half users = {*strengths, NULL};
	Half items;
	Alternation work = {
		.job = job,
		.rank = rank,
		.width = width,
		.seed = (uint64_t) option_or(&options->seed, 0),
		.penalty = option_or(&options->regularization, als_default_penalty(strengths, alpha)),
		.fixed = &items,
	};
	JobMark mark;

	job_expect(job, 8.0 * (double) matrix_entries(strengths) +
						(double) width *
							(double) (4 * n_users + 8 * n_items + 2 * MAX(n_users, n_items)));
	*factors = (Factors){
		.fold_in = FOLD_IN_CONFIDENCE,
		.rank = (uint32_t) rank,
		.vectors = NEW(job, float, n_items * PADDED(rank)), .alpha = (float) alpha,
						   .diagonal = NEW(job, float, width),
						   };
	mark = job_mark(job);
	job_progress(job, "transposing", 0, 0);
	matrix_transpose(job, strengths, &items.matrix);
	users.vectors = NEW_ZERO(job, float, n_users * width);
	items.vectors = NEW_ZERO(job, float, n_items * width);
	work.packed = NEW(job, uint32_t, MAX(n_users, n_items) * width / 2);
	work.diagonal = factors->diagonal;
	work.rotation = NEW_ZERO(job, float, width * width);
	work.gramian = NEW(job, double, width * width);
	work.scratch = NEW(job, float, job->threads * width * BLOCK_ROWS);
	work.system = (RowSystem){work.packed, width, work.diagonal, (float) alpha, STEPS_PER_ROW, 0};

	parallel_for(job, n_items, 4096, randomise, &work);
	for (uint32_t done = 0;
		 done < iterations && job_progress(job, "als", done + 1, iterations) == JOB_OK; done++)
	{
		half_step(&work, &users, &items);
		half_step(&work, &items, &users);
	}

	/* Serving folds users in against the items, and wants their Gramian diagonal too. */
	if (prepare_fixed(&work, &items) == JOB_OK)
		for (size_t item = 0; item < n_items; item++)
			memcpy(factors->vectors + item * PADDED(rank), items.vectors + item * width,
				   PADDED(rank) * sizeof(float));
	job_release(job, mark);
	return job->status;
}

Status
train_als_events(Training *training)
{
	Job *job = training->job;
	Matrix strengths;

	if (log_to_strengths(job, &training->dataset->log, &training->model->weighting, &strengths) ==
		JOB_OK)
		fit_confidence_factors(job, &strengths, training->options,
							   &training->model->ranker.factors);
	matrix_free(job, &strengths);
	return job->status;
}
