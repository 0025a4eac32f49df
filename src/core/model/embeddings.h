/*
 * embeddings.h
 *		The items' dense vectors from an encoder, at a byte for each number.
 *
 * An encoder's vectors share a direction, which would make all items alike.  So each is
 * centred, and scaled to length 1 again.  They fall into cells, each around a centroid,
 * and a search reads only the cells that are nearest to its query.
 */
#ifndef RECSYS_EMBEDDINGS_H
#define RECSYS_EMBEDDINGS_H

#include "core/data/catalogue.h"
#include "core/kernels/codes.h"
#include "core/model/archive.h"

#define MAX_CELLS 1024

/* step * codes has length 1.  The step is 0 for no vector. */
typedef struct Coded
{
	const int8_t *codes;
	float step;
} Coded;

typedef struct CodeTable
{
	uint32_t width; /* a multiple of CODES_ALIGNMENT */
	char *codes;
	float *steps;
} CodeTable;

typedef struct Embeddings
{
	float *mean; /* as wide as the tables; NULL without embeddings */
	CodeTable items;
	uint32_t n_cells;
	CodeTable centroids;
	uint32_t *cells; /* by item */

	/* Derived: the items that have a vector, by cell; and those of them that are not cold. */
	Matrix members;
	Matrix warm_members;
} Embeddings;

typedef struct Model Model;

extern void archive_embeddings(Archive *archive, Model *model);
extern Status embeddings_prepare(Job *job, Model *model);

/* Centres and rounds a catalogue's embedding of so many numbers, and returns its step. */
extern float embedding_encode(const Embeddings *embeddings, const float *given, uint32_t size,
							  int8_t *codes);

/* The direction of a vector that is as wide as the tables. */
extern Coded round_direction(const float *vector, uint32_t width, int8_t *codes);

/* The query's cosine with each of the listed rows; 0 where either has no vector. */
extern void table_cosines(const CodeTable *table, Coded query, const uint32_t *rows, size_t count,
						  float *cosines);

/* The query's cosine with each centroid. */
extern void centroid_cosines(const Embeddings *embeddings, Coded query, float *cosines);

static inline Coded
table_row(const CodeTable *table, size_t row)
{
	return (Coded) {(const int8_t *) table->codes + row * table->width, table->steps[row]};
}

static inline void
add_coded(float *restrict sum, Coded vector, uint32_t width, float weight)
{
	for (uint32_t i = 0; i < width; i++)
		sum[i] += weight * vector.step * (float) vector.codes[i];
}

#endif
