/*
 * attributes.c
 *		Users' attributes at the time of a call.
 *
 * They are always read from the view, even where the history is stored.  As with histories,
 * lookups give way to one pass once they have cost as much.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "pg/common/backend.h"
#include "pg/common/words.h"
#include "pg/serve/attributes.h"
#include "pg/serve/lookup.h"
#include "pg/source/users.h"
#include "pg/store/store.h"

typedef struct AttributeLookup
{
	MemoryContext context;
	UserColumns columns;
	Lookup *lookup;

	/* The rest is the statement's. */
	UserAttributes all_users;
	bool has_all_users;
	bool too_large; /* for recsys.max_memory, so that lookups have to do */
} AttributeLookup;

typedef struct AttributeReader
{
	const UserColumns *columns;
	AttributeBuilder *builder;
	Dictionary *users; /* NULL if all rows are one user's */
} AttributeReader;

static AttributeLookup *
create_lookup(const ServeState *state, Oid view)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys attributes", ALLOCSET_SMALL_SIZES);
	const Source *users = source_of_relation("users", view);
	MemoryContext caller = MemoryContextSwitchTo(context);
	AttributeLookup *own = palloc0(sizeof(AttributeLookup));

	own->context = context;
	own->columns = users_columns(users, state->model->user_kind);
	own->lookup = lookup_create(view, join_identifiers(own->columns.names, ", "), NULL, "user_id",
								own->columns.user);
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, state->context);
	return own;
}

/* NULL if the model has no attributes, or no users to read them from. */
static AttributeLookup *
find_lookup(ServeState *state)
{
	Oid view;

	if (!state->has_users || state->model->attributes.n_columns == 0)
		return NULL;
	if (state->attributes_begun)
		return state->attributes;

	view = store_view(state->table, USERS_VIEW);
	if (state->attributes != NULL && !lookup_is_current(state->attributes->lookup, view))
	{
		MemoryContextDelete(state->attributes->context);
		state->attributes = NULL;
	}
	if (state->attributes == NULL)
		state->attributes = create_lookup(state, view);
	state->attributes->has_all_users = state->attributes->too_large = false;
	lookup_begin(state->attributes->lookup);
	state->attributes_begun = true;
	return state->attributes;
}

static void
read_row(void *argument, TupleTableSlot *slot)
{
	const AttributeReader *reader = argument;
	uint32 row = 0;
	Id user;

	if (reader->users != NULL)
		row = users_decode_id(reader->columns, slot, &user) ?
				  dictionary_add(reader->users, &user, false) :
				  NO_INDEX;
	if (row != NO_INDEX)
		users_decode(reader->columns, slot, reader->builder, row);
}

/* Reads the rows of some users, or for NULL those of all.  The caller checks the job. */
static UserAttributes
read_users(const ServeState *state, Job *job, const Ids *users)
{
	const AttributeLookup *own = state->attributes;
	AttributeReader reader = {&own->columns, attributes_begin(job, &state->model->attributes),
							  dictionary_create(job, state->model->user_kind)};
	UserAttributes found = {0};
	uint32 *indexes;

	if (job_failed(job))
		return found;
	history_look_up(own->lookup, job, users, read_row, &reader);
	indexes = dictionary_finish(reader.users, &found.users);
	if (attributes_finish(reader.builder, indexes, found.users.count, NULL, &found.rows) == JOB_OK)
		ids_prepare(job, &found.users);
	job_free(job, indexes);
	return found;
}

/* Are so many users best taken from one pass?  If so, that has been made. */
static bool
serves_from_pass(const ServeState *state, size_t n_users)
{
	AttributeLookup *own = state->attributes;
	MemoryContext context;
	Job *job;

	if (own->has_all_users || own->too_large || !lookup_prefers_all(own->lookup, n_users))
		return own->has_all_users;
	context = AllocSetContextCreate(state->statement, "recsys users", ALLOCSET_SMALL_SIZES);
	job = backend_job(context);
	own->all_users = read_users(state, job, NULL);
	own->too_large = job->status == JOB_OVER_BUDGET;
	if (own->too_large)
		MemoryContextDelete(context);
	else
		backend_check(job);
	own->has_all_users = !own->too_large;
	return own->has_all_users;
}

UserAttributes
attributes_of_users(ServeState *state, Job *job, const Ids *users)
{
	const AttributeLookup *own = find_lookup(state);
	UserAttributes found = {0};

	if (own == NULL)
		return found;
	if (serves_from_pass(state, users != NULL ? users->count : MAX_IDS))
		return own->all_users;
	found = read_users(state, job, users);
	backend_check(job);
	return found;
}

/* The row is copied into the current context. */
static Row
look_up_user(const ServeState *state, const Id *user)
{
	Job *job = state->numbering.job;
	AttributeReader reader = {&state->attributes->columns,
							  attributes_begin(job, &state->model->attributes)};
	Matrix rows;
	Row row;
	size_t size;

	backend_check(job);
	lookup_one(state->attributes->lookup, user, read_row, &reader);
	attributes_finish(reader.builder, NULL, 1, NULL, &rows);
	backend_check(job);

	row = matrix_row(&rows, 0);
	size = row.count * sizeof(uint32);
	row.columns = memcpy(palloc(size), row.columns, size);
	row.values = memcpy(palloc(size), row.values, size);
	matrix_free(job, &rows);
	return row;
}

UserHistory
serve_user(ServeState *state, const Id *user)
{
	UserHistory history = history_of_user(serve_history(state), state->model, user);
	const AttributeLookup *own = user != NULL ? find_lookup(state) : NULL;

	if (own != NULL && serves_from_pass(state, 1))
		history.attributes =
			attributes_row(&own->all_users.rows, attributes_find_user(&own->all_users, user));
	else if (own != NULL)
		history.attributes = look_up_user(state, user);
	return history;
}
