/*
 * tally.c
 *		Running means and variances.
 */
#include "core/base/tally.h"

double
tally_error(const Tally *tally)
{
	return tally->count < 2 ? NAN : sqrt(tally->squares / (tally->count - 1) / tally->count);
}

Tally *
tally_columns(Job *job, const float *table, size_t n_rows, size_t stride, size_t n_columns)
{
	Tally *tallies = NEW_ZERO(job, Tally, n_columns);

	for (size_t row = 0; row < n_rows && job_poll(job) == JOB_OK; row++)
		for (size_t column = 0; column < n_columns; column++)
			tally_add(&tallies[column], table[row * stride + column]);
	return job_failed(job) ? NULL : tallies;
}
