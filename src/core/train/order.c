/*
 * order.c
 *		Fits the order form: counts of which items follow which, and their vectors.
 *
 * The vectors come from multiplying random ones by the counts a few times, as the first
 * pass of a singular value decomposition does.  Items that keep the same company then
 * point the same way, although they were never met together.  Further passes would blur
 * the small groups of which most logs consist.
 */
#include "core/train/order.h"

#include "core/base/parallel.h"
#include "core/base/sort.h"
#include "core/kernels/basic.h"
#include "core/math/svd.h"
#include "core/train/trainers.h"

#define ENTRIES_PER_CHUNK 8192

/* Rows are written with room to spare, and closed up afterwards. */
typedef struct Making
{
	RowMaker maker;
	void *argument;
	uint64_t *places; /* where each row starts until then */
	RowDraft *drafts; /* by thread */
	Order *order;
} Making;

static void
make_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Making *work = argument;
	RowDraft *draft = &work->drafts[thread];
	Order *order = work->order;
	uint64_t words[2 * ORDER_KEPT];

	for (size_t item = begin; item < end; item++)
	{
		Shortlist list = work->maker(work->argument, draft, (uint32_t) item, thread);
		uint64_t at = work->places[item];

		shortlist_cut(&list);
		ASSERT(at + list.count <= work->places[item + 1]);
		for (uint32_t k = 0; k < list.count; k++)
			words[k] = SORT_WORD(key_index(list.candidates[k].key), k);
		sort_words(words, words + ORDER_KEPT, list.count);
		for (uint32_t k = 0; k < list.count; k++, at++)
		{
			order->weights.columns[at] = WORD_KEY(words[k]);
			order->weights.values[at] = candidate_weight(list.candidates[WORD_INDEX(words[k])]);
			memcpy(order->counts + at * N_DIRECTIONS, draft->counts[WORD_KEY(words[k])],
				   N_DIRECTIONS);
		}
		order->weights.starts[item + 1] = list.count;
	}
}

static void
close_up(Job *job, const uint64_t *places, Order *order)
{
	Matrix *weights = &order->weights;
	uint64_t total = counts_to_starts(weights->starts, weights->n_rows);

	for (uint32_t item = 0; item < weights->n_rows && !job_stops_at(job, item * 64UL); item++)
	{
		uint64_t from = places[item];
		uint64_t to = weights->starts[item];
		size_t count = weights->starts[item + 1] - to;

		memmove(weights->columns + to, weights->columns + from, count * sizeof(uint32_t));
		memmove(weights->values + to, weights->values + from, count * sizeof(float));
		memmove(order->counts + to * N_DIRECTIONS, order->counts + from * N_DIRECTIONS,
				count * N_DIRECTIONS);
	}
	weights->columns = job_resize(job, weights->columns, total, sizeof(uint32_t));
	weights->values = job_resize(job, weights->values, total, sizeof(float));
	order->counts = job_resize(job, order->counts, total, N_DIRECTIONS);
}

Status
order_make_rows(Job *job, uint32_t n_items, const uint32_t *rooms, const uint64_t *starts,
				RowMaker maker, void *argument, Order *order)
{
	Making work = {maker, argument, NEW(job, uint64_t, n_items + 1UL), .order = order};
	uint64_t room;
	JobMark mark;

	if (job_failed(job))
		return job->status;
	for (uint32_t item = 0; item < n_items; item++)
		work.places[item + 1] = rooms[item];
	room = counts_to_starts(work.places, n_items);
	matrix_create(job, n_items, n_items, room, &order->weights);
	order->counts = job_alloc(job, room, N_DIRECTIONS);

	mark = job_mark(job);
	work.drafts = NEW(job, RowDraft, job->threads);
	for (int thread = 0; thread < job->threads && !job_failed(job); thread++)
		work.drafts[thread] =
			(RowDraft){NEW(job, uint32_t, n_items + 1UL), 0, job_alloc(job, n_items, N_DIRECTIONS)};
	if (parallel_rows(job, starts, n_items, ENTRIES_PER_CHUNK, make_rows, &work) == JOB_OK)
		close_up(job, work.places, order);
	job_release(job, mark);
	job_free(job, work.places);
	return job->status;
}

/* The counts either way, each over the root of its row's sum times its column's. */
static Matrix
nearness(Job *job, const Order *order)
{
	Matrix near = order->weights;
	float *sums = NEW_ZERO(job, float, near.n_rows);

	near.values = NEW(job, float, matrix_entries(&near));
	for (uint32_t item = 0; item < near.n_rows && job_poll(job) == JOB_OK; item++)
		for (uint64_t at = near.starts[item]; at < near.starts[item + 1]; at++)
		{
			const char *counts = order->counts + at * N_DIRECTIONS;

			near.values[at] =
				count_decode(counts[DIRECTION_AFTER]) + count_decode(counts[DIRECTION_BEFORE]);
			sums[item] += near.values[at];
			sums[near.columns[at]] += near.values[at];
		}
	for (uint32_t item = 0; item < near.n_rows && job_poll(job) == JOB_OK; item++)
		for (uint64_t at = near.starts[item]; at < near.starts[item + 1]; at++)
			near.values[at] /= sqrtf((sums[item] + 1) * (sums[near.columns[at]] + 1));
	return near;
}

static float *
fit_vectors(Job *job, const Order *counted)
{
	size_t n_items = counted->weights.n_rows;
	float *vectors = NEW_ZERO_ROWS(job, float, n_items, ORDER_RANK);
	JobMark mark = job_mark(job);
	Matrix near = nearness(job, counted);
	Svd svd;

	svd_truncated(job, &near, NULL, (SvdRequest){ORDER_RANK, .iterations = 1}, &svd);
	for (size_t item = 0; item < n_items && !job_failed(job) && !job_stops_at(job, item * 16);
		 item++)
	{
		const float *vector = svd.left + item * ORDER_RANK;
		float length = sqrtf(basic_kernels()->dot(vector, vector, ORDER_RANK));

		for (size_t d = 0; d < ORDER_RANK && length > 1e-12F; d++)
			vectors[item * ORDER_RANK + d] = vector[d] / length;
	}
	job_release(job, mark);
	return vectors;
}

/* Only a counted weight rests on users in common, so min_support rules the others out. */
Status
fit_order(Training *training)
{
	Job *job = training->job;
	const Model *model = training->model;
	Order *order = &estimator_add(&training->model->ranker, FORM_ORDER)->order;
	uint32_t min_support = (uint32_t) option_value(training->settings->used.min_support, 1);
	Matrix regression = {0};
	Moments moments;
	Order counted;

	if (job_progress(job, "counting steps", 0, 0) != JOB_OK ||
		moments_create(job, model, &training->dataset->log, &moments) != JOB_OK ||
		count_order(job, model, &moments, min_support, order) != JOB_OK)
		return job->status;
	if (min_support == 1)
		regress_order(job, model, &moments, &regression);
	moments_free(job, &moments);
	order->vectors = fit_vectors(job, order);
	if (min_support > 1 || job_failed(job))
		return job->status;

	counted = *order;
	spread_order(job, model, &counted, &regression, order);
	matrix_free(job, &regression);
	matrix_free(job, &counted.weights);
	job_free(job, counted.counts);
	return job->status;
}
