/*
 * image.c
 *		The files through which backends share one copy of a model.
 *
 * They are named
 *
 *		base/pgsql_tmp/pgsql_tmp_recsys.<database>.<table>.<version>.<build>
 *
 * Base backups skip that folder and a restart clears it, so a file need not be
 * synced.  It gets its name by a rename once it is whole, and never changes
 * afterwards.  Unlinking is always safe: the pages last as long as a mapping,
 * and the next backend that misses the file writes it again.
 *
 * Whoever writes a file also sweeps the folder.  That leaves a model the new
 * file and the one before it, which older snapshots may still be served from,
 * and leaves dropped models and databases none.
 */
#include "postgres.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/pg_tablespace_d.h"
#include "common/file_utils.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "storage/fd.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "pg/store/image.h"

#define FILE_PREFIX PG_TEMP_FILE_PREFIX "_recsys."
#define UNFINISHED_SUFFIX ".part"

/* The most that is written between two looks for an interrupt. */
#define WRITE_STEP ((size_t) 8 << 20)

/*
 * Identifies the library that this backend runs, since an image is private to
 * one build and the library can be replaced under a running server.
 */
static uint32
build_number(void)
{
	static uint32 number = 0;
	Dl_info library;
	struct stat status;

	if (number != 0)
		return number;

	/* A backend that cannot tell shares with nobody. */
	number = MyProcPid;
	if (dladdr(&number, &library) != 0 && stat(library.dli_fname, &status) == 0)
		number = hash_combine(murmurhash32(status.st_mtime), status.st_size);
	return number;
}

static char *
folder_path(void)
{
	char *path = palloc(MAXPGPATH);

	TempTablespacePath(path, DEFAULTTABLESPACE_OID);
	return path;
}

static char *
file_path(Oid table, const pg_uuid_t *version)
{
	char digits[2 * UUID_LEN + 1] = {0};

	hex_encode((const char *) version->data, UUID_LEN, digits);
	return psprintf("%s/" FILE_PREFIX "%u.%u.%s.%08x", folder_path(), MyDatabaseId, table, digits,
					build_number());
}

/* Returns false for a file that is not ours. */
static bool
parse_name(const char *name, Oid *database, Oid *table)
{
	char *end;

	if (strncmp(name, FILE_PREFIX, strlen(FILE_PREFIX)) != 0)
		return false;
	*database = strtoul(name + strlen(FILE_PREFIX), &end, 10);
	if (*end != '.')
		return false;
	*table = strtoul(end + 1, &end, 10);
	return *end == '.';
}

static bool
model_is_gone(Oid database, Oid table)
{
	if (database == MyDatabaseId)
		return !SearchSysCacheExists1(RELOID, ObjectIdGetDatum(table));
	return !SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(database));
}

/* Unlinks the files of dropped models, and returns the paths of one model's. */
static List *
sweep_folder(Oid table)
{
	char *folder = folder_path();
	DIR *listing = AllocateDir(folder);
	const struct dirent *entry;
	List *paths = NIL;

	while ((entry = ReadDirExtended(listing, folder, DEBUG1)) != NULL)
	{
		Oid its_database;
		Oid its_table;
		char *path;

		if (!parse_name(entry->d_name, &its_database, &its_table))
			continue;
		path = psprintf("%s/%s", folder, entry->d_name);
		if (its_database == MyDatabaseId && its_table == table)
			paths = lappend(paths, path);
		else if (model_is_gone(its_database, its_table))
			unlink(path);
	}
	FreeDir(listing);
	return paths;
}

/* Unlinks all of the files but the one written last. */
static void
keep_latest(List *paths)
{
	const char *latest = NULL;
	time_t latest_time = 0;
	ListCell *cell;

	foreach(cell, paths)
	{
		struct stat status;

		if (stat(lfirst(cell), &status) == 0 && status.st_mtime >= latest_time)
		{
			latest = lfirst(cell);
			latest_time = status.st_mtime;
		}
	}
	foreach(cell, paths)
	{
		if (lfirst(cell) != latest)
			unlink(lfirst(cell));
	}
}

static Image
map_file(int file)
{
	struct stat status;
	void *start;

	if (fstat(file, &status) != 0)
		return (Image){0};
	start = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, file, 0);
	return start == MAP_FAILED ? (Image){0} : (Image){start, status.st_size};
}

/* Gives up on a cancellation, which the caller serves once the file is gone. */
static bool
write_file(int file, const char *bytes, size_t size)
{
	size_t done = 0;

	while (done < size)
	{
		ssize_t written;

		errno = EINTR;
		if (QueryCancelPending || ProcDiePending)
			return false;
		written = write(file, bytes + done, Min(size - done, WRITE_STEP));
		if (written <= 0)
			return false;
		done += written;
	}
	return true;
}

Image
image_attach(Oid table, const pg_uuid_t *version)
{
	int file = OpenTransientFile(file_path(table, version), O_RDONLY | PG_BINARY);
	Image image;

	if (file < 0)
		return (Image){0};
	image = map_file(file);
	CloseTransientFile(file);
	return image;
}

Image
image_publish(Oid table, const pg_uuid_t *version, const char *bytes, size_t size)
{
	char *path = file_path(table, version);
	char *unfinished = psprintf("%s" UNFINISHED_SUFFIX, path);
	Image image = {0};
	int file;

	(void) MakePGDirectory(folder_path());
	keep_latest(sweep_folder(table));

	file = OpenTransientFile(unfinished, O_RDWR | O_CREAT | O_TRUNC | PG_BINARY);
	if (file >= 0 && write_file(file, bytes, size))
		image = map_file(file);
	if (image.start == NULL || rename(unfinished, path) != 0)
	{
		ereport(LOG, errcode_for_file_access(), errmsg("could not write file \"%s\": %m", path),
				errdetail("The connection keeps its own copy of the recsys model."));
		unlink(unfinished);
	}
	if (file >= 0)
		CloseTransientFile(file);
	return image;
}

void
image_detach(Image *image)
{
	if (image->start != NULL)
		munmap(image->start, image->size);
	*image = (Image){0};
}

void
image_remove_all(Oid table)
{
	List *paths = sweep_folder(table);
	ListCell *cell;

	foreach(cell, paths)
		unlink(lfirst(cell));
}
