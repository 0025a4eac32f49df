/*
 * locks.h
 *		The locks that order a model's writers, and the builders of its images.
 */
#ifndef RECSYS_LOCKS_H
#define RECSYS_LOCKS_H

#include "storage/lock.h"
#include "utils/uuid.h"

typedef enum LockPurpose
{
	LOCK_WRITER = 0x7273, /* changes the model, until its transaction ends */
	LOCK_NAME,			  /* the same for a model that has no table yet */
	LOCK_BUILDER,		  /* builds or checks the image of one version */
	LOCK_WORKER			  /* is the background worker for the model's image */
} LockPurpose;

/* The version is NULL, except for LOCK_BUILDER. */
extern LOCKTAG lock_tag(LockPurpose purpose, Oid table, const pg_uuid_t *version);

/* Returns the table that is in the schema once the lock is held, or InvalidOid.  Sets the tag. */
extern Oid lock_for_writing(const char *schema, LOCKTAG *tag);

/* Takes the lock if nobody else has it. */
static inline bool
lock_if_free(const LOCKTAG *tag)
{
	return LockAcquire(tag, ExclusiveLock, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

static inline void
lock_acquire(const LOCKTAG *tag)
{
	(void) LockAcquire(tag, ExclusiveLock, false, false);
}

static inline void
lock_release(const LOCKTAG *tag)
{
	LockRelease(tag, ExclusiveLock, false);
}

#if PG_VERSION_NUM >= 170000
#define lock_is_held(tag) LockHeldByMe(tag, ExclusiveLock, false)
#else
#define lock_is_held(tag) LockHeldByMe(tag, ExclusiveLock)
#endif

#endif
