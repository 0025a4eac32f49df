/*
 * residuals.c
 *		What is left of a user's ratings for neighbours to explain.
 */
#include "core/base/parallel.h"
#include "core/model/model.h"

typedef struct Subtraction
{
	const Model *model;
	Centering centering;
	Matrix *ratings;
} Subtraction;

static double
item_centre(const Baseline *baseline, Centering centering, uint32_t item)
{
	return centering == CENTERING_BASELINE ? baseline->item_means[item] : baseline->mean;
}

double
user_offset(const Model *model, Centering centering, Row ratings)
{
	double shrinkage = centering == CENTERING_BASELINE ? model->baseline.user_shrinkage : 0;
	double sum = 0;

	if (centering == CENTERING_NONE || ratings.count == 0)
		return 0;
	for (uint32_t i = 0; i < ratings.count; i++)
		sum += ratings.values[i] - item_centre(&model->baseline, centering, ratings.columns[i]);
	return sum / (ratings.count + shrinkage);
}

void
user_residuals(const Model *model, Centering centering, Row ratings, float *residuals)
{
	double offset = user_offset(model, centering, ratings);

	for (uint32_t i = 0; i < ratings.count; i++)
		residuals[i] = ratings.values[i] - offset -
					   item_centre(&model->baseline, centering, ratings.columns[i]);
}

static void
subtract_from_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Subtraction *subtraction = argument;
	const Matrix *ratings = subtraction->ratings;

	for (size_t user = begin; user < end; user++)
		user_residuals(subtraction->model, subtraction->centering, matrix_row(ratings, user),
					   ratings->values + ratings->starts[user]);
}

Status
subtract_centres(Job *job, const Model *model, Centering centering, Matrix *ratings)
{
	Subtraction subtraction = {model, centering, ratings};

	return parallel_rows(job, ratings->starts, ratings->n_rows, LOG_GRAIN, subtract_from_rows,
						 &subtraction);
}
