/*
 * estimator.c
 *		Stores and prepares an estimator, and through the table of forms its signals.
 */
#include <string.h>

#include "core/base/sort.h"
#include "core/model/model.h"

#define LIST_STORAGE(number, name, Data) &name##_storage,

const FormStorage content_storage = {0};
const FormStorage repeats_storage = {0};
static const FormStorage *const storage[N_FORMS] = {FORMS(LIST_STORAGE)};

Estimator
estimator_create(float *prior)
{
	return (Estimator){.prior = prior, .n_signals = 2, .signals = {{FORM_CONTENT}, {FORM_REPEATS}}};
}

Signal *
estimator_add(Estimator *estimator, FormId form)
{
	Signal *signal = &estimator->signals[estimator->n_signals++];

	ASSERT(estimator->n_signals <= MAX_SIGNALS);
	memset(signal, 0, sizeof(*signal));
	signal->form = form;
	ASSERT(form != FORM_FACTORS || estimator_find(estimator, form) == signal);
	return signal;
}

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

void
estimator_prepare(Job *job, const Model *model, Estimator *estimator)
{
	if (estimator->prior == NULL || job_failed(job))
		return;
	if (memcmp(estimator->prior, model->popularity, model->items.count * sizeof(float)) == 0)
		estimator->by_prior = model->by_popularity;
	else
		estimator->by_prior = order_by_prior(job, model, estimator->prior);
	for (uint32_t i = 0; i < estimator->n_signals && !job_failed(job); i++)
		if (storage[estimator->signals[i].form]->prepare != NULL)
			storage[estimator->signals[i].form]->prepare(job, model, estimator,
														 &estimator->signals[i]);
}

void
estimator_free_signals(Job *job, Estimator *estimator)
{
	for (uint32_t i = 0; i < estimator->n_signals && !job_failed(job); i++)
		if (storage[estimator->signals[i].form]->free != NULL)
			storage[estimator->signals[i].form]->free(job, &estimator->signals[i]);
	*estimator = estimator_create(NULL);
}

/* Without a signal, this writes that there is none, or appends the one that it reads. */
static void
archive_signal(Archive *archive, Model *model, Estimator *estimator, Signal *signal, FormId form)
{
	if (!storage[form]->archive(archive, model,
								signal != NULL ? signal : estimator_add(estimator, form)))
		estimator->n_signals--;
}

void
archive_estimator(Archive *archive, Model *model, Estimator *estimator)
{
	uint32_t n_items = model->items.count;

	if (archive->mode == ARCHIVE_READ)
		*estimator = estimator_create(NULL);
	archive_floats(archive, &estimator->prior, n_items);
	archive_float_within(archive, &estimator->prior_weight, 0, FLT_MAX);
	if (archive_present(archive, estimator->multipliers != NULL))
		archive_floats_within(archive, &estimator->multipliers, n_items, 0, FLT_MAX);
	archive_float_within(archive, &estimator->content_weight, 0, FLT_MAX);
	archive_float_within(archive, &estimator->cold_weight, 0, FLT_MAX);
	archive_float_within(archive, &estimator->repeat_weight, 0, FLT_MAX);

	archive_count(archive, &estimator->link.kind, LINK_KINDS - 1);
	archive_float_within(archive, &estimator->link.slope,
						 estimator->link.kind == LINK_LOGISTIC ? FLT_MIN : 0, FLT_MAX);
	archive_float(archive, &estimator->link.intercept);

	archive_signal(archive, model, estimator, estimator_find(estimator, FORM_FACTORS),
				   FORM_FACTORS);
	archive_signal(archive, model, estimator, estimator_find(estimator, FORM_NEIGHBOURS),
				   FORM_NEIGHBOURS);
	if (!archive->is_image)
		return;
	if (archive_present(archive, estimator->by_prior != model->by_popularity))
		archive_indexes(archive, &estimator->by_prior, n_items, n_items);
	else
		estimator->by_prior = model->by_popularity;
}

static bool
is_further(const Estimator *estimator, const Signal *signal)
{
	return storage[signal->form]->archive != NULL &&
		   signal != estimator_find(estimator, FORM_FACTORS) &&
		   signal != estimator_find(estimator, FORM_NEIGHBOURS);
}

uint32_t
count_further_signals(const Estimator *estimator)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < estimator->n_signals; i++)
		count += is_further(estimator, &estimator->signals[i]);
	return count;
}

void
archive_further_signals(Archive *archive, Model *model, Estimator *estimator)
{
	uint32_t count = count_further_signals(estimator);
	Signal *signal = estimator->signals;

	archive_count(archive, &count, estimator->prior != NULL ? MAX_FURTHER_SIGNALS : 0);
	for (; count > 0 && archive->mode != ARCHIVE_READ; signal++)
		if (is_further(estimator, signal))
		{
			archive_count(archive, &signal->form, N_FORMS - 1);
			archive_signal(archive, model, estimator, signal, signal->form);
			count--;
		}
	for (uint32_t form = 0; count > 0; count--)
	{
		archive_count(archive, &form, N_FORMS - 1);
		if (archive_require(archive, form != FORM_FACTORS && storage[form]->archive != NULL,
							"a signal is out of place"))
			archive_signal(archive, model, estimator, NULL, form);
	}
}
