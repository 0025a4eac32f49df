/*
 * tracker.c
 *		Finds what has changed in some tables since the last look.
 *
 * For each page we keep a digest of the row versions that were visible.  Most
 * pages need not be read again to know that it still holds:
 *
 *	- An all-visible page was so at the last look too, if its page of the
 *	  visibility map has the same LSN, since setting a bit advances that.
 *	- A page with the same LSN has the same tuples.  Two snapshots agree on
 *	  those if every transaction that wrote them ended before either's xmin.
 *
 * Both hold on a standby, and whichever of the snapshots is the older.  A table
 * without WAL has no LSNs, so all its pages are read.
 *
 * Pruning may remove a row before we see that it was deleted.  So each page
 * also lists its newcomers, and when their versions change the visitor hears of
 * the old list and the new.  The model's items are too many to list.  But if
 * the tables have the same ones as before, each row that went has a successor
 * on a changed page.
 *
 * Rows are read here without privileges or policies: a key only ever tells what
 * to look up in the view.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/relation.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "core/base/random.h"
#include "pg/serve/tracker.h"
#include "pg/source/snapshot.h"

/* A larger table is taken to have changed at each look. */
#define MAX_TRACKED_PAGES 262144
#define MAX_LISTED_ROWS 20000

/* Reading a page's tuples takes about as long as pinning so many pages. */
#define READING_EFFORT 16

/* The layout of the visibility map. */
#define MAP_BYTES (BLCKSZ - MAXALIGN(SizeOfPageHeaderData))
#define PAGES_PER_BYTE (BITS_PER_BYTE / BITS_PER_HEAPBLOCK)
#define PAGES_PER_WORD (sizeof(uint64) * PAGES_PER_BYTE)
#define PAGES_PER_MAP (MAP_BYTES * PAGES_PER_BYTE)
#define WORD_ALL_VISIBLE UINT64CONST(0x5555555555555555)

/* All zeros for an empty page, and for one that has not been read. */
typedef struct PageSummary
{
	XLogRecPtr lsn;
	uint64 digest;			 /* of the visible versions */
	uint64 newcomers_digest; /* of those that are newcomers' */
	uint64 known_digest;	 /* of the other items, whatever their versions */
	uint32 *newcomers;
	uint32 n_newcomers;
	TransactionId last_writer;
} PageSummary;

typedef struct TrackedTable
{
	BaseTable base;
	Oid storage;
	BlockNumber n_pages;
	BlockNumber capacity;
	PageSummary *pages;
	XLogRecPtr map_lsns[MAX_TRACKED_PAGES / PAGES_PER_MAP + 1];
} TrackedTable;

/* One look, and the table that it has reached. */
typedef struct Look
{
	Tracker *tracker;
	TrackedTable *table;
	Relation relation;
	Snapshot snapshot;
	BufferAccessStrategy strategy;
	MemoryContext page_context;
	Changes changes;
	uint64 known_difference; /* in the sum of all known_digest */

	/* The visible tuples of the current page. */
	int n_tuples;
	HeapTupleData tuples[MaxHeapTuplesPerPage];
	uint64 versions[MaxHeapTuplesPerPage];
} Look;

static Oid
storage_of(Oid relation)
{
	return GetSysCacheOid1(RELOID, Anum_pg_class_relfilenode, ObjectIdGetDatum(relation));
}

Tracker *
tracker_create(MemoryContext parent, const Footprint *footprint, Numbering *numbering,
			   NewcomerVisitor visitor, void *argument)
{
	MemoryContext context = AllocSetContextCreate(parent, "recsys tracker", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Tracker *tracker = palloc(sizeof(Tracker));
	ListCell *cell;

	*tracker = (Tracker){
		context, NIL, numbering, visitor, argument, GetActiveSnapshot()->xmin, footprint->is_keyed};
	foreach(cell, footprint->tables)
	{
		TrackedTable *table = palloc0(sizeof(TrackedTable));

		table->base = *(const BaseTable *) lfirst(cell);
		table->storage = storage_of(table->base.relation);
		tracker->tables = lappend(tracker->tables, table);
	}
	MemoryContextSwitchTo(caller);
	return tracker;
}

bool
tracker_fits(const Tracker *tracker, const Footprint *footprint)
{
	ListCell *tracked;
	ListCell *wanted;

	forboth(tracked, tracker->tables, wanted, footprint->tables)
	{
		const TrackedTable *table = lfirst(tracked);
		const BaseTable *base = lfirst(wanted);

		if (table->base.relation != base->relation || table->base.key != base->key ||
			table->base.key_type.type != base->key_type.type ||
			table->storage != storage_of(base->relation))
			return false;
	}
	return list_length(tracker->tables) == list_length(footprint->tables) &&
		   (footprint->is_keyed || !tracker->lists_newcomers);
}

static void
note_writer(PageSummary *summary, TransactionId writer)
{
	if (TransactionIdFollows(writer, summary->last_writer))
		summary->last_writer = writer;
}

/* The buffer is locked.  Its pin then keeps the visible tuples in place. */
static PageSummary
find_visible_tuples(Look *look, Buffer buffer, BlockNumber block)
{
	Page page = BufferGetPage(buffer);
	PageSummary summary = {0};

	look->tracker->effort += READING_EFFORT;
	look->n_tuples = 0;
	for (OffsetNumber offset = 1, last = PageGetMaxOffsetNumber(page); offset <= last; offset++)
	{
		ItemId line = PageGetItemId(page, offset);
		HeapTuple tuple = &look->tuples[look->n_tuples];
		HeapTupleHeader header;
		bool visible;

		if (!ItemIdIsNormal(line))
			continue;
		tuple->t_data = header = (HeapTupleHeader) PageGetItem(page, line);
		tuple->t_len = ItemIdGetLength(line);
		tuple->t_tableOid = look->table->base.relation;
		ItemPointerSet(&tuple->t_self, block, offset);
		visible = HeapTupleSatisfiesVisibility(tuple, look->snapshot, buffer);
		if (IsolationIsSerializable())
			HeapCheckForSerializableConflictOut(visible, look->relation, tuple, buffer,
												look->snapshot);

		note_writer(&summary, HeapTupleHeaderGetXmin(header));
		if (!(header->t_infomask & HEAP_XMAX_INVALID) &&
			!HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask))
			note_writer(&summary, HeapTupleHeaderGetUpdateXid(header));
		if (!visible)
			continue;
		look->versions[look->n_tuples] =
			mix_bits(mix_bits((uint64) HeapTupleHeaderGetRawXmin(header) << 32 | offset) +
					 HeapTupleHeaderGetRawCommandId(header));
		summary.digest += look->versions[look->n_tuples++];
	}
	summary.lsn = BufferGetLSNAtomic(buffer);
	return summary;
}

static void
note_change(Look *look, uint32 item)
{
	if (look->changes.count < MAX_CHANGED_ITEMS)
		look->tracker->changed_items[look->changes.count++] = item;
	else
		look->changes.all = true;
}

static void
note_missed_change(Look *look)
{
	look->changes.all = look->tracker->missed_change = true;
}

/* Completes the summary of a changed page, whose newcomers are listed in the given room. */
static void
read_keys(Look *look, PageSummary *summary, uint32 *room)
{
	Tracker *tracker = look->tracker;
	const BaseTable *base = &look->table->base;

	summary->newcomers = room;
	for (int i = 0; i < look->n_tuples; i++)
	{
		bool null;
		Datum key =
			heap_getattr(&look->tuples[i], base->key, RelationGetDescr(look->relation), &null);
		Id id;
		uint32 item;

		if (null || !id_from_datum(base->key_type, key, &id))
			continue;
		item = ids_find(tracker->numbering->known, &id);
		if (item != NO_INDEX)
		{
			summary->known_digest += mix_bits((uint64) item + 1);
			note_change(look, item);
			continue;
		}
		summary->newcomers_digest += look->versions[i];
		if (tracker->lists_newcomers)
			room[summary->n_newcomers++] = numbering_add(tracker->numbering, &id, true);
	}
}

static void
report_newcomers(Look *look, const PageSummary *summary)
{
	for (uint32 i = 0; i < summary->n_newcomers; i++)
	{
		if (look->tracker->visitor != NULL)
			look->tracker->visitor(look->tracker->argument, summary->newcomers[i]);
		note_change(look, summary->newcomers[i]);
	}
}

/* Reports a difference before it is forgotten, so that an error loses nothing. */
static void
replace_summary(Look *look, PageSummary *old, PageSummary new)
{
	Tracker *tracker = look->tracker;
	size_t size = new.n_newcomers * sizeof(uint32);

	if (new.newcomers_digest != old->newcomers_digest)
	{
		report_newcomers(look, old);
		report_newcomers(look, &new);
		if (!tracker->lists_newcomers)
			note_missed_change(look);
	}
	if (look->table->base.key == InvalidAttrNumber)
		note_missed_change(look);
	look->known_difference += new.known_digest - old->known_digest;

	new.newcomers =
		size > 0 ? memcpy(MemoryContextAlloc(tracker->context, size), new.newcomers, size) : NULL;
	if (old->newcomers != NULL)
		pfree(old->newcomers);
	tracker->n_listed = tracker->n_listed - old->n_newcomers + new.n_newcomers;
	tracker->lists_newcomers &= tracker->n_listed <= MAX_LISTED_ROWS;
	*old = new;
}

static bool
is_settled(const Look *look, const PageSummary *summary, Buffer buffer)
{
	return RelationNeedsWAL(look->relation) && summary->lsn != InvalidXLogRecPtr &&
		   summary->lsn == BufferGetLSNAtomic(buffer) &&
		   TransactionIdPrecedes(summary->last_writer, look->tracker->horizon);
}

static void
look_at_page(Look *look, BlockNumber block)
{
	PageSummary *old = &look->table->pages[block];
	Buffer buffer =
		ReadBufferExtended(look->relation, MAIN_FORKNUM, block, RBM_NORMAL, look->strategy);
	uint32 newcomers[MaxHeapTuplesPerPage];
	PageSummary new;

	look->tracker->effort++;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	new = is_settled(look, old, buffer) ? *old : find_visible_tuples(look, buffer, block);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	if (new.digest == old->digest)
	{
		old->lsn = new.lsn;
		old->last_writer = new.last_writer;
	}
	else
	{
		MemoryContext caller = MemoryContextSwitchTo(look->page_context);

		if (look->table->base.key != InvalidAttrNumber)
			read_keys(look, &new, newcomers);
		replace_summary(look, old, new);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(look->page_context);
	}
	ReleaseBuffer(buffer);
	CHECK_FOR_INTERRUPTS();
}

/* Copies the bits for so many pages from the first of a map on, and returns that map's LSN. */
static XLogRecPtr
read_map(Relation relation, BlockNumber first, BlockNumber count, uint8 *bits)
{
	Buffer buffer = InvalidBuffer;
	XLogRecPtr lsn;

	if (RelationNeedsWAL(relation))
		visibilitymap_get_status(relation, first, &buffer);
	if (!BufferIsValid(buffer))
		return InvalidXLogRecPtr;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	memcpy(bits, PageGetContents(BufferGetPage(buffer)),
		   ROUND_UP(count, PAGES_PER_WORD) / PAGES_PER_BYTE);
	lsn = BufferGetLSNAtomic(buffer);
	UnlockReleaseBuffer(buffer);
	return lsn;
}

/* Looks at the pages that one page of the visibility map covers. */
static void
look_at_range(Look *look, BlockNumber first, BlockNumber count)
{
	uint64 words[MAP_BYTES / sizeof(uint64)];
	uint8 *bits = (uint8 *) words;
	XLogRecPtr *last_lsn = &look->table->map_lsns[first / PAGES_PER_MAP];
	XLogRecPtr lsn = read_map(look->relation, first, count, bits);
	bool map_tells = lsn != InvalidXLogRecPtr && lsn == *last_lsn;

	for (BlockNumber i = 0; i < count; i++)
	{
		if (map_tells && (words[i / PAGES_PER_WORD] & WORD_ALL_VISIBLE) == WORD_ALL_VISIBLE)
			i += PAGES_PER_WORD - 1;
		else if (!map_tells ||
				 !(bits[i / PAGES_PER_BYTE] >> (i % PAGES_PER_BYTE * BITS_PER_HEAPBLOCK) &
				   VISIBILITYMAP_ALL_VISIBLE))
			look_at_page(look, first + i);
	}
	*last_lsn = lsn;
}

static void
resize_table(Look *look, BlockNumber n_pages)
{
	TrackedTable *table = look->table;

	for (; table->n_pages > n_pages; table->n_pages--)
		replace_summary(look, &table->pages[table->n_pages - 1], (PageSummary){0});
	if (n_pages > table->capacity)
	{
		BlockNumber capacity = n_pages + n_pages / 8;
		PageSummary *pages =
			MemoryContextAllocZero(look->tracker->context, capacity * sizeof(PageSummary));

		if (table->pages != NULL)
		{
			memcpy(pages, table->pages, table->n_pages * sizeof(PageSummary));
			pfree(table->pages);
		}
		table->pages = pages;
		table->capacity = capacity;
	}
	table->n_pages = n_pages;
}

/* Returns false if the table's pages do not tell what a query would find in it. */
static bool
look_at_table(Look *look)
{
	Relation relation = look->relation;
	BlockNumber n_pages;

	if (relation->rd_rel->relfilenode != look->table->storage ||
		snapshot_predates(RelationGetRelid(relation)) ||
		(!RelationIsPermanent(relation) && RecoveryInProgress()))
		return false;
	PredicateLockRelation(relation, look->snapshot);
	n_pages = RelationGetNumberOfBlocks(relation);
	if (n_pages > MAX_TRACKED_PAGES)
		return false;

	resize_table(look, n_pages);
	look->strategy = n_pages > (BlockNumber) NBuffers / 4 ? GetAccessStrategy(BAS_BULKREAD) : NULL;
	for (BlockNumber first = 0; first < n_pages; first += PAGES_PER_MAP)
		look_at_range(look, first, Min(PAGES_PER_MAP, n_pages - first));
	return true;
}

Changes
tracker_look(Tracker *tracker)
{
	Look look;
	ListCell *cell;

	look.tracker = tracker;
	look.snapshot = GetActiveSnapshot();
	look.changes = (Changes){.items = tracker->changed_items};
	look.known_difference = 0;
	if (TransactionIdPrecedes(look.snapshot->xmin, tracker->horizon))
		tracker->horizon = look.snapshot->xmin;
	tracker->is_blind = false;
	tracker->effort = 0;

	look.page_context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys page", ALLOCSET_DEFAULT_SIZES);
	foreach(cell, tracker->tables)
	{
		tracker->effort += READING_EFFORT;
		look.table = lfirst(cell);
		look.relation = try_relation_open(look.table->base.relation, AccessShareLock);
		if (look.relation == NULL || !look_at_table(&look))
		{
			note_missed_change(&look);
			tracker->is_blind |= look.table->base.key != InvalidAttrNumber;
		}
		if (look.relation != NULL)
			relation_close(look.relation, NoLock);
	}
	MemoryContextDelete(look.page_context);
	tracker->horizon = look.snapshot->xmin;
	look.changes.all |= look.known_difference != 0;
	return look.changes;
}
