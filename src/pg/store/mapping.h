/*
 * mapping.h
 *		A file in memory, which an idle backend lets go once the file is deleted.
 */
#ifndef RECSYS_MAPPING_H
#define RECSYS_MAPPING_H

#include <sys/stat.h>

#include "lib/ilist.h"

typedef struct Mapping
{
	const char *start;	/* read-only; NULL once it has been let go */
	struct stat status; /* of the file when it was mapped */
	char *path;
	dlist_node link;
	MemoryContextCallback cleanup;
} Mapping;

/*
 * Maps a file until the context ends, and acquires the mapping.  NULL if the
 * system refuses.
 */
extern Mapping *mapping_create(MemoryContext context, const char *path);

/*
 * Keeps the bytes readable until the end of the transaction.  False if they
 * have been let go, or the file has been written to or replaced.
 */
extern bool mapping_acquire(const Mapping *mapping);

#endif
