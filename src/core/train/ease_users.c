/*
 * ease_users.c
 *		EASE by a system between users, for data that has fewer of them.
 *
 * Let d_i = count_i ^ -penalty_exponent, and Z = X diag(d).  By the Woodbury
 * identity, regularization * P = diag(d) - S, where
 *
 *		S = Z' H Z,		H = inverse(X diag(d) X' + regularization * inverse(W))
 *
 * So the weight from i to j is S_ij / (d_j - S_jj).  S is made and pruned a few
 * rows at a time, and never held.  The difference magnifies errors, so H is
 * made without rounding.
 */
#include "core/base/parallel.h"
#include "core/kernels/basic.h"
#include "core/similarity/gram.h"
#include "core/train/ease.h"

/* The rows of S that are made together. */
#define BAND ROW_ALIGNMENT

#define ENTRIES_PER_CHUNK 2000

/* A difference below this share of its operands is rounding error. */
#define LEAST_DIFFERENCE 1e-6

typedef struct UserSide
{
	Pairs pairs;	/* between users; its weights, unless NULL, are d */
	Matrix by_item; /* X', then Z' */
	Triangle swept;
	size_t width;	/* the users, padded */
	float *inverse; /* H in full, by the users' own numbers */
	float *targets; /* 1 / (d_j - S_jj) */
	float *scratch; /* by thread */
	TopWeights top;
} UserSide;

static float
item_weight(const UserSide *side, size_t item)
{
	return side->pairs.measure.weights != NULL ? side->pairs.measure.weights[item] : 1;
}

static size_t
scratch_floats(const UserSide *side)
{
	return (BAND + 1) * side->width + BAND * PADDED((size_t) side->by_item.n_rows);
}

static void
scale_items(void *argument, size_t begin, size_t end, int thread)
{
	const UserSide *side = argument;

	for (size_t item = begin; item < end; item++)
		for (uint64_t at = side->by_item.starts[item]; at < side->by_item.starts[item + 1]; at++)
			side->by_item.values[at] *= item_weight(side, item);
}

static void
unfold_inverse(void *argument, size_t begin, size_t end, int thread)
{
	const UserSide *side = argument;
	const uint32_t *order = side->pairs.order;

	for (size_t column = 0; column < side->swept.size; column++)
		for (size_t row = begin; row < end; row++)
			side->inverse[order[row] * side->width + order[column]] =
				-triangle_row(&side->swept, MAX(row, column))[MIN(row, column)];
}

static void
find_targets(void *argument, size_t begin, size_t end, int thread)
{
	const UserSide *side = argument;

	for (size_t item = begin; item < end; item++)
	{
		Row users = matrix_row(&side->by_item, item);
		double weight = item_weight(side, item);
		double own = 0;

		for (uint32_t i = 0; i < users.count; i++)
		{
			const float *row = side->inverse + users.columns[i] * side->width;

			for (uint32_t j = 0; j < users.count; j++)
				own += (double) users.values[i] * row[users.columns[j]] * users.values[j];
		}
		side->targets[item] =
			users.count > 0 ? 1 / MAX(weight - own, LEAST_DIFFERENCE * weight) : 0;
	}
}

static void
multiply(const UserSide *side, size_t item, const float *table, size_t width, float *product)
{
	Row users = matrix_row(&side->by_item, item);

	memset(product, 0, width * sizeof(float));
	basic_kernels()->add_rows(product, table, width, users.columns, users.values, users.count);
}

static void
prune_band(void *argument, size_t begin, size_t end, int thread)
{
	const UserSide *side = argument;
	size_t stride = PADDED((size_t) side->by_item.n_rows);
	float *column = side->scratch + thread * scratch_floats(side);
	float *table = column + side->width; /* H Z for the band, by user */
	float *rows = table + BAND * side->width;
	Selector *selector = &side->top.selectors[thread];

	for (size_t item = begin; item < end; item++)
	{
		multiply(side, item, side->inverse, side->width, column);
		for (size_t user = 0; user < side->width; user++)
			table[user * BAND + item - begin] = column[user];
	}
	for (size_t other = 0; other < end; other++)
	{
		multiply(side, other, table, BAND, column);
		for (size_t row = 0; row < BAND; row++)
			rows[row * stride + other] = column[row];
	}
	for (size_t item = begin; item < end; item++)
	{
		select_kernels()->select_row(selector, item, rows + (item - begin) * stride, side->targets);
		selector_close_row(selector, item);
	}
}

static Status
prune(Job *job, UserSide *side, uint32_t kept, ItemWeights *result)
{
	uint32_t n_items = side->by_item.n_rows;
	JobMark mark;

	top_weights_create(job, n_items, kept, NULL, &side->top);
	mark = job_mark(job);
	side->inverse = NEW_ZERO_ROWS(job, float, side->swept.size, side->width);
	side->targets = NEW_ZERO(job, float, PADDED((size_t) n_items));
	side->scratch = NEW_ZERO_ROWS(job, float, scratch_floats(side), job->threads);
	parallel_for(job, side->swept.size, BAND, unfold_inverse, side);
	parallel_rows(job, side->by_item.starts, n_items, ENTRIES_PER_CHUNK, find_targets, side);
	parallel_for(job, n_items, BAND, prune_band, side);
	job_release(job, mark);
	job_free(job, side->swept.entries);
	return top_weights_finish(job, &side->top, NULL, false, result);
}

Status
fit_ease_by_users(Job *job, const Matrix *strengths, const EaseSettings *settings,
				  double regularization, ItemWeights *result)
{
	UserSide side = {.width = PADDED((size_t) strengths->n_rows)};

	if (matrix_transpose(job, strengths, &side.by_item) != JOB_OK ||
		gram_pairs(job, &side.by_item, settings->penalty_exponent, &side.pairs) != JOB_OK ||
		gram_create(job, &side.pairs, strengths->n_rows, &side.swept) != JOB_OK)
		return job->status;
	parallel_rows(job, side.by_item.starts, side.by_item.n_rows, LOG_GRAIN, scale_items, &side);

	if (gram_sweep(job, &side.pairs, &side.swept, regularization, settings->user_exponent, false) !=
			JOB_OK ||
		prune(job, &side, settings->neighbours, result) != JOB_OK)
		return job->status;
	pairs_free(job, &side.pairs);
	job_free(job, side.pairs.order);
	matrix_free(job, &side.by_item);
	return JOB_OK;
}
