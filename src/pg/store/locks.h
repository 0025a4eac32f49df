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

/* Returns the table that is in the schema once the lock is held, or InvalidOid. */
extern Oid lock_for_writing(const char *schema);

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

#endif
