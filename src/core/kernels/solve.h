/*
 * solve.h
 *		One row of confidence-weighted least squares, by conjugate gradients.
 *
 *		(diag(d) + sum c_i q_i q_i') x = sum (1 + c_i) q_i,		c_i = alpha s_i
 *
 * The q_i are the rows of a table that the row's entries name, and the s_i are
 * its strengths.  d is the table's Gramian plus the penalty, which is diagonal
 * because the table has been rotated to make it so.
 */
#ifndef RECSYS_KERNELS_SOLVE_H
#define RECSYS_KERNELS_SOLVE_H

#include "core/base/dispatch.h"
#include "core/base/matrix.h"

/*
 * Training waits on memory, so it reads a packed table of half the size, whose
 * width is a multiple of this.  Each word holds two factors, ROW_ALIGNMENT
 * apart, with the eight bits of precision of a bfloat16.
 */
#define PACKED_ALIGNMENT (2 * ROW_ALIGNMENT)

typedef struct RowSystem
{
	const void *table;
	size_t width; /* in factors */
	const float *diagonal;
	float alpha;
	uint32_t steps;	  /* at most */
	float tolerance;  /* of the residual, relative to the first */
	float relaxation; /* improve moves this many times as far as the steps lead */
} RowSystem;

typedef struct SolveKernels
{
	/* Solves over a table of floats, for another right-hand side if not NULL. */
	void (*solve)(const RowSystem *system, Row row, const float *right, float *x);

	/* Improves the solutions of rows [begin, end), begin's first, over a packed table. */
	void (*improve)(const RowSystem *system, const Matrix *matrix, size_t begin, size_t end,
					float *solutions);

	/* count is the number of floats, in whole rows. */
	void (*pack)(const float *floats, size_t count, uint32_t *words);
} SolveKernels;

DECLARE_KERNELS(SolveKernels, solve_kernels)

#endif
