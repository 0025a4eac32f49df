/*
 * affinities.c
 *		Stores the affinities.
 */
#include "core/model/model.h"

void
archive_affinities(Archive *archive, Model *model)
{
	uint32_t n_columns = model->attributes.n_columns;

	archive_require(archive, n_columns > 0, "it has affinities and no attributes");
	archive_matrix_within(archive, &model->affinities.weights, n_columns + 1, model->items.count,
						  MAX_AFFINITY);
}
