/*
 * order.h
 *		The steps that fit the order form.
 */
#ifndef RECSYS_TRAIN_ORDER_H
#define RECSYS_TRAIN_ORDER_H

#include "core/base/shortlist.h"
#include "core/train/moments.h"

/* The most weights of one item. */
#define ORDER_KEPT 200

/* One thread's row in the making. */
typedef struct RowDraft
{
	uint32_t *met; /* the items that it has so far, and room for one more */
	uint32_t n_met;
	uint8_t (*counts)[N_DIRECTIONS]; /* by item */
	Candidate candidates[2 * ORDER_KEPT];
} RowDraft;

/* Gives an item's weights, and sets the draft's counts for those. */
typedef Shortlist (*RowMaker)(void *argument, RowDraft *draft, uint32_t item, int thread);

/*
 * order.c: makes the weights and counts, a row at a time on the job's threads.  An item's
 * row has no more entries than its room, and costs as much as its part of the starts.
 */
extern Status order_make_rows(Job *job, uint32_t n_items, const uint32_t *rooms,
							  const uint64_t *starts, RowMaker maker, void *argument, Order *order);

/* order_counts.c: what is met near each item. */
extern Status count_order(Job *job, const Model *model, const Moments *moments,
						  uint32_t min_support, Order *order);

/* order_regression.c: weights between the most popular items; their starts are NULL where it would
 * not pay. */
extern Status regress_order(Job *job, const Model *model, const Moments *moments, Matrix *weights);

/* order_spread.c: the counted weights, with the regression's if there are any, or else with second
 * hops. */
extern Status spread_order(Job *job, const Model *model, const Order *counted,
						   const Matrix *regression, Order *order);

#endif
