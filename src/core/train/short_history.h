/*
 * short_history.h
 *		The weights of the formula for a history of one item.
 *
 * p grows with the history and the other terms do not.  So these weights are
 * relative to the typical score of a list for one item.
 */
#ifndef RECSYS_SHORT_HISTORY_H
#define RECSYS_SHORT_HISTORY_H

#include "core/train/train.h"

/* The short_popularity_weight that suits the shape of the data. */
extern double default_short_popularity(const Model *model, const Log *log);

/* For a prepared model whose ranker has p alone. */
extern ShortHistory fit_short_history(Job *job, const Log *log, const Options *options,
									  const Model *unblended);

#endif
