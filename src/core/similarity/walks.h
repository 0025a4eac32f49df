/*
 * walks.h
 *		Random walks from the items of one matrix, through their users, to those of another.
 */
#ifndef RECSYS_WALKS_H
#define RECSYS_WALKS_H

#include "core/base/matrix.h"

/*
 * Both matrices are of users by items, with values above 0.  Row i of the result has the
 * largest kept of
 *
 *		sum over users (from_ui to_uj / sqrt(|from_u| |to_u|)) / (|from_i| ^ 0.7 |to_j| ^ 0.3)
 *
 * for j other than i, where |x| counts entries.  The exponents add up to 1, so a weight keeps
 * its size as users are added.
 */
extern Status find_walks(Job *job, const Matrix *from, const Matrix *to, uint32_t kept,
						 Matrix *walks);

#endif
