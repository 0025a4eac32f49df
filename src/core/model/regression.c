/*
 * regression.c
 *		The stored form of a regression.
 *
 * Only sizes, signs and finiteness are checked.  The fold-in copes with a
 * precision that is not positive definite, and with sums that overflow.
 */
#include "core/model/regression.h"

static void
archive_learned_prior(Archive *archive, LearnedPrior *prior, uint64_t n_items, uint64_t rank)
{
	uint64_t width = PADDED(rank + 1);

	archive_count(archive, &prior->least_count, UINT32_MAX);
	archive_count(archive, &prior->greatest_count, UINT32_MAX);
	archive_floats(archive, &prior->precision, (rank + 1) * width);
	archive_floats(archive, &prior->base, width);
	archive_floats(archive, &prior->per_log_count, width);
	archive_floats(archive, &prior->item_pulls, n_items * width);
	archive_floats(archive, &prior->variances, n_items * PADDED(rank));
	archive_floats(archive, &prior->weights, n_items);
}

void
archive_regression(Archive *archive, Regression *regression, uint32_t n_items, uint32_t rank)
{
	if (!archive_require(archive, rank >= 1 && rank <= MAX_REGRESSION_RANK,
						 "the rank of a regression"))
		return;
	if (archive_present(archive, regression->learned.precision != NULL))
	{
		archive_learned_prior(archive, &regression->learned, n_items, rank);
		return;
	}
	archive_float(archive, &regression->ridge);
	archive_float(archive, &regression->offset_ridge);
	archive_require(archive,
					regression->ridge >= 0 &&
						(regression->offset_ridge >= 0 || regression->offset_ridge == NO_OFFSET),
					"the penalties of a regression");
}
