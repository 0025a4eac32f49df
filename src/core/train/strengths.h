/*
 * strengths.h
 *		Chooses the weighting that turns pairs into strengths.
 */
#ifndef RECSYS_STRENGTHS_H
#define RECSYS_STRENGTHS_H

#include "core/train/train.h"

/* Fills the model's weighting.  It may be run again as the options change. */
extern Status fit_weighting(Training *training);

/* The least value that counts as a like. */
extern double relevant_rating(Job *job, const Log *log, const Options *options);

/* Sets those fields of a weighting that do not depend on the events. */
extern void weighting_follow_settings(const Training *training);

#endif
