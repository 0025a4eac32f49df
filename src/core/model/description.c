/*
 * description.c
 *		From what a catalogue says of items to their content vectors.
 *
 * A term weighs (1 + ln count) * idf, and an item's terms are scaled to length
 * 1.  Its standardised features are divided by the root of their number, which
 * gives them length 1 on average: so both kinds have an equal say, and an item
 * with ordinary features is described by its terms.  The whole is then scaled
 * to length 1.
 */
#include "core/model/description.h"

#include <math.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/kernels/basic.h"
#include "core/model/factors.h"

#define ENTRIES_PER_CHUNK 65536

/* What is left of a description that lies outside the latent space is noise. */
#define LEAST_PROJECTION 1e-3F

typedef struct Describing
{
	const Content *content;
	const Catalogue *catalogue; /* the input of describing */
	const Matrix *descriptions; /* and of projecting */
	Matrix *output;
} Describing;

/* 0 for a feature that is missing or says nothing. */
static inline double
feature_weight(const Content *content, const Catalogue *catalogue, size_t item, uint32_t feature)
{
	double given = catalogue->features[item * catalogue->n_features + feature];

	if (isnan(given) || content->feature_spreads[feature] == 0)
		return 0;
	return (given - content->feature_means[feature]) /
		   (content->feature_spreads[feature] * sqrt(content->n_features));
}

static void
describe_item(const Content *content, const Catalogue *catalogue, size_t item, uint32_t *columns,
			  float *values)
{
	Row counts = matrix_row(&catalogue->counts, item);
	uint32_t n = counts.count;
	double term_squares = 0;
	double squares = counts.count > 0 ? 1 : 0;
	double length;

	for (uint32_t t = 0; t < counts.count; t++)
	{
		columns[t] = counts.columns[t];
		values[t] = (1 + logf(counts.values[t])) * content->idf[columns[t]];
		term_squares += (double) values[t] * values[t];
	}
	for (uint32_t f = 0; f < catalogue->n_features; f++)
		squares += pow(feature_weight(content, catalogue, item, f), 2);
	length = sqrt(squares);

	for (uint32_t t = 0; t < counts.count; t++)
		values[t] /= sqrt(term_squares) * length;
	for (uint32_t f = 0; f < catalogue->n_features; f++)
	{
		double weight = feature_weight(content, catalogue, item, f);

		if (weight == 0)
			continue;
		columns[n] = content->terms.count + f;
		values[n++] = weight / length;
	}
}

static void
describe_chunk(void *argument, size_t begin, size_t end, int thread)
{
	const Describing *describing = argument;
	const Matrix *output = describing->output;

	for (size_t item = begin; item < end; item++)
		describe_item(describing->content, describing->catalogue, item,
					  output->columns + output->starts[item],
					  output->values + output->starts[item]);
}

Status
describe_items(Job *job, const Content *content, const Catalogue *catalogue, Matrix *descriptions)
{
	Describing describing = {.content = content, .catalogue = catalogue, .output = descriptions};
	uint32_t n_items = catalogue->counts.n_rows;
	uint64_t most = matrix_entries(&catalogue->counts) + (uint64_t) n_items * catalogue->n_features;

	if (matrix_create(job, n_items, content_columns(content), most, descriptions) != JOB_OK)
		return job->status;
	for (size_t item = 0; item < n_items && job_poll(job) == JOB_OK; item++)
	{
		uint64_t end = descriptions->starts[item] + matrix_row(&catalogue->counts, item).count;

		for (uint32_t f = 0; f < catalogue->n_features; f++)
			end += feature_weight(content, catalogue, item, f) != 0;
		descriptions->starts[item + 1] = end;
	}
	return parallel_rows(job, descriptions->starts, n_items, ENTRIES_PER_CHUNK, describe_chunk,
						 &describing);
}

float
project_description(const Content *content, Row description, float *latent)
{
	const BasicKernels *kernels = basic_kernels();
	size_t width = PADDED(content->dimensions);
	float length;

	memset(latent, 0, width * sizeof(float));
	kernels->add_rows(latent, content->projection, width, description.columns, description.values,
					  description.count);
	length = sqrtf(kernels->dot(latent, latent, width));
	return length >= LEAST_PROJECTION ? 1 / length : 0;
}

static void
project_chunk(void *argument, size_t begin, size_t end, int thread)
{
	const Describing *describing = argument;
	const Matrix *output = describing->output;
	float latent[MAX_FACTORS];

	for (size_t item = begin; item < end; item++)
	{
		Row description = matrix_row(describing->descriptions, item);
		float scale = project_description(describing->content, description, latent);
		uint64_t start = output->starts[item];

		for (uint32_t d = 0; d < output->starts[item + 1] - start; d++)
		{
			output->columns[start + d] = d;
			output->values[start + d] = latent[d] * scale;
		}
	}
}

Status
project_descriptions(Job *job, const Content *content, const Matrix *descriptions, Matrix *vectors)
{
	Describing describing = {.content = content, .descriptions = descriptions, .output = vectors};
	uint32_t n_items = descriptions->n_rows;

	if (matrix_create(job, n_items, content->dimensions, (uint64_t) n_items * content->dimensions,
					  vectors) != JOB_OK)
		return job->status;
	for (size_t item = 0; item < n_items; item++)
		vectors->starts[item + 1] =
			matrix_row(descriptions, item).count > 0 ? content->dimensions : 0;
	counts_to_starts(vectors->starts, n_items);
	return parallel_rows(job, descriptions->starts, n_items, ENTRIES_PER_CHUNK, project_chunk,
						 &describing);
}

Status
vectorise_items(Job *job, const Content *content, const Catalogue *catalogue, Matrix *vectors)
{
	Matrix descriptions;

	if (content->dimensions == 0)
		return describe_items(job, content, catalogue, vectors);
	if (describe_items(job, content, catalogue, &descriptions) == JOB_OK &&
		project_descriptions(job, content, &descriptions, vectors) == JOB_OK)
		matrix_free(job, &descriptions);
	return job->status;
}
