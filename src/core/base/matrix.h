/*
 * matrix.h
 *		Sparse matrices, compressed by row.
 */
#ifndef RECSYS_MATRIX_H
#define RECSYS_MATRIX_H

#include "core/base/job.h"

/* Row r is entries starts[r] up to starts[r + 1], by rising column. */
typedef struct Matrix
{
	uint32_t n_rows;
	uint32_t n_columns;
	uint64_t *starts;
	uint32_t *columns;
	float *values;
	bool borrowed; /* starts and columns belong to something else */
} Matrix;

typedef struct Row
{
	uint32_t count;
	const uint32_t *columns;
	const float *values;
} Row;

/* Allocates zeroed starts, and room for the entries. */
extern Status matrix_create(Job *job, uint32_t n_rows, uint32_t n_columns, uint64_t n_entries,
							Matrix *matrix);
extern void matrix_free(Job *job, Matrix *matrix);
extern Status matrix_transpose(Job *job, const Matrix *matrix, Matrix *transposed);

/* The number of entries in each column. */
extern uint32_t *matrix_column_counts(Job *job, const Matrix *matrix);

/* The position of a column in a row, or -1. */
extern int64_t row_find(Row row, uint32_t column);

/* Turns counts held in starts[1 .. n] into starts, and returns the total. */
extern uint64_t counts_to_starts(uint64_t *starts, size_t n);

static inline uint64_t
matrix_entries(const Matrix *matrix)
{
	return matrix->starts[matrix->n_rows];
}

static inline Row
matrix_row(const Matrix *matrix, size_t row)
{
	uint64_t start = matrix->starts[row];

	return (Row) {(uint32_t) (matrix->starts[row + 1] - start), matrix->columns + start,
				  matrix->values + start};
}

#endif
