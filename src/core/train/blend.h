/*
 * blend.h
 *		The weights of popularity, content and own counts in the formula.
 *
 * The size of p depends on the algorithm and the data, so the options give these
 * weights relative to a typical score.  p also grows with the history, as the other
 * terms do not, so a history of one item has weights and a typical score of its own.
 */
#ifndef RECSYS_BLEND_H
#define RECSYS_BLEND_H

#include "core/train/train.h"

/*
 * The median, over a sample of the log's users, of the mean score in their list
 * of ten from the prepared model's ranker as it stands; the fallback if no list
 * scores above 0.
 */
extern float typical_score(Job *job, const Model *model, const Log *log, float fallback);

/* Marks the estimator's four weights as not chosen, with NAN. */
extern void blend_reset(Estimator *estimator);

/*
 * Sets the weights that are not chosen yet from the options, in the prepared
 * model.  The typical score is measured with those weights at 0.
 */
extern Status blend_model(Job *job, const Log *log, const Options *options, Model *model);

#endif
