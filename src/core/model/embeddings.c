/*
 * embeddings.c
 *		Stores the items' embeddings, rounds them, and compares them.
 */
#include "core/model/embeddings.h"

#include <string.h>

#include "core/kernels/basic.h"

#include "core/model/model.h"

#define ROWS_PER_BATCH 256

static void
archive_table(Archive *archive, CodeTable *table, uint32_t n_rows, uint32_t width)
{
	table->width = width;
	archive_bytes(archive, &table->codes, (uint64_t) n_rows * width);
	archive_floats_within(archive, &table->steps, n_rows, 0, 1);
}

void
archive_embeddings(Archive *archive, Model *model)
{
	Content *content = &model->content;
	Embeddings *embeddings = &content->embeddings;
	uint32_t n_items = model->items.count;
	uint32_t width;

	archive_count(archive, &content->embedding_size, MAX_EMBEDDING_SIZE);
	archive_count(archive, &embeddings->n_cells, MAX_CELLS);
	archive_require(archive, content_present(content) && content->embedding_size > 0,
					"its embeddings are out of place");
	width = ROUND_UP(content->embedding_size, CODES_ALIGNMENT);
	archive_floats_within(archive, &embeddings->mean, width, -1, 1);
	archive_table(archive, &embeddings->items, n_items, width);
	archive_table(archive, &embeddings->centroids, embeddings->n_cells, width);
	archive_indexes(archive, &embeddings->cells, n_items, embeddings->n_cells);
	if (!archive->is_image)
		return;
	archive_matrix(archive, &embeddings->members, embeddings->n_cells, n_items);
	archive_matrix(archive, &embeddings->warm_members, embeddings->n_cells, n_items);
}

static void
list_members(Job *job, const Model *model, bool only_warm, Matrix *members)
{
	const Embeddings *embeddings = &model->content.embeddings;
	uint32_t n_items = model->items.count;
	Matrix cells;

	if (matrix_create(job, n_items, embeddings->n_cells, n_items, &cells) != JOB_OK)
		return;
	for (uint32_t item = 0; item < n_items; item++)
	{
		bool belongs =
			embeddings->items.steps[item] > 0 && !(only_warm && item_is_cold(model, item));

		cells.columns[cells.starts[item]] = embeddings->cells[item];
		cells.values[cells.starts[item]] = 1;
		cells.starts[item + 1] = cells.starts[item] + belongs;
	}
	matrix_transpose(job, &cells, members);
	matrix_free(job, &cells);
}

Status
embeddings_prepare(Job *job, Model *model)
{
	Embeddings *embeddings = &model->content.embeddings;

	if (embeddings->mean == NULL)
		return job->status;
	list_members(job, model, false, &embeddings->members);
	list_members(job, model, true, &embeddings->warm_members);
	return job->status;
}

Coded
round_direction(const float *vector, uint32_t width, int8_t *codes)
{
	return (Coded){codes, round_vector(vector, width, EMBEDDING_CODE_LIMIT, codes).step};
}

float
embedding_encode(const Embeddings *embeddings, const float *given, uint32_t size, int8_t *codes)
{
	uint32_t width = embeddings->items.width;
	bool has_vector = basic_kernels()->dot(given, given, PADDED(size)) > 0;
	float centred[MAX_EMBEDDING_SIZE];

	memset(centred, 0, width * sizeof(float));
	for (uint32_t i = 0; i < size && has_vector; i++)
		centred[i] = given[i] - embeddings->mean[i];
	return round_direction(centred, width, codes).step;
}

void
table_cosines(const CodeTable *table, Coded query, const uint32_t *rows, size_t count,
			  float *cosines)
{
	int32_t products[ROWS_PER_BATCH];

	for (size_t first = 0; first < count; first += ROWS_PER_BATCH)
	{
		size_t size = MIN(count - first, ROWS_PER_BATCH);

		code_kernels()->dot_rows(query.codes, (const int8_t *) table->codes, table->width,
								 rows + first, size, products);
		for (size_t k = 0; k < size; k++)
		{
			float cosine = (float) products[k] * (query.step * table->steps[rows[first + k]]);

			cosines[first + k] = MIN(MAX(cosine, -1), 1);
		}
	}
}

void
centroid_cosines(const Embeddings *embeddings, Coded query, float *cosines)
{
	uint32_t cells[MAX_CELLS];

	for (uint32_t cell = 0; cell < embeddings->n_cells; cell++)
		cells[cell] = cell;
	table_cosines(&embeddings->centroids, query, cells, embeddings->n_cells, cosines);
}
