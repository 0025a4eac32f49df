/*
 * weight_sum.h
 *		Sums of item-item weights.
 */
#ifndef RECSYS_WEIGHT_SUM_H
#define RECSYS_WEIGHT_SUM_H

#include "core/model/neighbours.h"

/*
 * sum = the parts, each times its factor, cut to the kept weights of largest
 * magnitude in each row.  A support is the largest that a part knows, and
 * 0 if none does.
 */
extern Status neighbours_sum(Job *job, const Neighbours *parts, const float *factors, size_t count,
							 uint32_t kept, Neighbours *sum);

#endif
