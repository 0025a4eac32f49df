/*
 * order_spread.c
 *		Adds to the counted weights what lies beyond them.
 *
 * An item with few users has met only a few of its kind, and they know the rest.  So
 * its strongest weights w_ik each add, for every j,
 *
 *		share w_ik w_kj / sum over l of w_kl
 *
 * to w_ij.  The share falls as the item's own users grow.  An item that has a row of the
 * regression gets that instead.  A new weight has no counts.
 */
#include "core/train/order.h"

#define FIRST_HOPS 32

/* The share for an item without users, and the users that halve it. */
#define SHARE 3.0F
#define HALVING_USERS 25

/* A shorter row is filled up to this length. */
#define FILLED_LENGTH 100

typedef struct Spreading
{
	const Model *model;
	const Order *counted;
	const Matrix *regression;
	float regression_scale;
	uint32_t *rooms;
	float *totals; /* of each row's weights */
	float *sums;   /* by thread and item; zero between rows */
} Spreading;

static inline void
add_row(RowDraft *draft, Row row, float factor, float *sums)
{
	uint32_t n_met = draft->n_met;

	for (uint32_t k = 0; k < row.count; k++)
	{
		float *sum = &sums[row.columns[k]];

		draft->met[n_met] = row.columns[k];
		n_met += *sum == 0;
		*sum += factor * row.values[k] + FLT_MIN;
	}
	draft->n_met = n_met;
}

/* By column, so that the order of the sums does not depend on that of the list. */
static void
add_second_hops(const Spreading *work, RowDraft *draft, uint32_t item, float *sums)
{
	const Matrix *weights = &work->counted->weights;
	float share = SHARE * HALVING_USERS / (HALVING_USERS + (float) work->model->item_users[item]);
	Shortlist list = shortlist_in(draft->candidates, FIRST_HOPS, 2 * FIRST_HOPS);
	Row own = matrix_row(weights, item);

	for (uint32_t k = 0; k < own.count; k++)
		shortlist_offer(&list, candidate_of(own.values[k], k, 0));
	shortlist_cut(&list);
	for (uint32_t k = 0; k < own.count; k++)
		if (candidate_of(own.values[k], k, 0).key >= list.floor && work->totals[own.columns[k]] > 0)
			add_row(draft, matrix_row(weights, own.columns[k]),
					share * own.values[k] / work->totals[own.columns[k]], sums);
}

static Shortlist
spread_row(void *argument, RowDraft *draft, uint32_t item, int thread)
{
	const Spreading *work = argument;
	const Matrix *weights = &work->counted->weights;
	const char *counts = work->counted->counts + weights->starts[item] * N_DIRECTIONS;
	float *sums = work->sums + (size_t) thread * weights->n_rows;
	Row own = matrix_row(weights, item);
	Shortlist list;

	if (own.count == 0)
		return shortlist_in(draft->candidates, 1, 2);
	add_row(draft, own, 1, sums);
	if (work->regression->starts != NULL && matrix_row(work->regression, item).count > 0)
		add_row(draft, matrix_row(work->regression, item), work->regression_scale, sums);
	else
		add_second_hops(work, draft, item, sums);

	list = shortlist_in(draft->candidates, work->rooms[item], 2 * ORDER_KEPT);
	for (uint32_t k = 0; k < draft->n_met; k++)
	{
		uint32_t other = draft->met[k];

		if (other != item)
			shortlist_offer(&list, candidate_of(sums[other], other, 0));
		sums[other] = 0;
		memset(draft->counts[other], 0, N_DIRECTIONS);
	}
	for (size_t k = 0; k < own.count; k++)
		memcpy(draft->counts[own.columns[k]], counts + k * N_DIRECTIONS, N_DIRECTIONS);
	draft->n_met = 0;
	return list;
}

/* What makes its gains add up to the counted weights of the same items. */
static float
scale_regression(const Spreading *work)
{
	double counted = 0;
	double gains = 0;

	for (uint32_t item = 0; item < work->regression->n_rows; item++)
	{
		Row row = matrix_row(work->regression, item);

		counted += row.count > 0 ? work->totals[item] : 0;
		for (uint32_t k = 0; k < row.count; k++)
			gains += MAX(row.values[k], 0);
	}
	return gains > 0 ? (float) (counted / gains) : 0;
}

Status
spread_order(Job *job, const Model *model, const Order *counted, const Matrix *regression,
			 Order *order)
{
	uint32_t n_items = model->items.count;
	Spreading work = {model,
					  counted,
					  regression,
					  0,
					  NEW(job, uint32_t, n_items),
					  NEW_ZERO(job, float, n_items),
					  NEW_ZERO_ROWS(job, float, job->threads, n_items)};

	for (uint32_t item = 0; item < n_items && job_poll(job) == JOB_OK; item++)
	{
		Row row = matrix_row(&counted->weights, item);

		work.rooms[item] = row.count > 0 ? MAX(row.count, FILLED_LENGTH) : 0;
		for (uint32_t k = 0; k < row.count; k++)
			work.totals[item] += row.values[k];
	}
	if (regression->starts != NULL && !job_failed(job))
		work.regression_scale = scale_regression(&work);
	order_make_rows(job, n_items, work.rooms, counted->weights.starts, spread_row, &work, order);
	job_free(job, work.rooms);
	job_free(job, work.totals);
	job_free(job, work.sums);
	return job->status;
}
