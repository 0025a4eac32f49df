/*
 * triangle.h
 *		Large symmetric matrices, held as their lower half, and their inverses.
 */
#ifndef RECSYS_TRIANGLE_H
#define RECSYS_TRIANGLE_H

#include "core/kernels/products.h"

/*
 * Rows come in bands of TILE, and each runs to the end of its band's diagonal
 * tile.  What lies beyond the diagonal has no meaning.
 */
typedef struct Triangle
{
	size_t size;
	float *entries;
} Triangle;

static inline size_t
triangle_floats(size_t size)
{
	size_t padded = ROUND_UP(size, TILE);

	return padded * (padded + TILE) / 2;
}

static inline float *
triangle_row(const Triangle *triangle, size_t row)
{
	size_t first = row / TILE * TILE;

	return triangle->entries + triangle_floats(first) + (row - first) * (first + TILE);
}

/* Makes a matrix of zeros. */
extern Status triangle_create(Job *job, size_t size, Triangle *triangle);

/*
 * Replaces a positive definite A by -inverse(A), in size ^ 3 operations.  It
 * loads OpenBLAS.  The first rows, as many as delicate says, are swept in full
 * precision; the rest are rounded, and must be well conditioned.
 */
extern Status triangle_sweep(Job *job, const Triangle *triangle, size_t delicate);

#endif
