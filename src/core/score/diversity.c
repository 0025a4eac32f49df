/*
 * diversity.c
 *		Reorders a list by maximal marginal relevance.
 *
 * Within a window, the next item is the one with the most of
 *
 *		(1 - diversity) * relevance - diversity * likeness
 *
 * (Carbonell and Goldstein 1998).  Relevance is the score, scaled to run from 0
 * to 1 over the window.  Likeness is the greatest similarity to an item already
 * taken.  Cosines are used as they are; item-item weights have no such scale, and
 * are measured against the largest that the item has.
 */
#include "core/score/diversity.h"

#include <math.h>

#include "core/score/rank.h"

static void
diversify_window(Scorer *scorer, const Ranked *window, uint32_t count, double diversity,
				 uint32_t wanted, uint32_t *order)
{
	double lowest = window[count - 1].score;
	double range = MAX(window[0].score - lowest, DBL_MIN);
	double likeness[DIVERSITY_WINDOW] = {0};
	bool taken[DIVERSITY_WINDOW] = {0};

	for (uint32_t place = 0; place < wanted; place++)
	{
		uint32_t best = NO_INDEX;
		double best_value = 0;
		uint32_t item;
		double scale;

		for (uint32_t k = 0; k < count; k++)
		{
			double value =
				(1 - diversity) * (window[k].score - lowest) / range - diversity * likeness[k];

			if (!taken[k] && (best == NO_INDEX || value > best_value))
			{
				best = k;
				best_value = value;
			}
		}
		order[place] = best;
		taken[best] = true;

		item = window[best].item;
		if (item == NO_INDEX)
			continue;
		scale = similarity_scale(scorer->model, item);
		for (uint32_t k = 0; k < count; k++)
			if (!taken[k] && window[k].item != NO_INDEX)
				likeness[k] =
					fmax(likeness[k], item_similarity(scorer, item, window[k].item) / scale);
	}
}

Status
diversify(Scorer *scorer, const Ranked *list, uint32_t count, double diversity, uint32_t wanted,
		  uint32_t *order)
{
	wanted = MIN(wanted, count);
	for (uint32_t first = 0; first < wanted && job_poll(scorer->job) == JOB_OK;
		 first += DIVERSITY_WINDOW)
	{
		uint32_t size = MIN(count - first, DIVERSITY_WINDOW);
		uint32_t taken = MIN(wanted - first, size);

		diversify_window(scorer, list + first, size, diversity, taken, order + first);
		for (uint32_t k = first; k < first + taken; k++)
			order[k] += first;
	}
	return scorer->job->status;
}
