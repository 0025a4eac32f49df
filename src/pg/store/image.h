/*
 * image.h
 *		The files through which backends share one copy of a model.
 *
 * Nothing here raises an error: a caller that gets no mapping keeps the model
 * in its own memory.
 */
#ifndef RECSYS_IMAGE_H
#define RECSYS_IMAGE_H

#include "utils/uuid.h"

/* A read-only mapping; start is NULL for none. */
typedef struct Image
{
	char *start;
	size_t size;
} Image;

/* The image that some backend has written for a version of a model. */
extern Image image_attach(Oid table, const pg_uuid_t *version);

/* Writes and maps an image.  No other backend may be writing the same one. */
extern Image image_publish(Oid table, const pg_uuid_t *version, const char *bytes, size_t size);

extern void image_detach(Image *image);

/* Unlinks a model's files.  Mappings of them stay valid. */
extern void image_remove_all(Oid table);

#endif
