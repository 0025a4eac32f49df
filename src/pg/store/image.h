/*
 * image.h
 *		The files through which backends share one copy of a model.
 *
 * Trouble with a file is no error: a caller that gets no mapping keeps the
 * model in its own memory.
 */
#ifndef RECSYS_IMAGE_H
#define RECSYS_IMAGE_H

#include "nodes/pg_list.h"
#include "utils/uuid.h"

#include "pg/store/mapping.h"

/* An image is followed by its checksum. */
#define IMAGE_SIZE(mapping) ((size_t) (mapping)->status.st_size - sizeof(uint32))

/* Maps the image of a version, if it has been written or checked and has not changed since. */
extern Mapping *image_attach(MemoryContext context, Oid table, const pg_uuid_t *version);

/* Reads the whole of an image, and returns whether it is there and sound. */
extern bool image_check(Oid table, const pg_uuid_t *version);

extern bool image_write(Oid table, const pg_uuid_t *version, const char *bytes, size_t size);

/* The OIDs of the tables of this database that have images. */
extern List *image_tables(void);

/* Unlinks a model's files, but for those of up to two versions.  Mappings stay valid. */
extern void image_remove(Oid table, const pg_uuid_t *kept, const pg_uuid_t *also_kept);

/* Unlinks the files of a version if the current transaction aborts. */
extern void image_remove_on_abort(Oid table, const pg_uuid_t *version);

#endif
