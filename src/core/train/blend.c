/*
 * blend.c
 *		The weights of popularity, content and own counts in the formula.
 */
#include "core/train/blend.h"

#include "core/base/sort.h"
#include "core/list/bulk.h"
#include "core/train/short_history.h"

#define SAMPLE_USERS 101

/* Enough to order the items that nothing else scores, and to disturb no others. */
#define FILL_WEIGHT 1e-6

/* A cold item that matches the user's profile perfectly gets half a typical score. */
#define DEFAULT_COLD_WEIGHT 0.5

float
typical_score(Job *job, const Model *model, const Log *log, float fallback)
{
	JobMark mark = job_mark(job);
	uint32_t n_users = MIN(log->n_users, SAMPLE_USERS);
	Request request = {.count = TYPICAL_LIST_LENGTH};
	uint32_t users[SAMPLE_USERS];
	ListPage pages[SAMPLE_USERS];
	float means[SAMPLE_USERS];
	uint32_t n_means = 0;
	float typical = fallback;
	Bulk bulk;

	for (uint32_t k = 0; k < n_users; k++)
		users[k] = sampled_user(log, k, n_users);
	bulk_init(&bulk, job, model, log, NULL);
	bulk_pages(&bulk, users, n_users, &request, pages);

	for (size_t k = 0; k < n_users && !job_failed(job); k++)
	{
		const Ranked *list = pages[k].items;
		double sum = 0;

		/* A popular item in a model with other terms is only filling the list. */
		for (uint32_t i = 0; i < pages[k].count; i++)
			if (list[i].basis != BASIS_POPULAR || model->ranker.prior_weight > 0)
				sum += MAX(list[i].score, 0);
		if (sum > 1e-20)
			means[n_means++] = (float) MIN(sum / pages[k].count, 1e20);
	}
	if (n_means > 0)
		typical = quantile(job, means, n_means, 0.5);
	job_release(job, mark);
	return typical;
}

void
blend_reset(Estimator *estimator)
{
	estimator->prior_weight = NAN;
	estimator->content_weight = NAN;
	estimator->cold_weight = NAN;
	estimator->repeat_weight = NAN;
}

double
relative_cold_weight(const Options *options)
{
	return option_value(options->cold_weight, fmax(DEFAULT_COLD_WEIGHT, options->content_weight));
}

static void
choose(float *weight, double option, double fallback, double least, float typical)
{
	if (isnan(*weight))
		*weight = (float) (MAX(option_is_set(option) ? option : fallback, least) * typical);
}

/* Sets the weights that are not chosen yet, given the typical score. */
static void
blend_estimator(Estimator *estimator, const Options *options, float typical)
{
	choose(&estimator->prior_weight, options->popularity_weight, 0, FILL_WEIGHT, typical);
	choose(&estimator->content_weight, options->content_weight, 0, 0, typical);
	choose(&estimator->repeat_weight, options->repeat_weight, 0, 0, typical);
	choose(&estimator->cold_weight, relative_cold_weight(options), 0, 0, typical);
}

Status
blend_model(Job *job, const Log *log, const Options *options, Model *model)
{
	Model unblended = *model;
	Options none;

	if (model->ranker.prior != NULL && !job_failed(job))
	{
		blend_estimator(&unblended.ranker, options, 0);
		blend_estimator(&model->ranker, options, typical_score(job, &unblended, log, 1));
		if (!algorithms[model->algorithm].links_no_items)
			model->short_history = fit_short_history(job, log, options, &unblended);
	}

	/* Behind a ranker, the options are the ranker's, and leave predictions alone. */
	options_init(&none);
	if (model->predictor.prior != NULL)
		blend_estimator(&model->predictor, model->ranker.prior != NULL ? &none : options,
						model->baseline.deviation);
	return job->status;
}
