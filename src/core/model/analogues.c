/*
 * analogues.c
 *		Stores the items' analogues, and turns them round for lists.
 */
#include "core/model/model.h"

void
archive_analogues(Archive *archive, Model *model)
{
	Analogues *analogues = &model->analogues;
	uint32_t n_items = model->items.count;

	archive_require(archive, content_present(&model->content), "its analogues have no content");
	archive_float_within(archive, &analogues->novelty, LEAST_NOVELTY, 1);
	archive_float_within(archive, &analogues->least_share, 0, 1);
	archive_float_within(archive, &analogues->weight, 0, FLT_MAX);
	archive_float_within(archive, &analogues->exponent, -1, 1);
	archive_floats_within(archive, &analogues->novelties, n_items, 0, 1);
	archive_matrix_within(archive, &analogues->weights, n_items, n_items, MAX_ANALOGUE_WEIGHT);
	if (archive->is_image)
		archive_matrix(archive, &analogues->targets, n_items, n_items);
}

Status
analogues_prepare(Job *job, Analogues *analogues)
{
	return analogues_present(analogues) ?
			   matrix_transpose(job, &analogues->weights, &analogues->targets) :
			   job->status;
}
