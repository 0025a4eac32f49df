/*
 * content.c
 *		Learns from the catalogue how to weigh terms and features.
 *
 * Every algorithm's model gets content vectors, which place the items that
 * nobody has yet.  The algorithm "content" ranks all items by them.
 */
#include <string.h>

#include "core/base/tally.h"
#include "core/math/svd.h"
#include "core/model/description.h"
#include "core/train/trainers.h"

/* idf = 1 + ln((1 + items) / (1 + items that have the term)) */
static Status
fit_terms(Job *job, const Catalogue *catalogue, Content *content)
{
	uint32_t *frequencies = matrix_column_counts(job, &catalogue->counts);

	content->tokeniser = TOKENISER_VERSION;
	content->language_length = strlen(catalogue->language);
	content->language = NEW(job, char, content->language_length);
	content->terms = catalogue->terms;
	content->idf = NEW(job, float, content->terms.count);
	if (job_failed(job))
		return job->status;

	memcpy(content->language, catalogue->language, content->language_length);
	for (uint32_t term = 0; term < content->terms.count; term++)
		content->idf[term] = 1 + log((1.0 + catalogue->n_listed) / (1.0 + frequencies[term]));
	job_free(job, frequencies);
	return JOB_OK;
}

static Status
fit_features(Job *job, const Catalogue *catalogue, Content *content)
{
	size_t width = catalogue->n_features;
	Tally *tallies =
		tally_columns(job, catalogue->features, catalogue->counts.n_rows, width, width);

	content->n_features = catalogue->n_features;
	content->feature_means = NEW(job, float, width);
	content->feature_spreads = NEW(job, float, width);
	if (job_failed(job))
		return job->status;
	for (size_t f = 0; f < width; f++)
	{
		content->feature_means[f] = tallies[f].mean;
		content->feature_spreads[f] = tally_deviation(&tallies[f]);
	}
	job_free(job, tallies);
	return JOB_OK;
}

/* Projects the descriptions on their leading right singular vectors. */
static Status
fit_latent_space(const Training *training, Content *content)
{
	Job *job = training->job;
	const Matrix *descriptions = &content->descriptions;
	uint32_t most = MIN(descriptions->n_rows, descriptions->n_columns);
	SvdRequest request = {MIN((uint32_t) training->settings->used.dimensions, most),
						  SVD_OVERSAMPLING, SVD_ITERATIONS, training_seed(training)};
	Svd svd;

	if (svd_truncated(job, descriptions, NULL, request, &svd) != JOB_OK)
		return job->status;
	content->dimensions = request.rank;
	content->projection = svd.right;
	job_free(job, svd.values);
	job_free(job, svd.left);
	return project_descriptions(job, content, descriptions, &content->vectors);
}

Status
fit_content(Training *training)
{
	Job *job = training->job;
	const Catalogue *catalogue = training->dataset->catalogue;
	Content *content = &training->model->content;
	bool latent;

	*content = (Content){0};
	if (catalogue == NULL ||
		catalogue->terms.count + catalogue->n_features + catalogue->embedding_size == 0)
		return job->status;

	latent = RECORD_SETTING(training, dimensions, 0) > 0 &&
			 catalogue->terms.count + catalogue->n_features > 0;
	job_progress(job, "describing items", 0, 0);
	if (fit_terms(job, catalogue, content) != JOB_OK ||
		fit_features(job, catalogue, content) != JOB_OK ||
		fit_embeddings(job, catalogue, content) != JOB_OK ||
		describe_items(job, content, catalogue,
					   latent ? &content->descriptions : &content->vectors) != JOB_OK)
		return job->status;
	return latent ? fit_latent_space(training, content) : JOB_OK;
}

Status
train_content(Training *training)
{
	Model *model = training->model;
	const Options *options = &training->settings->used;

	if (!content_present(&model->content))
		return job_fail(
			training->job, JOB_BAD_INPUT,
			"Give items a column of text, of text[], or features or an embedding as real[].",
			"algorithm \"content\" finds no words, tags, features or embeddings in items");
	model->ranker.content_weight = RECORD_SETTING(training, content_weight, 1);
	model->ranker.cold_weight = RECORD_SETTING(training, cold_weight, options->content_weight);
	return training->job->status;
}
