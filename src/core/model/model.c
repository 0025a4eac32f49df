/*
 * model.c
 *		The derived fields of a model.
 */
#include "core/model/model.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/sort.h"
#include "core/model/inputs.h"

const ItemWeights *
model_item_weights(const Model *model)
{
	const Signal *signal = estimator_find(&model->ranker, FORM_NEIGHBOURS);

	if (signal == NULL)
		signal = estimator_find(&model->predictor, FORM_NEIGHBOURS);
	return signal != NULL ? &signal->neighbours.items : NULL;
}

const Estimator *
model_factored(const Model *model)
{
	if (estimator_find(&model->ranker, FORM_FACTORS) != NULL)
		return &model->ranker;
	return estimator_find(&model->predictor, FORM_FACTORS) != NULL ? &model->predictor : NULL;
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
	inputs_prepare(job, model);
	model->by_popularity = order_by_value(job, model->popularity, n_items);
	model->ties = NEW(job, uint32_t, n_items);
	if (job_failed(job))
		return job->status;

	for (uint32_t tie = 0; tie < n_items; tie++)
		model->ties[model->by_popularity[tie]] = tie;
	model_set_fallback(model);
	if (model->feedback != FEEDBACK_EVENTS)
		baseline_set_scale(&model->baseline);
	estimator_prepare(job, model, &model->ranker);
	estimator_prepare(job, model, &model->predictor);
	estimator_prepare(job, model, &model->rises);
	if (content_present(&model->content) && !job_failed(job))
		content_prepare(job, model);
	return job_failed(job) ? job->status : analogues_prepare(job, &model->analogues);
}

Status
model_index_owners(Job *job, Model *model)
{
	bool compares = content_present(&model->content) || model_factored(model) != NULL;
	Matrix pairs;

	if (model->history.starts == NULL || model_item_weights(model) != NULL || !compares ||
		log_to_values(job, &model->history, &pairs) != JOB_OK)
		return job->status;
	matrix_transpose(job, &pairs, &model->owners);
	matrix_free(job, &pairs);
	return job->status;
}
