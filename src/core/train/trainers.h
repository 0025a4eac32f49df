/*
 * trainers.h
 *		The functions in the table of algorithms, and the steps that they share.
 */
#ifndef RECSYS_TRAINERS_H
#define RECSYS_TRAINERS_H

#include "core/train/train.h"

extern Status train_ensemble(Training *training);
extern Status train_popular(Training *training);
extern Status train_als_events(Training *training);
extern Status train_als_ratings(Training *training);
extern Status train_bayesian_mf(Training *training);
extern Status train_gradient_descent(Training *training);
extern Status train_pure_svd(Training *training);
extern Status train_item_knn_events(Training *training);
extern Status train_item_knn_ratings(Training *training);
extern Status train_user_knn_events(Training *training);
extern Status train_user_knn_ratings(Training *training);
extern Status train_ease(Training *training);
extern Status train_content(Training *training);
extern Status train_content_regression(Training *training);

/* train.c: starts the model afresh, with all that every algorithm has. */
extern Status training_begin(Training *training);

/* baseline.c: fills the model's baseline, and starts the predictor from it. */
extern Status fit_baseline(Training *training);

/* content.c: fills the model's content, if the catalogue has any. */
extern Status fit_content(Training *training);

/* popular.c: each follows the options, and may be run again as they change. */
extern Status fit_popularity(Training *training);
extern Status fit_trend(Training *training);

/* als_events.c: confidence-weighted factors of a matrix of strengths; no option may be open. */
extern Status fit_confidence_factors(Job *job, const Matrix *strengths, const Options *options,
									 Factors *factors);
extern double als_default_penalty(const Matrix *strengths, double alpha);

#endif
