/*
 * resemblance.c
 *		How alike two descriptions are, and which embeddings lie near one.
 */
#include "core/score/resemblance.h"

#include "core/base/sort.h"
#include "core/score/signals.h"

#define ITEMS_PER_BATCH 128

void
embedding_add_cosines(const Scorer *scorer, Coded query, float factor, const uint32_t *items,
					  uint32_t count, float *sums, size_t stride)
{
	const Model *model = scorer->model;
	const CodeTable *table = &model->content.embeddings.items;

	for (uint32_t first = 0, end = 0; first < count && query.step > 0; first = end)
	{
		float cosines[ITEMS_PER_BATCH];

		while (end < MIN(count, first + ITEMS_PER_BATCH) && model_has_item(model, items[end]))
			end++;
		if (end > first)
			table_cosines(table, query, items + first, end - first, cosines);
		else
		{
			Coded own = item_description(scorer, items[end++]).embedding;

			if (own.step == 0)
				continue;
			table_cosines(&(CodeTable){table->width, (char *) own.codes, &own.step}, query,
						  &(uint32_t){0}, 1, cosines);
		}
		for (uint32_t k = first; k < end; k++)
			sums[k * stride] += factor * cosines[k - first];
	}
}

void
measure_resemblance(Scorer *scorer, Description description, const uint32_t *items, uint32_t count,
					float *resemblances)
{
	float share = 1 / (float) MAX(description_parts(description), 1);

	memset(resemblances, 0, count * sizeof(float));
	content_add_cosines(scorer, description.vector, items, count, resemblances, 1);
	embedding_add_cosines(scorer, description.embedding, 1, items, count, resemblances, 1);
	for (uint32_t k = 0; k < count; k++)
		resemblances[k] *= share;
}

uint32_t
embedding_candidates(const Model *model, Coded query, bool only_warm, uint32_t most,
					 uint32_t *items)
{
	const Embeddings *embeddings = &model->content.embeddings;
	float cosines[MAX_CELLS];
	uint64_t words[2 * MAX_CELLS];
	uint32_t count = 0;

	centroid_cosines(embeddings, query, cosines);
	for (uint32_t cell = 0; cell < embeddings->n_cells; cell++)
		words[cell] = SORT_WORD(~float_key(cosines[cell]), cell);
	sort_words(words, words + MAX_CELLS, embeddings->n_cells);
	for (uint32_t k = 0; k < embeddings->n_cells && count < most; k++)
	{
		Row members = matrix_row(only_warm ? &embeddings->warm_members : &embeddings->members,
								 WORD_INDEX(words[k]));
		uint32_t taken = MIN(members.count, most - count);

		memcpy(items + count, members.columns, taken * sizeof(uint32_t));
		count += taken;
	}
	return count;
}
