/*
 * dataset.c
 *		Turns rows, in any order, into ids and a log.
 *
 * While rows arrive, their ids get arrival numbers and nothing is sorted: that
 * phase is serial.  The rest runs on threads.  Rows are grouped by user and
 * each user's are sorted, after which no trace of their order remains.
 */
#include "core/data/dataset.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/data/dictionary.h"

#define MAX_PENDING 512

struct DatasetBuilder
{
	Job *job;
	DatasetShape shape;
	Dictionary *user_ids;
	Dictionary *item_ids;	/* NULL with known items */
	Dictionary *kind_names; /* NULL without kinds, and with known ones */
	const Shortcuts *user_shortcuts;
	const Shortcuts *item_shortcuts;

	uint64_t count;
	uint64_t capacity;
	uint32_t *users;
	uint32_t *items;
	float *values;
	int64_t *times;
	uint8_t *kinds;
	uint64_t kind_rows[MAX_KINDS];

	/* Integer ids that fit stand in for their arrival numbers in the latest rows. */
	bool defers;
	uint32_t n_pending;

	uint8_t *listed; /* by arrival number: whether the catalogue has it */
	uint32_t n_listed;

	/* For dataset_finish. */
	uint32_t *user_indexes;
	uint32_t *item_indexes;
	uint8_t kind_bytes[MAX_KINDS];
	Log *log;
};

static bool
grow_rows(DatasetBuilder *builder)
{
	Job *job = builder->job;
	uint64_t capacity = MIN(builder->capacity + builder->capacity / 4 + 64, MAX_EVENTS);

	if (builder->count == MAX_EVENTS)
		job_fail(job, JOB_LIMIT, "Train on a sample or a window of time.",
				 "there are more than %.0f rows", (double) MAX_EVENTS);
	builder->users = job_resize(job, builder->users, capacity, sizeof(uint32_t));
	builder->items = job_resize(job, builder->items, capacity, sizeof(uint32_t));
	if (builder->shape.has_values)
		builder->values = job_resize(job, builder->values, capacity, sizeof(float));
	if (builder->shape.has_times)
		builder->times = job_resize(job, builder->times, capacity, sizeof(int64_t));
	if (builder->shape.has_kinds)
		builder->kinds = job_resize(job, builder->kinds, capacity, sizeof(uint8_t));
	if (job_failed(job))
		return false;
	builder->capacity = capacity;
	return true;
}

DatasetBuilder *
dataset_begin(Job *job, const DatasetShape *shape)
{
	DatasetBuilder *builder = NEW_ZERO(job, DatasetBuilder, 1);

	if (builder == NULL)
		return NULL;
	builder->job = job;
	builder->shape = *shape;
	builder->defers = shape->user_kind == ID_INTEGER && shape->item_kind == ID_INTEGER &&
					  shape->known_items == NULL;
	builder->user_ids = dictionary_create(job, shape->user_kind);
	if (shape->known_items == NULL)
		builder->item_ids = dictionary_create(job, shape->item_kind);
	if (shape->has_kinds && shape->known_kinds == NULL)
		builder->kind_names = dictionary_create(job, ID_TEXT);
	if (job_failed(job))
		return NULL;
	builder->user_shortcuts = dictionary_shortcuts(builder->user_ids);
	if (builder->item_ids != NULL)
		builder->item_shortcuts = dictionary_shortcuts(builder->item_ids);
	return builder;
}

static inline uint32_t
arrival_of(Dictionary *dictionary, const Shortcuts *shortcuts, const Id *id)
{
	if (shortcuts->count > 0 && (uint64_t) id->number < shortcuts->count &&
		shortcuts->occupants[id->number] != 0)
		return shortcuts->occupants[id->number] - 1;
	return dictionary_add(dictionary, id, false);
}

/* Lookups in a loop of their own wait for memory together. */
static bool
number_pending_rows(DatasetBuilder *builder)
{
	for (uint64_t row = builder->count - builder->n_pending; row < builder->count; row++)
	{
		builder->users[row] = arrival_of(builder->user_ids, builder->user_shortcuts,
										 &(Id){.number = builder->users[row]});
		builder->items[row] = arrival_of(builder->item_ids, builder->item_shortcuts,
										 &(Id){.number = builder->items[row]});
	}
	builder->n_pending = 0;
	return !job_failed(builder->job);
}

static inline bool
append_row(DatasetBuilder *builder, uint32_t user, uint32_t item, float value, int64_t time)
{
	uint64_t row = builder->count;

	if (row == builder->capacity && !grow_rows(builder))
		return false;
	builder->users[row] = user;
	builder->items[row] = item;
	if (builder->values != NULL)
		builder->values[row] = value + 0.0F; /* there is one zero */
	if (builder->times != NULL)
		builder->times[row] = time;
	builder->count++;
	return true;
}

/* Kept out of line, so that the deferred path saves no registers. */
static __attribute__((noinline)) bool
add_numbered(DatasetBuilder *builder, const Id *user, const Id *item, float value, int64_t time)
{
	uint32_t item_number;
	uint32_t user_number;

	if (builder->n_pending > 0)
		number_pending_rows(builder);
	item_number = builder->item_ids != NULL ?
					  arrival_of(builder->item_ids, builder->item_shortcuts, item) :
					  ids_find(builder->shape.known_items, item);
	user_number = arrival_of(builder->user_ids, builder->user_shortcuts, user);
	if (item_number == NO_INDEX || user_number == NO_INDEX)
		return !job_failed(builder->job);
	return append_row(builder, user_number, item_number, value, time);
}

bool
dataset_add(DatasetBuilder *builder, const Id *user, const Id *item, float value, int64_t time)
{
	if (!builder->defers || (uint64_t) (user->number | item->number) > UINT32_MAX)
		return add_numbered(builder, user, item, value, time);
	return append_row(builder, (uint32_t) user->number, (uint32_t) item->number, value, time) &&
		   (++builder->n_pending < MAX_PENDING || number_pending_rows(builder));
}

bool
dataset_add_of_kind(DatasetBuilder *builder, const Id *user, const Id *item, float value,
					int64_t time, uint32_t kind)
{
	uint64_t row = builder->count;

	if (job_failed(builder->job) || !dataset_add(builder, user, item, value, time))
		return false;
	if (builder->count > row)
		builder->kinds[row] = (uint8_t) kind;
	builder->kind_rows[kind]++;
	return true;
}

uint32_t
dataset_name_kind(DatasetBuilder *builder, const Id *name)
{
	uint32_t arrival = dictionary_add(builder->kind_names, name, false);

	if (arrival == MAX_KINDS)
		job_fail(builder->job, JOB_LIMIT,
				 "Group the rare ones with CASE in a query, or leave the column out.",
				 "column \"event_type\" has more than %d kinds of event", MAX_KINDS);
	return arrival < MAX_KINDS ? arrival : NO_INDEX;
}

uint32_t
dataset_list_item(DatasetBuilder *builder, const Id *item)
{
	uint32_t arrival = dictionary_add(builder->item_ids, item, true);

	if (arrival == NO_INDEX)
		return NO_INDEX;
	if (arrival >= builder->n_listed)
	{
		uint32_t size = 2 * arrival + 64;

		builder->listed = job_resize(builder->job, builder->listed, size, 1);
		if (builder->listed == NULL)
			return NO_INDEX;
		memset(builder->listed + builder->n_listed, 0, size - builder->n_listed);
		builder->n_listed = size;
	}
	builder->listed[arrival] = 1;
	return arrival;
}

static void
count_rows(void *argument, size_t begin, size_t end, uint64_t *cursors)
{
	const DatasetBuilder builder = *(DatasetBuilder *) argument;

	for (size_t row = begin; row < end; row++)
	{
		builder.users[row] = builder.user_indexes[builder.users[row]];
		cursors[builder.users[row]]++;
	}
}

static void
place_rows(void *argument, size_t begin, size_t end, uint64_t *cursors)
{
	const DatasetBuilder builder = *(DatasetBuilder *) argument;
	const Log log = *builder.log;

	for (size_t row = begin; row < end; row++)
	{
		uint64_t position = cursors[builder.users[row]]++;
		uint32_t item = builder.items[row];

		log.items[position] = builder.item_indexes != NULL ? builder.item_indexes[item] : item;
		if (log.values != NULL)
			log.values[position] = builder.values[row];
		if (log.times != NULL)
			log.times[position] = builder.times[row];
		if (log.kinds != NULL)
			log.kinds[position] = builder.kind_bytes[builder.kinds[row]];
	}
}

static void
sort_users(void *argument, size_t begin, size_t end, int thread)
{
	const DatasetBuilder *builder = argument;

	for (size_t user = begin; user < end; user++)
	{
		Events events = log_events(builder->log, user);

		events_sort(builder->job, &events);
	}
}

/* Numbers the kinds, and says what each row's is to become. */
static void
finish_kinds(DatasetBuilder *builder, Kinds *kinds)
{
	uint32_t *indexes = NULL;
	uint64_t rows[MAX_KINDS] = {0};

	if (builder->kind_names == NULL)
		*kinds = *builder->shape.known_kinds;
	else
		indexes = dictionary_finish(builder->kind_names, &kinds->names);
	if (job_failed(builder->job))
		return;

	for (uint32_t k = 0; indexes != NULL && k < kinds->names.count; k++)
	{
		kinds->targets = kinds_all(kinds);
		kinds->scales[k] = 1;
		rows[indexes[k]] = builder->kind_rows[k];
	}
	for (uint32_t k = 0; k < kinds->names.count; k++)
	{
		builder->kind_bytes[k] = kind_byte(kinds, indexes != NULL ? indexes[k] : k);
		if (rows[k] > rows[kinds->commonest])
			kinds->commonest = k;
	}
	job_free(builder->job, indexes);
}

/* Moves the rows into the log. */
static Status
build_log(DatasetBuilder *builder, Log *log)
{
	Job *job = builder->job;

	builder->log = log;
	log->starts = NEW(job, uint64_t, (size_t) log->n_users + 1);
	log_create(job, log, builder->count, builder->shape.has_values, builder->shape.has_times);
	if (builder->shape.has_kinds)
		log->kinds = NEW(job, uint8_t, builder->count);
	parallel_touch(job, log->items, builder->count * sizeof(uint32_t));
	parallel_touch(job, log->values, builder->count * sizeof(float));
	parallel_touch(job, log->times, builder->count * sizeof(int64_t));
	parallel_scatter(job, builder->count, log->n_users, log->starts, count_rows, place_rows,
					 builder);
	job_free(job, builder->users);
	job_free(job, builder->items);
	job_free(job, builder->values);
	job_free(job, builder->times);
	job_free(job, builder->kinds);

	parallel_rows(job, log->starts, log->n_users, LOG_GRAIN, sort_users, builder);
	return log_tidy(job, log);
}

/* Renumbering keeps the order of the items, so the log stays sorted. */
static Status
drop_empty_items(DatasetBuilder *builder, Dataset *dataset)
{
	Job *job = builder->job;
	Log *log = &dataset->log;
	uint32_t n_items = log->n_items;
	uint8_t *keep = NEW_ZERO(job, uint8_t, n_items);
	uint32_t *renumbered = NEW(job, uint32_t, n_items);

	if (job_failed(job))
		return job->status;
	for (uint32_t k = 0; k < MIN(n_items, builder->n_listed); k++)
		keep[builder->item_indexes[k]] = builder->listed[k];
	if (log_drop_unkept_items(job, log, keep) != JOB_OK)
		return job->status;

	log->n_items = 0;
	for (uint32_t item = 0; item < n_items; item++)
		renumbered[item] = keep[item] != 0 ? log->n_items++ : NO_INDEX;
	for (uint64_t k = 0; k < log_size(log) && !job_stops_at(job, k); k++)
		log->items[k] = renumbered[log->items[k]];
	for (uint32_t k = 0; k < n_items; k++)
		builder->item_indexes[k] = renumbered[builder->item_indexes[k]];
	ids_keep(&dataset->items, keep);

	job_free(job, keep);
	job_free(job, renumbered);
	return job->status;
}

static Status
finish(DatasetBuilder *builder, bool keeps_items, Dataset *dataset, uint32_t **item_indexes)
{
	Job *job = builder->job;
	Log *log = &dataset->log;

	*dataset = (Dataset){0};
	if (job_progress(job, "sorting rows", 0, 0) != JOB_OK || !number_pending_rows(builder))
		return job->status;

	builder->user_indexes = dictionary_finish(builder->user_ids, &dataset->users);
	if (builder->item_ids != NULL)
		builder->item_indexes = dictionary_finish(builder->item_ids, &dataset->items);
	else
		dataset->items = *builder->shape.known_items;
	if (builder->shape.has_kinds)
		finish_kinds(builder, &dataset->kinds);

	log->feedback = builder->shape.feedback;
	log->n_users = dataset->users.count;
	log->n_items = dataset->items.count;
	if (build_log(builder, log) != JOB_OK)
		return job->status;

	if (!keeps_items && builder->item_indexes != NULL &&
		(log_size(log) < builder->count || log_takes_back(log)))
		drop_empty_items(builder, dataset);
	dataset_drop_empty_users(job, dataset);

	if (item_indexes != NULL)
		*item_indexes = builder->item_indexes;
	else
		job_free(job, builder->item_indexes);
	job_free(job, builder->user_indexes);
	job_free(job, builder->listed);
	job_free(job, builder);
	return job->status;
}

Status
dataset_finish(DatasetBuilder *builder, Dataset *dataset, uint32_t **item_indexes)
{
	return finish(builder, false, dataset, item_indexes);
}

Status
dataset_finish_history(DatasetBuilder *builder, Dataset *dataset)
{
	return finish(builder, true, dataset, NULL);
}
