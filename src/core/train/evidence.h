/*
 * evidence.h
 *		Keeps a model from saying more than its users bear out.
 */
#ifndef RECSYS_TRAIN_EVIDENCE_H
#define RECSYS_TRAIN_EVIDENCE_H

#include "core/train/train.h"

/* Room for the parts of a long series. */
#define DEFAULT_DISLIKE_TWINS 20

/* The most users that a cold item has under the options. */
extern uint32_t cold_users(const Options *options);

/* Each fills that part of the model from the options, before the trainer runs. */
extern void fit_item_evidence(Training *training);
extern void fit_dislikes(Training *training);

/*
 * Removes the weights and vectors of the items that have at most so many users,
 * and the vectors that hold nothing but the error of their solver.
 */
extern Status forget_cold_items(Job *job, const uint32_t *item_users, uint32_t n_items,
								uint32_t cold_users, Estimator *estimator);

/* The same for both estimators of a trained model, whose supports it then completes. */
extern Status apply_evidence(Training *training);

#endif
