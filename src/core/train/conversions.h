/*
 * conversions.h
 *		Learns how other kinds of event lead to the target.
 */
#ifndef RECSYS_TRAIN_CONVERSIONS_H
#define RECSYS_TRAIN_CONVERSIONS_H

#include "core/train/train.h"

/* What auto gives own counts, as do the other algorithms where those hold pending events. */
#define REPEAT_WEIGHT 2.5

/* Fills the rates and the delays. */
extern Status measure_conversions(Job *job, const Log *log, const Kinds *kinds,
								  Conversions *conversions);

/* Adds the traits and the walks to a model that has a second stage, and may lack kinds. */
extern Status fit_kind_traits(Training *training);

#endif
