/*
 * roster.c
 *		The catalogue's newcomers and their descriptions, kept between statements.
 *
 * The members are the newcomers that the catalogue may have, for any reader.
 * The monitor says which of them to look up again.  Those that the view then
 * shows as available compete, and each list still asks the view about the ones
 * that it would take.
 *
 * A newcomer that a call names, in a history or an argument, has no such check
 * after it.  So it is looked up in each statement, unless all answers hold.
 *
 * Work is flagged before it starts and unflagged when it is done, so that an
 * error leaves it for the next statement.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/common/backend.h"
#include "pg/serve/monitor.h"
#include "pg/serve/roster.h"

#define MAX_MEMBERS (5 * MAX_COMPETING)

typedef struct Entry
{
	uint64 fingerprint; /* of its rows; 0 without any */
	uint64 read_in;		/* the statement that last looked it up */
	size_t bytes;		/* of its description; 0 until it has been described */
	bool is_available;
	bool is_member;
	bool is_stale;
} Entry;

struct Roster
{
	MemoryContext context;
	Numbering *numbering;
	Monitor *monitor;
	Descriptions *descriptions;
	uint64 generation; /* of those */

	/* Both are by newcomer, and have room for newcomers.count. */
	Entry *entries;
	Newcomers newcomers;

	uint32 n_members;
	bool has_stale;

	uint32 *competing; /* in the order of their ids */
	uint32 n_competing;
	bool needs_choosing;

	/* Statements are counted from 1. */
	uint64 statement;
	uint64 valid_from; /* what this one or a later has read still holds */
	uint64 reviewed_in;

	/* Lasts for one statement. */
	CatalogueReader *reader;
};

static void
grow(Roster *roster)
{
	Newcomers *newcomers = &roster->newcomers;
	uint32 capacity = roster->numbering->capacity;

	roster->entries = backend_extend(roster->context, roster->entries,
									 newcomers->count * sizeof(Entry), capacity * sizeof(Entry));
	newcomers->descriptions =
		backend_extend(roster->context, newcomers->descriptions, newcomers->count * sizeof(void *),
					   capacity * sizeof(void *));
	newcomers->count = capacity;
}

static uint32
first_newcomer(const Roster *roster)
{
	return roster->numbering->known->count;
}

static Entry *
entry_of(Roster *roster, uint32 item)
{
	if (item - first_newcomer(roster) >= roster->newcomers.count)
		grow(roster);
	return &roster->entries[item - first_newcomer(roster)];
}

static void
set_description(Roster *roster, uint32 item, const Described *described)
{
	entry_of(roster, item)->bytes = described != NULL ? described->bytes : 0;
	roster->newcomers.descriptions[item - first_newcomer(roster)] =
		described != NULL ? described->description : NULL;
}

/* Makes a newcomer a member that has to be looked up. */
static void
enrol(void *argument, uint32 item)
{
	Roster *roster = argument;
	Entry *entry = entry_of(roster, item);

	roster->n_members += !entry->is_member;
	roster->needs_choosing |= !entry->is_member;
	entry->is_member = entry->is_stale = roster->has_stale = true;
}

Roster *
roster_create(const Model *model, Numbering *numbering, Descriptions *descriptions)
{
	Roster *roster = palloc(sizeof(Roster));

	*roster =
		(Roster){CurrentMemoryContext, numbering,
				 monitor_create(numbering, content_present(&model->content) ? enrol : NULL, roster),
				 descriptions, descriptions_generation(descriptions)};
	return roster;
}

Changes
roster_begin(Roster *roster, Oid view)
{
	uint64 valid_from = roster->valid_from;
	Changes changes;

	roster->reader = NULL;
	if (roster->generation != descriptions_generation(roster->descriptions))
	{
		for (uint32 i = 0; i < roster->newcomers.count; i++)
			set_description(roster, first_newcomer(roster) + i, NULL);
		roster->generation = descriptions_generation(roster->descriptions);
		roster->needs_choosing = true;
	}

	roster->valid_from = ++roster->statement;
	changes = monitor_begin(roster->monitor, view);
	if (!changes.all && changes.count == 0)
		roster->valid_from = valid_from;
	return changes;
}

void
roster_follow(Roster *roster)
{
	monitor_follow(roster->monitor);
}

bool
roster_is_worn(const Roster *roster)
{
	return roster->n_members > MAX_MEMBERS;
}

static CatalogueReader *
statement_reader(Roster *roster, const Availability *availability)
{
	if (roster->reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(roster->numbering->context);

		roster->reader = catalogue_live_begin(roster->numbering->job, &availability->model->content,
											  availability->row_type);
		MemoryContextSwitchTo(caller);
	}
	return roster->reader;
}

/* Takes in a newcomer's rows, which have been fetched. */
static void
update_entry(Roster *roster, const Availability *availability, uint32 item)
{
	Entry *entry = entry_of(roster, item);
	const List *rows = availability_rows(availability, item);
	LiveItem live = {0};

	if (rows != NIL)
		live = catalogue_live_examine(statement_reader(roster, availability), rows);
	if (live.fingerprint != entry->fingerprint || live.is_available != entry->is_available)
		roster->needs_choosing |= entry->is_member;
	if (live.fingerprint != entry->fingerprint)
		set_description(roster, item, NULL);
	entry->fingerprint = live.fingerprint;
	entry->is_available = live.is_available;
	entry->read_in = roster->statement;

	/* The next look compares with an earlier moment than this, and may find no change. */
	entry->is_stale = !monitor_is_up_to_date(roster->monitor);
	roster->has_stale |= entry->is_stale;
}

static void
look_up(Roster *roster, Availability *availability, const uint32 *items, uint32 count, bool named)
{
	MemoryContext context;
	MemoryContext caller;

	if (count == 0)
		return;
	availability_fetch(availability, items, count, named);
	context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys newcomer", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (entry_of(roster, items[i])->read_in < roster->statement || !named)
			update_entry(roster, availability, items[i]);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

/* Returns false if the newcomer has rows, and their description has yet to be made. */
static bool
recall_description(Roster *roster, uint32 item)
{
	const Entry *entry = entry_of(roster, item);

	if (entry->bytes == 0 && entry->fingerprint != 0)
		set_description(roster, item, descriptions_find(roster->descriptions, entry->fingerprint));
	return entry->bytes > 0 || entry->fingerprint == 0;
}

/* Describes newcomers from the last on, while they fit in so many bytes.  Returns how many did. */
static uint32
describe(Roster *roster, Availability *availability, Scorer *scorer, const uint32 *items,
		 uint32 count, size_t bytes, bool named)
{
	uint32 *missing = MemoryContextAllocHuge(CurrentMemoryContext, count * sizeof(uint32));
	uint32 n_missing = 0;
	uint32 done = 0;

	for (uint32 i = 0; i < count; i++)
	{
		if (!recall_description(roster, items[i]))
			missing[n_missing++] = items[i];
	}
	look_up(roster, availability, missing, n_missing, named);
	pfree(missing);

	for (size_t taken = 0; done < count && taken < bytes; done++)
	{
		uint32 item = items[count - 1 - done];

		CHECK_FOR_INTERRUPTS();
		if (!recall_description(roster, item))
		{
			CatalogueReader *reader = statement_reader(roster, availability);

			catalogue_live_add(reader, availability_rows(availability, item));
			set_description(roster, item,
							descriptions_add(roster->descriptions,
											 entry_of(roster, item)->fingerprint, reader, scorer,
											 roster->numbering->job));
		}
		taken += entry_of(roster, item)->bytes;
	}
	return done;
}

/* Enrols the available newcomers with the greatest ids, for which others may have to make room. */
static void
enrol_by_pass(Roster *roster, ItemFilter *available)
{
	uint32 end;

	filter_complete(available);
	if (roster->n_members > MAX_MEMBERS - MAX_COMPETING)
	{
		for (uint32 i = 0; i < roster->newcomers.count; i++)
			roster->entries[i].is_member = false;
		roster->n_members = 0;
		roster->needs_choosing = true;
	}
	end = available->n_known + available->n_newcomers;
	for (uint32 i = end - Min(available->n_newcomers, MAX_COMPETING); i < end; i++)
		enrol(roster, available->passed[i]);
}

static void
look_up_members(Roster *roster, Availability *availability, bool all)
{
	uint32 *items = palloc(roster->n_members * sizeof(uint32));
	uint32 count = 0;

	for (uint32 i = 0; i < roster->newcomers.count; i++)
	{
		if (roster->entries[i].is_member && (all || roster->entries[i].is_stale))
			items[count++] = first_newcomer(roster) + i;
	}
	look_up(roster, availability, items, count, false);
	roster->has_stale = false;
	pfree(items);
}

static void
choose_competitors(Roster *roster, Availability *availability, Scorer *scorer)
{
	uint32 *items = palloc(roster->n_members * sizeof(uint32));
	uint32 count = 0;
	uint32 n_chosen;
	uint32 *chosen;

	for (uint32 i = 0; i < roster->newcomers.count; i++)
	{
		if (roster->entries[i].is_member && roster->entries[i].is_available)
			items[count++] = first_newcomer(roster) + i;
	}
	count = numbering_sort(roster->numbering, items, count);
	n_chosen = Min(count, MAX_COMPETING);
	n_chosen = describe(roster, availability, scorer, items + count - n_chosen, n_chosen,
						COMPETING_BYTES, false);

	chosen = MemoryContextAlloc(roster->context, n_chosen * sizeof(uint32));
	memcpy(chosen, items + count - n_chosen, n_chosen * sizeof(uint32));
	if (roster->competing != NULL)
		pfree(roster->competing);
	roster->competing = chosen;
	roster->n_competing = n_chosen;
	roster->needs_choosing = false;
	pfree(items);
}

static void
review(Roster *roster, Availability *availability, Scorer *scorer)
{
	Review extent = monitor_begin_review(roster->monitor, availability->shown.lookup);

	if (extent == REVIEW_PASS)
		enrol_by_pass(roster, &availability->available.filter);
	if (extent >= REVIEW_ALL || (extent == REVIEW_VISITED && roster->has_stale))
		look_up_members(roster, availability, extent >= REVIEW_ALL);
	monitor_end_review(roster->monitor, extent);
	if (roster->needs_choosing)
	{
		choose_competitors(roster, availability, scorer);
		monitor_charge_aftermath(roster->monitor);
	}
	roster->reviewed_in = roster->statement;
}

void
roster_compete(Roster *roster, Availability *availability, Scorer *scorer, Request *request)
{
	if (roster->reviewed_in < roster->statement)
		review(roster, availability, scorer);
	request->newcomers = roster->competing;
	request->n_newcomers = roster->n_competing;
}

const Newcomers *
roster_describe(Roster *roster, Availability *availability, Scorer *scorer)
{
	Numbering *numbering = roster->numbering;
	uint32 *named = numbering->named;
	uint32 n_unread = 0;

	if (numbering->n_named == 0)
		return &roster->newcomers;

	/* Those to look up go to the front. */
	for (uint32 i = 0; i < numbering->n_named; i++)
	{
		uint32 item = named[i];

		if (entry_of(roster, item)->read_in >= roster->valid_from)
			continue;
		named[i] = named[n_unread];
		named[n_unread++] = item;
	}
	look_up(roster, availability, named, n_unread, true);
	describe(roster, availability, scorer, named, numbering->n_named, SIZE_MAX, true);
	return &roster->newcomers;
}
