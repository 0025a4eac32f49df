/*
 * analogues.c
 *		Decides which items are taken for new, and finds their analogues.
 *
 * An item without users may have come today, or have been passed over for years.  Nothing tells
 * which, but a catalogue seldom grows by much at once: the more of them there are, the less novel
 * each is.  An item's first event dates it, so a young one stays novel until its users take over.
 */
#include "core/train/analogues.h"

#include "core/base/parallel.h"
#include "core/list/bulk.h"
#include "core/score/resemblance.h"
#include "core/train/trainers.h"

/* The items that may all be new: so many, and a share of the others. */
#define NEW_ITEMS 10
#define NEW_SHARE 0.02

/* A model that is only tried has no use for the analogues of items that reach no list. */
#define NEGLIGIBLE_NOVELTY 0.02F

#define SAME_DESCRIPTION 0.99F
#define RELAUNCHES 3

#define SEARCHES_PER_CHUNK 32

/* Each item's time of first event; INT64_MAX for one without. */
static int64_t *
find_debuts(Job *job, const Log *log)
{
	int64_t *debuts = NEW(job, int64_t, log->n_items);

	for (uint32_t item = 0; debuts != NULL && item < log->n_items; item++)
		debuts[item] = INT64_MAX;
	for (uint64_t k = 0; debuts != NULL && k < log_size(log) && !job_stops_at(job, k); k++)
		debuts[log->items[k]] = MIN(debuts[log->items[k]], log->times[k]);
	return debuts;
}

static void
add_youth(Job *job, const Model *model, const Log *log, float *novelties)
{
	double present = (double) model->weighting.reference_time;
	double pace =
		default_half_life(job, log, model->weighting.reference_time) * MICROSECONDS_PER_DAY;
	int64_t *debuts = find_debuts(job, log);
	double young = 0;

	for (uint32_t item = 0; debuts != NULL && item < log->n_items; item++)
		young += fabs(present - (double) debuts[item]) < pace;
	for (uint32_t item = 0; debuts != NULL && item < log->n_items; item++)
	{
		double youth = 1 - fabs(present - (double) debuts[item]) / pace;
		double doubt = 1 - evidence_trust(&model->evidence, model->item_users[item]);
		double share = MIN((NEW_ITEMS + NEW_SHARE * (log->n_items - young)) / MAX(young, 1), 1);

		novelties[item] = (float) MAX(novelties[item], youth * doubt * share);
	}
	job_free(job, debuts);
}

static void
find_novelties(Job *job, const Model *model, const Log *log, float *novelties)
{
	double unused = 0;
	double cold = 0;
	double most;

	for (uint32_t item = 0; item < log->n_items; item++)
	{
		unused += model->item_users[item] == 0;
		cold += item_is_cold(model, item);
	}
	most = NEW_ITEMS + NEW_SHARE * (log->n_items - cold);
	for (uint32_t item = 0; item < log->n_items; item++)
		if (item_is_cold(model, item))
			novelties[item] = (float) MIN(most / (model->item_users[item] == 0 ? unused : cold), 1);
	if (log->times != NULL && model_links_items(model))
		add_youth(job, model, log, novelties);
}

typedef struct Searching
{
	Bulk bulk;
	uint32_t count;
	uint32_t *items;
	FoundAnalogues *found;
	uint32_t *lengths;
} Searching;

static void
search_items(void *argument, size_t begin, size_t end, int thread)
{
	Searching *work = argument;
	Scorer *scorer = &work->bulk.scorers[thread];

	for (size_t k = begin; k < end; k++)
		work->lengths[k] = find_analogues(scorer, item_description(scorer, work->items[k]),
										  work->items[k], work->count, &work->found[k])
							   .count;
}

/* Items of one cell read the same embeddings, so they are searched for together. */
static void
list_searched(const Model *model, const Analogues *analogues, float least, Searching *work)
{
	const Embeddings *embeddings = &model->content.embeddings;
	uint64_t n_members = embeddings->mean != NULL ? matrix_entries(&embeddings->members) : 0;

	for (uint64_t k = 0; k < n_members + model->items.count; k++)
	{
		uint32_t item = k < n_members ? embeddings->members.columns[k] : (uint32_t) (k - n_members);
		Description description = item_description(work->bulk.scorers, item);

		if (MAX(analogues->novelties[item], analogues->least_share) > least &&
			description_parts(description) > 0 &&
			(k < n_members || description.embedding.step == 0))
			work->items[work->count++] = item;
	}
}

static Status
search_all(Job *job, const Model *model, float least, Analogues *analogues)
{
	uint32_t n_items = model->items.count;
	Matrix *weights = &analogues->weights;
	Searching work = {.items = NEW(job, uint32_t, n_items)};
	uint64_t total = 0;
	JobMark mark;

	bulk_init(&work.bulk, job, model, NULL, NULL);
	if (work.items != NULL)
		list_searched(model, analogues, least, &work);
	work.found = NEW(job, FoundAnalogues, work.count);
	work.lengths = NEW(job, uint32_t, work.count);
	mark = job_mark(job);
	if (parallel_for(job, work.count, SEARCHES_PER_CHUNK, search_items, &work) != JOB_OK)
		return job->status;
	job_release(job, mark);

	for (uint32_t k = 0; k < work.count; k++)
		total += work.lengths[k];
	if (matrix_create(job, n_items, n_items, total, weights) != JOB_OK)
		return job->status;
	for (uint32_t k = 0; k < work.count; k++)
		weights->starts[work.items[k] + 1] = work.lengths[k];
	counts_to_starts(weights->starts, n_items);
	for (uint32_t k = 0; k < work.count && !job_stops_at(job, k * 16UL); k++)
	{
		uint64_t start = weights->starts[work.items[k]];

		memcpy(weights->columns + start, work.found[k].items, work.lengths[k] * sizeof(uint32_t));
		memcpy(weights->values + start, work.found[k].weights, work.lengths[k] * sizeof(float));
	}
	job_free(job, work.items);
	job_free(job, work.found);
	job_free(job, work.lengths);
	return job->status;
}

/* Whether one or two of an item's analogues are described just as it is, and so not a whole kind.
 */
static bool
is_duplicate(Scorer *scorer, const Matrix *weights, uint32_t item)
{
	Row analogues = matrix_row(weights, item);
	float resemblances[MAX_ANALOGUES];
	uint32_t twins = 0;

	measure_resemblance(scorer, item_description(scorer, item), analogues.columns, analogues.count,
						resemblances);
	for (uint32_t e = 0; e < analogues.count; e++)
		twins += resemblances[e] > SAME_DESCRIPTION;
	return twins > 0 && twins <= 2;
}

/* A second listing of a product would go to those who have the first.  A few may be relaunches. */
static void
doubt_duplicates(Job *job, const Model *model, const Analogues *analogues)
{
	JobMark mark = job_mark(job);
	uint32_t *duplicates = NEW(job, uint32_t, model->items.count);
	Scorer scorer = scorer_for(job, model);
	uint32_t count = 0;

	for (uint32_t item = 0; item < model->items.count && job_poll(job) == JOB_OK; item++)
		if (analogues->novelties[item] > 0 && is_duplicate(&scorer, &analogues->weights, item))
			duplicates[count++] = item;
	for (uint32_t k = 0; k < count; k++)
		analogues->novelties[duplicates[k]] *= (float) MIN((double) RELAUNCHES / count, 1);
	job_release(job, mark);
}

Status
fit_analogues(Training *training)
{
	Job *job = training->job;
	Model *model = training->model;
	const Options *options = &training->settings->used;
	bool embedded = model->content.embedding_size > 0;
	Analogues analogues = {.novelty = (float) option_value(options->novelty, 1)};

	if (!content_present(&model->content) || !(embedded || model_links_items(model)) ||
		job_progress(job, "matching items", 0, 0) != JOB_OK)
		return job->status;

	/* Embeddings have no inverted index, so this is the way by which content_weight weighs them. */
	if (embedded && options->content_weight > 0)
		analogues.least_share = (float) MIN(options->content_weight, 1);
	analogues.novelties = NEW_ZERO(job, float, model->items.count);
	if (analogues.novelties != NULL && (model->ranker.prior != NULL || embedded))
		find_novelties(job, model, &training->dataset->log, analogues.novelties);
	if (job_failed(job) ||
		search_all(job, model, training->content != NULL ? NEGLIGIBLE_NOVELTY : 0, &analogues) !=
			JOB_OK)
		return job->status;
	doubt_duplicates(job, model, &analogues);
	model->analogues = analogues;
	return analogues_prepare(job, &model->analogues);
}
