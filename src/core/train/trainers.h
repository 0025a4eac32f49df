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

/* content.c: fills the model's content, if the catalogue has any. */
extern Status fit_content(Training *training);

/* embeddings.c: its part of that. */
extern Status fit_embeddings(Job *job, const Catalogue *catalogue, Content *content);

/* affinities.c and conversions.c: for a model that has its signals, and may lack their inputs. */
extern Status fit_affinities(Training *training);
extern Status fit_conversions(Training *training);

/* order.c: adds the order form to the ranker, with a share of 0. */
extern Status fit_order(Training *training);

/* traits.c: fills all of a trained model's second stage but the network.  The pace is in days. */
extern Status fit_traits(Training *training, double pace);

/* rises.c: fills and prepares a trained model's rises, if its log has times. */
extern Status fit_rises(Training *training);

/* strengths.c: fills the model's weighting.  It may be run again as the options change. */
extern Status fit_weighting(Training *training);

/* The least value that counts as a like. */
extern double relevant_rating(Job *job, const Log *log, const Options *options);

/* popular.c: each follows the options, and may be run again as they change. */
extern Status fit_popularity(Training *training);
extern Status fit_multipliers(Training *training, double exponent);

/* A half-life in days that suits the pace of a log with times. */
extern double default_half_life(Job *job, const Log *log, int64_t latest);

/* To whole days, or below one to a power of 2; never 0. */
extern double round_days(double days);

/* Each item's trend, which is 1 for a steady one, in an array of the job's. */
extern float *measure_trends(Training *training, double half_life);

/* 1 + the sum of the squares of the items' numbers of users. */
extern double item_users_squared(const Model *model);

/* Each item's (users / a typical item's users) ^ exponent. */
extern void popularity_powers(const Model *model, double exponent, float *powers);

/* als_events.c: confidence-weighted factors of a matrix of strengths; no option may be open. */
extern Status fit_confidence_factors(Job *job, const Matrix *strengths, const Options *options,
									 Factors *factors);
extern double als_default_penalty(const Matrix *strengths, double alpha);

#endif
