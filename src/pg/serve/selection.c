/*
 * selection.c
 *		The best of the eligible items: a list that is filtered before it is cut.
 *
 * The core applies among, exclude and the history.  The catalogue is asked only
 * about the best candidates, ever deeper until enough are available.  Once it
 * has been read whole and few items are available, just those are ranked.
 *
 * Newcomers that among names are scored from their catalogue rows, and take
 * their places by score.  Without among they follow the model's items, in the
 * order of their ids, when those run out.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "core/math/top.h"
#include "pg/serve/selection.h"

/* Scoring an item that is named costs about this much less than finding one. */
#define NAMING_ADVANTAGE 8

/* Finding a candidate and asking about it cost as much as asking about this many. */
#define CANDIDATE_COST 3

/* How much deeper to look after finding nothing available. */
#define BLIND_GROWTH 8

/* Returns the model's items in an array argument, and sets the others apart. */
static ItemSet
read_items(Session *session, IdCursor *cursor, ItemSet *newcomers)
{
	ItemSet known = {palloc(cursor->count * sizeof(uint32))};

	*newcomers = (ItemSet){0};
	for (uint32 i = 0; i < cursor->count; i++)
	{
		Id id;
		uint32 item;

		if (id_cursor_next(cursor, &id) == NULL)
			continue;
		item = ids_find(&session->model->items, &id);
		if (item != NO_INDEX)
			known.items[known.count++] = item;
		else if (session->has_catalogue)
		{
			if (newcomers->items == NULL)
				newcomers->items = palloc((cursor->count - i) * sizeof(uint32));
			newcomers->items[newcomers->count++] =
				numbering_add_newcomer(&session->numbering, &id, false);
		}
	}
	return known;
}

/* Copies the items that pass, and returns how many do. */
static uint32
sift(const Sieve *sieve, const uint32 *items, uint32 count, uint32 *passed)
{
	uint32 n_passed = 0;

	for (uint32 i = 0; i < count; i++)
	{
		if (sieve_passes(sieve, items[i]))
			passed[n_passed++] = items[i];
	}
	return n_passed;
}

static void
admit_newcomers(Availability *availability, ItemSet *named)
{
	named->count = numbering_sort(availability->numbering, named->items, named->count);
	sieve_ask(&availability->available, named->items, named->count);
	named->count = sift(&availability->available, named->items, named->count, named->items);
	availability_describe(availability, named->items, named->count);
}

static void
read_filters(const Call *call, Selection *selection)
{
	IdCursor among = call_ids(call, PARAMETER_AMONG);
	IdCursor exclude = call_ids(call, PARAMETER_EXCLUDE);
	ItemSet known = read_items(call->session, &exclude, &selection->exclude_new);

	selection->availability = session_availability(call->session);
	selection->request.exclude = known.items;
	selection->request.n_exclude = known.count;
	if (among.omitted)
		return;
	known = read_items(call->session, &among, &selection->among_new);
	selection->request.among = known.items;
	selection->request.n_among = known.count;
	if (selection->among_new.count > 0)
		admit_newcomers(selection->availability, &selection->among_new);
}

Selection
selection_read(const Call *call, uint32 count)
{
	Session *session = call->session;
	Selection selection = {0};

	/* Arrays that are the same for every row of a statement are read once. */
	if (session->memo != NULL)
		selection = *(Selection *) session->memo;
	else if (call_is_constant(call, PARAMETER_AMONG) && call_is_constant(call, PARAMETER_EXCLUDE))
	{
		MemoryContext caller = MemoryContextSwitchTo(session->statement);

		read_filters(call, &selection);
		session->memo = memcpy(palloc(sizeof(Selection)), &selection, sizeof(Selection));
		MemoryContextSwitchTo(caller);
	}
	else
		read_filters(call, &selection);

	selection.request.count = count;
	selection.request.include_seen = call_include_seen(call);
	return selection;
}

void
selection_settle(const Selection *selection)
{
	if (selection->availability != NULL)
		sieve_complete(&selection->availability->available);
}

static uint32
rank_subject(Scorer *scorer, const Subject *subject, const Request *request, Ranked *list)
{
	if (subject->profile != NULL)
		return rank_items(scorer, subject->profile, request, list);
	return rank_similar(scorer, subject->like.item, subject->like.vector, request, list);
}

/* Ranks by naming the available items, all of which a complete sieve knows. */
static uint32
rank_passed(Scorer *scorer, const Subject *subject, Request request, const Sieve *sieve,
			Ranked *list)
{
	uint32 *sifted = NULL;
	uint32 length;

	if (request.among == NULL)
	{
		request.among = sieve->passed;
		request.n_among = sieve->n_known;
	}
	else
	{
		sifted = NEW(scorer->job, uint32, request.n_among);
		if (sifted == NULL)
			return 0;
		request.n_among = sift(sieve, request.among, request.n_among, sifted);
		request.among = sifted;
	}
	length = rank_subject(scorer, subject, &request, list);
	job_free(scorer->job, sifted);
	return length;
}

/*
 * Fills the list from the best depth candidates, and sets its length.  Returns
 * false if it is short while there are further candidates.
 */
static bool
rank_to_depth(Scorer *scorer, const Subject *subject, Request request, uint32 depth, Sieve *sieve,
			  Ranked *list, uint32 *length)
{
	uint32 wanted = request.count;
	Ranked *candidates = job_alloc(scorer->job, depth, sizeof(Ranked) + sizeof(uint32));
	uint32 *items;
	uint32 found;

	*length = 0;
	if (candidates == NULL)
		return true;
	request.count = depth;
	found = rank_subject(scorer, subject, &request, candidates);

	items = (uint32 *) (candidates + depth);
	for (uint32 k = 0; k < found; k++)
		items[k] = candidates[k].item;
	sieve_ask(sieve, items, found);
	for (uint32 k = 0; k < found && *length < wanted; k++)
	{
		if (sieve_passes(sieve, items[k]))
			list[(*length)++] = candidates[k];
	}
	job_free(scorer->job, candidates);
	return *length == wanted || found < depth || depth == scorer->model->items.count;
}

/* The candidates that should yield a full list if a share of them is available. */
static double
depth_for(uint32 wanted, double share)
{
	return 1.25 * wanted / share + 2;
}

static uint32
rank_available(Scorer *scorer, const Subject *subject, const Request *request, Sieve *sieve,
			   Ranked *list)
{
	double n_items = scorer->model->items.count;
	double most = request->among != NULL ? Min(request->n_among, n_items) : n_items;
	double depth = depth_for(request->count, sieve->share);
	uint32 length;

	for (;;)
	{
		sieve_expect(sieve, (size_t) Min(depth, most) * CANDIDATE_COST);
		if (sieve->complete)
		{
			depth = Max(depth, depth_for(request->count, sieve->share));
			if (request->among != NULL || sieve->n_known <= depth * NAMING_ADVANTAGE)
				return rank_passed(scorer, subject, *request, sieve, list);
		}
		if (rank_to_depth(scorer, subject, *request, (uint32) Min(depth, n_items), sieve, list,
						  &length))
			return length;
		depth = length == 0 ? depth * BLIND_GROWTH :
							  Max(2 * depth, depth_for(request->count, length / depth));
	}
}

/* A byte for each newcomer, which is set if the list may not take it. */
static uint8 *
closed_newcomers(const Selection *selection, Scorer *scorer, const Subject *subject)
{
	const Numbering *numbering = selection->availability->numbering;
	uint32 first = numbering->known->count;
	uint8 *closed = NEW_ZERO(scorer->job, uint8, numbering->n_newcomers);
	Pair pair = {0};

	if (closed == NULL)
		return NULL;
	for (uint32 i = 0; i < selection->exclude_new.count; i++)
		closed[selection->exclude_new.items[i] - first] = true;
	while (!selection->request.include_seen &&
		   events_next_had(scorer->model->feedback, &subject->newer, &pair))
		closed[pair.item - first] = true;
	if (subject->profile == NULL && subject->like.number != NO_INDEX &&
		is_newcomer(numbering, subject->like.number))
		closed[subject->like.number - first] = true;
	return closed;
}

static Ranked
score_newcomer(Scorer *scorer, const Subject *subject, uint32 item, Row vector)
{
	Ranked ranked = {.basis = BASIS_CONTENT};

	if (subject->profile != NULL)
		ranked = score_new_item(scorer, subject->profile, vector);
	else
		ranked.score =
			new_item_similarity(scorer, subject->like.item, subject->like.vector, NO_INDEX, vector);
	ranked.item = item;
	return ranked;
}

/* Cuts a list to its best entries, of which the earlier wins a tie. */
static uint32
keep_best(Job *job, Ranked **list, uint32 length, uint32 wanted)
{
	uint32 capacity = Min(wanted, length);
	Scored *entries = NEW(job, Scored, capacity);
	Ranked *best = NEW(job, Ranked, capacity);
	Top top;

	if (job_failed(job))
		return 0;
	top_init(&top, entries, capacity);
	for (uint32 k = 0; k < length; k++)
		top_offer(&top, (*list)[k].score, k, k);
	top_sort(&top);
	for (uint32 k = 0; k < top.count; k++)
		best[k] = (*list)[entries[k].index];
	job_free(job, entries);
	job_free(job, *list);
	*list = best;
	return top.count;
}

/* Appends the open ones of some newcomers, while the list is shorter than limit. */
static uint32
append_newcomers(const Selection *selection, Scorer *scorer, const Subject *subject,
				 ItemSet newcomers, uint32 limit, Ranked **list, uint32 length)
{
	bool named = selection->request.among != NULL;
	uint8 *closed = closed_newcomers(selection, scorer, subject);
	Ranked *longer =
		job_resize(scorer->job, *list, Min(limit, length + newcomers.count), sizeof(Ranked));

	if (job_failed(scorer->job))
		return 0;
	*list = longer;
	for (uint32 i = 0; i < newcomers.count && length < limit; i++)
	{
		uint32 item = newcomers.items[i];
		Row vector = named ? availability_vector(selection->availability, item) : (Row){0};

		if (closed[item - scorer->model->items.count])
			continue;
		longer[length] = score_newcomer(scorer, subject, item, vector);
		if (!named && length > 0)
			longer[length].score = Min(longer[length].score, longer[length - 1].score);
		length++;
	}
	job_free(scorer->job, closed);
	return length;
}

uint32
selection_rank(const Selection *selection, Scorer *scorer, const Subject *subject, Ranked **list)
{
	const Request *request = &selection->request;
	Sieve *sieve;
	uint32 length;

	*list = NEW(scorer->job, Ranked, Min(request->count, scorer->model->items.count));
	if (*list == NULL || request->count == 0)
		return 0;
	if (selection->availability == NULL)
		return rank_subject(scorer, subject, request, *list);

	sieve = &selection->availability->available;
	length = rank_available(scorer, subject, request, sieve, *list);
	if (selection->among_new.count > 0)
	{
		length = append_newcomers(selection, scorer, subject, selection->among_new, PG_UINT32_MAX,
								  list, length);
		return keep_best(scorer->job, list, length, request->count);
	}
	if (request->among != NULL || length == request->count)
		return length;

	sieve_complete(sieve);
	return append_newcomers(selection, scorer, subject,
							(ItemSet){sieve->passed + sieve->n_known, sieve->n_newcomers},
							request->count, list, length);
}

void
ranked_columns(const Call *call, uint32 position, const Ranked *ranked, Datum *values)
{
	values[0] = Int64GetDatum((int64) position + 1);
	values[1] = call_item_datum(call, ranked->item);
	values[2] = Float8GetDatum(ranked->score);
	values[3] = CStringGetTextDatum(basis_name(ranked->basis));
}
