/*
 * worker.c
 *		The background worker that finishes an image for readers that time out.
 *
 * It does what recsys.warm does, and exits.  It has a superuser's rights, but
 * reads only the model's table, directly, and runs nobody's code.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/store/loader.h"
#include "pg/store/locks.h"

extern PGDLLEXPORT void recsys_worker_main(Datum argument);

void
recsys_worker_main(Datum argument)
{
	Oid table = DatumGetObjectId(argument);
	Oid database;
	LOCKTAG presence;

	memcpy(&database, MyBgworkerEntry->bgw_extra, sizeof(Oid));
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);
	SetConfigOption("lock_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE);
#if PG_VERSION_NUM >= 170000
	SetConfigOption("transaction_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE);
#endif
	SetConfigOption("default_transaction_isolation", "read committed", PGC_SUSET, PGC_S_OVERRIDE);

	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	presence = lock_tag(LOCK_WORKER, table, NULL);
	if (lock_if_free(&presence))
	{
		LockRelationOid(table, AccessShareLock);
		if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(table)))
			loader_warm(table);
	}
	PopActiveSnapshot();
	CommitTransactionCommand();
}
