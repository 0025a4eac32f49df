/*
 * als_events.c
 *		Confidence-weighted matrix factorisation by alternating least squares.
 *
 * With p = 1 for a pair of strength s, and p = s = 0 for any other, it minimises
 *
 *		sum over all u, i of (1 + alpha s) (p - x_u . y_i)^2 + lambda (|X|^2 + |Y|^2)
 *
 * (Hu, Koren and Volinsky 2008).  Three things make an iteration cheap and few
 * of them enough.
 *
 * The products x . y survive any change of basis of Y, if X gets the inverse one.
 * So each half-step first moves to a basis in which the fixed side's Gramian is
 * diagonal.  The dense part of every row's system then costs nothing to apply, and
 * preconditions the rest so well that one or two steps of conjugate gradients do.
 *
 * Of those bases it takes the one in which both Gramians are equal.  There the
 * penalty is least, which plain alternation takes dozens of iterations to find.
 *
 * Each row moves past its solution, anticipating the other side's reply.  Any
 * relaxation below 2 still lowers the loss.
 */
#include <string.h>

#include "core/base/parallel.h"
#include "core/kernels/solve.h"
#include "core/math/blas.h"
#include "core/math/dense.h"
#include "core/math/sparse.h"
#include "core/train/trainers.h"

#define DEFAULT_FACTORS 64
#define DEFAULT_ITERATIONS 15
#define DEFAULT_ALPHA 5
#define PENALTY_SCALE 0.55

/* After so many iterations, rows move little enough for one step each. */
#define EARLY_ITERATIONS 6
#define RELAXATION 1.6F

/* A direction is taken to hold at least this share of the strongest one. */
#define LEAST_SHARE 1e-4

/* Rows are rotated this many at a time, and used while they are in the cache. */
#define BLOCK_ROWS 128

/* The entries times factors in a chunk of rows. */
#define CHUNK_WORK (1 << 21)

/* The users or the items. */
typedef struct Half
{
	Matrix matrix;
	float *vectors; /* rows x width */
	float *basis;	/* width x width: the next change of basis */
} Half;

typedef struct Alternation
{
	Job *job;
	size_t rank;
	size_t width;
	double penalty;
	Half *fixed;
	Half *solved;

	RowSystem system;
	uint32_t *packed; /* the fixed side's vectors */
	float *diagonal;
	double squares[MAX_FACTORS]; /* the diagonal Gramian of the side last fixed */
	double *gramian;
	float *scratch; /* threads x BLOCK_ROWS x width */
} Alternation;

/* The fixed side's Gramian, scaled on both sides by roots, as its eigenvectors and eigenvalues. */
static Status
decompose_gramian(Alternation *work, const double *roots, double *eigenvalues)
{
	size_t rank = work->rank;

	if (dense_gramian(work->job, work->fixed->vectors, work->fixed->matrix.n_rows, work->width,
					  work->gramian) != JOB_OK)
		return work->job->status;
	for (size_t i = 0; i < rank; i++)
		for (size_t j = 0; j < rank; j++)
			work->gramian[i * rank + j] = roots[i] * work->gramian[i * work->width + j] * roots[j];
	return blas_eigen(work->job, rank, work->gramian, eigenvalues);
}

/*
 * Finds the basis in which both sides have the same diagonal Gramian.  The other
 * side's, S, is diagonal from the last half-step.  With the fixed side's G, and
 * S^1/2 G S^1/2 = V E V', the fixed side is multiplied by S^1/2 V E^-1/4 and the
 * other by S^-1/2 V E^1/4.  Without an S yet, both are only rotated.
 */
static Status
find_basis(Alternation *work, Half *other)
{
	size_t rank = work->rank;
	bool balances = work->squares[0] > 0;
	double roots[MAX_FACTORS];
	double eigenvalues[MAX_FACTORS] = {0};
	double least;

	for (size_t j = 0; j < rank; j++)
		roots[j] = balances ? sqrt(MAX(work->squares[j], LEAST_SHARE * work->squares[0])) : 1;
	if (decompose_gramian(work, roots, eigenvalues) != JOB_OK)
		return work->job->status;

	least = LEAST_SHARE * LEAST_SHARE * eigenvalues[0] + 1e-40;
	for (size_t i = 0; i < rank; i++)
	{
		double scale = balances ? pow(MAX(eigenvalues[i], least), 0.25) : 1;

		for (size_t j = 0; j < rank; j++)
		{
			double entry = work->gramian[i * rank + j];

			work->fixed->basis[j * work->width + i] = (float) (entry * roots[j] / scale);
			other->basis[j * work->width + i] = (float) (entry * scale / roots[j]);
		}
		work->squares[i] = MAX(eigenvalues[i], 0) / (scale * scale);
	}

	/* Without a penalty, a direction that the data lack would divide by rounding noise. */
	least = MAX(work->penalty, LEAST_SHARE * work->squares[0] + 1e-12);
	for (size_t i = 0; i < work->width; i++)
		work->diagonal[i] = (float) ((i < rank ? work->squares[i] : 1) + least);
	return JOB_OK;
}

/* Takes up to BLOCK_ROWS rows to the new basis, in place, and returns the first. */
static float *
rotate_block(const Alternation *work, const Half *half, size_t first, size_t count, int thread)
{
	size_t width = work->width;
	float *rows = half->vectors + first * width;
	float *copy = work->scratch + (size_t) thread * BLOCK_ROWS * width;

	memcpy(copy, rows, count * width * sizeof(float));
	blas_gemm(AS_IS, AS_IS, count, width, width, 1, copy, width, half->basis, width, 0, rows,
			  width);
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
prepare_fixed(Alternation *work, Half *fixed, Half *solved)
{
	work->fixed = fixed;
	work->solved = solved;
	find_basis(work, solved);
	return parallel_for(work->job, fixed->matrix.n_rows, 4 * (size_t) BLOCK_ROWS, rotate_and_pack,
						work);
}

static Status
half_step(Alternation *work, Half *solved, Half *fixed)
{
	prepare_fixed(work, fixed, solved);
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
fit_confidence_factors(Job *job, const Matrix *strengths, const Options *options, Factors *factors)
{
	size_t rank = (size_t) options->factors;
	size_t width = ROUND_UP(rank, PACKED_ALIGNMENT);
	uint32_t iterations = (uint32_t) options->iterations;
	double alpha = options->alpha;
	uint64_t seed = (uint64_t) option_value(options->seed, 0);
	size_t n_users = strengths->n_rows;
	size_t n_items = strengths->n_columns;
	Half users = {*strengths};
	Half items;
	Alternation work = {
		.job = job,
		.rank = rank,
		.width = width,
		.penalty = options->regularization,
	};
	JobMark mark;

	job_expect(job, 8.0 * (double) matrix_entries(strengths) +
						(double) width *
							(double) (4 * n_users + 8 * n_items + 2 * MAX(n_users, n_items)));
	*factors = (Factors){
		.fold_in = FOLD_IN_CONFIDENCE,
		.rank = (uint32_t) rank,
		.vectors = NEW_ROWS(job, float, n_items, PADDED(rank)),
		.alpha = (float) alpha,
		.diagonal = NEW(job, float, width),
	};
	mark = job_mark(job);
	job_progress(job, "transposing", 0, 0);
	matrix_transpose(job, strengths, &items.matrix);
	users.vectors = NEW_ZERO_ROWS(job, float, n_users, width);
	items.vectors = NEW_ZERO_ROWS(job, float, n_items, width);
	work.packed = NEW(job, uint32_t, MAX(n_users, n_items) * width / 2);
	work.diagonal = factors->diagonal;
	users.basis = NEW_ZERO_ROWS(job, float, width, width);
	items.basis = NEW_ZERO_ROWS(job, float, width, width);
	work.gramian = NEW_ROWS(job, double, width, width);
	work.scratch = job_alloc(job, job->threads, BLOCK_ROWS * width * sizeof(float));
	work.system = (RowSystem){work.packed, width, work.diagonal, (float) alpha};

	random_rows(job, &items.matrix, seed, 1 / sqrtf((float) rank), rank, width, items.vectors);
	for (uint32_t done = 0;
		 done < iterations && job_progress(job, "als", done + 1, iterations) == JOB_OK; done++)
	{
		work.system.steps = done < EARLY_ITERATIONS ? 2 : 1;
		work.system.relaxation = done > 0 ? RELAXATION : 1;
		half_step(&work, &users, &items);
		if (done + 1 == iterations)
			work.system.relaxation = 1;
		half_step(&work, &items, &users);
	}

	/* Serving folds users in against the items, and wants their Gramian diagonal too. */
	if (prepare_fixed(&work, &items, &users) == JOB_OK)
		for (size_t item = 0; item < n_items && !job_stops_at(job, item); item++)
			memcpy(factors->vectors + item * PADDED(rank), items.vectors + item * width,
				   PADDED(rank) * sizeof(float));
	job_release(job, mark);
	return job->status;
}

Status
train_als_events(Training *training)
{
	Job *job = training->job;
	double alpha = RECORD_SETTING(training, alpha, DEFAULT_ALPHA);
	Matrix strengths;

	if (log_to_strengths(job, &training->dataset->log, &training->model->weighting, &strengths) !=
		JOB_OK)
		return job->status;
	RECORD_SETTING(training, seed, 0);
	RECORD_SETTING(training, factors, DEFAULT_FACTORS);
	RECORD_SETTING(training, iterations, DEFAULT_ITERATIONS);
	RECORD_SETTING(training, regularization, als_default_penalty(&strengths, alpha));
	fit_confidence_factors(job, &strengths, &training->settings->used,
						   &estimator_add(&training->model->ranker, FORM_FACTORS)->factors);
	matrix_free(job, &strengths);
	return job->status;
}
