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

#include "core/score/bulk.h"
#include "pg/api/backend.h"
#include "pg/serve/operations.h"
#include "pg/serve/selection.h"

/* A batch's results take at most this much, and this fraction of the memory that is left. */
#define BATCH_BYTES ((size_t) 4 << 20)
#define BATCH_SHARE 4

/* What an allocation of a job costs beyond its size. */
#define BLOCK_OVERHEAD 128

/* One user's result, which is a block of the job's. */
typedef struct Outcome
{
	void *data;
	uint32 length;
} Outcome;

typedef struct Stream
{
	Job *job;
	Population population;
	Crowd crowd;
	Ids users; /* those to be served */

	/* How to compute a user's outcome. */
	const Estimator *estimator;
	ProfileVisitor visitor;
	Selection selection;

	/* The batch holds users first up to first + count. */
	uint32 capacity;
	uint32 first;
	uint32 count;
	uint32 *members; /* their numbers in the population */
	Outcome *outcomes;

	/* The next row. */
	uint32 position;
	uint32 rank;
} Stream;

static void
gather_crowd(Session *session, Job *job, const Population *population, Crowd *crowd)
{
	crowd_init(crowd, job, session->model, &population->log,
			   session_history(session) != NULL ? &population->users : NULL);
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
	gather_crowd(session, job, &stream->population, &stream->crowd);

	batch_bytes = Min(BATCH_BYTES, job_available(job) / BATCH_SHARE);
	stream->capacity = Min(batch_bytes / (outcome_bytes + BLOCK_OVERHEAD) + 1, stream->users.count);
	stream->members = NEW(job, uint32, stream->capacity);
	stream->outcomes = NEW(job, Outcome, stream->capacity);
	backend_check(job);
	return stream;
}

/* Returns the outcome of the user at the stream's position, or NULL after the last. */
static const Outcome *
stream_outcome(Stream *stream)
{
	if (stream->position < stream->count)
		return &stream->outcomes[stream->position];

	for (uint32 k = 0; k < stream->count; k++)
		job_free(stream->job, stream->outcomes[k].data);
	stream->first += stream->count;
	stream->count = Min(stream->capacity, stream->users.count - stream->first);
	stream->position = 0;
	if (stream->count == 0)
		return NULL;

	for (uint32 k = 0; k < stream->count; k++)
	{
		Id id = ids_get(&stream->users, stream->first + k);

		stream->members[k] = ids_find(&stream->population.users, &id);
	}
	crowd_visit(&stream->crowd, stream->estimator, stream->members, stream->count, stream->visitor,
				stream);
	backend_check(stream->job);
	return &stream->outcomes[0];
}

static Datum
stream_user(const Call *call, const Stream *stream)
{
	return call_user_datum(call, &stream->users, stream->first + stream->position);
}

static void
make_list(void *argument, Scorer *scorer, const Profile *profile, size_t position, int thread)
{
	const Stream *stream = argument;
	Subject subject = {profile, population_newer(&stream->population, stream->members[position])};
	Ranked *list;
	uint32 length = selection_rank(&stream->selection, scorer, &subject, &list);

	stream->outcomes[position] = (Outcome){list, length};
}

static void *
start_lists(Call *call)
{
	Session *session = call->session;
	Selection selection = selection_read(call, call_count(call, PARAMETER_N));
	IdCursor listed = call_ids(call, PARAMETER_USERS);
	size_t longest;
	Stream *stream;

	selection_settle(&selection);
	longest =
		Min(selection.request.count, session->model->items.count + session->numbering.n_newcomers);
	stream = stream_create(session, listed.omitted ? NULL : &listed, longest * sizeof(Ranked));
	stream->estimator = model_ranker(session->model);
	stream->visitor = make_list;
	stream->selection = selection;
	return stream;
}

static bool
next_list_row(Call *call, void *state, ResultRow *row)
{
	Stream *stream = state;
	const Outcome *outcome;

	while ((outcome = stream_outcome(stream)) != NULL && stream->rank == outcome->length)
	{
		CHECK_FOR_INTERRUPTS();
		stream->position++;
		stream->rank = 0;
	}
	if (outcome == NULL)
		return false;
	row->values[0] = stream_user(call, stream);
	ranked_columns(call, stream->rank, (const Ranked *) outcome->data + stream->rank,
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

/* A history that says nothing gives zeros. */
static void
copy_vector(void *argument, Scorer *scorer, const Profile *profile, size_t position, int thread)
{
	const Stream *stream = argument;
	uint32 rank = stream->estimator->factors.rank;
	float *vector = NEW_ZERO(scorer->job, float, rank);

	if (vector != NULL && profile->vector != NULL)
		memcpy(vector, profile->vector, rank * sizeof(float));
	stream->outcomes[position] = (Outcome){vector, rank};
}

static void *
start_factors(Call *call)
{
	const Estimator *estimator = require_factors(call->session->model);
	Stream *stream = stream_create(call->session, NULL, estimator->factors.rank * sizeof(float));

	stream->estimator = estimator;
	stream->visitor = copy_vector;
	return stream;
}

static bool
next_factors_row(Call *call, void *state, ResultRow *row)
{
	Stream *stream = state;
	const Outcome *outcome = stream_outcome(stream);

	if (outcome == NULL)
		return false;
	row->values[0] = stream_user(call, stream);
	row->values[1] = factors_datum(outcome->data, outcome->length);
	stream->position++;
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
	Crowd crowd;
	Top top;
} Search;

static void
search_begin(Search *search, Session *session)
{
	search->population = history_of_all(session_history(session), session->model);
	gather_crowd(session, backend_job(CurrentMemoryContext), &search->population, &search->crowd);
}

static void
search_reserve(Search *search, uint64 count)
{
	uint32 capacity = Min(count, search->population.users.count);

	top_init(&search->top, NEW(search->crowd.job, Scored, capacity), capacity);
	backend_check(search->crowd.job);
}

static void
emit_user(const Call *call, const Search *search, uint32 rank, const Scored *entry)
{
	ResultRow row = {{Int64GetDatum(rank),
					  call_user_datum(call, &search->population.users, entry->index),
					  Float8GetDatum(entry->score)}};

	call_emit(call, &row);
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
	crowd_similar_users(&search.crowd, user, &search.top);
	backend_check(search.crowd.job);
	for (uint32 k = 0; k < search.top.count; k++)
		emit_user(call, &search, k + 1, &search.top.entries[k]);
}

const Operation similar_users_operation = {
	"similar_users",
	{PARAMETER_USER, PARAMETER_N, PARAMETER_OPTIONS},
	{INT8OID, USER_ID_COLUMN, FLOAT8OID},
	.list = similar_users,
};

/* The core leaves out those who have an item only if the model knows it. */
static bool
has_newcomer(const Population *population, uint32 user, uint32 item)
{
	Events newer = population_newer(population, user);
	Pair pair = {0};

	while (events_next_had(population->log.feedback, &newer, &pair))
	{
		if (pair.item == item)
			return true;
	}
	return false;
}

/* An item that nothing is known of has no audience, rather than an arbitrary one. */
static void
audience(Call *call)
{
	uint32 count = call_count(call, PARAMETER_N);
	Id id;
	NamedItem named = session_item(call->session, call_id(call, PARAMETER_ITEM, &id), false);
	Search search;
	uint64 owners = 0;
	uint32 rank = 0;

	if ((named.item == NO_INDEX && named.vector.count == 0) || count == 0)
		return;
	search_begin(&search, call->session);
	for (uint32 user = 0; named.item == NO_INDEX && user < search.population.users.count; user++)
		owners += has_newcomer(&search.population, user, named.number);
	search_reserve(&search, count + owners);
	crowd_audience(&search.crowd, named.item, named.vector, &search.top);
	backend_check(search.crowd.job);

	for (uint32 k = 0; k < search.top.count && rank < count; k++)
	{
		if (!has_newcomer(&search.population, search.top.entries[k].index, named.number))
			emit_user(call, &search, ++rank, &search.top.entries[k]);
	}
}

const Operation audience_operation = {
	"audience",
	{PARAMETER_ITEM, PARAMETER_N, PARAMETER_OPTIONS},
	{INT8OID, USER_ID_COLUMN, FLOAT8OID},
	.list = audience,
};
