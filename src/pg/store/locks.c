/*
 * locks.c
 *		The locks that order a model's writers, and the builders of its images.
 *
 * They are advisory locks, the only exclusive ones that a standby grants.  The
 * purpose sets them apart from those of SQL, which have 1 or 2 in its place.
 * They do not keep the processes of one parallel query from each other.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/inval.h"

#include "pg/store/locks.h"
#include "pg/store/store.h"

LOCKTAG
lock_tag(LockPurpose purpose, Oid table, const pg_uuid_t *version)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, table,
						 version != NULL ? hash_bytes(version->data, UUID_LEN) : 0, purpose);
	return tag;
}

Oid
lock_for_writing(const char *schema, LOCKTAG *tag)
{
	for (;;)
	{
		Oid table = store_lookup(schema);

		*tag =
			OidIsValid(table) ?
				lock_tag(LOCK_WRITER, table, NULL) :
				lock_tag(LOCK_NAME, hash_bytes((const uint8 *) schema, (int) strlen(schema)), NULL);
		lock_acquire(tag);
		AcceptInvalidationMessages();
		if (store_lookup(schema) == table)
			return table;
		lock_release(tag);
	}
}
