/*
 * embeddings.h
 *		Collects embeddings, in any order, into one unit vector for each item.
 */
#ifndef RECSYS_DATA_EMBEDDINGS_H
#define RECSYS_DATA_EMBEDDINGS_H

#include "core/base/job.h"

/* Starts as zeros. */
typedef struct EmbeddingPile
{
	uint32_t size;
	size_t count;
	size_t capacity;
	float *vectors;	 /* capacity x PADDED(size) */
	uint32_t *items; /* by vector */
} EmbeddingPile;

/* The numbers are finite, and as many in every call.  All zeros are no embedding. */
extern void embeddings_add(Job *job, EmbeddingPile *pile, uint32_t item, const double *numbers,
						   uint32_t size);

/*
 * Returns n_items x PADDED(size), or NULL if there was no embedding, and leaves
 * the pile as it started.  item_indexes renumbers the items, unless it is NULL.
 */
extern float *embeddings_finish(Job *job, EmbeddingPile *pile, const uint32_t *item_indexes,
								uint32_t n_items);

#endif
