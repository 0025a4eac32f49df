/*
 * newcomer.c
 *		The description of any item, be it the model's or a newcomer.
 */
#include "core/score/newcomer.h"

#include <string.h>

Description *
describe_newcomer(Scorer *scorer, const Catalogue *catalogue, Job *job)
{
	Description *description = NULL;
	Matrix vectors;
	Row vector;

	if (vectorise_items(scorer->job, &scorer->model->content, catalogue, &vectors) != JOB_OK)
		return NULL;
	vector = matrix_row(&vectors, 0);
	if (vector.count > 0)
		description = job_alloc(job, 1, sizeof(Description) + vector.count * 8UL);
	if (description != NULL)
	{
		uint32_t *columns = memcpy(description + 1, vector.columns, vector.count * 4UL);

		description->vector =
			(Row){vector.count, columns,
				  memcpy(columns + vector.count, vector.values, vector.count * 4UL)};
	}
	matrix_free(scorer->job, &vectors);
	return description;
}

Description
item_description(const Scorer *scorer, uint32_t item)
{
	const Model *model = scorer->model;
	const Newcomers *newcomers = scorer->newcomers;
	uint32_t newcomer = item - model->items.count;

	if (model_has_item(model, item) && content_present(&model->content))
		return (Description){matrix_row(&model->content.vectors, item)};
	if (newcomers == NULL || newcomer >= newcomers->count ||
		newcomers->descriptions[newcomer] == NULL)
		return (Description){0};
	return *newcomers->descriptions[newcomer];
}
