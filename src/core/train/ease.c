/*
 * ease.c
 *		EASE: each item regressed on all others, in closed form (Steck 2019).
 *
 * With G = X' W X for the users' weights W, and P = inverse(G + penalties), the
 * weight from item i to item j is -P_ij / P_jj.
 *
 * A catalogue too large for one system is cut.  The popular head is solved
 * exactly, and a pair with an item of the tail takes the first term of the
 * series for P:
 *
 *		weight = discount * G_ij * P_ii
 *
 * where P_ii is 1 / (G_ii + penalty) in the tail.  The discount stands for what
 * other items would explain.  It is the factor that gives the last items of the
 * head, which are most like the tail, the right sum of weights.
 */
#include "core/train/ease.h"

#include "core/base/parallel.h"
#include "core/similarity/gram.h"
#include "core/train/trainers.h"

/* 8e12 operations: a few minutes of one core. */
#define DEFAULT_EXACT_ITEMS 20000

/* A head larger than this leaves out the items that have a single user. */
#define SMALL_HEAD 4096

/* How much dearer a sparse operation is than one of the inversion. */
#define SPARSE_COST 8

/* Bounds users * the users of one item, and so a chunk of the user side. */
#define MAX_USER_ROWS 4e7

/* The default penalty is worth PENALTY_PAIRS * (pairs / 100,000) ^ PENALTY_GROWTH pairs. */
#define PENALTY_PAIRS 250
#define PENALTY_GROWTH 0.15

#define ROWS_PER_CHUNK 32

#define DISCOUNT_ROWS 64
#define LEAST_DISCOUNT 0.01

typedef struct Pruning
{
	const Triangle *swept;
	const float *targets;
	TopWeights *top;
} Pruning;

/* The weights into each of the head's last items, summed in two ways. */
typedef struct Discount
{
	const Pairs *pairs;
	const Triangle *swept;
	size_t first;
	double exact[DISCOUNT_ROWS];
	double estimated[DISCOUNT_ROWS];
} Discount;

EaseSettings
ease_defaults(const Job *job)
{
	/* The half matrix takes 2 n ^ 2 bytes, and may have a third of the budget. */
	double affordable = job->budget != NULL ? sqrt((double) job->budget->limit / 6) : INFINITY;

	return (EaseSettings){.user_exponent = 0.5F,
						  .penalty_exponent = 0.5F,
						  .neighbours = 200,
						  .exact_items = MIN(affordable, DEFAULT_EXACT_ITEMS)};
}

/*
 * The penalty of a typical pair's item is worth some hundreds of pairs on the
 * diagonal, whatever the weights and exponents.  The best number grows slowly
 * with the data.
 */
double
ease_default_regularization(Job *job, const Matrix *strengths, const EaseSettings *settings)
{
	uint32_t *counts = matrix_column_counts(job, strengths);
	double n_pairs = matrix_entries(strengths);
	double diagonal = 0;
	double item_counts = 0;
	double regularization;

	for (uint32_t user = 0; user < strengths->n_rows && !job_stops_at(job, user * 64UL); user++)
	{
		Row row = matrix_row(strengths, user);
		double squares = 0;

		for (uint32_t i = 0; i < row.count; i++)
			squares += row.values[i] * row.values[i];
		if (row.count > 0)
			diagonal += squares * powf(row.count, -settings->user_exponent);
	}
	for (uint32_t item = 0; counts != NULL && item < strengths->n_columns; item++)
		item_counts += (double) counts[item] * counts[item];
	job_free(job, counts);

	regularization = PENALTY_PAIRS * pow(n_pairs / 1e5, PENALTY_GROWTH) * diagonal / n_pairs /
					 pow(item_counts / n_pairs, settings->penalty_exponent);
	return isnormal(regularization) ? regularization : 1;
}

static void
prune_rows(void *argument, size_t begin, size_t end, int thread)
{
	const Pruning *pruning = argument;
	Selector *selector = &pruning->top->selectors[thread];

	for (size_t subject = begin; subject < end; subject++)
	{
		select_kernels()->select_row(selector, subject, triangle_row(pruning->swept, subject),
									 pruning->targets);
		selector_close_row(selector, subject);
	}
}

static void
select_head(Job *job, const Triangle *swept, TopWeights *top)
{
	float *targets = NEW_ZERO(job, float, PADDED(swept->size));
	Pruning pruning = {swept, targets, top};

	for (size_t subject = 0; targets != NULL && subject < swept->size; subject++)
		targets[subject] = -1 / triangle_row(swept, subject)[subject];
	parallel_for(job, swept->size, ROWS_PER_CHUNK, prune_rows, &pruning);
	job_free(job, targets);
}

static void
compare_weights(void *argument, const SumsRow *row, int thread)
{
	Discount *discount = argument;
	const float *exact = triangle_row(discount->swept, row->subject);
	size_t slot = row->subject - discount->first;

	for (size_t source = 0; source < row->subject; source++)
	{
		double product = gram_entry(discount->pairs, row, source);

		if (product == 0)
			continue;
		discount->exact[slot] -= exact[source] / exact[row->subject];
		discount->estimated[slot] -= product * triangle_row(discount->swept, source)[source];
	}
}

static double
fit_discount(Job *job, const Pairs *pairs, const Triangle *swept)
{
	Discount discount = {pairs, swept, swept->size - MIN(swept->size, DISCOUNT_ROWS)};
	double exact = 0;
	double estimated = 0;

	pairs_visit(job, pairs, discount.first, swept->size, compare_weights, &discount);
	for (int slot = 0; slot < DISCOUNT_ROWS; slot++)
	{
		exact += discount.exact[slot];
		estimated += discount.estimated[slot];
	}
	return exact < estimated ? MAX(exact / estimated, LEAST_DISCOUNT) : 1;
}

static void
select_tail(Job *job, const Pairs *pairs, const Triangle *swept, double regularization,
			double exponent, TopWeights *top)
{
	JobMark mark = job_mark(job);
	double discount = fit_discount(job, pairs, swept);
	ScoringRule rule;

	if (measure_rule(job, &pairs->measure, pairs->totals, pairs->n_subjects, &rule) != JOB_OK)
		return;
	rule.ceiling = MAX_SIMILARITY;
	for (uint32_t subject = 0; subject < pairs->n_subjects; subject++)
	{
		rule.targets[subject] = discount;
		rule.sources[subject] = subject < swept->size ? -triangle_row(swept, subject)[subject] :
														1 / gram_diagonal(&pairs->totals[subject],
																		  regularization, exponent);
	}
	pairs_select(job, pairs, swept->size, &rule, top);
	job_release(job, mark);
}

static Status
fit_by_items(Job *job, const Matrix *strengths, const EaseSettings *settings, uint32_t head,
			 double regularization, ItemWeights *result)
{
	double exponent = settings->penalty_exponent;
	TopWeights top;
	Triangle system;
	Pairs pairs;

	if (job_expect(job, (double) triangle_floats(head) * sizeof(float)) != JOB_OK ||
		gram_pairs(job, strengths, settings->user_exponent, &pairs) != JOB_OK ||
		gram_create(job, &pairs, head, &system) != JOB_OK)
		return job->status;

	/* In the head, items that share no user have a weight too. */
	for (uint32_t subject = 0; subject < head; subject++)
		pairs.bounds[subject] += head;
	if (top_weights_create(job, pairs.n_subjects, settings->neighbours, pairs.bounds, &top) !=
			JOB_OK ||
		gram_sweep(job, &pairs, &system, regularization, exponent, true) != JOB_OK)
		return job->status;

	select_head(job, &system, &top);
	if (head < pairs.n_subjects && pairs.totals[head].count > 0)
		select_tail(job, &pairs, &system, regularization, exponent, &top);
	job_free(job, system.entries);
	top_weights_finish(job, &top, pairs.order, false, result);
	pairs_free(job, &pairs);
	job_free(job, pairs.order);
	return job->status;
}

Status
fit_ease(Job *job, const Matrix *strengths, const EaseSettings *settings, double regularization,
		 ItemWeights *result)
{
	uint32_t *counts = matrix_column_counts(job, strengths);
	double n_users = strengths->n_rows;
	uint32_t n_used = 0;
	uint32_t n_shared = 0;
	uint32_t most = 0;
	double by_users;

	if (counts == NULL)
		return job->status;
	for (uint32_t item = 0; item < strengths->n_columns; item++)
	{
		n_used += counts[item] > 0;
		n_shared += counts[item] > 1;
		most = MAX(most, counts[item]);
	}
	job_free(job, counts);

	/* The user side holds three half matrices' worth of memory. */
	by_users =
		pow(n_users, 3) + SPARSE_COST * (strengths->n_columns + 2 * n_users) *
							  (double) (matrix_entries(strengths) + 4UL * strengths->n_columns);
	if (by_users < pow(MIN(n_used, settings->exact_items), 3) &&
		n_users * sqrt(3) <= settings->exact_items && n_users * most <= MAX_USER_ROWS)
		return fit_ease_by_users(job, strengths, settings, regularization, result);
	return fit_by_items(job, strengths, settings,
						MIN(settings->exact_items, MAX(n_shared, MIN(n_used, SMALL_HEAD))),
						regularization, result);
}

Status
train_ease(Training *training)
{
	Job *job = training->job;
	const Options *options = &training->settings->used;
	Neighbours *neighbours =
		estimator_add_neighbours(&training->model->ranker, NEIGHBOURS_ITEM_SUM);
	EaseSettings settings = ease_defaults(job);
	Matrix strengths;

	settings.user_exponent = RECORD_SETTING(training, user_exponent, settings.user_exponent);
	settings.penalty_exponent =
		RECORD_SETTING(training, penalty_exponent, settings.penalty_exponent);
	settings.neighbours = RECORD_SETTING(training, neighbors, settings.neighbours);
	settings.exact_items = RECORD_SETTING(training, exact_items, settings.exact_items);
	job_progress(job, "comparing items", 0, 0);
	if (log_to_strengths(job, &training->dataset->log, &training->model->weighting, &strengths) !=
		JOB_OK)
		return job->status;
	if (!option_is_set(options->regularization))
		RECORD_SETTING(training, regularization,
					   ease_default_regularization(job, &strengths, &settings));
	fit_ease(job, &strengths, &settings, options->regularization, &neighbours->items);
	matrix_free(job, &strengths);
	return job->status;
}
