/*
 * matrix.c
 *		Sparse matrices, compressed by row.
 */
#include "core/base/matrix.h"

#include "core/base/parallel.h"

Status
matrix_create(Job *job, uint32_t n_rows, uint32_t n_columns, uint64_t n_entries, Matrix *matrix)
{
	*matrix = (Matrix){.n_rows = n_rows, .n_columns = n_columns};
	matrix->starts = NEW_ZERO(job, uint64_t, (size_t) n_rows + 1);
	matrix->columns = NEW(job, uint32_t, n_entries);
	matrix->values = NEW(job, float, n_entries);
	return job->status;
}

void
matrix_free(Job *job, Matrix *matrix)
{
	if (!matrix->borrowed)
	{
		job_free(job, matrix->starts);
		job_free(job, matrix->columns);
	}
	job_free(job, matrix->values);
	*matrix = (Matrix){0};
}

uint64_t
counts_to_starts(uint64_t *starts, size_t n)
{
	starts[0] = 0;
	for (size_t i = 0; i < n; i++)
		starts[i + 1] += starts[i];
	return starts[n];
}

int64_t
row_find(Row row, uint32_t column)
{
	const uint32_t *base = row.columns;

	if (row.count == 0)
		return -1;

	/* The comparison compiles to a move, not a branch. */
	for (uint32_t count = row.count; count > 1; count -= count / 2)
		base += base[count / 2] <= column ? count / 2 : 0;
	return *base == column ? base - row.columns : -1;
}

uint32_t *
matrix_column_counts(Job *job, const Matrix *matrix)
{
	uint32_t *counts = NEW_ZERO(job, uint32_t, matrix->n_columns);

	if (counts == NULL)
		return NULL;
	for (uint64_t k = 0, n = matrix_entries(matrix); k < n; k++)
	{
		if (job_stops_at(job, k))
			return NULL;
		counts[matrix->columns[k]]++;
	}
	return counts;
}

typedef struct Transposition
{
	const Matrix *from;
	Matrix *to;
} Transposition;

static void
count_columns(void *argument, size_t begin, size_t end, uint64_t *cursors)
{
	const uint32_t *columns = ((Transposition *) argument)->from->columns;

	for (size_t k = begin; k < end; k++)
		cursors[columns[k]]++;
}

static uint32_t
row_of_entry(const Matrix *matrix, uint64_t entry)
{
	uint32_t row = 0;

	for (uint32_t count = matrix->n_rows; count > 1; count -= count / 2)
		if (matrix->starts[row + count / 2] <= entry)
			row += count / 2;
	return row;
}

static void
place_columns(void *argument, size_t begin, size_t end, uint64_t *cursors)
{
	const Matrix from = *((Transposition *) argument)->from;
	const Matrix to = *((Transposition *) argument)->to;

	for (uint32_t row = row_of_entry(&from, begin); begin < end; row++)
		for (size_t stop = MIN(from.starts[row + 1], end); begin < stop; begin++)
		{
			uint64_t position = cursors[from.columns[begin]]++;

			to.columns[position] = row;
			to.values[position] = from.values[begin];
		}
}

Status
matrix_transpose(Job *job, const Matrix *matrix, Matrix *transposed)
{
	Transposition work = {matrix, transposed};

	*transposed = (Matrix){0};
	if (job_failed(job) || matrix_create(job, matrix->n_columns, matrix->n_rows,
										 matrix_entries(matrix), transposed) != JOB_OK)
		return job->status;
	parallel_touch(job, transposed->columns, matrix_entries(matrix) * sizeof(uint32_t));
	parallel_touch(job, transposed->values, matrix_entries(matrix) * sizeof(float));
	return parallel_scatter(job, matrix_entries(matrix), matrix->n_columns, transposed->starts,
							count_columns, place_columns, &work);
}
