/*
 * archive.h
 *		One description of a stored structure, used to measure, write and read.
 *
 * Each part of a model has a function that visits its fields in order.  When
 * reading, a visit sets the field, points arrays into the buffer without
 * copying, and checks them.  After a failed check every later scalar reads as
 * 0 and every array as NULL, so a visitor need only test archive_ok before it
 * looks inside an array itself.
 */
#ifndef RECSYS_ARCHIVE_H
#define RECSYS_ARCHIVE_H

#include "core/base/matrix.h"
#include "core/data/kinds.h"

#define DAMAGED_HINT "Train the model again, or restore it from a backup."

typedef enum ArchivePass
{
	ARCHIVE_MEASURE,
	ARCHIVE_WRITE,
	ARCHIVE_READ
} ArchivePass;

typedef struct Archive
{
	Job *job;
	ArchivePass mode;
	bool is_image; /* holds the derived fields too, and is trusted */
	char *buffer;
	size_t position;
	size_t end;
	const Kinds *kinds; /* once they have been visited, logs have them */
} Archive;

static inline bool
archive_ok(const Archive *archive)
{
	return !job_failed(archive->job);
}

/* Is this a read of untrusted bytes, with nothing wrong so far? */
static inline bool
archive_checking(const Archive *archive)
{
	return archive->mode == ARCHIVE_READ && !archive->is_image && archive_ok(archive);
}

/* Fails the job unless the condition holds; returns archive_ok. */
extern bool archive_require(Archive *archive, bool condition, const char *what);

/* Scalars.  A count is at most its limit, and a float is finite. */
extern void archive_count(Archive *archive, uint32_t *value, uint32_t limit);
extern void archive_int64(Archive *archive, int64_t *value);
extern void archive_float(Archive *archive, float *value);
extern void archive_float_within(Archive *archive, float *value, float low, float high);

/* Stores whether an optional part follows, and returns that. */
extern bool archive_present(Archive *archive, bool present);

/* Arrays.  Floats are finite, and indexes are below their bound. */
extern void archive_floats(Archive *archive, float **array, uint64_t count);
extern void archive_floats_within(Archive *archive, float **array, uint64_t count, float low,
								  float high);
extern void archive_indexes(Archive *archive, uint32_t **array, uint64_t count, uint32_t bound);
extern void archive_bytes(Archive *archive, char **array, uint64_t count);

/* Whole structures, with their invariants and their derived fields. */
extern void archive_matrix(Archive *archive, Matrix *matrix, uint32_t n_rows, uint32_t n_columns);
extern void archive_matrix_within(Archive *archive, Matrix *matrix, uint32_t n_rows,
								  uint32_t n_columns, float bound);
extern void archive_ids(Archive *archive, Ids *ids);
extern void archive_log(Archive *archive, Log *log, uint32_t feedback, uint32_t n_users,
						uint32_t n_items);

#endif
