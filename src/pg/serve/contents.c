/*
 * contents.c
 *		What a model holds, as plain rows: item_factors, similarities and describe.
 *
 * With a catalogue, only the items that it shows the caller appear, whether
 * they are available or not.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "core/base/top.h"
#include "core/train/train.h"
#include "pg/common/backend.h"
#include "pg/common/json.h"
#include "pg/serve/operations.h"
#include "pg/source/columns.h"

/* How many neighbours each item is given by a model that stores none. */
#define COMPUTED_NEIGHBOURS 100

/* Goes through the items that are shown. */
typedef struct ItemIterator
{
	const ItemFilter *shown; /* NULL for all */
	uint32 next_item;

	/* For similarities: the current item's neighbours, best first. */
	uint32 item;
	Top neighbours;
	uint32 position;
} ItemIterator;

static void *
start_items(Call *call)
{
	Availability *availability = serve_availability(call->state);
	ItemIterator *iter = palloc0(sizeof(ItemIterator));

	if (availability != NULL)
	{
		filter_complete(&availability->shown.filter);
		iter->shown = &availability->shown.filter;
	}
	return iter;
}

static bool
is_shown(const ItemIterator *iter, uint32 item)
{
	ASSERT(iter->shown == NULL || iter->shown->host == NULL);
	return iter->shown == NULL || filter_passes(iter->shown, item);
}

static bool
advance_items(ItemIterator *iter, const Model *model)
{
	CHECK_FOR_INTERRUPTS();
	while (iter->next_item < model->items.count && !is_shown(iter, iter->next_item))
		iter->next_item++;
	iter->item = iter->next_item++;
	return iter->item < model->items.count;
}

const Estimator *
require_factors(const Model *model)
{
	const Estimator *estimator = model_factored(model);

	if (estimator == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the model has no factors"),
				errdetail("It was trained with the algorithm \"%s\".",
						  algorithms[model->algorithm].name),
				errhint("Train one with algorithm => 'als'."));
	return estimator;
}

Datum
factors_datum(const float *vector, uint32 rank)
{
	Datum *elements = palloc(rank * sizeof(Datum));

	for (uint32 i = 0; i < rank; i++)
		elements[i] = Float4GetDatum(vector[i]);
	return PointerGetDatum(
		construct_array(elements, (int) rank, FLOAT4OID, sizeof(float4), true, TYPALIGN_INT));
}

static void *
start_factors(Call *call)
{
	(void) require_factors(call->state->model);
	return start_items(call);
}

static bool
next_factors(Call *call, void *argument, ResultRow *row)
{
	ItemIterator *iter = argument;
	const Factors *factors = estimator_factors(model_factored(call->state->model));

	if (!advance_items(iter, call->state->model))
		return false;
	row->values[0] = call_item_datum(call, iter->item);
	row->values[1] = factors_datum(factors_vector(factors, iter->item), factors->rank);
	return true;
}

const Operation item_factors_operation = {
	"item_factors",			{PARAMETER_OPTIONS},  {ITEM_ID_COLUMN, FLOAT4ARRAYOID},
	.start = start_factors, .next = next_factors, .n_type_arguments = 1,
};

static void *
start_similarities(Call *call)
{
	const Model *model = call->state->model;
	const ItemWeights *stored = model_item_weights(model);
	ItemIterator *iter = start_items(call);
	uint32 capacity = COMPUTED_NEIGHBOURS;

	if (stored == NULL && model_factored(model) == NULL && !content_present(&model->content))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the model does not compare items"),
				errdetail("It has no item-item weights, factors or content."),
				errhint("Train one with algorithm => 'item_knn'."));
	for (uint32 item = 0; stored != NULL && item < stored->weights.n_rows; item++)
		capacity = Max(capacity, matrix_row(&stored->weights, item).count);
	top_init(&iter->neighbours,
			 MemoryContextAllocHuge(CurrentMemoryContext, capacity * sizeof(Scored)), capacity);
	return iter;
}

/* The nearest shown items by factors or content, if they are alike at all. */
static void
compute_neighbours(Scorer *scorer, ItemIterator *iter)
{
	Request request = {COMPUTED_NEIGHBOURS, .like = &iter->item};
	ListPage page;

	if (iter->shown != NULL && iter->shown->n_known < scorer->model->items.count)
	{
		request.among = iter->shown->passed;
		request.n_among = iter->shown->n_known;
	}
	page = list_page(scorer, &request);
	backend_check(scorer->job);
	for (uint32 k = 0; k < page.count && page.items[k].score > 0; k++)
		top_offer(&iter->neighbours, page.items[k].score, k, page.items[k].item);
	page_free(scorer, &page);
}

static void
find_neighbours(ServeState *state, ItemIterator *iter)
{
	const ItemWeights *stored = model_item_weights(state->model);
	Row row = stored != NULL ? matrix_row(&stored->weights, iter->item) : (Row){0};

	top_init(&iter->neighbours, iter->neighbours.entries, iter->neighbours.capacity);
	if (stored == NULL)
		compute_neighbours(&state->scorer, iter);
	for (uint32 k = 0; k < row.count; k++)
	{
		uint32 other = row.columns[k];

		if (is_shown(iter, other))
			top_offer(&iter->neighbours, row.values[k], state->model->ties[other], other);
	}
	top_sort(&iter->neighbours);
	iter->position = 0;
}

/*
 * For items a and b with n_a and n_b of the n users, and support in common,
 *
 *		confidence = support / n_a			lift = confidence / (n_b / n)
 */
static bool
next_similarity(Call *call, void *argument, ResultRow *row)
{
	const Model *model = call->state->model;
	ItemIterator *iter = argument;
	const Scored *other;
	int64 support;

	while (iter->position == iter->neighbours.count)
	{
		if (!advance_items(iter, model))
			return false;
		find_neighbours(call->state, iter);
	}
	other = &iter->neighbours.entries[iter->position++];
	support = item_support(model, iter->item, other->index);

	*row = (ResultRow){{call_item_datum(call, iter->item), call_item_datum(call, other->index),
						Float8GetDatum(other->score), Int64GetDatum(support)},
					   {[3] = support < 0, [4] = true, [5] = true}};
	if (support >= 0 && model->feedback == FEEDBACK_EVENTS && model->item_users[iter->item] > 0 &&
		model->item_users[other->index] > 0)
	{
		double confidence = (double) support / model->item_users[iter->item];

		row->values[4] = Float8GetDatum(confidence);
		row->values[5] =
			Float8GetDatum(confidence * model->n_users / model->item_users[other->index]);
		row->nulls[4] = row->nulls[5] = false;
	}
	return true;
}

const Operation similarities_operation = {
	"similarities",
	{PARAMETER_OPTIONS},
	{ITEM_ID_COLUMN, ITEM_ID_COLUMN, FLOAT8OID, INT8OID, FLOAT8OID, FLOAT8OID},
	.start = start_similarities,
	.next = next_similarity,
	.n_type_arguments = 1,
};

static void
describe(Call *call)
{
	const Model *model = call->state->model;
	char *settings = pnstrdup(model->settings, model->settings_length);
	ResultRow row = {{
		CStringGetTextDatum(algorithms[model->algorithm].name),
		CStringGetTextDatum(feedback_name(model->feedback)),
		Int64GetDatum(model->n_users),
		Int64GetDatum(model->items.count),
		Int64GetDatum(model->n_pairs),
		Int64GetDatum((int64) call->state->cached->stored_size),
	}};

	/* The value may come from a database of another encoding. */
	pg_verifymbstr(settings, (int) strlen(settings), false);
	row.values[6] = JsonbPGetDatum(json_parse(settings));
	call_emit(call, &row);
}

const Operation describe_operation = {
	"describe",
	{NO_PARAMETER},
	{TEXTOID, TEXTOID, INT8OID, INT8OID, INT8OID, INT8OID, JSONBOID},
	.list = describe,
};
