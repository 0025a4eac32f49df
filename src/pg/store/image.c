/*
 * image.c
 *		The files through which backends share one copy of a model.
 *
 * An image and its link are named
 *
 *		base/<database>/pgsql_tmp/recsys.<table>.<version>.<build>
 *		base/pgsql_tmp/pgsql_tmp_recsys.<database>.<table>.<version>.<build>
 *
 * Backups skip both folders, and DROP DATABASE takes the first.  An image gets
 * its name by a rename once it is whole, and never changes afterwards.
 * Unlinking is always safe: the pages last as long as a mapping, and the next
 * backend that misses the file writes it again.
 *
 * Scorers trust an image, so a damaged one must not be mapped; yet reading all
 * of it would make each connection's first call slow.  The link says that its
 * checksum was right when the link was made.  A later write to the image makes
 * that the newer of the two, and a restart or a crash removes the link.  So an
 * image need not be synced.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/transam.h"
#include "access/xact.h"
#include "catalog/pg_tablespace_d.h"
#include "common/file_utils.h"
#include "miscadmin.h"
#include "port/pg_crc32c.h"
#include "storage/fd.h"
#include "storage/procarray.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/store/image.h"

#define IMAGE_PREFIX "recsys."
#define LINK_PREFIX PG_TEMP_FILE_PREFIX "_recsys."
#define UNFINISHED_SUFFIX ".part"

/* What is summed and written, or read and summed, at a time.  It stays in the CPU's cache. */
#define STEP ((size_t) 256 << 10)

/*
 * The Makefile's checksum of this library's code.  An image is private to one
 * build, and the library can be replaced under a running server.
 */
extern const unsigned recsys_build_number;

typedef struct Paths
{
	char image[MAXPGPATH];
	char link[MAXPGPATH];
} Paths;

typedef struct Uncommitted
{
	MemoryContextCallback callback;
	TransactionId transaction;
	Paths paths;
} Uncommitted;

static char *
image_folder(void)
{
	return psprintf("%s/" PG_TEMP_FILES_DIR, DatabasePath);
}

static char *
link_folder(void)
{
	char *path = palloc(MAXPGPATH);

	TempTablespacePath(path, DEFAULTTABLESPACE_OID);
	return path;
}

/* How the names of a version's images begin, whatever the build. */
static char *
version_prefix(Oid table, const pg_uuid_t *version)
{
	char digits[2 * UUID_LEN + 1] = {0};

	hex_encode((const char *) version->data, UUID_LEN, digits);
	return psprintf(IMAGE_PREFIX "%u.%s.", table, digits);
}

static void
paths_of_name(const char *name, Paths *paths)
{
	snprintf(paths->image, MAXPGPATH, "%s/%s", image_folder(), name);
	snprintf(paths->link, MAXPGPATH, "%s/" LINK_PREFIX "%u.%s", link_folder(), MyDatabaseId,
			 name + strlen(IMAGE_PREFIX));
}

static void
paths_of_version(Oid table, const pg_uuid_t *version, Paths *paths)
{
	paths_of_name(psprintf("%s%08x", version_prefix(table, version), recsys_build_number), paths);
}

static void
remove_paths(const Paths *paths)
{
	unlink(paths->link);
	unlink(paths->image);
}

static bool
starts_with(const char *name, const char *prefix)
{
	return strncmp(name, prefix, strlen(prefix)) == 0;
}

static List *
list_folder(const char *folder, const char *prefix)
{
	DIR *listing = AllocateDir(folder);
	const struct dirent *entry;
	List *names = NIL;

	while (listing != NULL && (entry = ReadDirExtended(listing, folder, DEBUG1)) != NULL)
	{
		if (starts_with(entry->d_name, prefix))
			names = lappend(names, pstrdup(entry->d_name));
	}
	FreeDir(listing);
	return names;
}

/* Links outlive the images of a dropped database, and an unfinished file its writer. */
static void
remove_leftovers(void)
{
	const char *links = link_folder();
	const char *images = image_folder();
	ListCell *cell;

	foreach(cell, list_folder(links, LINK_PREFIX))
	{
		const char *link = psprintf("%s/%s", links, (char *) lfirst(cell));

		if (access(link, F_OK) != 0)
			unlink(link);
	}
	foreach(cell, list_folder(images, IMAGE_PREFIX))
	{
		const char *suffix = strstr(lfirst(cell), UNFINISHED_SUFFIX);

		if (suffix != NULL &&
			!IsBackendPid((int) strtol(suffix + strlen(UNFINISHED_SUFFIX), NULL, 10)))
			unlink(psprintf("%s/%s", images, (char *) lfirst(cell)));
	}
}

/* The link is made aside and renamed, so that whoever finds none need not wait in vain. */
static bool
make_link(const Paths *paths)
{
	const char *unfinished = psprintf("%s" UNFINISHED_SUFFIX "%d", paths->link, MyProcPid);

	(void) MakePGDirectory(link_folder());
	return symlink(psprintf("../../%s", paths->image), unfinished) == 0 &&
		   rename(unfinished, paths->link) == 0;
}

static bool
is_before(struct timespec a, struct timespec b)
{
	return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

Mapping *
image_attach(MemoryContext context, Oid table, const pg_uuid_t *version)
{
	Paths paths;
	struct stat link;
	struct stat image;

	paths_of_version(table, version, &paths);
	if (lstat(paths.link, &link) != 0 || stat(paths.image, &image) != 0 ||
		is_before(link.st_ctim, image.st_ctim))
		return NULL;
	return mapping_create(context, paths.image);
}

static bool
has_right_checksum(int file)
{
	char *buffer = palloc(STEP);
	off_t left = lseek(file, 0, SEEK_END) - (off_t) sizeof(pg_crc32c);
	pg_crc32c sum;
	pg_crc32c stored;
	ssize_t length = 0;

	if (left <= 0 || lseek(file, 0, SEEK_SET) != 0)
		return false;
	INIT_CRC32C(sum);
	for (; left > 0 && (length = read(file, buffer, Min((size_t) left, STEP))) > 0; left -= length)
	{
		CHECK_FOR_INTERRUPTS();
		COMP_CRC32C(sum, buffer, length);
	}
	return left == 0 && read(file, &stored, sizeof(stored)) == sizeof(stored) &&
		   EQ_CRC32C(sum, stored);
}

/* A damaged image stays until it is replaced, for those who have mapped it to notice. */
bool
image_check(Oid table, const pg_uuid_t *version)
{
	Paths paths;
	int file;
	bool sound;

	paths_of_version(table, version, &paths);
	file = OpenTransientFile(paths.image, O_RDONLY | PG_BINARY);
	if (file < 0)
		return false;
	sound = has_right_checksum(file);
	CloseTransientFile(file);
	if (sound)
		return make_link(&paths);

	ereport(LOG, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("file \"%s\" is damaged, and will be written again", paths.image));
	unlink(paths.link);
	return false;
}

static bool
write_bytes(int file, const void *bytes, size_t length)
{
	/* A short write sets no errno. */
	errno = ENOSPC;
	return write(file, bytes, length) == (ssize_t) length;
}

static bool
write_with_checksum(int file, const char *bytes, size_t size)
{
	pg_crc32c sum;

	INIT_CRC32C(sum);
	for (size_t done = 0; done < size; done += STEP)
	{
		CHECK_FOR_INTERRUPTS();
		COMP_CRC32C(sum, bytes + done, Min(size - done, STEP));
		if (!write_bytes(file, bytes + done, Min(size - done, STEP)))
			return false;
	}
	return write_bytes(file, &sum, sizeof(sum));
}

/* The processes of a parallel query may all write at once, so each has a file of its own. */
bool
image_write(Oid table, const pg_uuid_t *version, const char *bytes, size_t size)
{
	Paths paths;
	const char *unfinished;
	int file;
	volatile bool written = false;

	paths_of_version(table, version, &paths);
	unfinished = psprintf("%s" UNFINISHED_SUFFIX "%d", paths.image, MyProcPid);
	remove_leftovers();
	(void) MakePGDirectory(image_folder());

	file = OpenTransientFile(unfinished, O_WRONLY | O_CREAT | O_TRUNC | PG_BINARY);
	PG_TRY();
	{
		written = file >= 0 && write_with_checksum(file, bytes, size) &&
				  rename(unfinished, paths.image) == 0 && make_link(&paths);
		if (!written)
			ereport(LOG, errcode_for_file_access(),
					errmsg("could not write file \"%s\": %m", paths.image),
					errdetail("Each connection keeps its own copy of the recsys model."));
	}
	PG_FINALLY();
	{
		unlink(unfinished);
	}
	PG_END_TRY();
	if (file >= 0)
		CloseTransientFile(file);
	return written;
}

List *
image_tables(void)
{
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, list_folder(image_folder(), IMAGE_PREFIX))
		tables = lappend_oid(tables, atooid((char *) lfirst(cell) + strlen(IMAGE_PREFIX)));
	return tables;
}

static bool
is_of_version(const char *name, Oid table, const pg_uuid_t *version)
{
	return version != NULL && starts_with(name, version_prefix(table, version));
}

void
image_remove(Oid table, const pg_uuid_t *kept, const pg_uuid_t *also_kept)
{
	ListCell *cell;

	foreach(cell, list_folder(image_folder(), psprintf(IMAGE_PREFIX "%u.", table)))
	{
		const char *name = lfirst(cell);
		Paths paths;

		if (is_of_version(name, table, kept) || is_of_version(name, table, also_kept))
			continue;
		paths_of_name(name, &paths);
		remove_paths(&paths);
	}
}

static void
remove_if_aborted(void *argument)
{
	const Uncommitted *uncommitted = argument;

	if (TransactionIdDidAbort(uncommitted->transaction))
		remove_paths(&uncommitted->paths);
}

/* That context goes when its subtransaction aborts, or else with the whole transaction. */
void
image_remove_on_abort(Oid table, const pg_uuid_t *version)
{
	Uncommitted *uncommitted = MemoryContextAlloc(CurTransactionContext, sizeof(Uncommitted));

	uncommitted->callback = (MemoryContextCallback){.func = remove_if_aborted, .arg = uncommitted};
	uncommitted->transaction = GetCurrentTransactionId();
	paths_of_version(table, version, &uncommitted->paths);
	MemoryContextRegisterResetCallback(CurTransactionContext, &uncommitted->callback);
}
