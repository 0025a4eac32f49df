/*
 * catalogue.h
 *		What the catalogue says of each item: term counts, raw features and an embedding.
 */
#ifndef RECSYS_CATALOGUE_H
#define RECSYS_CATALOGUE_H

#include "core/base/matrix.h"
#include "core/data/tokeniser.h"

#define MAX_FEATURES 4096
#define MAX_EMBEDDING_SIZE 4096
#define MAX_LANGUAGE_BYTES 127

/* Items are the dataset's.  One that the catalogue lacks has no terms or features. */
typedef struct Catalogue
{
	uint32_t n_listed; /* the items that it has */

	Ids terms;	   /* stems, bigrams and tags */
	Matrix counts; /* items by terms: how often each occurs */

	/* As given: items x n_features, unpadded, with NAN for a missing one. */
	uint32_t n_features;
	float *features; /* NULL when n_features is 0 */

	/* items x PADDED(embedding_size), each of length 1, or zeros for an item without one. */
	uint32_t embedding_size; /* 0 if no item has one */
	float *embeddings;		 /* NULL then */

	const char *language; /* the name of the stemmer */
} Catalogue;

/*
 * The host's stemmer visits the terms that stand for a word: none for a stop
 * word, and several for a compound.  It is asked once about each word, and need
 * not return, provided that the job is destroyed later.
 */
typedef struct Stemmer
{
	const char *language;
	void (*stem)(void *host, Bytes word, TokenVisitor visit, void *argument);
	void *host;
} Stemmer;

typedef struct CatalogueBuilder CatalogueBuilder;

/*
 * Without a stemmer each word is its own term.  If known_terms is not NULL,
 * these prepared ids become the catalogue's terms, and others are dropped.
 */
extern CatalogueBuilder *catalogue_begin(Job *job, const Stemmer *stemmer, const Ids *known_terms);

/*
 * Starts a row for the item with this arrival number (see dataset_list_item),
 * which the next calls describe.  Where an item has several rows, each term's
 * count and each feature is the largest that any of them gives, and its embedding
 * is the direction of their mean.  Failure is reported through the job.
 */
extern void catalogue_add_row(CatalogueBuilder *builder, uint32_t item);
extern void catalogue_add_text(CatalogueBuilder *builder, Bytes text);
extern void catalogue_add_tag(CatalogueBuilder *builder, Bytes tag);

/* The count is the same in every call.  A feature is within MAX_VALUE, or NAN. */
extern void catalogue_add_features(CatalogueBuilder *builder, const float *features,
								   uint32_t count);

/* The size is the same in every call, and the numbers are finite. */
extern void catalogue_add_embedding(CatalogueBuilder *builder, const double *numbers,
									uint32_t size);

/*
 * item_indexes is dataset_finish's, or NULL if arrival numbers are indexes.
 * Consumes the builder, unless it has known terms: then it is left empty, and
 * remembers its stems.
 */
extern Status catalogue_finish(CatalogueBuilder *builder, const uint32_t *item_indexes,
							   uint32_t n_items, Catalogue *catalogue);

/* Frees the counts, the features and the embeddings. */
extern void catalogue_free_items(Job *job, Catalogue *catalogue);

#endif
