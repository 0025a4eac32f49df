/*
 * select.h
 *		Kernels that turn one row into weights and pass on the few worth keeping.
 */
#ifndef RECSYS_KERNELS_SELECT_H
#define RECSYS_KERNELS_SELECT_H

#include "core/base/selector.h"
#include "core/kernels/cooccurrence.h"

/* The score from i to j, before shrinkage.  Each is times source_i target_j. */
typedef enum Formula
{
	FORMULA_PRODUCT,	  /* xy */
	FORMULA_LESS_PRODUCT, /* xy - shift_i shift_j */
	FORMULA_LESS_SUM,	  /* xy - shift_i - shift_j */
	FORMULA_JACCARD,	  /* n / (shift_i + shift_j - n) */
	FORMULA_COSINE,		  /* xy / sqrt(xx yy) */
	FORMULA_PEARSON		  /* the same, about the means of x and y */
} Formula;

/* No stored weight is larger, so that no sum of them overflows. */
#define MAX_SIMILARITY 1e15F

/* One subject's part in a formula. */
typedef struct SubjectTerms
{
	float source;
	float target;
	float shift;
} SubjectTerms;

/* All that turns sums into scores.  The arrays hold terms, and are padded. */
typedef struct ScoringRule
{
	uint32_t sums;	  /* a SumsKind */
	uint32_t formula; /* a Formula */
	float min_support;
	float shrinkage;
	float ceiling;
	float *sources;
	float *targets;
	float *shifts;
} ScoringRule;

/* One subject's sums with each of those before it. */
typedef struct SumsRow
{
	uint32_t subject;
	const void *sums;

	/* The blocks of ROW_ALIGNMENT subjects to look at; NULL for the first. */
	const uint32_t *blocks;
	uint32_t n_blocks;
} SumsRow;

typedef struct SelectKernels
{
	/* Offers the scores above 0.  The terms are those of the row's subject. */
	void (*select_sums)(Selector *selector, const SumsRow *row, const ScoringRule *rule,
						SubjectTerms terms);

	/*
	 * Offers a padded row of the lower triangle of a symmetric S, for the
	 * weights S_ij * targets[j] from i to j.
	 */
	void (*select_row)(Selector *selector, uint32_t subject, const float *row,
					   const float *targets);
} SelectKernels;

DECLARE_KERNELS(SelectKernels, select_kernels)

#endif
