/*
 * baseline.c
 *		The mean rating, and a bias for each item and each user.
 *
 * A bias is the sum of its residuals over (count + shrinkage).  That is the
 * posterior mean when the shrinkage is the variance of the noise over the
 * variance of the biases, and both are estimated from the ratings by a one-way
 * analysis of variance.  Items and users are fitted in turn, in one pass over
 * the ratings for each round.
 *
 * Sums over users are kept in fixed point, where the order of addition does not
 * matter, so any number of threads gives the same result.
 */
#include <float.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/train/ratings.h"
#include "core/train/trainers.h"

#define ROUNDS 4

/* Standardised residuals and their squares average about 1, which leaves room to add them. */
#define FIXED_ONE 16777216.0F

/* What is assumed of standardised ratings, with the weight of this many of them. */
#define ASSUMED_NOISE 0.8
#define ASSUMED_BIAS_VARIANCE 0.16
#define ASSUMED_RATINGS 10

#define LEAST_SHRINKAGE 0.01

typedef struct Summary
{
	double sum; /* of the differences from the first rating */
	double squares;
	float low;
	float high;
} Summary;

typedef struct Summarising
{
	const float *values;
	Summary *chunks;
} Summarising;

/* Residuals in groups: a group is one user's, or one item's. */
typedef struct Spread
{
	int64_t groups;
	int64_t total;	 /* the sum of squares */
	int64_t between; /* the part of it that the groups' means explain */
} Spread;

typedef struct ThreadSums
{
	alignas(64) Spread users;
	int64_t item_total;
} ThreadSums;

typedef struct Biases
{
	Matrix ratings;
	double mean;
	double scale;
	float user_shrinkage; /* infinite in the first round */
	float *item_biases;
	int64_t *item_sums; /* threads x items */
	ThreadSums *by_thread;
} Biases;

static void
summarise_chunk(void *argument, size_t begin, size_t end, int thread)
{
	const Summarising *work = argument;
	Summary summary = {0, 0, work->values[0], work->values[0]};

	for (size_t k = begin; k < end; k++)
	{
		double difference = (double) work->values[k] - work->values[0];

		summary.sum += difference;
		summary.squares += difference * difference;
		summary.low = MIN(summary.low, work->values[k]);
		summary.high = MAX(summary.high, work->values[k]);
	}
	work->chunks[begin / LOG_GRAIN] = summary;
}

static Status
summarise_ratings(Job *job, const Matrix *ratings, Baseline *baseline)
{
	uint64_t count = matrix_entries(ratings);
	Summarising work = {ratings->values, NEW(job, Summary, count / LOG_GRAIN + 1)};
	Summary all = {0, 0, FLT_MAX, -FLT_MAX};
	double shift;

	baseline->deviation = 1;
	if (parallel_for(job, count, LOG_GRAIN, summarise_chunk, &work) != JOB_OK || count == 0)
		return job->status;
	for (size_t chunk = 0; chunk * LOG_GRAIN < count; chunk++)
	{
		all.sum += work.chunks[chunk].sum;
		all.squares += work.chunks[chunk].squares;
		all.low = MIN(all.low, work.chunks[chunk].low);
		all.high = MAX(all.high, work.chunks[chunk].high);
	}
	shift = all.sum / (double) count;
	baseline->low = all.low;
	baseline->high = all.high;
	baseline->mean = (float) (ratings->values[0] + shift);
	if (all.high > all.low)
		baseline->deviation =
			(float) fmax(sqrt(all.squares / (double) count - shift * shift), FLT_MIN);
	return JOB_OK;
}

static int64_t
to_fixed(double value)
{
	return (int64_t) (value * FIXED_ONE);
}

/* Fits each user's bias to the items', and sums what is then left for each item. */
static void
fit_users(void *argument, size_t begin, size_t end, int thread)
{
	const Biases *work = argument;
	int64_t *item_sums = work->item_sums + (size_t) thread * work->ratings.n_columns;
	ThreadSums *own = &work->by_thread[thread];

	for (size_t user = begin; user < end; user++)
	{
		Row row = matrix_row(&work->ratings, user);
		double sum = 0;
		double squares = 0;
		double item_squares = 0;
		double bias;

		if (row.count == 0)
			continue;
		for (uint32_t k = 0; k < row.count; k++)
		{
			double residual =
				(row.values[k] - work->mean) * work->scale - work->item_biases[row.columns[k]];

			sum += residual;
			squares += residual * residual;
		}
		bias = sum / (row.count + (double) work->user_shrinkage);
		for (uint32_t k = 0; k < row.count; k++)
		{
			double residual = (row.values[k] - work->mean) * work->scale - bias;

			item_sums[row.columns[k]] += to_fixed(residual);
			item_squares += residual * residual;
		}
		own->users.groups++;
		own->users.total += to_fixed(squares);
		own->users.between += to_fixed(sum * sum / row.count);
		own->item_total += to_fixed(item_squares);
	}
}

/* E[between] = ratings * the variance of the biases + groups * the noise */
static float
estimate_shrinkage(Spread spread, double ratings)
{
	double between = (double) spread.between / FIXED_ONE;
	double within = MAX((double) spread.total / FIXED_ONE - between, 0);
	double groups = (double) spread.groups;
	double noise =
		(within + ASSUMED_RATINGS * ASSUMED_NOISE) / (ratings - groups + ASSUMED_RATINGS);
	double variance = (MAX(between - groups * noise, 0) + ASSUMED_RATINGS * ASSUMED_BIAS_VARIANCE) /
					  (ratings + ASSUMED_RATINGS);

	return (float) MAX(noise / variance, LEAST_SHRINKAGE);
}

/* Runs fit_users, and leaves all threads' sums in the first one's place. */
static Status
sum_residuals(Job *job, Biases *work)
{
	size_t n_items = work->ratings.n_columns;
	ThreadSums *all = work->by_thread;

	memset(work->item_sums, 0, job->threads * n_items * sizeof(int64_t));
	memset(work->by_thread, 0, job->threads * sizeof(ThreadSums));
	parallel_rows(job, work->ratings.starts, work->ratings.n_rows, LOG_GRAIN, fit_users, work);
	for (int thread = 1; thread < job->threads; thread++)
	{
		all->users.groups += work->by_thread[thread].users.groups;
		all->users.total += work->by_thread[thread].users.total;
		all->users.between += work->by_thread[thread].users.between;
		all->item_total += work->by_thread[thread].item_total;
		for (size_t item = 0; item < n_items; item++)
			work->item_sums[item] += work->item_sums[thread * n_items + item];
	}
	return job->status;
}

static void
fit_items(Biases *work, const uint32_t *counts)
{
	Spread items = {.total = work->by_thread->item_total};
	float shrinkage;

	for (uint32_t item = 0; item < work->ratings.n_columns; item++)
	{
		double sum = (double) work->item_sums[item] / FIXED_ONE;

		items.groups += counts[item] > 0;
		items.between += to_fixed(sum * sum / MAX(counts[item], 1));
	}
	shrinkage = estimate_shrinkage(items, (double) matrix_entries(&work->ratings));
	for (uint32_t item = 0; item < work->ratings.n_columns; item++)
		work->item_biases[item] =
			(float) ((double) work->item_sums[item] / FIXED_ONE / (counts[item] + shrinkage));
}

static Status
estimate_baseline(const Training *training, Baseline *baseline)
{
	Job *job = training->job;
	size_t n_items = training->dataset->log.n_items;
	Biases work = {
		.user_shrinkage = INFINITY,
		.item_biases = NEW_ZERO(job, float, n_items),
		.item_sums = NEW_ROWS(job, int64_t, job->threads, n_items),
		.by_thread = NEW(job, ThreadSums, job->threads),
	};

	if (log_to_values(job, &training->dataset->log, &work.ratings) != JOB_OK ||
		summarise_ratings(job, &work.ratings, baseline) != JOB_OK)
		return job->status;
	work.mean = baseline->mean;
	work.scale = 1.0 / baseline->deviation;

	for (int round = 0; round < ROUNDS; round++)
	{
		if (sum_residuals(job, &work) != JOB_OK)
			return job->status;
		fit_items(&work, training->model->item_users);
		work.user_shrinkage =
			estimate_shrinkage(work.by_thread->users, (double) matrix_entries(&work.ratings));
	}

	baseline->user_shrinkage = work.user_shrinkage;
	for (size_t item = 0; item < n_items; item++)
		baseline->item_means[item] = baseline->mean + baseline->deviation * work.item_biases[item];
	return JOB_OK;
}

Status
fit_baseline(Training *training)
{
	Job *job = training->job;
	Model *model = training->model;
	size_t n_items = training->dataset->log.n_items;
	JobMark mark;

	model->baseline = (Baseline){.item_means = NEW(job, float, n_items)};
	model->predictor = estimator_create(NEW(job, float, n_items));
	model->predictor.prior_weight = 1;
	model->predictor.cold_weight = NAN;
	model->predictor.link = (Link){.kind = LINK_CLAMP, .slope = 1};
	mark = job_mark(job);
	if (estimate_baseline(training, &model->baseline) == JOB_OK)
		memcpy(model->predictor.prior, model->baseline.item_means, n_items * sizeof(float));
	job_release(job, mark);
	return job->status;
}

Status
plain_item_means(const Training *training, float *means)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	const uint32_t *counts = training->model->item_users;
	double *sums = NEW_ZERO(job, double, log->n_items);

	for (uint32_t user = 0; user < log->n_users && job_poll(job) == JOB_OK; user++)
	{
		Events events = log_events(log, user);
		Pair pair = {0};

		while (events_next_pair(log->feedback, &events, &pair))
			sums[pair.item] += pair.value;
	}
	if (job_failed(job))
		return job->status;
	for (uint32_t item = 0; item < log->n_items; item++)
		if (counts[item] > 0)
			means[item] = (float) (sums[item] / counts[item]);
	job_free(job, sums);
	return JOB_OK;
}
