/*
 * request.c
 *		Makes the core's request from the arguments of a call.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "pg/serve/operations.h"

/* The numbers of the items in an array argument.  Only a catalogue has newcomers. */
static uint32 *
read_items(ServeState *state, IdIterator *ids, uint32 *count)
{
	uint32 *items = palloc(ids->count * sizeof(uint32));

	*count = 0;
	for (uint32 i = 0; i < ids->count; i++)
	{
		Id id;

		items[*count] = serve_item_number(state, id_iterator_next(ids, &id));
		*count += items[*count] != NO_INDEX;
	}
	return items;
}

/* Sets the newcomers apart from the model's items. */
static void
read_among(ServeState *state, IdIterator *ids, Request *request)
{
	uint32 count;
	uint32 *items = read_items(state, ids, &count);

	request->among = items;
	for (uint32 i = 0; i < count; i++)
	{
		uint32 item = items[i];

		if (is_newcomer(&state->numbering, item))
			continue;
		items[i] = items[request->n_among];
		items[request->n_among++] = item;
	}
	if (request->available == NULL || request->n_among == count)
		return;

	request->newcomers = items + request->n_among;
	request->n_newcomers =
		numbering_sort(&state->numbering, items + request->n_among, count - request->n_among);
}

static void
read_eligible(const Call *call, Request *request)
{
	IdIterator among = call_ids(call, PARAMETER_AMONG);
	IdIterator exclude = call_ids(call, PARAMETER_EXCLUDE);
	Availability *availability = serve_availability(call->state);

	request->exclude = read_items(call->state, &exclude, &request->n_exclude);
	request->available = availability != NULL ? &availability->available.filter : NULL;
	if (!among.omitted)
		read_among(call->state, &among, request);
	else
		serve_competitors(call->state, request);
}

Request
call_request(const Call *call)
{
	ServeState *state = call->state;
	Rules rules = call_rules(call);
	Request request = {0};

	/* Arrays that are the same for every row of a statement are read once. */
	if (state->operation_cache != NULL)
		request = *(Request *) state->operation_cache;
	else if (call_is_constant(call, PARAMETER_AMONG) && call_is_constant(call, PARAMETER_EXCLUDE))
	{
		MemoryContext caller = MemoryContextSwitchTo(state->statement);

		read_eligible(call, &request);
		state->operation_cache = memcpy(palloc(sizeof(Request)), &request, sizeof(Request));
		MemoryContextSwitchTo(caller);
	}
	else
		read_eligible(call, &request);

	request.count = call_count(call, PARAMETER_N);
	request.skip = call_count(call, PARAMETER_SKIP);
	request.count = Min(request.count, MAX_COUNT - request.skip);
	request.include_seen = call_include_seen(call);
	request.diversity = call_diversity(call);
	request.rules = rules;

	/* A list that may take any item has to know the large boosts. */
	if (rules.boosts && request.among == NULL)
	{
		roster_follow(state->roster);
		rule_reader_find_lifted(state->availability->rules);
	}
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
