/*
 * model.c
 *		The derived fields of a model.
 */
#include "core/model/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/math/sort.h"

/* The items by falling prior, and in tie order among equals. */
static uint32_t *
order_by_prior(Job *job, const Model *model, const float *prior)
{
	uint32_t n_items = model->items.count;
	float *in_tie_order = NEW(job, float, n_items);
	uint32_t *order;

	if (in_tie_order == NULL)
		return NULL;
	for (uint32_t tie = 0; tie < n_items; tie++)
		in_tie_order[tie] = prior[model->by_popularity[tie]];
	order = order_by_value(job, in_tie_order, n_items);
	for (uint32_t i = 0; order != NULL && i < n_items; i++)
		order[i] = model->by_popularity[order[i]];
	job_free(job, in_tie_order);
	return order;
}

static void
estimator_prepare(Job *job, const Model *model, Estimator *estimator)
{
	if (estimator->prior == NULL || job_failed(job))
		return;
	if (memcmp(estimator->prior, model->popularity, model->items.count * sizeof(float)) == 0)
		estimator->by_prior = model->by_popularity;
	else
		estimator->by_prior = order_by_prior(job, model, estimator->prior);
	if (factors_prepare(job, model, estimator) == JOB_OK)
		neighbours_prepare(job, model, &estimator->neighbours);
}

const Neighbours *
model_item_weights(const Model *model)
{
	if (model->ranker.neighbours.weights.starts != NULL)
		return &model->ranker.neighbours;
	return model->predictor.neighbours.weights.starts != NULL ? &model->predictor.neighbours : NULL;
}

const Estimator *
model_factored(const Model *model)
{
	if (model->ranker.factors.fold_in != FOLD_IN_NONE)
		return &model->ranker;
	return model->predictor.factors.fold_in != FOLD_IN_NONE ? &model->predictor : NULL;
}

void
model_set_fallback(Model *model)
{
	model->fallback = (Estimator){
		.prior = model->popularity,
		.prior_weight = 1,
		.by_prior = model->by_popularity,
	};
}

/* The shortest decimal that rounds to the float: 4.7 for 4.69999981. */
static double
as_decimal(float value)
{
	char text[32];

	for (int digits = FLT_DIG; digits < FLT_DECIMAL_DIG; digits++)
	{
		(void) snprintf(text, sizeof(text), "%.*g", digits, value);
		if (strtof(text, NULL) == value)
			return strtod(text, NULL);
	}
	return value;
}

/*
 * An end of the scale was a float in the source, or a decimal that was rounded to
 * one.  The inner of the two keeps predictions within the scale in either case.
 */
void
baseline_set_scale(Baseline *baseline)
{
	double low = as_decimal(baseline->low);
	double high = as_decimal(baseline->high);

	baseline->least = low < high ? MAX(low, baseline->low) : low;
	baseline->greatest = low < high ? MIN(high, baseline->high) : high;
}

Status
model_prepare(Job *job, Model *model)
{
	uint32_t n_items = model->items.count;

	ids_prepare(job, &model->items);
	if (model->history.starts != NULL)
		ids_prepare(job, &model->users);
	model->by_popularity = order_by_value(job, model->popularity, n_items);
	model->ties = NEW(job, uint32_t, n_items);
	if (job_failed(job))
		return job->status;

	model->n_cold = 0;
	for (uint32_t tie = 0; tie < n_items; tie++)
	{
		model->ties[model->by_popularity[tie]] = tie;
		model->n_cold += item_is_cold(model, tie);
	}
	model_set_fallback(model);
	if (model->feedback != FEEDBACK_EVENTS)
		baseline_set_scale(&model->baseline);
	estimator_prepare(job, model, &model->ranker);
	estimator_prepare(job, model, &model->predictor);
	if (content_present(&model->content) && !job_failed(job))
		content_prepare(job, model);
	return job->status;
}

Status
model_index_owners(Job *job, Model *model)
{
	bool compares = model_factored(model) != NULL || content_present(&model->content);
	Matrix pairs;

	if (model->history.starts == NULL || model_item_weights(model) != NULL || !compares ||
		log_to_values(job, &model->history, &pairs) != JOB_OK)
		return job->status;
	matrix_transpose(job, &pairs, &model->owners);
	matrix_free(job, &pairs);
	return job->status;
}
