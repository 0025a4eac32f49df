/*
 * calibration.h
 *		Turns a predictor's scores on likes into probabilities.
 */
#ifndef RECSYS_CALIBRATION_H
#define RECSYS_CALIBRATION_H

#include "core/train/train.h"

/*
 * Runs fit, which adds to a predictor that was started from the baseline, or is
 * NULL for the baseline alone.  On likes it then sets the predictor's link,
 * for which it runs fit again on copies of the training with some pairs held out.
 */
extern Status train_calibrated(Training *training, Status (*fit)(Training *training));

/* The logistic link under which the scores best predict labels from 0 to 1. */
extern Link fit_logistic(const float *scores, const float *labels, size_t count);

#endif
