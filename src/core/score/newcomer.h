/*
 * newcomer.h
 *		The description of any item, be it the model's or a newcomer.
 */
#ifndef RECSYS_SCORE_NEWCOMER_H
#define RECSYS_SCORE_NEWCOMER_H

#include "core/score/profile.h"

/*
 * Describes the one item of a catalogue over the model's terms, in one block of the
 * given job's.  Returns NULL if nothing can be made of it, or if either job failed.
 */
extern Description *describe_newcomer(Scorer *scorer, const Catalogue *catalogue, Job *job);

/* Empty for NO_INDEX, and for an item that has none. */
static inline Description
item_description(const Scorer *scorer, uint32_t item)
{
	const Model *model = scorer->model;
	const Content *content = &model->content;
	const Newcomers *newcomers = scorer->newcomers;
	uint32_t newcomer = item - model->items.count;
	Description description = {0};

	if (!model_has_item(model, item))
		return newcomers != NULL && newcomer < newcomers->count &&
					   newcomers->descriptions[newcomer] != NULL ?
				   *newcomers->descriptions[newcomer] :
				   description;
	if (content_present(content))
		description.vector = matrix_row(&content->vectors, item);
	if (content->embedding_size > 0)
		description.embedding = table_row(&content->embeddings.items, item);
	if (analogues_present(&model->analogues))
		description.analogues = matrix_row(&model->analogues.weights, item);
	return description;
}

/* How many of a vector and an embedding it has. */
static inline int
description_parts(Description description)
{
	return (description.vector.count > 0) + (description.embedding.step > 0);
}

/* Whether the model has neither the item nor a description of it. */
static inline bool
item_is_unknown(const Scorer *scorer, uint32_t item)
{
	return !model_has_item(scorer->model, item) &&
		   description_parts(item_description(scorer, item)) == 0;
}

#endif
