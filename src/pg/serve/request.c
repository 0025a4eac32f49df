/*
 * request.c
 *		Makes the core's request from the arguments of a call.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "pg/serve/operations.h"

/* The numbers of the items in an array argument.  Only a catalogue has newcomers. */
static uint32 *
read_items(Session *session, IdCursor *cursor, uint32 *count)
{
	uint32 *items = palloc(cursor->count * sizeof(uint32));

	*count = 0;
	for (uint32 i = 0; i < cursor->count; i++)
	{
		Id id;

		items[*count] = session_number(session, id_cursor_next(cursor, &id));
		*count += items[*count] != NO_INDEX;
	}
	return items;
}

/* Sets the newcomers apart from the model's items, and describes those that are available. */
static void
read_among(Session *session, IdCursor *cursor, Request *request)
{
	uint32 count;
	uint32 *items = read_items(session, cursor, &count);
	NamedItem *newcomers;

	request->among = items;
	for (uint32 i = 0; i < count; i++)
	{
		uint32 item = items[i];

		if (is_newcomer(&session->numbering, item))
			continue;
		items[i] = items[request->n_among];
		items[request->n_among++] = item;
	}
	if (request->n_among == count)
		return;

	items += request->n_among;
	count = numbering_sort(&session->numbering, items, count - request->n_among);
	filter_ask(request->available, items, count);
	request->n_newcomers = filter_items(request->available, items, count, items);
	availability_describe(session->availability, items, request->n_newcomers);
	request->newcomers = newcomers = palloc(request->n_newcomers * sizeof(NamedItem));
	for (uint32 i = 0; i < request->n_newcomers; i++)
		newcomers[i] =
			(NamedItem){items[i], NO_INDEX, availability_vector(session->availability, items[i])};
}

static void
read_eligible(const Call *call, Request *request)
{
	IdCursor among = call_ids(call, PARAMETER_AMONG);
	IdCursor exclude = call_ids(call, PARAMETER_EXCLUDE);
	Availability *availability = session_availability(call->session);

	request->exclude = read_items(call->session, &exclude, &request->n_exclude);
	request->available = availability != NULL ? &availability->available.filter : NULL;
	if (!among.omitted)
		read_among(call->session, &among, request);
}

Request
call_request(const Call *call)
{
	Session *session = call->session;
	Request request = {0};

	/* Arrays that are the same for every row of a statement are read once. */
	if (session->memo != NULL)
		request = *(Request *) session->memo;
	else if (call_is_constant(call, PARAMETER_AMONG) && call_is_constant(call, PARAMETER_EXCLUDE))
	{
		MemoryContext caller = MemoryContextSwitchTo(session->statement);

		read_eligible(call, &request);
		session->memo = memcpy(palloc(sizeof(Request)), &request, sizeof(Request));
		MemoryContextSwitchTo(caller);
	}
	else
		read_eligible(call, &request);

	request.count = call_count(call, PARAMETER_N);
	request.skip = call_count(call, PARAMETER_SKIP);
	request.count = Min(request.count, MAX_COUNT - request.skip);
	request.include_seen = call_include_seen(call);
	request.diversity = call_diversity(call);
	return request;
}

void
ranked_columns(const Call *call, uint32 position, const Ranked *ranked, Datum *values)
{
	values[0] = Int64GetDatum((int64) position + 1);
	values[1] = call_item_datum(call, ranked->item);
	values[2] = Float8GetDatum(ranked->score);
	values[3] = CStringGetTextDatum(basis_name(ranked->basis));
}
