/*
 * sift.h
 *		Kernels that turn one row into weights and pass on the few worth keeping.
 */
#ifndef RECSYS_KERNELS_SIFT_H
#define RECSYS_KERNELS_SIFT_H

#include "core/kernels/dispatch.h"
#include "core/similarity/measure.h"
#include "core/similarity/top_weights.h"

/* One subject's sums with each of those before it. */
typedef struct SumsRow
{
	uint32_t subject;
	const void *sums;

	/* The blocks of ROW_ALIGNMENT subjects to look at; NULL for the first. */
	const uint32_t *blocks;
	uint32_t n_blocks;
} SumsRow;

typedef struct SiftKernels
{
	/* Offers the scores above 0.  The terms are those of the row's subject. */
	void (*sift_sums)(Sifter *sifter, const SumsRow *row, const ScoringRule *rule,
					  SubjectTerms terms);

	/*
	 * Offers a padded row of the lower triangle of a symmetric S, for the
	 * weights S_ij * targets[j] from i to j.
	 */
	void (*sift_row)(Sifter *sifter, uint32_t subject, const float *row, const float *targets);
} SiftKernels;

DECLARE_KERNELS(SiftKernels, sift_kernels)

#endif
