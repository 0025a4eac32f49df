/*
 * loader.h
 *		Gets a version of a managed model into memory, and keeps its images in order.
 */
#ifndef RECSYS_LOADER_H
#define RECSYS_LOADER_H

#include "core/model/model.h"
#include "pg/store/managed.h"
#include "pg/store/mapping.h"

/* Checks and prepares stored bytes.  The model points into them, and into the job. */
extern void loader_decode(Job *job, const char *bytes, size_t size, Model *model);

/* Opens a version in constant time if its image is ready, and otherwise returns NULL. */
extern Mapping *loader_attach(MemoryContext context, Oid table, const StoredVersion *version,
							  Model *model);

/*
 * Opens a version.  The model points into the mapping that is returned, which
 * lasts as long as the context; or for NULL into the job.
 */
extern Mapping *loader_open(MemoryContext context, Job *job, Oid table,
							const StoredVersion *version, Model *model);

/* Checks the image of the version that is served, and builds it if need be. */
extern void loader_warm(Oid table);

/*
 * Readies the image of the version that the caller is about to commit.  The one
 * before stays, for statements that are under way.  bytes may be NULL, or the
 * version's own.
 */
extern void loader_publish(const Managed *managed, const StoredVersion *previous,
						   const char *bytes);

/* Removes the images of models that have been dropped. */
extern void loader_sweep(void);

#endif
