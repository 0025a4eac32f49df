/*
 * archive.c
 *		Measures, writes and reads the fields of a model.
 *
 * Scalars are packed.  An array starts at a multiple of 64 bytes from the
 * start of the buffer; its length is not stored, but follows from earlier
 * fields.
 */
#include "core/model/archive.h"

#include <math.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "models are little-endian, and are read in place"
#endif

#define ARRAY_ALIGNMENT 64

/* Long arrays are copied and checked in pieces, to let the job stop. */
#define PIECE ((size_t) 1 << 22)

bool
archive_require(Archive *archive, bool condition, const char *what)
{
	if (!condition)
		job_fail(archive->job, JOB_CORRUPT, DAMAGED_HINT, "the model is damaged: %s", what);
	return archive_ok(archive);
}

/* Steps over the next bytes, and returns them, or NULL if there are none. */
static char *
advance(Archive *archive, uint64_t count, size_t size, size_t alignment)
{
	size_t start = ROUND_UP(archive->position, alignment);

	if (!archive_require(archive, start <= archive->end && count <= (archive->end - start) / size,
						 "a section is too short"))
		return NULL;
	archive->position = start + count * size;
	return archive->mode == ARCHIVE_MEASURE ? NULL : archive->buffer + start;
}

static void
archive_scalar(Archive *archive, void *value, size_t size)
{
	char *bytes = advance(archive, 1, size, 1);

	if (archive->mode != ARCHIVE_READ)
	{
		if (bytes != NULL)
			memcpy(bytes, value, size);
	}
	else if (bytes != NULL)
		memcpy(value, bytes, size);
	else
		memset(value, 0, size);
}

/* Returns the array, which when reading is in the buffer. */
static void *
archive_array(Archive *archive, void *array, uint64_t count, size_t size)
{
	char *bytes = advance(archive, count, size, ARRAY_ALIGNMENT);

	if (archive->mode == ARCHIVE_READ)
		return bytes;
	for (size_t done = 0; bytes != NULL && done < count * size && job_poll(archive->job) == JOB_OK;
		 done += PIECE)
		memcpy(bytes + done, (char *) array + done, MIN(PIECE, count * size - done));
	return array;
}

/* Whether there is a piece at this position to check. */
static bool
checking_piece(Archive *archive, uint64_t position, uint64_t count)
{
	return position < count && archive_checking(archive) && job_poll(archive->job) == JOB_OK;
}

void
archive_count(Archive *archive, uint32_t *value, uint32_t limit)
{
	archive_scalar(archive, value, sizeof(*value));
	if (archive->mode == ARCHIVE_READ &&
		!archive_require(archive, *value <= limit, "a count is out of range"))
		*value = 0;
}

void
archive_int64(Archive *archive, int64_t *value)
{
	archive_scalar(archive, value, sizeof(*value));
}

void
archive_float_within(Archive *archive, float *value, float low, float high)
{
	archive_scalar(archive, value, sizeof(*value));
	if (archive->mode == ARCHIVE_READ &&
		!archive_require(archive, *value >= low && *value <= high, "a number is out of range"))
		*value = 0;
}

void
archive_float(Archive *archive, float *value)
{
	archive_float_within(archive, value, -FLT_MAX, FLT_MAX);
}

bool
archive_present(Archive *archive, bool present)
{
	uint32_t flag = present;

	archive_count(archive, &flag, 1);
	return flag != 0;
}

void
archive_floats_within(Archive *archive, float **array, uint64_t count, float low, float high)
{
	*array = archive_array(archive, *array, count, sizeof(float));
	for (uint64_t first = 0; checking_piece(archive, first, count); first += PIECE)
	{
		const float *values = *array + first;
		int within = 1;

		for (size_t i = 0, n = MIN(PIECE, count - first); i < n; i++)
			within &= (values[i] >= low) & (values[i] <= high);
		if (!archive_require(archive, within, "a number is out of range"))
			*array = NULL;
	}
}

void
archive_floats(Archive *archive, float **array, uint64_t count)
{
	archive_floats_within(archive, array, count, -FLT_MAX, FLT_MAX);
}

void
archive_indexes(Archive *archive, uint32_t **array, uint64_t count, uint32_t bound)
{
	*array = archive_array(archive, *array, count, sizeof(uint32_t));
	for (uint64_t first = 0; checking_piece(archive, first, count); first += PIECE)
	{
		const uint32_t *indexes = *array + first;
		int within = 1;

		for (size_t i = 0, n = MIN(PIECE, count - first); i < n; i++)
			within &= indexes[i] < bound;
		if (!archive_require(archive, within, "an index is out of range"))
			*array = NULL;
	}
}

void
archive_bytes(Archive *archive, char **array, uint64_t count)
{
	*array = archive_array(archive, *array, count, 1);
}

/* The starts of n runs of limited length.  Returns their total, or 0. */
static uint64_t
archive_starts(Archive *archive, uint64_t **starts, uint32_t n, uint64_t longest)
{
	*starts = archive_array(archive, *starts, n + 1UL, sizeof(uint64_t));
	if (archive_checking(archive))
	{
		bool valid = (*starts)[0] == 0;

		/* A fall wraps round to a run that is too long. */
		for (uint32_t i = 0; i < n; i++)
			valid &= (*starts)[i + 1] - (*starts)[i] <= longest;
		archive_require(archive, valid, "offsets are out of order");
	}
	return archive_ok(archive) ? (*starts)[n] : 0;
}

/* Within each run, every index must be at least step above the last. */
static void
check_rising(Archive *archive, const uint64_t *starts, uint32_t n, const uint32_t *indexes,
			 uint32_t step)
{
	for (uint32_t run = 0; checking_piece(archive, run, n); run++)
	{
		int rising = 1;

		for (uint64_t k = starts[run] + 1; k < starts[run + 1]; k++)
			rising &= indexes[k] >= indexes[k - 1] + step;
		archive_require(archive, rising, "a row is out of order");
	}
}

void
archive_matrix_within(Archive *archive, Matrix *matrix, uint32_t n_rows, uint32_t n_columns,
					  float bound)
{
	uint64_t entries = archive_starts(archive, &matrix->starts, n_rows, n_columns);

	matrix->n_rows = n_rows;
	matrix->n_columns = n_columns;
	archive_indexes(archive, &matrix->columns, entries, n_columns);
	archive_floats_within(archive, &matrix->values, entries, -bound, bound);
	check_rising(archive, matrix->starts, n_rows, matrix->columns, 1);
}

void
archive_matrix(Archive *archive, Matrix *matrix, uint32_t n_rows, uint32_t n_columns)
{
	archive_matrix_within(archive, matrix, n_rows, n_columns, FLT_MAX);
}

static void
archive_strings(Archive *archive, Strings *strings, uint32_t count)
{
	archive_bytes(archive, &strings->bytes,
				  archive_starts(archive, &strings->starts, count, MAX_ID_BYTES));
}

void
archive_ids(Archive *archive, Ids *ids)
{
	Id previous = {0};

	archive_count(archive, &ids->kind, ID_KINDS - 1);
	archive_count(archive, &ids->count, MAX_IDS);
	if (ids->kind == ID_INTEGER)
		ids->numbers = archive_array(archive, ids->numbers, ids->count, sizeof(int64_t));
	else
		archive_strings(archive, &ids->keys, ids->count);
	if (id_kind_is_labelled(ids->kind))
		archive_strings(archive, &ids->labels, ids->count);

	for (uint32_t i = 0; checking_piece(archive, i, ids->count); i++)
	{
		Id id = ids_get(ids, i);

		archive_require(archive, ids->kind != ID_UUID || id.key.length == 16,
						"a uuid has the wrong length");
		archive_require(archive, i == 0 || id_compare(ids->kind, &previous, &id) < 0,
						"ids are out of order");
		previous = id;
	}

	if (archive->is_image)
	{
		archive_count(archive, &ids->is_direct, 1);
		archive_count(archive, &ids->n_slots, UINT32_MAX);
		archive_indexes(archive, &ids->slots, ids->n_slots, NO_INDEX);
	}
}

static void
check_kinds(Archive *archive, const Log *log)
{
	for (uint32_t user = 0; checking_piece(archive, user, log->n_users); user++)
	{
		Events events = log_events(log, user);
		bool valid = true;

		for (uint32_t k = 0; k < events.count && valid; k++)
		{
			uint32_t kind = event_kind(&events, k);

			valid = kind < archive->kinds->names.count &&
					event_kind_byte(&events, k) == kind_byte(archive->kinds, kind) &&
					(k == 0 || events.times != NULL || events.items[k - 1] < events.items[k] ||
					 event_kind(&events, k - 1) < kind);
		}
		archive_require(archive, valid, "an event has the wrong kind");
	}
}

void
archive_log(Archive *archive, Log *log, uint32_t feedback, uint32_t n_users, uint32_t n_items)
{
	uint64_t size = archive_starts(archive, &log->starts, n_users, MAX_EVENTS);

	log->feedback = feedback;
	log->n_users = n_users;
	log->n_items = n_items;
	archive_indexes(archive, &log->items, size, n_items);
	if (archive_present(archive, log->values != NULL))
		archive_floats_within(archive, &log->values, size, (float) -MAX_VALUE, (float) MAX_VALUE);
	if (archive_present(archive, log->times != NULL))
		log->times = archive_array(archive, log->times, size, sizeof(int64_t));
	check_rising(archive, log->starts, n_users, log->items,
				 log->times == NULL && archive->kinds == NULL);
	if (archive->kinds != NULL &&
		archive_require(archive, log->values != NULL, "events have kinds but no weights"))
	{
		log->kinds = archive_array(archive, log->kinds, size, sizeof(uint8_t));
		check_kinds(archive, log);
	}
}
