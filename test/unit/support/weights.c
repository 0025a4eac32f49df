/*
 * Helpers for the tests of item-item weights.
 */
#include "weights.h"

#include <string.h>

#include "fixture.h"

Matrix
weights_sample(Job *job, uint32_t n_users, uint32_t n_items, size_t count, bool unary)
{
	Dataset dataset = fixture_random(job, FEEDBACK_RATINGS, n_users, n_items, count, 11);
	Matrix matrix;

	log_to_values(job, &dataset.log, &matrix);
	for (uint64_t at = 0; at < matrix_entries(&matrix); at++)
		matrix.values[at] = unary ? 1 : roundf(matrix.values[at]);
	return matrix;
}

bool
row_holds_largest(Row row, const double *expected, uint32_t kept, uint32_t n_items,
				  double tolerance)
{
	double least = row.count < kept ? 0 : INFINITY;
	double largest = 1;
	bool holds = row.count <= kept;

	for (uint32_t item = 0; item < n_items; item++)
		largest = MAX(largest, fabs(expected[item]));
	tolerance *= largest;
	for (uint32_t i = 0; i < row.count; i++)
	{
		holds &= row.values[i] != 0 && fabs(row.values[i] - expected[row.columns[i]]) <= tolerance;
		holds &= i == 0 || row.columns[i] > row.columns[i - 1];
		least = MIN(least, fabsf(row.values[i]));
	}
	for (uint32_t item = 0; item < n_items; item++)
		holds &= row_find(row, item) >= 0 || fabs(expected[item]) <= least + tolerance;
	return holds;
}

bool
weights_equal(const ItemWeights *a, const ItemWeights *b)
{
	const Matrix *left = &a->weights;
	const Matrix *right = &b->weights;
	size_t bytes = matrix_entries(left) * sizeof(uint32_t);

	return memcmp(left->starts, right->starts, (left->n_rows + 1) * sizeof(uint64_t)) == 0 &&
		   memcmp(left->columns, right->columns, bytes) == 0 &&
		   memcmp(left->values, right->values, bytes) == 0 &&
		   (!a->supports || memcmp(a->supports, b->supports, bytes) == 0);
}
