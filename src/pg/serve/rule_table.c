/*
 * rule_table.c
 *		The catalogue's columns that rules read, for the items that have been looked up.
 *
 * A list looks up only its candidates, but a large boost must be found however deep its item
 * lies.  So a query of its own finds the largest, and puts a ceiling on the rest.  Its result is
 * kept while the catalogue's changes are known: each changed item just joins the lifted ones.
 * When it has to run again, it asks only for boosts over the last ceiling, which an index finds.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "core/base/random.h"
#include "core/base/top.h"
#include "pg/common/backend.h"
#include "pg/common/words.h"
#include "pg/serve/rule_table.h"
#include "pg/source/catalogue_rules.h"
#include "pg/source/feedback.h"

/* Every list scores the lifted items.  They are at most this share of all, within these limits. */
#define LIFTED_SHARE 32
#define LEAST_LIFTED 64
#define MOST_LIFTED 4096

/* The queries for which a floor is kept. */
#define FLOOR_LIFETIME 64

/* In the rows that are read. */
enum
{
	COLUMN_ITEM,
	COLUMN_BOOST,
	COLUMN_AVAILABLE,
	COLUMN_GROUPS
};

RuleReader *
rule_reader_create(Oid view, TupleDesc row_type, IdType item_type, Numbering *numbering)
{
	RuleReader *reader = palloc(sizeof(RuleReader));

	*reader = (RuleReader){
		{.groups = palloc0(row_type->natts * sizeof(uint64 *)), .ceiling = 1},
		CurrentMemoryContext,
		view,
		row_type,
		item_type,
		numbering,
		catalogue_boost_type(row_type),
		catalogue_column(row_type, "available") != NULL,
		.next_floor = 1,
		.group_types = palloc(row_type->natts * sizeof(IdType)),
	};
	reader->lifting_context =
		AllocSetContextCreate(reader->context, "recsys boosts", ALLOCSET_SMALL_SIZES);
	return reader;
}

uint32
rule_reader_group(RuleReader *reader, const char *name)
{
	int position = 0;
	MemoryContext caller;

	for (; position < list_length(reader->group_names); position++)
		if (strcmp(list_nth(reader->group_names, position), name) == 0)
			return position;

	reader->group_types[position] = catalogue_group_type(reader->row_type, name);
	reader->table.groups[position] =
		backend_extend(reader->context, NULL, 0, reader->table.capacity * sizeof(uint64));
	caller = MemoryContextSwitchTo(reader->context);
	reader->group_names = lappend(reader->group_names, pstrdup(name));
	MemoryContextSwitchTo(caller);
	return position;
}

char *
rule_reader_columns(const RuleReader *reader)
{
	/* item_id takes the place of a missing column, so that the query is still a plain scan. */
	List *names = list_make3("item_id", OidIsValid(reader->boost_type) ? BOOST_COLUMN : "item_id",
							 reader->has_available ? "available" : "item_id");

	return join_identifiers(list_concat(names, reader->group_names), ", ");
}

static void
make_room(RuleReader *reader, uint32 item)
{
	RuleTable *table = &reader->table;
	uint32 capacity = reader->numbering->known->count + reader->numbering->capacity;

	if (item < table->capacity)
		return;
	if (OidIsValid(reader->boost_type))
		table->boosts = backend_extend(reader->context, table->boosts,
									   table->capacity * sizeof(double), capacity * sizeof(double));
	for (int k = 0; k < list_length(reader->group_names); k++)
		table->groups[k] =
			backend_extend(reader->context, table->groups[k], table->capacity * sizeof(uint64),
						   capacity * sizeof(uint64));
	table->capacity = capacity;
}

void
rule_reader_clear(RuleReader *reader, uint32 item)
{
	if (item >= reader->table.capacity)
		return;
	if (OidIsValid(reader->boost_type))
		reader->table.boosts[item] = 0;
	for (int k = 0; k < list_length(reader->group_names); k++)
		reader->table.groups[k][item] = 0;
}

static double
read_boost(RuleReader *reader, const TupleTableSlot *slot)
{
	double boost = slot->tts_isnull[COLUMN_BOOST] ?
					   1 :
					   value_from_datum(reader->boost_type, slot->tts_values[COLUMN_BOOST]);

	if (reader->checks_boosts)
		boost_check(boost, reader->item_type.type, slot->tts_values[COLUMN_ITEM]);
	reader->took_bad_boost |= !boost_is_valid(boost);
	return boost;
}

/* A value that is too long for an id counts as none. */
static uint64
read_group(IdType type, Datum datum)
{
	Id id;

	if (!(type.type == ANYENUMOID ? label_from_datum(type, datum, &id) :
									id_from_datum(type, datum, &id)))
		return 0;
	return random_bits(id_hash(type.kind, &id), 0);
}

/* Of an item's several rows the greatest counts, so that their order does not matter. */
bool
rule_reader_read(RuleReader *reader, uint32 item, const TupleTableSlot *slot)
{
	RuleTable *table = &reader->table;
	bool available = !reader->has_available || (!slot->tts_isnull[COLUMN_AVAILABLE] &&
												DatumGetBool(slot->tts_values[COLUMN_AVAILABLE]));

	make_room(reader, item);
	if (available && OidIsValid(reader->boost_type))
		table->boosts[item] = fmax(table->boosts[item], read_boost(reader, slot));
	for (int k = 0; k < list_length(reader->group_names); k++)
	{
		uint64 group = slot->tts_isnull[COLUMN_GROUPS + k] ?
						   0 :
						   read_group(reader->group_types[k], slot->tts_values[COLUMN_GROUPS + k]);

		table->groups[k][item] = Max(table->groups[k][item], group);
	}
	return available;
}

static uint32
most_lifted(const RuleReader *reader)
{
	return Min(Max(reader->numbering->known->count / LIFTED_SHARE, LEAST_LIFTED), MOST_LIFTED);
}

void
rule_reader_begin(RuleReader *reader, Changes changes)
{
	RuleTable *table = &reader->table;

	reader->checks_boosts = false;
	reader->lifted_hold &=
		!changes.all && table->n_lifted + changes.count <= most_lifted(reader) + MAX_CHANGED_ITEMS;
	for (uint32 k = 0; k < changes.count && reader->lifted_hold; k++)
		table->lifted[table->n_lifted++] = changes.items[k];
}

typedef struct Lifting
{
	RuleReader *reader;
	Top top;
	uint32 n_offered;
} Lifting;

static void
visit_boost(void *argument, TupleTableSlot *slot)
{
	Lifting *work = argument;
	RuleReader *reader = work->reader;
	double boost = slot->tts_isnull[COLUMN_ITEM] ? -INFINITY : read_boost(reader, slot);
	Id id;

	if (boost > work->top.threshold &&
		id_from_datum(reader->item_type, slot->tts_values[COLUMN_ITEM], &id))
		top_offer(&work->top, boost, work->n_offered++,
				  numbering_add(reader->numbering, &id, true));
}

/* The floor is a literal, so that it takes the column's type and an index applies. */
static Lookup *
lifting_lookup(RuleReader *reader, double floor)
{
	MemoryContext caller;

	if (reader->lifting != NULL && floor == reader->floor &&
		lookup_is_current(reader->lifting, reader->view))
		return reader->lifting;
	reader->lifting = NULL;
	MemoryContextReset(reader->lifting_context);
	caller = MemoryContextSwitchTo(reader->lifting_context);
	reader->floor = floor;
	reader->lifting =
		lookup_create(reader->view, "item_id, " BOOST_COLUMN,
					  psprintf("(" BOOST_COLUMN " OPERATOR(pg_catalog.>) %.17g OR " BOOST_COLUMN
							   " OPERATOR(pg_catalog.<) 0)%s",
							   floor, reader->has_available ? " AND available" : ""),
					  "item_id", reader->item_type);
	MemoryContextSwitchTo(caller);
	return reader->lifting;
}

void
rule_reader_find_lifted(RuleReader *reader)
{
	RuleTable *table = &reader->table;
	uint32 most = most_lifted(reader);
	Lifting work = {reader};

	if (reader->lifted_hold)
		return;
	if (table->lifted == NULL)
		table->lifted =
			MemoryContextAlloc(reader->context, (most + MAX_CHANGED_ITEMS) * sizeof(uint32));
	top_init(&work.top, palloc((most + 1) * sizeof(Scored)), most + 1);
	table->ceiling = reader->next_floor;
	lookup_all(lifting_lookup(reader, table->ceiling), visit_boost, &work);
	if (work.top.count > most)
		table->ceiling = work.top.threshold;

	table->n_lifted = 0;
	for (uint32 k = 0; k < work.top.count; k++)
	{
		Scored lifted = work.top.entries[k];

		if (work.top.count > most && lifted.score <= table->ceiling)
			continue;
		make_room(reader, lifted.index);
		table->boosts[lifted.index] = fmax(table->boosts[lifted.index], lifted.score);
		table->lifted[table->n_lifted++] = lifted.index;
	}
	table->n_bounded = table->n_lifted;
	pfree(work.top.entries);

	/* Too high a floor only makes lists search deeper.  Now and then it starts anew. */
	reader->next_floor = ++reader->n_liftings % FLOOR_LIFETIME == 0 ? 1 : table->ceiling;
	reader->lifted_hold = true;
}
