/*
 * users.c
 *		The functions that score many users, on the job's threads:
 *		recommend_all, user_factors, similar_users and audience.
 *
 * Each reads the history once.  The two that return rows for every user
 * compute them in batches of bounded size, as the query asks for them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "core/eval/holdout.h"
#include "core/list/bulk.h"
#include "core/score/newcomer.h"
#include "pg/common/backend.h"
#include "pg/serve/attributes.h"
#include "pg/serve/operations.h"

/* A batch's results take at most this much, and this fraction of the memory that is left. */
#define BATCH_BYTES ((size_t) 4 << 20)
#define BATCH_SHARE 4

/* What an allocation of a job costs beyond its size. */
#define BLOCK_OVERHEAD 128

typedef struct Stream
{
	Job *job;
	Population population;
	UserAttributes attributes;
	Bulk bulk;
	Ids users; /* those to be served */

	/* The batch holds users first up to first + count. */
	uint32 capacity;
	uint32 first;
	uint32 count;
	uint32 *members; /* their numbers in the population */
	uint32 *attribute_rows;
	uint64 *seeds;

	/* Its results are lists or vectors. */
	Request request;
	ListPage *pages;
	float *vectors;

	/* The next row. */
	uint32 position;
	uint32 rank;
} Stream;

static void
begin_bulk(ServeState *state, Job *job, const Population *population, Bulk *bulk)
{
	bulk_init(bulk, job, state->model, &population->log,
			  serve_history(state) != NULL ? &population->users : NULL);
	bulk_describe(bulk, serve_newcomers(state));
	if (population->newer.starts != NULL)
		bulk->newer = &population->newer;
}

/* The distinct ids in user_ids, in their order as ids. */
static void
read_users(Job *job, IdIterator *ids, Ids *users)
{
	Dictionary *dictionary = dictionary_create(job, ids->kind);

	for (uint32 i = 0; i < ids->count && !job_failed(job); i++)
	{
		Id id;

		if (id_iterator_next(ids, &id) != NULL)
			dictionary_add(dictionary, &id, false);
	}
	backend_check(job);
	job_free(job, dictionary_finish(dictionary, users));
	backend_check(job);
}

/* Adds the users who have attributes to those who have a history. */
static void
add_newcomers(Job *job, const UserAttributes *attributes, Ids *users)
{
	Dictionary *dictionary = dictionary_create(job, users->kind);

	for (uint32 user = 0; user < users->count && !job_stops_at(job, user); user++)
	{
		Id id = ids_get(users, user);

		dictionary_add(dictionary, &id, true);
	}
	for (uint32 user = 0; user < attributes->users.count && !job_stops_at(job, user); user++)
	{
		Id id = ids_get(&attributes->users, user);

		if (matrix_row(&attributes->rows, user).count > 0)
			dictionary_add(dictionary, &id, false);
	}
	backend_check(job);
	job_free(job, dictionary_finish(dictionary, users));
	backend_check(job);
}

/* listed is NULL for all users. */
static Stream *
stream_create(ServeState *state, IdIterator *listed, bool with_attributes, size_t outcome_bytes)
{
	Stream *stream = palloc0(sizeof(Stream));
	History *history = serve_history(state);
	Job *job = backend_job(CurrentMemoryContext);
	size_t batch_bytes;

	stream->job = job;
	if (listed != NULL)
	{
		read_users(job, listed, &stream->users);
		stream->population = history_of_some(history, state->model, job, &stream->users);
	}
	else
	{
		stream->population = history_of_all(history, state->model);
		stream->users = stream->population.users;
	}
	if (with_attributes)
		stream->attributes =
			attributes_of_users(state, job, listed != NULL ? &stream->users : NULL);
	if (listed == NULL && stream->attributes.users.count > 0)
		add_newcomers(job, &stream->attributes, &stream->users);
	begin_bulk(state, job, &stream->population, &stream->bulk);

	batch_bytes = Min(BATCH_BYTES, job_available(job) / BATCH_SHARE);
	stream->capacity = Min(batch_bytes / (outcome_bytes + BLOCK_OVERHEAD) + 1, stream->users.count);
	stream->members = NEW(job, uint32, stream->capacity);
	stream->bulk.attributes = stream->attributes.rows;
	stream->bulk.attribute_rows = stream->attribute_rows = NEW(job, uint32, stream->capacity);
	backend_check(job);
	return stream;
}

/* Moves on to the next batch of users, and returns false if there are none. */
static bool
stream_advance(Stream *stream)
{
	stream->first += stream->count;
	stream->count = Min(stream->capacity, stream->users.count - stream->first);
	stream->position = 0;
	for (uint32 k = 0; k < stream->count; k++)
	{
		Id id = ids_get(&stream->users, stream->first + k);

		stream->members[k] = ids_find(&stream->population.users, &id);
		stream->attribute_rows[k] = attributes_find_user(&stream->attributes, &id);
		if (stream->seeds != NULL)
			stream->seeds[k] = seed_for_id(stream->request.rules.seed, stream->users.kind, &id);
	}
	return stream->count > 0;
}

static Datum
stream_user(const Call *call, const Stream *stream)
{
	return call_user_datum(call, &stream->users, stream->first + stream->position);
}

static void *
start_lists(Call *call)
{
	ServeState *state = call->state;
	Request request = call_request(call);
	IdIterator listed = call_ids(call, PARAMETER_USERS);
	size_t longest;
	Stream *stream;

	/* Threads cannot ask the catalogue. */
	if (request.available != NULL)
		filter_complete(request.available);
	longest = Min(request.count, state->model->items.count + state->numbering.n_newcomers);
	stream = stream_create(state, listed.omitted ? NULL : &listed, true, longest * sizeof(Ranked));
	stream->request = request;
	if (request.rules.explore > 0)
		stream->bulk.seeds = stream->seeds = palloc(stream->capacity * sizeof(uint64));
	stream->pages = palloc(stream->capacity * sizeof(ListPage));
	return stream;
}

static bool
next_list_row(Call *call, void *argument, ResultRow *row)
{
	Stream *stream = argument;

	while (stream->position == stream->count ||
		   stream->rank == stream->pages[stream->position].count)
	{
		CHECK_FOR_INTERRUPTS();
		stream->rank = 0;
		if (stream->position < stream->count)
			job_free(stream->job, stream->pages[stream->position++].items);
		else if (stream_advance(stream))
			bulk_pages(&stream->bulk, stream->members, stream->count, &stream->request,
					   stream->pages);
		else
			return false;
		backend_check(stream->job);
	}
	row->values[0] = stream_user(call, stream);
	ranked_columns(call, stream->rank, &stream->pages[stream->position].items[stream->rank],
				   row->values + 1);
	stream->rank++;
	return true;
}

const Operation recommend_all_operation = {
	"recommend_all",
	{PARAMETER_N, PARAMETER_USERS, PARAMETER_AMONG, PARAMETER_EXCLUDE, PARAMETER_INCLUDE_SEEN,
	 PARAMETER_OPTIONS},
	{USER_ID_COLUMN, INT8OID, ITEM_ID_COLUMN, FLOAT8OID, TEXTOID},
	.start = start_lists,
	.next = next_list_row,
	.options = list_options,
	.n_type_arguments = 2,
};

static void *
start_factors(Call *call)
{
	size_t size = estimator_factors(require_factors(call->state->model))->rank * sizeof(float);
	Stream *stream = stream_create(call->state, NULL, false, size);

	stream->vectors = job_alloc(stream->job, stream->capacity, size);
	return stream;
}

static bool
next_factors_row(Call *call, void *argument, ResultRow *row)
{
	Stream *stream = argument;
	size_t rank = estimator_factors(model_factored(call->state->model))->rank;

	if (stream->position == stream->count)
	{
		if (!stream_advance(stream))
			return false;
		bulk_vectors(&stream->bulk, stream->members, stream->count, stream->vectors);
		backend_check(stream->job);
	}
	row->values[0] = stream_user(call, stream);
	row->values[1] = factors_datum(stream->vectors + stream->position++ * rank, rank);
	return true;
}

const Operation user_factors_operation = {
	"user_factors",			{PARAMETER_OPTIONS},	  {USER_ID_COLUMN, FLOAT4ARRAYOID},
	.start = start_factors, .next = next_factors_row, .n_type_arguments = 1,
};

/* The best of all users, in a job that ends with the current context. */
typedef struct TopUsers
{
	Population population;
	Bulk bulk;
	Top top;
} TopUsers;

static void
top_users_begin(TopUsers *best, ServeState *state, uint32 count)
{
	Job *job = backend_job(CurrentMemoryContext);

	best->population = history_of_all(serve_history(state), state->model);
	begin_bulk(state, job, &best->population, &best->bulk);
	count = Min(count, best->population.users.count);
	top_init(&best->top, NEW(job, Scored, count), count);
	backend_check(job);
}

static void
emit_users(const Call *call, const TopUsers *best)
{
	backend_check(best->bulk.job);
	for (uint32 k = 0; k < best->top.count; k++)
	{
		const Scored *entry = &best->top.entries[k];
		ResultRow row = {{Int64GetDatum((int64) k + 1),
						  call_user_datum(call, &best->population.users, entry->index),
						  Float8GetDatum(entry->score)}};

		call_emit(call, &row);
	}
}

static void
similar_users(Call *call)
{
	uint32 count = call_count(call, PARAMETER_N);
	Id id;
	TopUsers best;
	uint32 user;

	if (call_id(call, PARAMETER_USER, &id) == NULL || count == 0)
		return;
	top_users_begin(&best, call->state, count);
	user = ids_find(&best.population.users, &id);
	if (user == NO_INDEX)
		return;
	bulk_similar_users(&best.bulk, user, &best.top);
	emit_users(call, &best);
}

const Operation similar_users_operation = {
	"similar_users",
	{PARAMETER_USER, PARAMETER_N, PARAMETER_OPTIONS},
	{INT8OID, USER_ID_COLUMN, FLOAT8OID},
	.list = similar_users,
};

/* An item that nothing is known of has no audience, rather than an arbitrary one. */
static void
audience(Call *call)
{
	uint32 count = call_count(call, PARAMETER_N);
	Id id;
	uint32 item = serve_named_item(call->state, call_id(call, PARAMETER_ITEM, &id));
	TopUsers best;
	UserAttributes attributes;

	serve_newcomers(call->state);
	if (item_is_unknown(&call->state->scorer, item) || count == 0)
		return;
	top_users_begin(&best, call->state, count);
	attributes = attributes_of_users(call->state, best.bulk.job, NULL);
	best.bulk.attributes = attributes.rows;
	if (attributes.rows.starts != NULL)
		best.bulk.attribute_rows =
			find_ids(best.bulk.job, &best.population.users, &attributes.users);
	bulk_audience(&best.bulk, item, &best.top);
	emit_users(call, &best);
}

const Operation audience_operation = {
	"audience",
	{PARAMETER_ITEM, PARAMETER_N, PARAMETER_OPTIONS},
	{INT8OID, USER_ID_COLUMN, FLOAT8OID},
	.list = audience,
};
