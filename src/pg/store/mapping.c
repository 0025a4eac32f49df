/*
 * mapping.c
 *		A file in memory, which an idle backend lets go once the file is deleted.
 *
 * A mapping keeps a deleted file's contents, and its room on the disk, for as
 * long as a pooled connection may sit idle.  An idle backend runs no code but
 * signal handlers, so a timeout does the looking.  It calls only stat and
 * munmap, and only while no transaction has acquired a mapping.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "access/xact.h"
#include "port/atomics.h"
#include "storage/fd.h"
#include "utils/memutils.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "core/base/job.h"
#include "pg/store/mapping.h"

#define MILLISECONDS_BETWEEN_CHECKS 1000

static dlist_head mappings = DLIST_STATIC_INIT(mappings);
static volatile sig_atomic_t in_use = false; /* keeps the handler out of the list */
static TimeoutId timeout = MAX_TIMEOUTS;
static MemoryContextCallback after_failure; /* has a function only while it is registered */

static bool
is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
		   a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static void
unmap(Mapping *mapping)
{
	if (mapping->start != NULL)
		munmap(unconstify(char *, mapping->start), mapping->status.st_size);
	mapping->start = NULL;
}

/* A signal handler. */
static void
release_deleted(void)
{
	int saved_errno = errno;
	dlist_iter iterator;

	if (in_use)
		return;
	dlist_foreach(iterator, &mappings)
	{
		Mapping *mapping = dlist_container(Mapping, link, iterator.cur);
		struct stat now;

		if (mapping->start != NULL &&
			(stat(mapping->path, &now) != 0 || !is_same_file(&now, &mapping->status)))
			unmap(mapping);
	}
	errno = saved_errno;
}

static void
schedule_checks(void)
{
	if (!dlist_is_empty(&mappings) && !get_timeout_active(timeout))
		enable_timeout_every(
			timeout,
			TimestampTzPlusMilliseconds(GetCurrentTimestamp(), MILLISECONDS_BETWEEN_CHECKS),
			MILLISECONDS_BETWEEN_CHECKS);
}

static void
end_failed_transaction(void *argument)
{
	after_failure.func = NULL;
	schedule_checks();
}

/*
 * An error cancels every timeout, so this one is renewed after each transaction.
 * A failed one can have more errors, until its memory context goes.
 */
static void
end_transaction(XactEvent event, void *argument)
{
	if (event != XACT_EVENT_COMMIT && event != XACT_EVENT_ABORT && event != XACT_EVENT_PREPARE)
		return;
	in_use = false;
	schedule_checks();
	if (event == XACT_EVENT_ABORT && after_failure.func == NULL && TopTransactionContext != NULL)
	{
		after_failure.func = end_failed_transaction;
		MemoryContextRegisterResetCallback(TopTransactionContext, &after_failure);
	}
}

/* Memory contexts also go after the end of a transaction. */
static void
destroy_mapping(void *argument)
{
	Mapping *mapping = argument;
	bool was_in_use = in_use;

	in_use = true;
	pg_compiler_barrier();
	unmap(mapping);
	dlist_delete(&mapping->link);
	pg_compiler_barrier();
	in_use = was_in_use;
	if (dlist_is_empty(&mappings))
		disable_timeout(timeout, false);
}

Mapping *
mapping_create(MemoryContext context, const char *path)
{
	Mapping *mapping = MemoryContextAllocZero(context, sizeof(Mapping));
	void *start = MAP_FAILED;
	int file;

	if (timeout == MAX_TIMEOUTS)
	{
		timeout = RegisterTimeout(USER_TIMEOUT, release_deleted);
		RegisterXactCallback(end_transaction, NULL);
	}
	mapping->path = MemoryContextStrdup(context, path);
	file = OpenTransientFile(path, O_RDONLY | PG_BINARY);
	if (file < 0)
		return NULL;
	if (fstat(file, &mapping->status) == 0)
		start = mmap(NULL, mapping->status.st_size, PROT_READ, MAP_SHARED, file, 0);
	CloseTransientFile(file);
	if (start == MAP_FAILED)
		return NULL;

	in_use = true;
	pg_compiler_barrier();
	mapping->start = start;
	dlist_push_head(&mappings, &mapping->link);
	mapping->cleanup = (MemoryContextCallback){.func = destroy_mapping, .arg = mapping};
	MemoryContextRegisterResetCallback(context, &mapping->cleanup);
	return mapping;
}

/* Nothing can write to a file that has been deleted. */
bool
mapping_acquire(const Mapping *mapping)
{
	struct stat now;

	ASSERT(IsTransactionState());
	in_use = true;
	pg_compiler_barrier();
	return mapping->start != NULL &&
		   (stat(mapping->path, &now) != 0 || is_same_file(&now, &mapping->status));
}
