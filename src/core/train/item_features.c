/*
 * item_features.c
 *		The catalogue as dense columns, for the models that regress on it.
 */
#include "core/train/item_features.h"

#include "core/base/tally.h"
#include "core/math/svd.h"

/* A regression needs the span of the leading directions, not each one exactly. */
#define REDUCTION_ITERATIONS 3

/* Copies rows of count values, centred, with 0 for NAN.  It may work in place. */
static Status
centre_columns(Job *job, const float *from, size_t from_stride, size_t n_items, size_t count,
			   bool standardised, float *to, size_t to_stride)
{
	Tally *columns = tally_columns(job, from, n_items, from_stride, count);

	for (size_t item = 0; item < n_items && job_poll(job) == JOB_OK; item++)
		for (size_t c = 0; c < count; c++)
		{
			double value = from[item * from_stride + c] - columns[c].mean;

			if (standardised && columns[c].squares > 0)
				value /= tally_deviation(&columns[c]);
			to[item * to_stride + c] = isnan(value) ? 0 : (float) value;
		}
	job_free(job, columns);
	return job->status;
}

static Status
reduce(const Training *training, const Matrix *matrix, uint32_t count, ItemFeatures *features)
{
	Job *job = training->job;
	SvdRequest request = {count, SVD_OVERSAMPLING, REDUCTION_ITERATIONS, training_seed(training)};
	Svd svd;

	if (svd_truncated(job, matrix, NULL, request, &svd) != JOB_OK)
		return job->status;
	*features = (ItemFeatures){count, svd.left};
	svd.left = NULL;
	svd_free(job, &svd);
	return centre_columns(job, features->values, PADDED(count), matrix->n_rows, count, false,
						  features->values, PADDED(count));
}

/* From a row of count values for each item, a stride apart. */
static Status
dense_features(const Training *training, const float *values, size_t stride, size_t count,
			   uint32_t limit, bool standardised, ItemFeatures *features)
{
	Job *job = training->job;
	uint32_t n_items = training->dataset->log.n_items;
	Matrix wide;

	*features = (ItemFeatures){0};
	if (count == 0)
		return job->status;
	if (count <= limit)
	{
		*features = (ItemFeatures){count, NEW_ZERO_ROWS(job, float, n_items, PADDED(count))};
		return centre_columns(job, values, stride, n_items, count, standardised, features->values,
							  PADDED(count));
	}

	if (matrix_create(job, n_items, count, n_items * count, &wide) != JOB_OK)
		return job->status;
	for (size_t item = 0; item < n_items && job_poll(job) == JOB_OK; item++)
	{
		wide.starts[item + 1] = (item + 1) * count;
		for (size_t c = 0; c < count; c++)
			wide.columns[item * count + c] = c;
	}
	centre_columns(job, values, stride, n_items, count, standardised, wide.values, count);
	reduce(training, &wide, limit, features);
	matrix_free(job, &wide);
	return job->status;
}

Status
given_features(const Training *training, uint32_t limit, bool standardised, ItemFeatures *features)
{
	const Catalogue *catalogue = training->dataset->catalogue;
	size_t count = catalogue != NULL ? catalogue->n_features : 0;

	return dense_features(training, count > 0 ? catalogue->features : NULL, count, count, limit,
						  standardised, features);
}

Status
embedded_features(const Training *training, uint32_t limit, ItemFeatures *features)
{
	const Catalogue *catalogue = training->dataset->catalogue;
	size_t count = catalogue != NULL ? catalogue->embedding_size : 0;

	return dense_features(training, count > 0 ? catalogue->embeddings : NULL, PADDED(count), count,
						  limit, false, features);
}

Status
text_features(const Training *training, uint32_t count, ItemFeatures *features)
{
	const Content *content = &training->model->content;

	*features = (ItemFeatures){0};
	if (!content_present(content) || content->terms.count == 0)
		return training->job->status;
	return reduce(training, &content->vectors, MIN(count, content->vectors.n_columns), features);
}

double
features_variance(Job *job, const ItemFeatures *features, size_t n_items)
{
	size_t size = n_items * PADDED(features->count);
	double squares = 0;

	for (size_t i = 0; i < size && !job_stops_at(job, i); i++)
		squares += (double) features->values[i] * features->values[i];
	return squares / (double) MAX(n_items * features->count, 1);
}
