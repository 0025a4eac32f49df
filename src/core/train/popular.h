/*
 * popular.h
 *		Trends and powers of popularity, apart, for searches that vary one at a time.
 */
#ifndef RECSYS_POPULAR_H
#define RECSYS_POPULAR_H

#include "core/train/strengths.h"

/* A half-life in days that suits the pace of a log with times. */
extern double default_half_life(Job *job, const Log *log, int64_t latest);

/* Each item's trend, which is 1 for a steady one, in an array of the job's. */
extern float *measure_trends(Training *training);

/* 1 + the sum of the squares of the items' numbers of users. */
extern double item_users_squared(const Model *model);

/* Each item's (users / a typical item's users) ^ exponent. */
extern void popularity_powers(const Model *model, double exponent, float *powers);

/* Multiplies each item's multiplier by its trend to a power. */
extern void apply_trends(const Model *model, const float *trends, double power, float *multipliers);

#endif
