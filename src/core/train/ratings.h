/*
 * ratings.h
 *		The steps that the trainers of rating predictors share.
 */
#ifndef RECSYS_RATINGS_H
#define RECSYS_RATINGS_H

#include "core/kernels/least_squares.h"
#include "core/train/train.h"

/* Arrays of two hold the users' and then the items' half of something. */
typedef enum Side
{
	USERS,
	ITEMS,
	N_SIDES
} Side;

#define OTHER(side) (ITEMS - (side))

/*
 * calibration.c: runs fit, which adds to a predictor that was started from the baseline, or is
 * NULL for the baseline alone.  On likes it then sets the predictor's link,
 * for which it runs fit again on copies of the training with some pairs held out.
 */
extern Status train_calibrated(Training *training, Status (*fit)(Training *training));

/* The logistic link under which the scores best predict labels from 0 to 1. */
extern Link fit_logistic(const float *scores, const float *labels, size_t count);

/* baseline.c: fills the model's baseline, and starts the predictor from it. */
extern Status fit_baseline(Training *training);

/* baseline.c: each item's mean rating, not shrunk.  An item without ratings keeps its entry. */
extern Status plain_item_means(const Training *training, float *means);

/*
 * The ratings by user and by item, as (rating - centre) / deviation.  The centre
 * is the item's entry in centres, or the mean rating if that is NULL.
 */
extern Status standard_ratings(const Training *training, const float *centres,
							   Matrix ratings[N_SIDES]);

/* A ridge for factors of standardised ratings that suits the matrix's density. */
extern double default_ridge(const Matrix ratings[N_SIDES]);

/* random_rows, with a seed of the side's own. */
extern Status randomise_vectors(const Training *training, const Matrix *ratings, Side side,
								float deviation, size_t rank, size_t stride, float *vectors);

/* Runs a sweep over all its rows. */
extern Status run_sweep(Job *job, const Sweep *sweep);

/*
 * Gives the predictor zeroed item vectors that fold in by regression, as many
 * wide as the option factors says, and has fill complete them.  All that fill
 * allocates is freed.  If learns_prior, there is room for a LearnedPrior too.
 */
extern Status fit_regression(Training *training, uint32_t default_factors, bool learns_prior,
							 Status (*fill)(Training *training, Factors *factors));

/*
 * Copies the items' vectors into the predictor.  If with_offsets, each is
 * followed by a standardised offset, which sets the item's prior.
 */
extern void store_item_vectors(Model *model, const float *rows, size_t stride, bool with_offsets);

/* Fewer ratings than this are too few to estimate their noise. */
#define FEW_RATINGS 50

#endif
