/*
 * presets.h
 *		The options that auto takes from the shape of the data, without a trial.
 */
#ifndef RECSYS_PRESETS_H
#define RECSYS_PRESETS_H

#include "core/train/train.h"

/* Records them where they are not given.  For the next item that settles the shares too. */
extern void apply_presets(const Training *training, const Options *given);

#endif
