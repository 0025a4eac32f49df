/*
 * embeddings.c
 *		Collects embeddings, in any order, into one unit vector for each item.
 *
 * They can be most of what training holds, so there is only ever one copy: the
 * vectors are stored as they arrive, and then moved to their items' rows.
 */
#include "core/data/embeddings.h"

#include <math.h>
#include <string.h>

#include "core/base/dispatch.h"
#include "core/data/catalogue.h"

/* Sums of whole numbers up to this are exact in a double, and so the same in any order. */
#define FIXED_POINT 0x1p28

static float *
pile_vector(const EmbeddingPile *pile, size_t row)
{
	return pile->vectors + row * PADDED(pile->size);
}

static bool
pile_resize(Job *job, EmbeddingPile *pile, size_t capacity)
{
	float *vectors = job_resize(job, pile->vectors, capacity, PADDED(pile->size) * sizeof(float));
	uint32_t *items = job_resize(job, pile->items, capacity, sizeof(uint32_t));

	if (job_failed(job))
		return false;
	*pile = (EmbeddingPile){pile->size, pile->count, capacity, vectors, items};
	return true;
}

static double
sum_squares(const double *numbers, uint32_t size, double factor)
{
	double sum = 0;

	for (uint32_t i = 0; i < size; i++)
		sum += (numbers[i] * factor) * (numbers[i] * factor);
	return sum;
}

/* Fills a padded vector.  Returns false if it is all zeros. */
static bool
scale_to_unit(const double *numbers, uint32_t size, float *vector)
{
	double factor = 1;
	double squares = sum_squares(numbers, size, factor);
	double scale;

	/* Squares may have overflowed or vanished. */
	if (squares < 1e-200 || squares > 1e200)
	{
		factor = squares < 1 ? 0x1p600 : 0x1p-600;
		squares = sum_squares(numbers, size, factor);
	}
	scale = squares > 0 ? 1 / sqrt(squares) : 0;
	for (uint32_t i = 0; i < size; i++)
		vector[i] = (float) (numbers[i] * factor * scale);
	memset(vector + size, 0, (PADDED(size) - size) * sizeof(float));
	return squares > 0;
}

void
embeddings_add(Job *job, EmbeddingPile *pile, uint32_t item, const double *numbers, uint32_t size)
{
	ASSERT(size > 0 && size <= MAX_EMBEDDING_SIZE && (pile->size == 0 || pile->size == size));
	pile->size = size;
	if (pile->count == pile->capacity && !pile_resize(job, pile, 1 + pile->count * 5 / 4))
		return;
	if (scale_to_unit(numbers, size, pile_vector(pile, pile->count)))
		pile->items[pile->count++] = item;
}

/* The first vector of a chain becomes the direction of their mean, and the others have no item. */
static void
merge_chain(Job *job, EmbeddingPile *pile, const uint32_t *next, uint32_t first)
{
	double sums[MAX_EMBEDDING_SIZE] = {0};

	for (uint32_t row = first; row != NO_INDEX && job_poll(job) == JOB_OK; row = next[row])
	{
		const float *vector = pile_vector(pile, row);

		for (uint32_t i = 0; i < pile->size; i++)
			sums[i] += rint(vector[i] * FIXED_POINT);
		if (row != first)
			pile->items[row] = NO_INDEX;
	}
	scale_to_unit(sums, pile->size, pile_vector(pile, first));
}

static void
merge_repeats(Job *job, EmbeddingPile *pile, uint32_t n_items)
{
	uint32_t *first = NEW(job, uint32_t, n_items);
	uint32_t *next = NEW(job, uint32_t, pile->count);

	if (job_failed(job))
		return;
	memset(first, 0xFF, n_items * sizeof(uint32_t));
	for (size_t row = 0; row < pile->count; row++)
	{
		next[row] = first[pile->items[row]];
		first[pile->items[row]] = row;
	}
	for (uint32_t item = 0; item < n_items && !job_failed(job); item++)
	{
		if (first[item] != NO_INDEX && next[first[item]] != NO_INDEX)
			merge_chain(job, pile, next, first[item]);
	}
	job_free(job, first);
	job_free(job, next);
}

/* Each swap takes one vector to its item's row, where it stays. */
static void
move_to_items(Job *job, EmbeddingPile *pile)
{
	size_t bytes = PADDED(pile->size) * sizeof(float);
	float spare[MAX_EMBEDDING_SIZE];

	for (size_t row = 0; row < pile->count; row++)
	{
		while (pile->items[row] != NO_INDEX && pile->items[row] != row && job_poll(job) == JOB_OK)
		{
			uint32_t item = pile->items[row];

			memcpy(spare, pile_vector(pile, item), bytes);
			memcpy(pile_vector(pile, item), pile_vector(pile, row), bytes);
			memcpy(pile_vector(pile, row), spare, bytes);
			pile->items[row] = pile->items[item];
			pile->items[item] = item;
		}
	}
	for (size_t row = 0; row < pile->capacity && job_poll(job) == JOB_OK; row++)
	{
		if (pile->items[row] == NO_INDEX)
			memset(pile_vector(pile, row), 0, bytes);
	}
}

float *
embeddings_finish(Job *job, EmbeddingPile *pile, const uint32_t *item_indexes, uint32_t n_items)
{
	float *vectors = NULL;

	if (pile->count > 0 && pile_resize(job, pile, MAX(pile->count, n_items)))
	{
		for (size_t row = 0; item_indexes != NULL && row < pile->count; row++)
			pile->items[row] = item_indexes[pile->items[row]];
		for (size_t row = pile->count; row < pile->capacity; row++)
			pile->items[row] = NO_INDEX;
		merge_repeats(job, pile, n_items);
		move_to_items(job, pile);
		if (pile_resize(job, pile, n_items))
			vectors = pile->vectors;
	}
	else if (!job_failed(job))
		job_free(job, pile->vectors);
	if (!job_failed(job))
		job_free(job, pile->items);
	*pile = (EmbeddingPile){0};
	return vectors;
}
