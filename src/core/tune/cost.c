/*
 * cost.c
 *		Estimates of the work in a trial, in nanoseconds of one recent core.
 *
 * They only decide how many trials a search affords, so being within a factor
 * of two is enough.
 */
#include "core/tune/study.h"

#define PER_LINK 2.0		/* two items of one user, in a pass over co-occurrences */
#define PER_WEIGHT 60.0		/* an item-item weight that is selected and kept */
#define PER_OPERATION 0.012 /* of dense linear algebra */
#define PER_FACTOR 0.6		/* of a pair, in an iteration of ALS */
#define PER_LIST 20000.0
#define PER_HISTORY_ITEM 200.0

static double
ease_cost(const Study *study, const Options *options)
{
	const Model *base = &study->fits[0].base;
	double head = fmin(base->items.count, options->exact_items);

	return PER_OPERATION * head * head * head + PER_LINK * study->links +
		   PER_WEIGHT / 3 * kept_weights(base->items.count) * base->items.count;
}

static double
als_cost(const Model *base, const Options *options)
{
	double rows = (double) base->n_users + base->items.count;

	return options->iterations * options->factors *
		   (PER_FACTOR * (double) base->n_pairs + PER_OPERATION * 8 * options->factors * rows);
}

double
fit_cost(const Study *study, Family family, const Options *options)
{
	const Model *base = &study->fits[0].base;

	if (family == FAMILY_EASE)
		return study->n_folds * ease_cost(study, options);
	if (family == FAMILY_ALS)
		return study->n_folds * als_cost(base, options);
	return study->n_folds *
		   (PER_LINK * study->links + PER_WEIGHT * options->neighbors * base->items.count);
}

double
lists_cost(const Study *study)
{
	const FoldFit *fit = &study->fits[0];
	double history = (double) fit->base.n_pairs / MAX(fit->base.n_users, 1);

	return study->n_folds * (double) fit->fold.answers.count *
		   (PER_LIST + PER_HISTORY_ITEM * history);
}

uint32_t
affordable_items(double work)
{
	return (uint32_t) cbrt(work / PER_OPERATION);
}
