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

#include "core/list/bulk.h"
#include "pg/common/backend.h"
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
	Bulk bulk;
	Ids users; /* those to be served */

	/* The batch holds users first up to first + count. */
	uint32 capacity;
	uint32 first;
	uint32 count;
	uint32 *members; /* their numbers in the population */

	/* Its results are lists or vectors. */
	Request request;
	ListPage *pages;
	float *vectors;

	/* The next row. */
	uint32 position;
	uint32 rank;
} Stream;

static void
gather_bulk(Session *session, Job *job, const Population *population, Bulk *bulk)
{
	bulk_init(bulk, job, session->model, &population->log,
			  session_history(session) != NULL ? &population->users : NULL);
	if (population->newer.starts != NULL)
		bulk->newer = &population->newer;
}

/* The distinct ids in user_ids, in their order as ids. */
static void
read_users(Job *job, IdCursor *cursor, Ids *users)
{
	Dictionary *dictionary = dictionary_create(job, cursor->kind);

	for (uint32 i = 0; i < cursor->count && !job_failed(job); i++)
	{
		Id id;

		if (id_cursor_next(cursor, &id) != NULL)
			dictionary_add(dictionary, &id, false);
	}
	backend_check(job);
	job_free(job, dictionary_finish(dictionary, users));
	backend_check(job);
}

/* listed is NULL for all users. */
static Stream *
stream_create(Session *session, IdCursor *listed, size_t outcome_bytes)
{
	Stream *stream = palloc0(sizeof(Stream));
	History *history = session_history(session);
	Job *job = backend_job(CurrentMemoryContext);
	size_t batch_bytes;

	stream->job = job;
	if (listed != NULL)
	{
		read_users(job, listed, &stream->users);
		stream->population = history_of_some(history, session->model, job, &stream->users);
	}
	else
	{
		stream->population = history_of_all(history, session->model);
		stream->users = stream->population.users;
	}
	gather_bulk(session, job, &stream->population, &stream->bulk);

	batch_bytes = Min(BATCH_BYTES, job_available(job) / BATCH_SHARE);
	stream->capacity = Min(batch_bytes / (outcome_bytes + BLOCK_OVERHEAD) + 1, stream->users.count);
	stream->members = NEW(job, uint32, stream->capacity);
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
	Session *session = call->session;
	Request request = call_request(call);
	IdCursor listed = call_ids(call, PARAMETER_USERS);
	size_t longest;
	Stream *stream;

	/* Threads cannot ask the catalogue. */
	if (request.available != NULL)
		filter_complete(request.available);
	longest = Min(request.count, session->model->items.count + session->numbering.n_newcomers);
	stream = stream_create(session, listed.omitted ? NULL : &listed, longest * sizeof(Ranked));
	stream->request = request;
	stream->pages = palloc(stream->capacity * sizeof(ListPage));
	return stream;
}

static bool
next_list_row(Call *call, void *state, ResultRow *row)
{
	Stream *stream = state;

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
	.n_type_arguments = 2,
};

static void *
start_factors(Call *call)
{
	size_t size = estimator_factors(require_factors(call->session->model))->rank * sizeof(float);
	Stream *stream = stream_create(call->session, NULL, size);

	stream->vectors = job_alloc(stream->job, stream->capacity, size);
	return stream;
}

static bool
next_factors_row(Call *call, void *state, ResultRow *row)
{
	Stream *stream = state;
	size_t rank = estimator_factors(model_factored(call->session->model))->rank;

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

/* A search for the best of all users, in a job that ends with the current context. */
typedef struct Search
{
	Population population;
	Bulk bulk;
	Top top;
} Search;

static void
search_begin(Search *search, Session *session)
{
	search->population = history_of_all(session_history(session), session->model);
	gather_bulk(session, backend_job(CurrentMemoryContext), &search->population, &search->bulk);
}

static void
search_reserve(Search *search, uint32 count)
{
	uint32 capacity = Min(count, search->population.users.count);

	top_init(&search->top, NEW(search->bulk.job, Scored, capacity), capacity);
	backend_check(search->bulk.job);
}

static void
emit_users(const Call *call, const Search *search)
{
	backend_check(search->bulk.job);
	for (uint32 k = 0; k < search->top.count; k++)
	{
		const Scored *entry = &search->top.entries[k];
		ResultRow row = {{Int64GetDatum((int64) k + 1),
						  call_user_datum(call, &search->population.users, entry->index),
						  Float8GetDatum(entry->score)}};

		call_emit(call, &row);
	}
}

static void
similar_users(Call *call)
{
	uint32 count = call_count(call, PARAMETER_N);
	Id id;
	Search search;
	uint32 user;

	if (call_id(call, PARAMETER_USER, &id) == NULL || count == 0)
		return;
	search_begin(&search, call->session);
	user = ids_find(&search.population.users, &id);
	if (user == NO_INDEX)
		return;
	search_reserve(&search, count);
	bulk_similar_users(&search.bulk, user, &search.top);
	emit_users(call, &search);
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
	NamedItem named = session_item(call->session, call_id(call, PARAMETER_ITEM, &id), false);
	Search search;

	if ((named.item == NO_INDEX && named.vector.count == 0) || count == 0)
		return;
	search_begin(&search, call->session);
	search_reserve(&search, count);
	bulk_audience(&search.bulk, &named, &search.top);
	emit_users(call, &search);
}

const Operation audience_operation = {
	"audience",
	{PARAMETER_ITEM, PARAMETER_N, PARAMETER_OPTIONS},
	{INT8OID, USER_ID_COLUMN, FLOAT8OID},
	.list = audience,
};
