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
extern Description item_description(const Scorer *scorer, uint32_t item);

/* Whether the model has neither the item nor a description of it. */
static inline bool
item_is_unknown(const Scorer *scorer, uint32_t item)
{
	return !model_has_item(scorer->model, item) && item_description(scorer, item).vector.count == 0;
}

#endif
