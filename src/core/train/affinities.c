/*
 * affinities.c
 *		Regresses the items on the users' attributes.
 *
 * What is predicted is an item's share of a user's likes, as popularity counts them.  So an
 * attribute that only goes with having many says nothing.  A user weighs the root of that
 * number: more likes tell more, but every user gets one list.
 */
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/shortlist.h"
#include "core/base/sort.h"
#include "core/math/ridge.h"
#include "core/train/evidence.h"
#include "core/train/popular.h"
#include "core/train/sample.h"
#include "core/train/trainers.h"

/* The sample has at most so many events, and so many products of one user's attributes. */
#define SAMPLED_EVENTS 2e7
#define SAMPLED_PRODUCTS 2e9

/* The regression takes as many of the most popular items as fit in so many coefficients. */
#define MOST_COEFFICIENTS 8e6

/* A list adds up the rows of all a user's attributes, so those share an allowance of weights. */
#define WEIGHTS_PER_USER 2000
#define LEAST_KEPT 100
#define MOST_KEPT 600

/* A weight that rests on fewer users would tell what they have. */
#define LEAST_USERS 3

#define ITEMS_PER_CHUNK 16

typedef struct Regressing
{
	const Model *model;
	const Matrix *attributes;
	double half_life;
	uint32_t least_users;

	Matrix likes;	   /* users by items, each over the root of its row's sum */
	Matrix likers;	   /* the transpose */
	double mass;	   /* the sum of all the likes, and so of the users' weights */
	double users;	   /* who have any */
	double entries;	   /* of their attributes */
	double *means;	   /* by attribute, under those weights */
	double *holders;   /* by attribute: the users who have it */
	float *shares;	   /* by item, of the mass */
	double popularity; /* the sum over all items */

	/* The ridge has an output for each of these items, and a spare input for the intercept. */
	uint32_t *items;
	Ridge ridge;
	double penalty;
	double *scratch; /* a row for each thread */
} Regressing;

static float
like_of(const void *argument, uint32_t user, const Events *events, const Pair *pair)
{
	const Regressing *work = argument;

	if (matrix_row(work->attributes, user).count == 0)
		return 0;
	return (float) pair_popularity(work->model, events, pair, work->half_life);
}

static double
row_sum(Row row)
{
	double sum = 0;

	for (uint32_t k = 0; k < row.count; k++)
		sum += row.values[k];
	return sum;
}

static void
weigh_users(Job *job, Regressing *work)
{
	for (uint32_t user = 0; user < work->likes.n_rows && job_poll(job) == JOB_OK; user++)
	{
		Row likes = matrix_row(&work->likes, user);
		Row attributes = matrix_row(work->attributes, user);
		double sum = row_sum(likes);
		double scale = 1 / sqrt(MAX(sum, 1));

		if (likes.count == 0)
			continue;
		for (uint32_t k = 0; k < likes.count; k++)
			work->likes.values[work->likes.starts[user] + k] *= (float) scale;
		for (uint32_t k = 0; k < attributes.count; k++)
		{
			work->means[attributes.columns[k]] += sum * scale * attributes.values[k];
			work->holders[attributes.columns[k]]++;
		}
		work->mass += sum * scale;
		work->users++;
		work->entries += attributes.count;
	}
	for (size_t i = 0; i < work->ridge.width && work->mass > 0; i++)
		work->means[i] /= work->mass;
}

/* Errors on popular items matter most, since those are what a short list is made of. */
static void
choose_items(Job *job, Regressing *work, float *importance)
{
	const Model *model = work->model;
	uint32_t *order = order_by_value(job, model->popularity, model->items.count);
	Ridge *ridge = &work->ridge;

	for (uint32_t k = 0; k < model->items.count && job_poll(job) == JOB_OK; k++)
	{
		Row likers = matrix_row(&work->likers, order[k]);

		work->popularity += model->popularity[order[k]];
		if (likers.count < work->least_users ||
			(double) (ridge->n_outputs * ridge->width) >= MOST_COEFFICIENTS)
			continue;
		work->shares[order[k]] = (float) (row_sum(likers) / work->mass);
		importance[ridge->n_outputs] = sqrtf(work->shares[order[k]]);
		work->items[ridge->n_outputs++] = order[k];
	}
}

/* Adds weight x x' to a matrix, and weight x to its last column, which no attribute has. */
static void
add_outer(double *matrix, size_t width, Row x, double weight)
{
	for (uint32_t a = 0; a < x.count; a++)
	{
		double *row = matrix + x.columns[a] * width;

		for (uint32_t b = 0; b < x.count; b++)
			row[x.columns[b]] += weight * x.values[a] * x.values[b];
		row[width - 1] += weight * x.values[a];
	}
	matrix[width * width - 1] += weight;
}

/* Makes that the sum for x less the means, and clears the last column. */
static void
centre(double *matrix, size_t width, const double *means)
{
	double *sums = matrix + width - 1;

	for (size_t a = 0; a + 1 < width; a++)
		for (size_t b = 0; b + 1 < width; b++)
			matrix[a * width + b] += sums[(width - 1) * width] * means[a] * means[b] -
									 sums[a * width] * means[b] - means[a] * sums[b * width];
	for (size_t a = 0; a < width; a++)
		sums[a * width] = 0;
}

/* A user's noise is how far their likes lie from everybody's shares, squared and by importance. */
static void
sum_users(Job *job, const Regressing *work)
{
	const Ridge *ridge = &work->ridge;
	double squares = 0;

	for (size_t k = 0; k < ridge->n_outputs; k++)
		squares += ridge->importance[k] * pow(work->shares[work->items[k]], 2);
	for (uint32_t user = 0; user < work->likes.n_rows && job_poll(job) == JOB_OK; user++)
	{
		Row likes = matrix_row(&work->likes, user);
		double weight = row_sum(likes);
		double noise = weight * weight * squares;

		if (likes.count == 0)
			continue;
		for (uint32_t k = 0; k < likes.count; k++)
		{
			float share = work->shares[likes.columns[k]];

			noise += sqrtf(share) * likes.values[k] * (likes.values[k] - 2 * weight * share);
		}
		add_outer(ridge->gram, ridge->width, matrix_row(work->attributes, user), weight);
		add_outer(ridge->noise, ridge->width, matrix_row(work->attributes, user), noise);
	}
	centre(ridge->gram, ridge->width, work->means);
	centre(ridge->noise, ridge->width, work->means);
}

/* By attribute, the sum over an item's likers of the like times the value, or else of 1. */
static const double *
sum_likers(const Regressing *work, uint32_t item, bool weighed, int thread)
{
	double *sums = work->scratch + thread * work->ridge.width;
	Row likers = matrix_row(&work->likers, item);

	memset(sums, 0, work->ridge.width * sizeof(double));
	for (uint32_t k = 0; k < likers.count; k++)
	{
		Row row = matrix_row(work->attributes, likers.columns[k]);

		for (uint32_t i = 0; i < row.count; i++)
			sums[row.columns[i]] += weighed ? likers.values[k] * row.values[i] : 1;
	}
	return sums;
}

static void
fill_table(void *argument, size_t begin, size_t end, int thread)
{
	const Regressing *work = argument;
	size_t width = work->ridge.width;

	for (size_t k = begin; k < end; k++)
	{
		const double *sums = sum_likers(work, work->items[k], true, thread);
		double total = row_sum(matrix_row(&work->likers, work->items[k]));

		for (size_t i = 0; i < width; i++)
			work->ridge.table[k * width + i] = (float) (sums[i] - total * work->means[i]);
	}
}

/*
 * Adds the intercepts, and drops the coefficients that rest on few users: on those who have
 * the item, or if it is negative, on those who would be expected to.
 */
static void
finish_table(void *argument, size_t begin, size_t end, int thread)
{
	const Regressing *work = argument;
	size_t last = work->ridge.width - 1;

	for (size_t k = begin; k < end; k++)
	{
		uint32_t item = work->items[k];
		float *row = work->ridge.table + k * work->ridge.width;
		const double *found = sum_likers(work, item, false, thread);
		double rate = matrix_row(&work->likers, item).count / work->users;
		double intercept = (work->shares[item] - work->model->popularity[item] / work->popularity) *
						   work->mass / (work->mass + work->penalty);

		for (size_t i = 0; i < last; i++)
		{
			intercept -= work->means[i] * row[i];
			if ((row[i] > 0 ? found[i] : MAX(found[i], rate * work->holders[i])) <
				work->least_users)
				row[i] = 0;
		}
		row[last] = (float) intercept;
	}
}

/* Keeps each input's largest coefficients, on the scale of popularity. */
static void
keep_weights(Job *job, const Regressing *work, uint32_t kept, Matrix *weights)
{
	const Ridge *ridge = &work->ridge;
	Candidate *candidates = NEW(job, Candidate, 2UL * kept);
	uint64_t *words = NEW(job, uint64_t, 2UL * kept);
	uint64_t at = 0;

	for (size_t i = 0; i < ridge->width && job_poll(job) == JOB_OK; i++)
	{
		Shortlist list = shortlist_in(candidates, kept, 2 * kept);

		for (size_t k = 0; k < ridge->n_outputs; k++)
			shortlist_offer(&list,
							candidate_of(ridge->table[k * ridge->width + i], work->items[k], 0));
		shortlist_cut(&list);
		for (uint32_t k = 0; k < list.count; k++)
			words[k] = SORT_WORD(key_index(candidates[k].key), k);
		sort_words(words, words + kept, list.count);
		for (uint32_t k = 0; k < list.count; k++, at++)
		{
			double weight = candidate_weight(candidates[WORD_INDEX(words[k])]) * work->popularity;

			weights->columns[at] = WORD_KEY(words[k]);
			weights->values[at] = (float) MAX(MIN(weight, MAX_AFFINITY), -MAX_AFFINITY);
		}
		weights->starts[i + 1] = at;
	}
}

/* Returns false if the attributes say nothing, or the job failed. */
static bool
regress(Job *job, const Log *log, Regressing *work)
{
	Ridge *ridge = &work->ridge;
	double products = pow((double) matrix_entries(work->attributes), 2) / log->n_users + 1;
	double events = MIN(SAMPLED_EVENTS, (double) log_size(log) * SAMPLED_PRODUCTS / products);
	float *importance = NEW(job, float, log->n_items);

	work->means = NEW_ZERO(job, double, ridge->width);
	work->holders = NEW_ZERO(job, double, ridge->width);
	work->shares = NEW_ZERO(job, float, log->n_items);
	work->items = NEW(job, uint32_t, log->n_items);
	work->scratch = NEW_ROWS(job, double, job->threads, ridge->width);
	sample_pairs(job, log, &(Sampling){like_of, work, events, UINT32_MAX}, &work->likes);
	weigh_users(job, work);
	if (matrix_transpose(job, &work->likes, &work->likers) != JOB_OK)
		return false;
	choose_items(job, work, importance);

	ridge->importance = importance;
	ridge->table = NEW_ROWS(job, float, ridge->n_outputs, ridge->width);
	ridge->gram = NEW_ZERO_ROWS(job, double, ridge->width, ridge->width);
	ridge->noise = NEW_ZERO_ROWS(job, double, ridge->width, ridge->width);
	if (job_failed(job) || ridge->n_outputs == 0)
		return false;
	ridge->least_penalty = work->mass / work->users;
	sum_users(job, work);
	parallel_for(job, ridge->n_outputs, ITEMS_PER_CHUNK, fill_table, work);
	work->penalty = ridge_solve(job, ridge);
	job_trace(job, "the attributes have a penalty of %.0f users",
			  work->penalty / ridge->least_penalty);
	return work->penalty > 0 &&
		   parallel_for(job, ridge->n_outputs, ITEMS_PER_CHUNK, finish_table, work) == JOB_OK;
}

Status
fit_affinities(Training *training)
{
	Job *job = training->job;
	const Dataset *dataset = training->dataset;
	const Options *options = &training->settings->used;
	uint32_t width = dataset->attributes.n_columns + 1;
	Matrix *weights = &training->model->affinities.weights;
	Regressing work = {
		training->model,
		&dataset->user_attributes,
		dataset->log.times != NULL ? options->popularity_half_life : 0,
		MAX(cold_users(options) + 1, LEAST_USERS),
		.ridge.width = width,
	};
	JobMark mark;
	bool found;

	if (width == 1 || dataset->user_attributes.starts == NULL ||
		matrix_create(job, width, dataset->log.n_items, (uint64_t) width * MOST_KEPT, weights) !=
			JOB_OK)
		return job->status;

	mark = job_mark(job);
	found = regress(job, &dataset->log, &work);
	if (found)
	{
		double allowed = WEIGHTS_PER_USER / (work.entries / work.users + 1);

		keep_weights(job, &work, (uint32_t) MAX(MIN(allowed, MOST_KEPT), LEAST_KEPT), weights);
	}
	job_release(job, mark);
	if (!found)
		matrix_free(job, weights);
	return job->status;
}
