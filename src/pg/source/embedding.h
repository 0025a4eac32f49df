/*
 * embedding.h
 *		Reads the column "embedding" of items.
 */
#ifndef RECSYS_SOURCE_EMBEDDING_H
#define RECSYS_SOURCE_EMBEDDING_H

#include "fmgr.h"

#include "core/data/catalogue.h"

typedef struct EmbeddingReader
{
	Oid element;   /* the base type of the array's elements */
	FmgrInfo cast; /* to real[]; its fn_oid is InvalidOid for an array */
	int size;	   /* 0 until the first embedding sets it */
	bool serving;  /* the size is a model's, and a bad embedding is only a warning */

	/* Names the current item. */
	char *(*item_name)(void *argument);
	void *argument;
} EmbeddingReader;

/* Sets element and cast.  A type that cannot hold an embedding is an error. */
extern void embedding_find_type(EmbeddingReader *reader, Oid type);

/* Adds a value that is not NULL to the builder's current row. */
extern void embedding_read(EmbeddingReader *reader, Datum value, CatalogueBuilder *builder);

#endif
