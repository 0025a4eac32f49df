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
#include "pg/store/worker.h"

extern PGDLLEXPORT void recsys_worker_main(Datum argument);

bool
worker_start(Oid table)
{
	LOCKTAG presence = lock_tag(LOCK_WORKER, table, NULL);
	BackgroundWorker worker = {
		.bgw_name = "recsys cache builder",
		.bgw_type = "recsys cache builder",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "recsys",
		.bgw_function_name = "recsys_worker_main",
		.bgw_main_arg = ObjectIdGetDatum(table),
	};

	if (!lock_if_free(&presence))
		return true;
	lock_release(&presence);
	memcpy(worker.bgw_extra, &MyDatabaseId, sizeof(Oid));
	return RegisterDynamicBackgroundWorker(&worker, NULL);
}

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
