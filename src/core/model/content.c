/*
 * content.c
 *		The stored layout of the content form, and its inverted indexes.
 */
#include "core/model/content.h"

#include <stdio.h>
#include <string.h>

#include "core/base/dispatch.h"
#include "core/model/model.h"

/* An entry of a unit vector, allowing for rounding.  The bound keeps every cosine finite. */
#define MAX_ENTRY 1.01F

/* 1 + ln(MAX_IDS) is less. */
#define MAX_IDF 32

static void
archive_terms(Archive *archive, Content *content)
{
	archive_count(archive, &content->tokeniser, TOKENISER_VERSION);
	archive_count(archive, &content->language_length, MAX_LANGUAGE_BYTES);
	archive_bytes(archive, &content->language, content->language_length);
	if (archive_checking(archive))
		archive_require(archive,
						is_valid_utf8((Bytes){content->language, content->language_length}),
						"the language is not text");

	archive_ids(archive, &content->terms);
	archive_require(archive, content->terms.kind == ID_TEXT, "the terms are not text");
	for (uint32_t term = 0; archive_checking(archive) && term < content->terms.count; term++)
		archive_require(archive, is_valid_utf8(ids_get(&content->terms, term).key),
						"a term is not text");
	archive_floats_within(archive, &content->idf, content->terms.count, 1, MAX_IDF);
}

void
archive_content(Archive *archive, Model *model)
{
	Content *content = &model->content;
	uint32_t n_items = model->items.count;
	uint32_t width;

	archive_terms(archive, content);
	archive_count(archive, &content->n_features, MAX_FEATURES);
	archive_floats(archive, &content->feature_means, content->n_features);
	archive_floats(archive, &content->feature_spreads, content->n_features);

	width = content_columns(content);
	archive_count(archive, &content->dimensions, MAX_FACTORS);
	if (content->dimensions > 0)
	{
		uint64_t size = (uint64_t) width * PADDED(content->dimensions);

		archive_floats_within(archive, &content->projection, size, -MAX_ENTRY, MAX_ENTRY);
		archive_matrix_within(archive, &content->descriptions, n_items, width, MAX_ENTRY);
		width = content->dimensions;
	}
	archive_matrix_within(archive, &content->vectors, n_items, width, MAX_ENTRY);

	if (!archive->is_image)
		return;
	archive_matrix(archive, &content->postings, width, n_items);
	if (archive_present(archive, content->cold_postings.starts != NULL))
		archive_matrix(archive, &content->cold_postings, width, n_items);
}

static Status
index_cold_items(Job *job, Model *model)
{
	const Matrix *vectors = &model->content.vectors;
	uint64_t n_entries = 0;
	Matrix cold;

	for (uint32_t item = 0; item < vectors->n_rows; item++)
		n_entries += item_is_cold(model, item) ? matrix_row(vectors, item).count : 0;
	if (n_entries == 0 ||
		matrix_create(job, vectors->n_rows, vectors->n_columns, n_entries, &cold) != JOB_OK)
		return job->status;

	for (uint32_t item = 0; item < vectors->n_rows; item++)
	{
		Row row = matrix_row(vectors, item);
		size_t count = item_is_cold(model, item) ? row.count : 0;

		memcpy(cold.columns + cold.starts[item], row.columns, count * sizeof(uint32_t));
		memcpy(cold.values + cold.starts[item], row.values, count * sizeof(float));
		cold.starts[item + 1] = cold.starts[item] + count;
	}
	matrix_transpose(job, &cold, &model->content.cold_postings);
	matrix_free(job, &cold);
	return job->status;
}

Status
content_prepare(Job *job, Model *model)
{
	Content *content = &model->content;

	/* A search prepares one model many times, and its content does not change. */
	if (content->postings.starts != NULL)
		return job->status;

	if (ids_prepare(job, &content->terms) != JOB_OK || embeddings_prepare(job, model) != JOB_OK ||
		matrix_transpose(job, &content->vectors, &content->postings) != JOB_OK)
		return job->status;
	return index_cold_items(job, model);
}

Bytes
content_term_name(const Content *content, uint32_t column, char buffer[FEATURE_NAME_SIZE])
{
	if (column < content->terms.count)
		return ids_get(&content->terms, column).key;
	return (Bytes){buffer, snprintf(buffer, FEATURE_NAME_SIZE, "features[%u]",
									column - content->terms.count + 1)};
}
