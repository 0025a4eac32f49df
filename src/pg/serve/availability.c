/*
 * availability.c
 *		What the catalogue shows the caller at the time of a call.
 *
 * Items are looked up in batches, by key.  When the batches of a statement
 * have cost as much as one pass over the view, that pass settles every item.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/memutils.h"

#include "pg/common/backend.h"
#include "pg/serve/availability.h"
#include "pg/source/catalogue_rules.h"
#include "pg/source/hints.h"
#include "pg/source/source.h"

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
		view,
		type,
		CreateTupleDescCopy(source->columns),
		.available = {{.share = 1},
					  lookup_create(view, "item_id", condition, "item_id", type),
					  result},
		.shown = {{0}, lookup_create(view, "item_id", NULL, "item_id", type), result},
		.described = {{0}, lookup_create(view, "*", NULL, "item_id", type), result, key_column},
		.has_boosts = OidIsValid(catalogue_boost_type(source->columns)),
		.has_variants = catalogue_has_variants(source->columns)};
	result->answers = AllocSetContextCreate(context, "recsys answers", ALLOCSET_DEFAULT_SIZES);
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

static void
record_verdict(ItemCheck *check, uint32 item, int verdict)
{
	ItemFilter *filter = &check->filter;

	if (item >= filter->capacity)
	{
		const Numbering *numbering = check->owner->numbering;
		uint32 capacity = ROUND_UP(numbering->known->count + numbering->capacity, 4);

		filter->verdicts =
			backend_extend(check->context, filter->verdicts, filter->capacity / 4, capacity / 4);
		filter->capacity = capacity;
	}
	filter->verdicts[item / 4] |= verdict << (item % 4 * 2);
}

static void
keep_row(Availability *availability, uint32 newcomer, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(availability->numbering->context);

	if (newcomer >= availability->n_rows)
	{
		uint32 capacity = availability->numbering->capacity;

		availability->rows =
			backend_extend(CurrentMemoryContext, availability->rows,
						   availability->n_rows * sizeof(List *), capacity * sizeof(List *));
		availability->n_rows = capacity;
	}
	availability->rows[newcomer] =
		lappend(availability->rows[newcomer],
				heap_form_tuple(availability->row_type, slot->tts_values, slot->tts_isnull));
	MemoryContextSwitchTo(caller);
}

static bool
is_wanted(const Availability *availability, uint32 item)
{
	uint32 newcomer = item - availability->numbering->known->count;

	return availability->wanted == NULL ||
		   (newcomer < availability->n_wanted && availability->wanted[newcomer]);
}

static RuleReader *
rules_of(const ItemCheck *check)
{
	return check == &check->owner->available ? check->owner->rules : NULL;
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
	if ((filter_verdict(&check->filter, item) & VERDICT_ASKED) || !is_wanted(availability, item))
		return;
	if (rules_of(check) != NULL && !rule_reader_read(rules_of(check), item, slot))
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
	for (uint32 item = 0; rules_of(check) != NULL && item < rules_of(check)->table.capacity; item++)
		if (filter_verdict(filter, item) == 0)
			rule_reader_clear(rules_of(check), item);
	lookup_all(check->lookup, read_row, check);

	filter->passed = MemoryContextAllocHuge(check->context, filter->capacity * sizeof(uint32));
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

static uint32
count_unasked(const ItemFilter *filter, const uint32 *items, uint32 count)
{
	uint32 n_unasked = 0;

	for (uint32 i = 0; i < count; i++)
		n_unasked += filter_verdict(filter, items[i]) == 0;
	return n_unasked;
}

static void
ask(ItemFilter *filter, const uint32 *items, uint32 count)
{
	ItemCheck *check = (ItemCheck *) filter;
	uint32 n_keys = count_unasked(filter, items, count);
	Id *keys;

	ASSERT(backend_owns_thread());
	if (n_keys > 0)
		expect(filter, n_keys);
	if (n_keys == 0 || filter->host == NULL)
		return;

	keys = MemoryContextAllocHuge(CurrentMemoryContext, n_keys * sizeof(Id));
	n_keys = 0;
	for (uint32 i = 0; i < count; i++)
	{
		if (filter_verdict(filter, items[i]) != 0)
			continue;
		keys[n_keys++] = numbering_id(check->owner->numbering, items[i]);
		if (rules_of(check) != NULL)
			rule_reader_clear(rules_of(check), items[i]);
	}
	lookup_many(check->lookup, keys, n_keys, read_row, check);
	for (uint32 i = 0; i < count; i++)
		record_verdict(check, items[i], VERDICT_ASKED);
	pfree(keys);
}

static void
forget_verdicts(ItemCheck *check, MemoryContext context)
{
	static const FilterHost host = {ask, expect, complete};

	check->filter = (ItemFilter){&host, check->filter.share};
	check->context = context;
}

/* Returns false if the filter has to forget everything instead. */
static bool
forget_changed(ItemFilter *filter, Changes changes)
{
	if (changes.all || (changes.count > 0 && filter->host == NULL))
		return false;
	for (uint32 i = 0; i < changes.count; i++)
	{
		uint32 item = changes.items[i];

		if (item < filter->capacity)
			filter->verdicts[item / 4] &= ~((VERDICT_ASKED | VERDICT_PASSES) << (item % 4 * 2));
	}
	return true;
}

Availability *
availability_begin(Availability *previous, MemoryContext context, Oid view, const Model *model,
				   Numbering *numbering, Changes changes)
{
	Availability *availability = previous;

	if (previous == NULL || !availability_is_current(previous, view))
	{
		availability = availability_create(context, view, model);
		if (previous != NULL)
			MemoryContextDelete(previous->context);
		changes = ALL_CHANGED;
	}
	if (!forget_changed(&availability->available.filter, changes) ||
		!forget_changed(&availability->shown.filter, changes))
	{
		MemoryContextReset(availability->answers);
		forget_verdicts(&availability->available, availability->answers);
		forget_verdicts(&availability->shown, availability->answers);
	}
	forget_verdicts(&availability->described, numbering->context);
	if (availability->rules != NULL)
		rule_reader_begin(availability->rules, changes);
	lookup_begin(availability->available.lookup);
	lookup_begin(availability->shown.lookup);
	lookup_begin(availability->described.lookup);
	availability->numbering = numbering;
	availability->rows = NULL;
	availability->n_rows = 0;
	return availability;
}

RuleReader *
availability_read_rules(Availability *availability, bool boosts, const List *names, Cap *caps)
{
	RuleReader *reader = availability->rules;
	int n_groups = reader != NULL ? list_length(reader->group_names) : -1;
	MemoryContext caller;
	char *columns;

	if (reader == NULL)
	{
		caller = MemoryContextSwitchTo(availability->context);
		reader = rule_reader_create(availability->view, availability->row_type,
									availability->item_type, availability->numbering);
		MemoryContextSwitchTo(caller);
	}
	for (int k = 0; k < list_length(names); k++)
		caps[k].column = rule_reader_group(reader, list_nth(names, k));
	reader->checks_boosts = boosts;
	if (boosts && reader->took_bad_boost)
	{
		forget_verdicts(&availability->available, availability->answers);
		reader->took_bad_boost = false;
	}
	if (list_length(reader->group_names) == n_groups)
		return reader;

	/* An item that is not available still has a product, so this lookup has no condition. */
	columns = rule_reader_columns(reader);
	caller = MemoryContextSwitchTo(availability->context);
	availability->available.lookup =
		lookup_create(availability->view, columns, NULL, "item_id", availability->item_type);
	MemoryContextSwitchTo(caller);
	availability->rules = reader;
	forget_verdicts(&availability->available, availability->answers);
	return reader;
}

void
availability_fetch(Availability *availability, const uint32 *items, uint32 count, bool more_follow)
{
	ItemCheck *check = &availability->described;
	const Numbering *numbering = availability->numbering;
	uint32 n_keys = count_unasked(&check->filter, items, count);
	bool *wanted;

	if (more_follow || n_keys == 0 || check->filter.host == NULL ||
		!lookup_prefers_all(check->lookup, n_keys))
	{
		filter_ask(&check->filter, items, count);
		return;
	}

	wanted = palloc0(numbering->n_newcomers * sizeof(bool));
	for (uint32 i = 0; i < count; i++)
		wanted[items[i] - numbering->known->count] = true;
	availability->wanted = wanted;
	availability->n_wanted = numbering->n_newcomers;
	lookup_all(check->lookup, read_row, check);
	availability->wanted = NULL;
	for (uint32 i = 0; i < count; i++)
		record_verdict(check, items[i], VERDICT_ASKED);
	pfree(wanted);
}

const List *
availability_rows(const Availability *availability, uint32 item)
{
	uint32 newcomer = item - availability->numbering->known->count;

	return newcomer < availability->n_rows ? availability->rows[newcomer] : NIL;
}
