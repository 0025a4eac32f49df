/*
 * order.c
 *		Stores the order form.
 */
#include "core/model/model.h"

static bool
archive_order(Archive *archive, const Model *model, Signal *signal)
{
	Order *order = &signal->order;
	uint32_t n_items = model->items.count;

	archive_matrix_within(archive, &order->weights, n_items, n_items, MAX_SIMILARITY);
	archive_float_within(archive, &order->share, 0, MAX_SIMILARITY);
	if (archive_ok(archive))
		archive_bytes(archive, &order->counts, matrix_entries(&order->weights) * N_DIRECTIONS);
	archive_floats_within(archive, &order->vectors, (uint64_t) n_items * ORDER_RANK, -2, 2);
	return true;
}

static void
free_order(Job *job, Signal *signal)
{
	matrix_free(job, &signal->order.weights);
	job_free(job, signal->order.counts);
	job_free(job, signal->order.vectors);
}

const FormStorage order_storage = {archive_order, NULL, free_order};
