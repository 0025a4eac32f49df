/*
 * ease.h
 *		EASE on a matrix of strengths.
 */
#ifndef RECSYS_EASE_H
#define RECSYS_EASE_H

#include "core/similarity/item_weights.h"

typedef struct EaseSettings
{
	float user_exponent;	/* a user with n items weighs n ^ -user_exponent */
	float penalty_exponent; /* an item with n users has the penalty
							 * regularization * n ^ penalty_exponent */
	uint32_t neighbours;	/* weights kept per item */
	uint32_t exact_items;	/* the most items in one dense system */
} EaseSettings;

/* exact_items is as many as the job's budget and a sane time allow. */
extern EaseSettings ease_defaults(const Job *job);

/* A regularization that suits the data, and the centre for a search. */
extern double ease_default_regularization(Job *job, const Matrix *strengths,
										  const EaseSettings *settings);

/*
 * Takes about min(items, exact_items) ^ 3 operations, or fewer if users are few.
 */
extern Status fit_ease(Job *job, const Matrix *strengths, const EaseSettings *settings,
					   double regularization, ItemWeights *result);

/* ease_users.c: the same, exact for every item, by a system between users. */
extern Status fit_ease_by_users(Job *job, const Matrix *strengths, const EaseSettings *settings,
								double regularization, ItemWeights *result);

#endif
