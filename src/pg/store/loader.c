/*
 * loader.c
 *		Gets a version of a managed model into memory, and keeps its images in order.
 *
 * Training builds a version's image before it commits, so a reader only maps
 * it.  On a standby, or after damage, the first reader to miss the image builds
 * it, under a lock for which the others wait.  It also has a background worker
 * queue for that lock, in case a timeout stops it short.
 *
 * While a model exists, only the holder of its writer's lock removes its files,
 * since no other can see which versions a writer has yet to commit.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "core/model/format.h"
#include "pg/common/backend.h"
#include "pg/store/image.h"
#include "pg/store/loader.h"
#include "pg/store/locks.h"

/* A model that is stored in fewer bytes loads faster than a file is worth. */
#define SMALL_MODEL_BYTES ((size_t) 128 << 10)

/* The tables for which this backend began an image and was stopped, and has found none since. */
static List *interrupted = NIL;

void
loader_decode(Job *job, const char *bytes, size_t size, Model *model)
{
	if (model_decode(job, bytes, size, LAYOUT_STORED, model) == JOB_OK &&
		model_prepare(job, model) == JOB_OK)
		model_index_owners(job, model);
	backend_check(job);
}

static void
load_from_table(Job *job, Oid table, const StoredVersion *version, Model *model)
{
	size_t size;
	const char *bytes = store_load(job, table, version, &size);

	loader_decode(job, bytes, size, model);
}

static void
write_image(Job *job, Oid table, const StoredVersion *version, const Model *model)
{
	size_t size;
	char *bytes = model_encode(job, model, LAYOUT_IMAGE, &size);

	backend_check(job);
	image_write(table, &version->id, bytes, size);
	job_free(job, bytes);
}

static bool
is_served(Oid table, const StoredVersion *version)
{
	StoredVersion served = store_latest(table);

	return uuids_equal(&served.id, &version->id);
}

static bool
table_exists(Oid table)
{
	return SearchSysCacheExists1(RELOID, ObjectIdGetDatum(table));
}

/* A table that is yet to be committed is invisible too, but its maker has it locked. */
void
loader_sweep(void)
{
	ListCell *cell;

	foreach(cell, image_tables())
	{
		Oid table = lfirst_oid(cell);

		if (table_exists(table) || !ConditionalLockRelationOid(table, AccessShareLock))
			continue;
		if (!table_exists(table))
			image_remove(table, NULL, NULL);
		UnlockRelationOid(table, AccessShareLock);
	}
}

/* Where versions arrive by replication, no training clears up after them. */
static void
remove_other_versions(Oid table, const StoredVersion *version)
{
	LOCKTAG writer = lock_tag(LOCK_WRITER, table, NULL);

	if (!list_member_oid(image_tables(), table) || !lock_if_free(&writer))
		return;
	if (is_served(table, version))
		image_remove(table, &version->id, NULL);
	lock_release(&writer);
}

/*
 * Checks the image, or else loads the model and writes it; returns true if the
 * model was loaded.  A version that only an old snapshot is served gets no file.
 */
static bool
check_or_build(Job *job, Oid table, const StoredVersion *version, Model *model)
{
	ASSERT(lock_is_held((LOCKTAG[]){lock_tag(LOCK_BUILDER, table, &version->id)}));
	if (image_check(table, &version->id))
		return false;
	load_from_table(job, table, version, model);
	if (is_served(table, version))
	{
		remove_other_versions(table, version);
		write_image(job, table, version, model);
	}
	return true;
}

/* Starts one for a model, unless it has one.  False if the server has none to spare. */
static bool
start_worker(Oid table)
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

/*
 * Readers with short timeouts would each begin and never finish.  If no worker
 * can be had, or the last one was of no help, this reader finishes before it
 * heeds a cancellation.
 */
static bool
build_for_reader(Job *job, Oid table, const StoredVersion *version, Model *model)
{
	bool must_finish = list_member_oid(interrupted, table) || !start_worker(table);
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	bool loaded;

	interrupted = list_append_unique_oid(interrupted, table);
	MemoryContextSwitchTo(caller);

	if (must_finish)
		HOLD_CANCEL_INTERRUPTS();
	loaded = check_or_build(job, table, version, model);
	if (must_finish)
		RESUME_CANCEL_INTERRUPTS();
	return loaded;
}

Mapping *
loader_attach(MemoryContext context, Oid table, const StoredVersion *version, Model *model)
{
	Mapping *image = image_attach(context, table, &version->id);
	Job *job = image != NULL ? job_create(1, NULL, NULL) : NULL;
	Model mapped;
	bool opened = job != NULL && model_decode(job, image->start, IMAGE_SIZE(image), LAYOUT_IMAGE,
											  &mapped) == JOB_OK;

	job_destroy(job);
	if (!opened)
		return NULL;
	*model = mapped;
	return image;
}

Mapping *
loader_open(MemoryContext context, Job *job, Oid table, const StoredVersion *version, Model *model)
{
	Mapping *image = loader_attach(context, table, version, model);
	LOCKTAG builder = lock_tag(LOCK_BUILDER, table, &version->id);
	JobMark empty = job_mark(job);
	bool loaded = false;

	/* No event trigger fires for a DROP that is replayed. */
	if (RecoveryInProgress())
		loader_sweep();

	if (image == NULL && store_size(table, version) < SMALL_MODEL_BYTES)
		remove_other_versions(table, version);
	else if (image == NULL)
	{
		lock_acquire(&builder);
		image = loader_attach(context, table, version, model);
		if (image == NULL)
		{
			loaded = build_for_reader(job, table, version, model);
			image = loader_attach(context, table, version, model);
		}
		lock_release(&builder);
	}
	interrupted = list_delete_oid(interrupted, table);

	if (image != NULL)
		job_release(job, empty);
	else if (!loaded)
		load_from_table(job, table, version, model);
	return image;
}

void
loader_warm(Oid table)
{
	StoredVersion version = store_latest(table);
	LOCKTAG builder = lock_tag(LOCK_BUILDER, table, &version.id);
	Model model;

	loader_sweep();
	if (version.number == 0 || store_size(table, &version) < SMALL_MODEL_BYTES)
		return;
	lock_acquire(&builder);
	check_or_build(backend_exempt_job(CurrentMemoryContext), table, &version, &model);
	lock_release(&builder);
}

void
loader_publish(const Managed *managed, const StoredVersion *previous, const char *bytes)
{
	Oid table = managed->table;
	StoredVersion version = store_latest(table);
	size_t size = store_size(table, &version);
	Job *job = backend_exempt_job(CurrentMemoryContext);
	Model model;

	ASSERT(lock_is_held(&managed->lock));
	loader_sweep();
	image_remove(table, &version.id, size < SMALL_MODEL_BYTES ? NULL : &previous->id);
	if (size < SMALL_MODEL_BYTES || image_check(table, &version.id))
		return;
	loader_decode(job, bytes != NULL ? bytes : store_load(job, table, &version, &size), size,
				  &model);
	if (!uuids_equal(&version.id, &previous->id))
		image_remove_on_abort(table, &version.id);
	write_image(job, table, &version, &model);
	job_release(job, 0);
}
