/*
 * history.c
 *		Users' events at the time of a call: from the view, or stored in the model.
 *
 * A user's rows are looked up by key.  Once the lookups of a statement have
 * cost as much as one pass over the view, that pass is made and answers the
 * rest, so a call per row is never quadratic, with or without an index.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "pg/common/backend.h"
#include "pg/common/words.h"
#include "pg/serve/history.h"
#include "pg/source/reader.h"
#include "pg/store/store.h"

#define FIRST_CAPACITY 128

struct History
{
	MemoryContext context;
	Columns columns;
	Lookup *lookup;

	/* The rest is the statement's. */
	Numbering *numbering;
	Population all_users;
	bool has_all_users;
	bool too_large; /* for recsys.max_memory, so that lookups have to do */
};

/* One user's rows as they arrive. */
typedef struct UserReader
{
	const History *history;
	Events events;
	uint32 capacity;
} UserReader;

typedef struct PopulationReader
{
	const History *history;
	DatasetBuilder *builder;
	const Job *checked; /* the builder's job if its failure is an error, or NULL */
} PopulationReader;

static History *
history_create(MemoryContext parent, Oid view, const Model *model)
{
	const Source *source = source_of_relation("history", view);
	Columns columns = columns_find(source, FEEDBACK_BY_NAME);
	MemoryContext context;
	MemoryContext caller;
	History *history;

	columns_suit_model(source, &columns, model);
	if (columns.feedback != model->feedback)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the history has feedback \"%s\", but the model was trained on \"%s\"",
					   feedback_name(columns.feedback), feedback_name(model->feedback)),
				errhint("Give the model its own history with recsys.attach."));
	if (kinds_present(&model->kinds))
		columns_require_event_type(source);

	context = AllocSetContextCreate(parent, "recsys history", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(context);
	history = palloc0(sizeof(History));
	history->context = context;
	history->columns = columns;
	history->lookup = lookup_create(view, join_words(columns_names(&columns), ", "), NULL,
									"user_id", columns.user);
	MemoryContextSwitchTo(caller);
	return history;
}

History *
history_begin(History *previous, MemoryContext context, Oid table, const Model *model,
			  Numbering *numbering)
{
	Oid view = store_view(table, HISTORY_VIEW);
	History *history = previous;

	if (previous == NULL || !lookup_is_current(previous->lookup, view))
	{
		history = history_create(context, view, model);
		if (previous != NULL)
			MemoryContextDelete(previous->context);
	}
	history->numbering = numbering;
	history->has_all_users = history->too_large = false;
	lookup_begin(history->lookup);
	return history;
}

Oid
history_secured_table(const History *history, bool denial_ok)
{
	return lookup_secured_table(history->lookup, denial_ok);
}

static void
grow_events(UserReader *reader)
{
	Events *events = &reader->events;
	size_t capacity = 2 * (size_t) reader->capacity;

	if (capacity > job_available(reader->history->numbering->job) / (2 * sizeof(int64)) ||
		capacity > PG_UINT32_MAX)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("one user's history has over %u rows, too many for recsys.max_memory",
					   events->count),
				errhint("Raise recsys.max_memory, or leave that user out of the history."));
	events->items = repalloc_huge(events->items, capacity * sizeof(uint32));
	if (events->values != NULL)
		events->values = repalloc_huge(events->values, capacity * sizeof(float));
	if (events->times != NULL)
		events->times = repalloc_huge(events->times, capacity * sizeof(int64));
	if (events->kinds != NULL)
		events->kinds = repalloc_huge(events->kinds, capacity);
	reader->capacity = capacity;
}

static void
read_user_row(void *argument, TupleTableSlot *slot)
{
	UserReader *reader = argument;
	Events *events = &reader->events;
	Interaction row;

	if (!reader_decode(&reader->history->columns, slot->tts_values, slot->tts_isnull, BAD_ROWS_SKIP,
					   &row))
		return;
	if (events->count == reader->capacity)
		grow_events(reader);
	events->items[events->count] = numbering_add(reader->history->numbering, &row.item, false);
	if (events->values != NULL)
		events->values[events->count] = row.value;
	if (events->times != NULL)
		events->times[events->count] = row.time;
	if (events->kinds != NULL)
		events->kinds[events->count] = kind_byte(reader->history->columns.known_kinds, row.kind);
	events->count++;
}

UserHistory
history_of_events(const Numbering *numbering, Events events)
{
	uint32 known;

	events_sort(numbering->job, &events);
	backend_check(numbering->job);
	if (events.kinds != NULL)
		events_tidy_kinds(&events);

	/* Newcomers have the highest numbers. */
	known = events.count;
	while (known > 0 && is_newcomer(numbering, events.items[known - 1]))
		known--;
	return (UserHistory){events_slice(&events, 0, known),
						 events_slice(&events, known, events.count), NO_INDEX};
}

static UserHistory
look_up_user(History *history, const Id *user)
{
	UserReader reader = {history, .capacity = FIRST_CAPACITY};

	reader.events.items = palloc(FIRST_CAPACITY * sizeof(uint32));
	if (columns_have_kinds(&history->columns))
		reader.events.kinds = palloc(FIRST_CAPACITY);
	if (OidIsValid(history->columns.value_type) || reader.events.kinds != NULL)
		reader.events.values = palloc(FIRST_CAPACITY * sizeof(float));
	if (OidIsValid(history->columns.time_type))
		reader.events.times = palloc(FIRST_CAPACITY * sizeof(int64));
	lookup_one(history->lookup, user, read_user_row, &reader);
	return history_of_events(history->numbering, reader.events);
}

static void
read_population_row(void *argument, TupleTableSlot *slot)
{
	const PopulationReader *reader = argument;
	Interaction row;

	if (reader_decode(&reader->history->columns, slot->tts_values, slot->tts_isnull, BAD_ROWS_SKIP,
					  &row) &&
		!reader_add(reader->builder, &reader->history->columns, &row) && reader->checked != NULL)
		backend_raise(reader->checked);
}

/*
 * Gives a dataset's items their numbers in the statement, and moves the events
 * with newcomers to a log of their own.  Both the dataset and the model order
 * their items by id, so the remaining events stay sorted.
 */
static void
renumber_items(Job *job, Numbering *numbering, Dataset *dataset, Population *population)
{
	Log *log = &dataset->log;
	uint64 size = log_size(log);
	uint32 *numbers = NEW(job, uint32, dataset->items.count);
	bool has_newcomers = false;
	uint8 *newer;

	for (uint32 item = 0; item < dataset->items.count && !job_stops_at(job, item); item++)
	{
		Id id = ids_get(&dataset->items, item);

		numbers[item] = numbering_add(numbering, &id, false);
		has_newcomers |= is_newcomer(numbering, numbers[item]);
	}
	for (uint64 event = 0; event < size && !job_stops_at(job, event); event++)
		log->items[event] = numbers[log->items[event]];
	log->n_items = numbering->known->count;
	job_free(job, numbers);

	*population = (Population){dataset->users, *log};
	if (has_newcomers)
	{
		newer = NEW(job, uint8, size);
		for (uint64 event = 0; event < size && !job_stops_at(job, event); event++)
			newer[event] = is_newcomer(numbering, log->items[event]);
		if (!job_failed(job) && log_select(job, log, newer, true, &population->newer) == JOB_OK)
			log_select(job, log, newer, false, &population->log);
		job_free(job, newer);
		log_free(job, log);
	}
	if (!job_failed(job))
		ids_prepare(job, &population->users);
}

void
history_look_up(Lookup *lookup, Job *job, const Ids *users, RowVisitor visitor, void *argument)
{
	Id *keys;

	if (users == NULL)
	{
		lookup_all(lookup, visitor, argument);
		return;
	}
	keys = NEW(job, Id, users->count);
	backend_check(job);
	for (uint32 user = 0; user < users->count; user++)
		keys[user] = ids_get(users, user);
	lookup_many(lookup, keys, users->count, visitor, argument);
	job_free(job, keys);
}

/* Reads the rows of some users, or for NULL those of all. */
static void
read_population(History *history, Job *job, const Ids *users, bool required, Population *population)
{
	PopulationReader reader = {history, reader_begin(job, &history->columns, NULL),
							   required ? job : NULL};
	Dataset dataset;

	history_look_up(history->lookup, job, users, read_population_row, &reader);
	if (dataset_finish_history(reader.builder, &dataset) == JOB_OK)
		renumber_items(job, history->numbering, &dataset, population);
}

/* Unless it is required, a pass that exceeds the memory limit is given up. */
static void
read_all_users(History *history, bool required)
{
	MemoryContext context = AllocSetContextCreate(history->numbering->context, "recsys population",
												  ALLOCSET_SMALL_SIZES);
	Job *job = backend_job(context);

	read_population(history, job, NULL, required, &history->all_users);
	if (job->status == JOB_OVER_BUDGET && !required)
	{
		MemoryContextDelete(context);
		history->too_large = true;
		return;
	}
	backend_check(job);
	history->has_all_users = true;
}

static Population
stored_population(const Model *model)
{
	if (model->history.starts == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the model holds no users"),
				errhint("Call recsys.recommend_for_items, or train with recsys.fit."));
	return (Population){model->users, model->history};
}

Population
history_of_all(History *history, const Model *model)
{
	if (history == NULL)
		return stored_population(model);
	if (!history->has_all_users)
		read_all_users(history, true);
	return history->all_users;
}

/* Are so many users best taken from one pass?  If so, that has been made. */
static bool
serves_from_pass(History *history, size_t n_users)
{
	if (history == NULL)
		return true;
	if (!history->has_all_users && !history->too_large &&
		lookup_prefers_all(history->lookup, n_users))
		read_all_users(history, false);
	return history->has_all_users;
}

Population
history_of_some(History *history, const Model *model, Job *job, const Ids *users)
{
	Population population = {0};

	if (serves_from_pass(history, users->count))
		return history_of_all(history, model);
	read_population(history, job, users, true, &population);
	backend_check(job);
	return population;
}

UserHistory
history_of_user(History *history, const Model *model, const Id *user)
{
	UserHistory found = {.stored_user = NO_INDEX};

	if (user == NULL)
		return found;
	if (serves_from_pass(history, 1))
	{
		Population population = history_of_all(history, model);
		uint32 index = ids_find(&population.users, user);

		if (index != NO_INDEX)
			found.events = log_events(&population.log, index);
		if (index != NO_INDEX && population.newer.starts != NULL)
			found.newer = log_events(&population.newer, index);
	}
	else
		found = look_up_user(history, user);
	if (model->history.starts != NULL)
		found.stored_user = ids_find(&model->users, user);
	return found;
}
