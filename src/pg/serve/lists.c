/*
 * lists.c
 *		One list of items: recommend, recommend_for_items, recommend_next, similar_items
 *		and trending.
 */
#include "postgres.h"

#include <math.h>

#include "core/score/visit.h"
#include "pg/common/backend.h"
#include "pg/serve/attributes.h"
#include "pg/serve/operations.h"
#include "pg/source/feedback.h"

#define MAX_VISIT_LENGTH 100000

static void
emit_list(const Call *call, Request request)
{
	Scorer *scorer = &call->state->scorer;
	ResultRow row = {0};
	ListPage page;

	serve_newcomers(call->state);
	page = list_page(scorer, &request);
	backend_check(scorer->job);
	for (uint32 k = 0; k < page.count; k++)
	{
		ranked_columns(call, request.skip + k, &page.items[k], row.values);
		call_emit(call, &row);
	}
	page_free(scorer, &page);
}

static void
emit_page(const Call *call, UserHistory history)
{
	Request request = call_request(call);

	request.history = history;
	emit_list(call, request);
}

static void
recommend(Call *call)
{
	Id user;
	UserHistory history = serve_user(call->state, call_id(call, PARAMETER_USER, &user));

	emit_page(call, history);
}

const Operation recommend_operation = {
	"recommend",
	{PARAMETER_USER, PARAMETER_N, PARAMETER_AMONG, PARAMETER_EXCLUDE, PARAMETER_INCLUDE_SEEN,
	 PARAMETER_DIVERSITY, PARAMETER_SKIP, PARAMETER_OPTIONS},
	{INT8OID, ITEM_ID_COLUMN, FLOAT8OID, TEXTOID},
	.list = recommend,
	.options = list_options,
};

/* An iterator over an argument with an element for each of item_ids, or NULL without it. */
static ArrayIterator
beside_items(const Call *call, Parameter parameter, uint32 n_items)
{
	ArrayType *values = call_array(call, parameter);
	const char *name = parameter_name(parameter);
	int count;

	if (values == NULL)
		return NULL;
	count = ArrayGetNItems(ARR_NDIM(values), ARR_DIMS(values));
	if (count != (int) n_items)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("item_ids has %u elements, but %s has %d", n_items, name, count),
				errhint("Give each item one value, or omit %s.", name));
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

/* Without event_types, an item is of the usual kind.  NO_INDEX skips the item. */
static uint32
next_kind(const Kinds *kinds, ArrayIterator names, uint32 usual)
{
	Datum datum;
	bool is_null;
	Id name;

	if (names == NULL)
		return usual;
	if (!array_iterate(names, &datum, &is_null) || is_null ||
		!label_from_datum(id_type_served(ID_TEXT), datum, &name))
		return NO_INDEX;
	return ids_find(&kinds->names, &name);
}

/* Drops the items that the caller may not see, as if they were unknown. */
static void
drop_hidden(ItemFilter *visible, Events *events)
{
	uint32 count = 0;

	filter_ask(visible, events->items, events->count);
	for (uint32 k = 0; k < events->count; k++)
	{
		events->items[count] = events->items[k];
		events->values[count] = events->values[k];
		if (events->kinds != NULL)
			events->kinds[count] = events->kinds[k];
		count += filter_passes(visible, events->items[k]);
	}
	events->count = count;
}

/* In the order given.  The usual kind matters only to a model that has kinds. */
static Events
read_items(const Call *call, uint32 usual_kind)
{
	ServeState *state = call->state;
	const Kinds *kinds = &state->model->kinds;
	ItemFilter *visible = serve_visible_items(state);
	IdIterator items = call_ids(call, PARAMETER_ITEMS);
	ArrayIterator values = beside_items(call, PARAMETER_VALUES, items.count);
	ArrayIterator names = beside_items(call, PARAMETER_EVENT_TYPES, items.count);
	Events events = {0, palloc(items.count * sizeof(uint32)), palloc(items.count * sizeof(float)),
					 .kinds = kinds_present(kinds) ? palloc(items.count) : NULL};

	for (uint32 i = 0; i < items.count; i++)
	{
		Id id;
		double value = next_value(state->model, values);
		uint32 kind = events.kinds != NULL ? next_kind(kinds, names, usual_kind) : 0;
		uint32 item = serve_item_number(state, id_iterator_next(&items, &id));

		if (item == NO_INDEX || kind == NO_INDEX || !value_is_usable(value))
			continue;
		if (events.kinds != NULL)
		{
			events.kinds[events.count] = kind_byte(kinds, kind);
			value = kind_weigh(kinds, kind, (float) value);
		}
		events.items[events.count] = item;
		events.values[events.count++] = (float) value;
	}
	if (visible != NULL)
		drop_hidden(visible, &events);
	return events;
}

static void
recommend_for_items(Call *call)
{
	Events basket = read_items(call, kinds_best_target(&call->state->model->kinds));

	emit_page(call, history_of_events(&call->state->numbering, basket));
}

const Operation recommend_for_items_operation = {
	"recommend_for_items",
	{PARAMETER_ITEMS, PARAMETER_N, PARAMETER_VALUES, PARAMETER_AMONG, PARAMETER_EXCLUDE,
	 PARAMETER_DIVERSITY, PARAMETER_SKIP, PARAMETER_OPTIONS},
	{INT8OID, ITEM_ID_COLUMN, FLOAT8OID, TEXTOID},
	.list = recommend_for_items,
	.options = list_options,
};

static void
recommend_next(Call *call)
{
	ServeState *state = call->state;
	Job *job = backend_job(CurrentMemoryContext);
	Events visit;
	UserHistory earlier = {.stored_user = NO_INDEX};
	UserHistory history;
	Id user;

	if (call_array(call, PARAMETER_EVENT_TYPES) != NULL && !kinds_present(&state->model->kinds))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the model knows no kinds of event"), errhint("Omit event_types."));
	if (call_ids(call, PARAMETER_ITEMS).count > MAX_VISIT_LENGTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a visit has more than %d items", MAX_VISIT_LENGTH),
				errhint("Pass its latest ones."));
	visit = read_items(call, state->model->kinds.commonest);
	if (call_id(call, PARAMETER_USER, &user) != NULL)
		earlier = serve_user(state, &user);

	history = history_of_events(&state->numbering,
								events_with_visit(job, state->model, &earlier.events, &visit));
	if (earlier.newer.count > 0)
		history.newer = events_with_visit(job, state->model, &earlier.newer, &history.newer);
	history.stored_user = earlier.stored_user;
	history.attributes = earlier.attributes;
	history.visit = visit;
	backend_check(job);
	emit_page(call, history);
}

const Operation recommend_next_operation = {
	"recommend_next",
	{PARAMETER_ITEMS, PARAMETER_N, PARAMETER_USER, PARAMETER_EVENT_TYPES, PARAMETER_AMONG,
	 PARAMETER_EXCLUDE, PARAMETER_INCLUDE_SEEN, PARAMETER_DIVERSITY, PARAMETER_SKIP,
	 PARAMETER_OPTIONS},
	{INT8OID, ITEM_ID_COLUMN, FLOAT8OID, TEXTOID},
	.list = recommend_next,
	.options = list_options,
};

static void
similar_items(Call *call)
{
	ServeState *state = call->state;
	Request request = call_request(call);
	Id id;
	uint32 like = serve_named_item(state, call_id(call, PARAMETER_ITEM, &id));
	ListPage page;

	request.like = &like;
	serve_newcomers(state);
	page = list_page(&state->scorer, &request);
	backend_check(state->scorer.job);
	for (uint32 k = 0; k < page.count; k++)
	{
		uint32 other = page.items[k].item;
		int64 support = item_support(state->model, like, other);
		ResultRow row = {{Int64GetDatum((int64) k + 1), call_item_datum(call, other),
						  Float8GetDatum(page.items[k].score), Int64GetDatum(support)},
						 {[3] = support < 0}};

		call_emit(call, &row);
	}
	page_free(&state->scorer, &page);
}

const Operation similar_items_operation = {
	"similar_items",
	{PARAMETER_ITEM, PARAMETER_N, PARAMETER_AMONG, PARAMETER_EXCLUDE, PARAMETER_OPTIONS},
	{INT8OID, ITEM_ID_COLUMN, FLOAT8OID, INT8OID},
	.list = similar_items,
	.options = list_options,
};

static void
trending(Call *call)
{
	const Model *model = call->state->model;
	Request request;

	/* The reference time is 0 where the source has no times. */
	if (!model_has_rises(model) && model->weighting.reference_time == 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the model does not know what is trending"),
				errdetail("Its source has no times."),
				errhint("Train it on a source that selects a timestamp or a date AS occurred_at."));
	if (!model_has_rises(model))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the model does not know what is trending"),
				errdetail("It was trained by an earlier release of recsys."),
				errhint("Train it again with recsys.retrain."));

	request = call_request(call);
	request.history.stored_user = NO_INDEX;
	request.trending = true;
	emit_list(call, request);
}

const Operation trending_operation = {
	"trending",
	{PARAMETER_N, PARAMETER_AMONG, PARAMETER_EXCLUDE, PARAMETER_OPTIONS},
	{INT8OID, ITEM_ID_COLUMN, FLOAT8OID},
	.list = trending,
	.options = list_options,
};
