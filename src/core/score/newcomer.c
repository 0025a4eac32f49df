/*
 * newcomer.c
 *		Describes an item that the model has never seen, as training would have.
 */
#include "core/score/newcomer.h"

#include <string.h>

#include "core/score/resemblance.h"

/* Appends bytes to a block, and returns where they are. */
static void *
append(char **end, const void *bytes, size_t size)
{
	*end += size;
	return size > 0 ? memcpy(*end - size, bytes, size) : *end;
}

static Row
append_row(char **end, Row row)
{
	const uint32_t *columns = append(end, row.columns, row.count * sizeof(uint32_t));

	return (Row){row.count, columns, append(end, row.values, row.count * sizeof(float))};
}

static Description *
copy_description(Job *job, Description from, size_t width)
{
	size_t entries = from.vector.count + from.analogues.count;
	Description *copy = job_alloc(
		job, 1, sizeof(Description) + entries * (sizeof(uint32_t) + sizeof(float)) + width);
	char *end = (char *) copy + sizeof(Description);

	if (copy == NULL)
		return NULL;
	copy->analogues = append_row(&end, from.analogues);
	copy->vector = append_row(&end, from.vector);
	copy->embedding = (Coded){append(&end, from.embedding.codes, width), from.embedding.step};
	return copy;
}

Description *
describe_newcomer(Scorer *scorer, const Catalogue *catalogue, Job *job)
{
	const Content *content = &scorer->model->content;
	bool embedded =
		content->embedding_size > 0 && catalogue->embedding_size == content->embedding_size;
	int8_t codes[MAX_EMBEDDING_SIZE];
	Description description = {0};
	Description *copy = NULL;
	FoundAnalogues found;
	Matrix vectors;

	if (vectorise_items(scorer->job, content, catalogue, &vectors) != JOB_OK)
		return NULL;
	description.vector = matrix_row(&vectors, 0);
	if (embedded)
		description.embedding =
			(Coded){codes, embedding_encode(&content->embeddings, catalogue->embeddings,
											catalogue->embedding_size, codes)};
	if (analogues_present(&scorer->model->analogues))
		description.analogues = find_analogues(scorer, description, NO_INDEX, 1, &found);
	if (description_parts(description) > 0 && !job_failed(scorer->job))
		copy = copy_description(job, description, embedded ? content->embeddings.items.width : 0);
	matrix_free(scorer->job, &vectors);
	return copy;
}
