/*
 * support.c
 *		The users that two items have in common, as far as a model knows and may tell.
 */
#include "core/list/list.h"

static int64_t
count_common(Row a, Row b)
{
	int64_t count = 0;

	for (uint32_t i = 0, j = 0; i < a.count && j < b.count;)
	{
		uint32_t left = a.columns[i];
		uint32_t right = b.columns[j];

		count += left == right;
		i += left <= right;
		j += right <= left;
	}
	return count;
}

static int64_t
stored_support(const ItemWeights *similar, uint32_t item, uint32_t other)
{
	int64_t k = row_find(matrix_row(&similar->weights, item), other);

	return k < 0 ? -1 : (int64_t) similar->supports[similar->weights.starts[item] + k];
}

int64_t
item_support(const Model *model, uint32_t item, uint32_t other)
{
	const ItemWeights *similar = model_item_weights(model);
	uint32_t fewer;
	int64_t support;

	if (!model_has_item(model, item) || !model_has_item(model, other))
		return -1;
	fewer = MIN(model->item_users[item], model->item_users[other]);
	if (fewer == 0)
		return 0;

	/* The support of an item with one user would tell what else that user has. */
	if (model->owners.starts != NULL && fewer > MAX(model->evidence.cold_users, 1))
		return count_common(matrix_row(&model->owners, item), matrix_row(&model->owners, other));
	if (similar == NULL || similar->supports == NULL)
		return -1;

	/* A weight in either direction has it. */
	support = stored_support(similar, item, other);
	return support >= 0 ? support : stored_support(similar, other, item);
}
