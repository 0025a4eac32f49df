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
 * are measured against the largest that the item has.  A newcomer is like nothing.
 * The windows are fixed, so that a page is the same whatever length is asked for.
 */
#include <math.h>
#include <string.h>

#include "core/list/stages.h"

static void
diversify_window(Scorer *scorer, const Ranked *window, uint32_t count, double diversity,
				 uint32_t wanted, Ranked *list)
{
	uint32_t n_items = scorer->model->items.count;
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
		list[place] = window[best];
		taken[best] = true;

		item = window[best].item;
		if (item >= n_items)
			continue;
		scale = similarity_scale(scorer->model, item);
		for (uint32_t k = 0; k < count; k++)
			if (!taken[k] && window[k].item < n_items)
				likeness[k] =
					fmax(likeness[k], item_similarity(scorer, item, window[k].item) / scale);
	}
}

/* This polls the job, so a thread cannot be asked for diversity. */
void
diversify(Scorer *scorer, Ranked *list, uint32_t length, double diversity, uint32_t wanted)
{
	while (length > 0 && list[length - 1].score == LAST_SCORE)
		length--;
	wanted = MIN(wanted, length);
	for (uint32_t first = 0; first < wanted && job_poll(scorer->job) == JOB_OK;
		 first += DIVERSITY_WINDOW)
	{
		uint32_t size = MIN(length - first, DIVERSITY_WINDOW);
		Ranked window[DIVERSITY_WINDOW];

		memcpy(window, list + first, size * sizeof(Ranked));
		diversify_window(scorer, window, size, diversity, MIN(wanted - first, size), list + first);
	}
}
