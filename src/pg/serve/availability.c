/*
 * availability.c
 *		What the catalogue shows the caller at the time of a call.
 *
 * Items are looked up in batches, by key.  When the batches of a statement
 * have cost as much as one pass over the view, that pass settles every item.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/common/backend.h"
#include "pg/serve/availability.h"
#include "pg/source/catalogue.h"
#include "pg/source/hints.h"
#include "pg/store/store.h"

static Availability *
availability_create(MemoryContext parent, Oid view, const Model *model)
{
	const Source *source = source_of_relation("items", view);
	int key_column = source_require_column(source, "item_id");
	const char *condition = source_find_column(source, "available") >= 0 ? "available" : NULL;
	IdType type;
	MemoryContext context;
	MemoryContext caller;
	Availability *result;

	if (!id_type_find(TupleDescAttr(source->columns, key_column)->atttypid, &type) ||
		type.kind != model->items.kind)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"item_id\" of items does not have the type of the model's items"),
				errhint("Give the model its own catalogue with recsys.attach."));

	context = AllocSetContextCreate(parent, "recsys availability", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(context);
	result = palloc(sizeof(Availability));
	*result = (Availability){
		context,
		model,
		type,
		.available = {{.share = 1},
					  lookup_create(view, "item_id", condition, "item_id", type),
					  result},
		.shown = {{0}, lookup_create(view, "item_id", NULL, "item_id", type), result},
		.described = {{0}, lookup_create(view, "*", NULL, "item_id", type), result, key_column}};
	MemoryContextSwitchTo(caller);
	return result;
}

static bool
availability_is_current(const Availability *availability, Oid view)
{
	return lookup_is_current(availability->available.lookup, view) &&
		   lookup_is_current(availability->shown.lookup, view) &&
		   lookup_is_current(availability->described.lookup, view);
}

/* Grows an array of the statement's, filling it with zeros. */
static void *
extend(const Availability *availability, void *array, size_t old_size, size_t new_size)
{
	char *extended = array != NULL ?
						 repalloc_huge(array, new_size) :
						 MemoryContextAllocHuge(availability->numbering->context, new_size);

	memset(extended + old_size, 0, new_size - old_size);
	return extended;
}

static void
record_verdict(ItemCheck *check, uint32 item, int verdict)
{
	ItemFilter *filter = &check->filter;

	if (item >= filter->capacity)
	{
		const Numbering *numbering = check->owner->numbering;
		uint32 capacity = ROUND_UP(numbering->known->count + numbering->capacity, 4);

		filter->verdicts =
			extend(check->owner, filter->verdicts, filter->capacity / 4, capacity / 4);
		filter->capacity = capacity;
	}
	filter->verdicts[item / 4] |= verdict << (item % 4 * 2);
}

static void
keep_row(Availability *availability, uint32 newcomer, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(availability->numbering->context);
	Newcomers *newcomers = &availability->newcomers;

	if (newcomer >= newcomers->count)
	{
		size_t size = newcomers->count * sizeof(void *);

		newcomers->count = availability->numbering->capacity;
		newcomers->descriptions =
			extend(availability, newcomers->descriptions, size, newcomers->count * sizeof(void *));
		availability->rows =
			extend(availability, availability->rows, size, newcomers->count * sizeof(void *));
	}
	if (availability->row_type == NULL)
		availability->row_type = CreateTupleDescCopy(slot->tts_tupleDescriptor);
	availability->rows[newcomer] =
		lappend(availability->rows[newcomer],
				heap_form_tuple(availability->row_type, slot->tts_values, slot->tts_isnull));
	MemoryContextSwitchTo(caller);
}

static void
read_row(void *argument, TupleTableSlot *slot)
{
	ItemCheck *check = argument;
	Availability *availability = check->owner;
	Numbering *numbering = availability->numbering;
	Id id;
	uint32 item;

	if (slot->tts_isnull[check->key_column] ||
		!id_from_datum(availability->item_type, slot->tts_values[check->key_column], &id))
		return;
	item = numbering_add(numbering, &id, true);
	if (filter_verdict(&check->filter, item) & VERDICT_ASKED)
		return;
	record_verdict(check, item, VERDICT_PASSES);
	if (check == &availability->described && is_newcomer(numbering, item))
		keep_row(availability, item - numbering->known->count, slot);
}

static void
complete(ItemFilter *filter)
{
	ItemCheck *check = (ItemCheck *) filter;
	const Numbering *numbering = check->owner->numbering;
	uint32 count = 0;

	ASSERT(backend_owns_thread() && filter->host != NULL);
	lookup_all(check->lookup, read_row, check);

	filter->passed = NEW(numbering->job, uint32, filter->capacity);
	backend_check(numbering->job);
	for (uint32 item = 0; item < filter->capacity; item++)
	{
		if (!filter_passes(filter, item))
			continue;
		filter->passed[count++] = item;
		filter->n_known += !is_newcomer(numbering, item);
	}
	filter->n_newcomers =
		numbering_sort(numbering, filter->passed + filter->n_known, count - filter->n_known);
	filter->share = (double) Max(filter->n_known, 1) / numbering->known->count;
	filter->host = NULL;
}

static void
expect(ItemFilter *filter, size_t count)
{
	ASSERT(backend_owns_thread());
	if (lookup_prefers_all(((ItemCheck *) filter)->lookup, count))
		complete(filter);
}

static void
ask(ItemFilter *filter, const uint32 *items, uint32 count)
{
	ItemCheck *check = (ItemCheck *) filter;
	uint32 n_keys = 0;
	Id *keys;

	ASSERT(backend_owns_thread());
	for (uint32 i = 0; i < count; i++)
		n_keys += filter_verdict(filter, items[i]) == 0;
	if (n_keys > 0)
		expect(filter, n_keys);
	if (n_keys == 0 || filter->host == NULL)
		return;

	keys = MemoryContextAllocHuge(CurrentMemoryContext, n_keys * sizeof(Id));
	n_keys = 0;
	for (uint32 i = 0; i < count; i++)
	{
		if (filter_verdict(filter, items[i]) == 0)
			keys[n_keys++] = numbering_id(check->owner->numbering, items[i]);
	}
	lookup_many(check->lookup, keys, n_keys, read_row, check);
	for (uint32 i = 0; i < count; i++)
		record_verdict(check, items[i], VERDICT_ASKED);
	pfree(keys);
}

static void
check_begin(ItemCheck *check)
{
	static const FilterHost host = {ask, expect, complete};

	check->filter = (ItemFilter){&host, check->filter.share};
	lookup_begin(check->lookup);
}

Availability *
availability_begin(Availability *previous, MemoryContext context, Oid table, const Model *model,
				   Numbering *numbering)
{
	Oid view = store_view(table, ITEMS_VIEW);
	Availability *availability = previous;

	if (previous == NULL || !availability_is_current(previous, view))
	{
		availability = availability_create(context, view, model);
		if (previous != NULL)
			MemoryContextDelete(previous->context);
	}
	check_begin(&availability->available);
	check_begin(&availability->shown);
	check_begin(&availability->described);
	availability->numbering = numbering;
	availability->newcomers = (Newcomers){0};
	availability->rows = NULL;
	availability->n_described = 0;
	availability->row_type = NULL;
	availability->reader = NULL;
	return availability;
}

static void
vectorise(Availability *availability, Scorer *scorer, uint32 newcomer)
{
	TupleDesc row_type = availability->row_type;
	Datum *values = palloc(row_type->natts * sizeof(Datum));
	bool *nulls = palloc(row_type->natts * sizeof(bool));
	ListCell *cell;

	if (availability->reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(availability->numbering->context);

		availability->reader = catalogue_live_begin(availability->numbering->job,
													&availability->model->content, row_type);
		MemoryContextSwitchTo(caller);
	}
	foreach(cell, availability->rows[newcomer])
	{
		heap_deform_tuple(lfirst(cell), row_type, values, nulls);
		catalogue_live_add(availability->reader, values, nulls);
	}
	availability->newcomers.descriptions[newcomer] =
		catalogue_live_describe(availability->reader, scorer);
	list_free_deep(availability->rows[newcomer]);
	availability->rows[newcomer] = NIL;
}

void
availability_describe(Availability *availability, Scorer *scorer)
{
	const Numbering *numbering = availability->numbering;
	uint32 first = availability->n_described;
	uint32 end = numbering->n_newcomers;
	uint32 *items;

	if (!content_present(&availability->model->content) || first == end)
		return;
	items = palloc((end - first) * sizeof(uint32));
	for (uint32 newcomer = first; newcomer < end; newcomer++)
		items[newcomer - first] = numbering->known->count + newcomer;
	filter_ask(&availability->described.filter, items, end - first);
	for (uint32 newcomer = first; newcomer < Min(end, availability->newcomers.count); newcomer++)
	{
		CHECK_FOR_INTERRUPTS();
		if (availability->rows[newcomer] != NIL)
			vectorise(availability, scorer, newcomer);
	}
	availability->n_described = end;
}
