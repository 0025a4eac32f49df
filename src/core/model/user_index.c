/*
 * user_index.c
 *		Lays out the stored history for finding similar users.
 *
 * No similarity between users is stored.  A profile is compared with all users
 * when it is folded in, so a basket is served as a known user is, and the model
 * is no larger than its history.
 */
#include "core/base/parallel.h"
#include "core/model/model.h"

typedef struct Weighing
{
	const SimilarityMeasure *measure;
	const Matrix *by_user;
	Totals *totals;
} Weighing;

static Status
read_history(Job *job, const Model *model, bool on_ratings, Matrix *by_user)
{
	return on_ratings ? log_to_values(job, &model->history, by_user) :
						log_to_strengths(job, &model->history, &model->weighting, by_user);
}

static void
weigh_users(void *argument, size_t begin, size_t end, int thread)
{
	const Weighing *weighing = argument;
	const Matrix *by_user = weighing->by_user;

	for (size_t user = begin; user < end; user++)
	{
		Row row = matrix_row(by_user, user);
		float *values = by_user->values + by_user->starts[user];

		weighing->totals[user] =
			measure_weigh(weighing->measure, row.columns,
						  weighing->measure->has_values ? values : NULL, row.count);
	}
}

static Status
index_compared(Job *job, const Model *model, UserIndex *index)
{
	SimilaritySettings settings = index->measure.settings;
	Matrix by_user;
	Weighing weighing = {&index->measure, &by_user, NEW(job, Totals, model->history.n_users)};

	if (read_history(job, model, settings.on_ratings, &by_user) != JOB_OK)
		return job->status;
	if (similarity_takes_residuals(&settings))
		subtract_centres(job, model, CENTERING_BASELINE, &by_user);
	if (matrix_transpose(job, &by_user, &index->compared) != JOB_OK ||
		measure_fit(job, &index->compared, &settings, &index->measure) != JOB_OK)
		return job->status;

	/* A profile may have other strengths than 1, even if no stored user has. */
	measure_choose_sums(&index->measure, true);
	parallel_rows(job, by_user.starts, by_user.n_rows, LOG_GRAIN, weigh_users, &weighing);
	measure_rule(job, &index->measure, weighing.totals, by_user.n_rows, &index->rule);
	if (measure_changes_values(&index->measure))
	{
		matrix_free(job, &index->compared);
		matrix_transpose(job, &by_user, &index->compared);
	}
	job_free(job, weighing.totals);
	matrix_free(job, &by_user);
	return job->status;
}

/* A cold item gets no votes: they would tell whose neighbour has it. */
static void
silence_cold_items(Job *job, const Model *model, const Matrix *votes)
{
	if (job_failed(job))
		return;
	for (uint64_t k = 0; k < matrix_entries(votes) && !job_stops_at(job, k); k++)
		if (item_is_withheld(model, votes->columns[k]))
			votes->values[k] = 0;
}

Status
user_index_build(Job *job, const Model *model, Neighbours *neighbours)
{
	bool on_ratings = neighbours_take_mean(neighbours);
	Matrix by_item;

	if (index_compared(job, model, &neighbours->users) != JOB_OK ||
		read_history(job, model, on_ratings, &neighbours->targets) != JOB_OK)
		return job->status;
	if (on_ratings)
		subtract_centres(job, model, neighbours->centering, &neighbours->targets);
	silence_cold_items(job, model, &neighbours->targets);
	if (matrix_transpose(job, &neighbours->targets, &by_item) != JOB_OK)
		return job->status;
	neighbours->users.votes = by_item.values;
	by_item.values = NULL;
	matrix_free(job, &by_item);
	return JOB_OK;
}
