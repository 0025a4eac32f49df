/*
 * regression.h
 *		What FOLD_IN_REGRESSION needs besides the item vectors.
 */
#ifndef RECSYS_REGRESSION_H
#define RECSYS_REGRESSION_H

#include "core/model/archive.h"

typedef struct Regression
{
	float ridge;
} Regression;

extern void archive_regression(Archive *archive, Regression *regression,
							   uint32_t n_items, uint32_t rank);

#endif
