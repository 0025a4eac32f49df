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
	uint32_t width; /* a multiple of ROW_ALIGNMENT */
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

/* A vector as the kernels take it. */
typedef struct CodeQuery
{
	float step;
	int16_t codes[MAX_EMBEDDING_SIZE];
} CodeQuery;

typedef struct Model Model;

extern void archive_embeddings(Archive *archive, Model *model);
extern Status embeddings_prepare(Job *job, Model *model);

/* Centres and rounds a row of a catalogue's embeddings, and returns its step. */
extern float embedding_encode(const Embeddings *embeddings, const float *given, int8_t *codes);

/* Makes a query of a coded vector, or of the direction of any other. */
extern void query_from_codes(Coded vector, uint32_t width, CodeQuery *query);
extern void query_from_floats(const float *vector, uint32_t width, CodeQuery *query);

/* The query's cosine with each of the listed rows; 0 where either has no vector. */
extern void table_cosines(const CodeTable *table, const CodeQuery *query, const uint32_t *rows,
						  size_t count, float *cosines);

/* The query's cosine with each centroid. */
extern void centroid_cosines(const Embeddings *embeddings, const CodeQuery *query, float *cosines);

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
