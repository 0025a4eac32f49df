/*
 * neighbours.c
 *		Stores the neighbour forms, checks them, and derives their indexes.
 */
#include "core/model/model.h"

#define MAX_EXPONENT 2

static void
check_weights(Archive *archive, const Neighbours *neighbours)
{
	float low = neighbours->form == NEIGHBOURS_ITEM_SUM ? -MAX_SIMILARITY : FLT_TRUE_MIN;

	for (uint32_t item = 0;
		 item < neighbours->items.weights.n_rows && job_poll(archive->job) == JOB_OK; item++)
	{
		Row row = matrix_row(&neighbours->items.weights, item);
		int valid = 1;

		for (uint32_t i = 0; i < row.count; i++)
			valid &= (row.columns[i] != item) & (row.values[i] >= low) &
					 (row.values[i] <= MAX_SIMILARITY);
		archive_require(archive, valid, "a weight between items is out of range");
	}
}

static void
archive_weights(Archive *archive, uint32_t n_items, Neighbours *neighbours)
{
	archive_matrix(archive, &neighbours->items.weights, n_items, n_items);
	if (archive_checking(archive))
		check_weights(archive, neighbours);
	if (archive_present(archive, neighbours->items.supports != NULL) && archive_ok(archive))
		archive_indexes(archive, &neighbours->items.supports,
						matrix_entries(&neighbours->items.weights), UINT32_MAX);
}

static void
archive_similarity(Archive *archive, SimilaritySettings *settings)
{
	archive_count(archive, &settings->similarity, SIMILARITY_PEARSON_BASELINE);
	archive_count(archive, &settings->neighbours, MAX_IDS);
	archive_count(archive, &settings->min_support, MAX_IDS);
	archive_float_within(archive, &settings->shrinkage, 0, FLT_MAX);
	archive_float_within(archive, &settings->source_exponent, 0, MAX_EXPONENT);
	archive_float_within(archive, &settings->target_exponent, 0, MAX_EXPONENT);
	archive_float_within(archive, &settings->user_exponent, 0, MAX_EXPONENT);
	if (archive_checking(archive))
		archive_require(archive, settings->neighbours > 0, "there are no neighbours");
}

static void
archive_user_index(Archive *archive, const Model *model, UserIndex *index)
{
	SimilarityMeasure *measure = &index->measure;
	ScoringRule *rule = &index->rule;
	uint32_t n_items = model->items.count;
	size_t padded = PADDED((size_t) model->history.n_users);

	archive_count(archive, &measure->sums, SUMS_MOMENTS);
	archive_count(archive, &measure->has_values, 1);
	archive_count(archive, &measure->n_witnesses, n_items);
	archive_float(archive, &measure->mean_count);
	archive_float(archive, &measure->mean_squares);
	if (archive_present(archive, measure->weights != NULL))
		archive_floats(archive, &measure->weights, n_items);
	if (archive_present(archive, measure->means != NULL))
		archive_floats(archive, &measure->means, n_items);

	archive_count(archive, &rule->sums, SUMS_MOMENTS);
	archive_count(archive, &rule->formula, FORMULA_PEARSON);
	archive_float(archive, &rule->min_support);
	archive_float(archive, &rule->shrinkage);
	archive_float(archive, &rule->ceiling);
	archive_floats(archive, &rule->sources, padded);
	archive_floats(archive, &rule->targets, padded);
	archive_floats(archive, &rule->shifts, padded);

	archive_matrix(archive, &index->compared, n_items, model->history.n_users);
	if (archive_ok(archive))
		archive_floats(archive, &index->votes, matrix_entries(&index->compared));
}

static bool
archive_neighbours(Archive *archive, const Model *model, Signal *signal)
{
	Neighbours *neighbours = &signal->neighbours;
	uint32_t n_items = model->items.count;

	archive_count(archive, &neighbours->form, NEIGHBOUR_FORMS - 1);
	if (neighbours->form == NEIGHBOURS_NONE)
		return false;
	archive_weights(archive, n_items, neighbours);

	if (neighbours_take_mean(neighbours))
	{
		if (archive_checking(archive))
			archive_require(archive, model->feedback != FEEDBACK_EVENTS,
							"events have no residuals");
		archive_count(archive, &neighbours->centering, CENTERING_NONE);
		archive_count(archive, &neighbours->nearest, MAX_IDS);
		archive_float_within(archive, &neighbours->regularization, 0, FLT_MAX);
	}
	if (neighbours_are_users(neighbours))
	{
		if (archive_checking(archive))
			archive_require(archive, model->history.starts != NULL,
							"user neighbours have no history");
		archive_similarity(archive, &neighbours->users.measure.settings);
		if (archive->mode == ARCHIVE_READ)
			neighbours->users.measure.settings.on_ratings = neighbours_take_mean(neighbours);
	}

	if (!archive->is_image || neighbours->form == NEIGHBOURS_ITEM_SUM)
		return true;
	archive_matrix(archive, &neighbours->targets,
				   neighbours_are_users(neighbours) ? model->history.n_users : n_items, n_items);
	if (neighbours_are_users(neighbours))
		archive_user_index(archive, model, &neighbours->users);
	return true;
}

static Status
prepare_neighbours(Job *job, const Model *model, const Estimator *estimator, Signal *signal)
{
	Neighbours *neighbours = &signal->neighbours;

	if (neighbours_are_users(neighbours))
		return user_index_build(job, model, neighbours);
	if (neighbours->form == NEIGHBOURS_ITEM_MEAN)
		return matrix_transpose(job, &neighbours->items.weights, &neighbours->targets);
	return job->status;
}

static void
free_neighbours(Job *job, Signal *signal)
{
	item_weights_free(job, &signal->neighbours.items);
}

const FormStorage neighbours_storage = {archive_neighbours, prepare_neighbours, free_neighbours};
