/*
 * format.h
 *		Models as bytes.
 *
 * The stored form goes into a bytea, outlives releases, and is untrusted.  The
 * image adds the derived fields; it is what backends map from the cache, is
 * private to one build, and opens in constant time.
 *
 * Buffers are aligned to 64 bytes, as job_alloc's and mmap's are.  An opened
 * model points into its buffer, and never writes to it.
 */
#ifndef RECSYS_FORMAT_H
#define RECSYS_FORMAT_H

#include "core/model/model.h"

#define FORMAT_VERSION 1
#define FORMAT_HEADER_SIZE 64

typedef enum Layout
{
	LAYOUT_STORED,
	LAYOUT_IMAGE /* of a prepared model */
} Layout;

/* Returns a buffer of the job's, or NULL if the job failed. */
extern char *model_encode(Job *job, const Model *model, Layout layout, size_t *size);

/* A stored model is checked in full, and still needs model_prepare. */
extern Status model_decode(Job *job, const char *buffer, size_t size, Layout layout, Model *model);

/* Sets the size and checksum in the header of stored bytes. */
extern void model_seal(char *buffer, size_t size);

#endif
