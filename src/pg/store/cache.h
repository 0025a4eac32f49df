/*
 * cache.h
 *		The models that a backend holds ready for scoring.
 *
 * A model that has been found may go at the next call here, unless it is
 * pinned.  Then it stays, whatever is retrained or dropped meanwhile.
 */
#ifndef RECSYS_CACHE_H
#define RECSYS_CACHE_H

#include "lib/ilist.h"

#include "core/model/model.h"
#include "pg/store/store.h"

typedef struct CachedModel
{
	Model model;
	size_t stored_size;			 /* known for a value only */
	bool stores_history;		 /* for serving; user_knn may store it only to find neighbours */
	bool asked_to_store_history; /* by the owner, who thus waives its policies */
	MemoryContext context;		 /* lasts as long as the model */

	/* What its users keep in that context between statements. */
	dlist_head idle;
	int n_idle;
} CachedModel;

/* The version must come from store_current, which is the permission check. */
extern CachedModel *cache_find_version(Oid table, const StoredVersion *version);

/* A bytea in any of its forms.  Bytes that are no model are an error. */
extern CachedModel *cache_find_value(struct varlena *value);

extern void cache_pin(CachedModel *model);
extern void cache_unpin(CachedModel *model);

/* Shrinks the cache to what an idle backend may keep.  Raises no error. */
extern void cache_trim(void);

#endif
