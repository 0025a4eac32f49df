/*
 * lists.c
 *		One list of items: recommend, recommend_for_items and similar_items.
 */
#include "postgres.h"

#include <math.h>

#include "core/score/diversity.h"
#include "pg/api/backend.h"
#include "pg/serve/operations.h"
#include "pg/serve/selection.h"
#include "pg/source/feedback.h"

/* The part of a list that a call asks for. */
typedef struct ListPage
{
	uint32 first;
	uint32 end;
	double diversity;
} ListPage;

static ListPage
read_page(const Call *call)
{
	uint32 count = call_count(call, PARAMETER_N);
	uint32 skip = call_count(call, PARAMETER_SKIP);

	return (ListPage){skip, count > 0 ? Min(skip + count, MAX_COUNT) : 0, call_diversity(call)};
}

/* The positions in the list of its first items, once diversity has reordered them. */
static uint32 *
diverse_order(Session *session, const Ranked *list, uint32 length, const ListPage *page)
{
	uint32 *order = MemoryContextAllocHuge(CurrentMemoryContext, length * sizeof(uint32));
	Ranked *known = MemoryContextAllocHuge(CurrentMemoryContext, length * sizeof(Ranked));

	for (uint32 k = 0; k < length; k++)
	{
		known[k] = list[k];
		if (is_newcomer(&session->numbering, list[k].item))
			known[k].item = NO_INDEX;
	}
	diversify(&session->scorer, known, length, page->diversity, page->end, order);
	backend_check(session->scorer.job);
	return order;
}

static void
emit_page(const Call *call, const ListPage *page, const UserHistory *history)
{
	Session *session = call->session;
	Scorer *scorer = &session->scorer;
	Selection selection = selection_read(
		call, page->diversity > 0 ? ROUND_UP(page->end, DIVERSITY_WINDOW) : page->end);
	Profile *profile = session_profile(scorer, model_ranker(session->model), history);
	Ranked *list;
	uint32 length = selection_rank(&selection, scorer, &(Subject){profile, history->newer}, &list);
	const uint32 *order = NULL;
	ResultRow row = {0};

	backend_check(scorer->job);
	if (page->diversity > 0)
		order = diverse_order(session, list, length, page);
	for (uint32 k = page->first; k < Min(length, page->end); k++)
	{
		ranked_columns(call, k, &list[order != NULL ? order[k] : k], row.values);
		call_emit(call, &row);
	}
	job_free(scorer->job, list);
	profile_free(scorer, profile);
}

static void
recommend(Call *call)
{
	ListPage page = read_page(call);
	Id user;
	UserHistory history = history_of_user(session_history(call->session), call->session->model,
										  call_id(call, PARAMETER_USER, &user));

	emit_page(call, &page, &history);
}

const Operation recommend_operation = {
	"recommend",
	{PARAMETER_USER, PARAMETER_N, PARAMETER_AMONG, PARAMETER_EXCLUDE, PARAMETER_INCLUDE_SEEN,
	 PARAMETER_DIVERSITY, PARAMETER_SKIP, PARAMETER_OPTIONS},
	{INT8OID, ITEM_ID_COLUMN, FLOAT8OID, TEXTOID},
	.list = recommend,
};

/* An iterator over item_values, or NULL without them. */
static ArrayIterator
basket_values(const Call *call, uint32 n_items)
{
	ArrayType *values = call_array(call, PARAMETER_VALUES);
	int count;

	if (values == NULL)
		return NULL;
	count = ArrayGetNItems(ARR_NDIM(values), ARR_DIMS(values));
	if (count != (int) n_items)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("item_ids has %u elements, but item_values has %d", n_items, count),
				errhint("Give each item one value, or omit item_values."));
	return array_create_iterator(values, 0, NULL);
}

/* Without values, an item is one event or the best of ratings.  NAN skips the item. */
static double
next_value(const Model *model, ArrayIterator values)
{
	Datum datum;
	bool is_null;
	double value;

	if (values == NULL)
	{
		if (model->feedback == FEEDBACK_RATINGS)
			return model->baseline.high;
		return 1;
	}
	if (!array_iterate(values, &datum, &is_null) || is_null)
		return NAN;
	value = DatumGetFloat8(datum);
	if (model->feedback == FEEDBACK_LIKES && value_is_usable(value) && (value < 0 || value > 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("item_values must be from 0 to 1 for a model of likes"),
				errhint("Pass 1 for a like, and 0 for a dislike."));
	return value;
}

/* Drops the items that the caller may not see, as if they were unknown. */
static void
drop_hidden(Sieve *secrecy, Events *events)
{
	uint32 count = 0;

	sieve_ask(secrecy, events->items, events->count);
	for (uint32 k = 0; k < events->count; k++)
	{
		events->items[count] = events->items[k];
		events->values[count] = events->values[k];
		count += sieve_passes(secrecy, events->items[k]);
	}
	events->count = count;
}

static UserHistory
read_basket(const Call *call)
{
	Session *session = call->session;
	Sieve *secrecy = session_secrecy(session);
	IdCursor items = call_ids(call, PARAMETER_ITEMS);
	ArrayIterator values = basket_values(call, items.count);
	Events events = {0, palloc(items.count * sizeof(uint32)), palloc(items.count * sizeof(float))};

	for (uint32 i = 0; i < items.count; i++)
	{
		Id id;
		double value = next_value(session->model, values);
		uint32 item;

		if (id_cursor_next(&items, &id) == NULL || !value_is_usable(value))
			continue;
		item = session->has_catalogue ? numbering_add(&session->numbering, &id, false) :
										ids_find(&session->model->items, &id);
		if (item == NO_INDEX)
			continue;
		events.items[events.count] = item;
		events.values[events.count++] = (float) value;
	}
	if (secrecy != NULL)
		drop_hidden(secrecy, &events);
	return history_of_events(&session->numbering, events);
}

static void
recommend_for_items(Call *call)
{
	ListPage page = read_page(call);
	UserHistory basket = read_basket(call);

	emit_page(call, &page, &basket);
}

const Operation recommend_for_items_operation = {
	"recommend_for_items",
	{PARAMETER_ITEMS, PARAMETER_N, PARAMETER_VALUES, PARAMETER_AMONG, PARAMETER_EXCLUDE,
	 PARAMETER_DIVERSITY, PARAMETER_SKIP, PARAMETER_OPTIONS},
	{INT8OID, ITEM_ID_COLUMN, FLOAT8OID, TEXTOID},
	.list = recommend_for_items,
};

static void
similar_items(Call *call)
{
	Session *session = call->session;
	Selection selection = selection_read(call, call_count(call, PARAMETER_N));
	Id id;
	Subject subject = {.like = session_item(session, call_id(call, PARAMETER_ITEM, &id), true)};
	Ranked *list;
	uint32 length = selection_rank(&selection, &session->scorer, &subject, &list);

	backend_check(session->scorer.job);
	for (uint32 k = 0; k < length; k++)
	{
		uint32 other = list[k].item;
		int64 support = is_newcomer(&session->numbering, other) ?
							-1 :
							item_support(session->model, subject.like.item, other);
		ResultRow row = {{Int64GetDatum((int64) k + 1), call_item_datum(call, other),
						  Float8GetDatum(list[k].score), Int64GetDatum(support)},
						 {[3] = support < 0}};

		call_emit(call, &row);
	}
	job_free(session->scorer.job, list);
}

const Operation similar_items_operation = {
	"similar_items",
	{PARAMETER_ITEM, PARAMETER_N, PARAMETER_AMONG, PARAMETER_EXCLUDE, PARAMETER_OPTIONS},
	{INT8OID, ITEM_ID_COLUMN, FLOAT8OID, INT8OID},
	.list = similar_items,
};
