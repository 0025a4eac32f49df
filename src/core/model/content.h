/*
 * content.h
 *		The content form: each item as a unit vector of terms and features.
 *
 * An item's description has a column for each term, and then one for each
 * feature.  Its vector is the description itself, or under latent semantic
 * analysis the description's projection, scaled to length 1.
 */
#ifndef RECSYS_CONTENT_H
#define RECSYS_CONTENT_H

#include "core/model/embeddings.h"

/* Room for the name of any feature. */
#define FEATURE_NAME_SIZE 32

typedef struct Content
{
	Matrix vectors; /* by item; starts is NULL without content */

	/* How text becomes terms. */
	uint32_t tokeniser;
	uint32_t language_length;
	char *language; /* not terminated */

	Ids terms;
	float *idf; /* by term */

	/* A feature's column holds (feature - mean) / spread, or 0 for a spread of 0. */
	uint32_t n_features;
	float *feature_means;
	float *feature_spreads;

	/* Latent semantic analysis, if dimensions is above 0. */
	uint32_t dimensions;
	float *projection;	 /* columns x PADDED(dimensions) */
	Matrix descriptions; /* by item; they let explanations name terms */

	/* With embeddings alone, the vectors have no columns. */
	uint32_t embedding_size; /* 0 without them */
	Embeddings embeddings;

	/* Derived: the transpose of all vectors, and of the cold items' alone. */
	Matrix postings;
	Matrix cold_postings; /* starts is NULL if they have no entries */
} Content;

typedef struct Model Model;

extern void archive_content(Archive *archive, Model *model);
extern Status content_prepare(Job *job, Model *model);

/* The UTF-8 name for the index of a REASON_TERM: a term, or such as "features[2]". */
extern Bytes content_term_name(const Content *content, uint32_t column,
							   char buffer[FEATURE_NAME_SIZE]);

static inline bool
content_present(const Content *content)
{
	return content->vectors.starts != NULL;
}

/* The number of columns in a description. */
static inline uint32_t
content_columns(const Content *content)
{
	return content->terms.count + content->n_features;
}

#endif
