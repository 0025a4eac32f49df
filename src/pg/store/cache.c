/*
 * cache.c
 *		The models that a backend holds ready for scoring.
 *
 * An entry is found only by something that proves the right to its bytes, and
 * that cannot come to mean other bytes:
 *
 *	- a managed model by its table and the random id of a version, which the
 *	  caller has just read with their own rights and snapshot;
 *	- a value in a TOAST table by its pointer, together with its header, in
 *	  case the pointer's OID is used again;
 *	- a value in memory by all of its bytes.
 *
 * So nothing is ever invalidated, and entries go only to make room.  A large
 * managed model is a mapping of an image that all backends share.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "core/model/format.h"
#include "pg/common/backend.h"
#include "pg/common/json.h"
#include "pg/common/settings.h"
#include "pg/store/cache.h"
#include "pg/store/loader.h"

/*
 * How many unpinned models are kept, and how much private memory.  A statement
 * that moves between models may fill a share of recsys.max_memory; afterwards
 * the backend keeps less.
 */
#define BUSY_MODELS 4096
#define BUSY_SHARE 2
#define IDLE_MODELS 256
#define IDLE_SHARE 4
#define IDLE_BYTES ((size_t) 128 << 20)

typedef struct CacheKey
{
	Oid table;		 /* of a managed model */
	Oid toast_table; /* of a value on disk, as is the next */
	Oid toast_value;
	char identity[FORMAT_HEADER_SIZE]; /* the version's id, or the value's header */
} CacheKey;

typedef struct Entry
{
	CachedModel cached;
	CacheKey key;
	dlist_node recency;
	bool in_cache; /* an entry that is not goes with its last pin */
	int pins;

	Job *job;
	const char *stored; /* the bytes of a value */
	Mapping *image;		/* NULL for a model in the job's memory */
} Entry;

typedef struct Slot
{
	CacheKey key;
	Entry *entry;
} Slot;

static HTAB *slots = NULL;
static dlist_head by_recency = DLIST_STATIC_INIT(by_recency); /* the latest first */
static size_t private_bytes = 0;

/* Until entry_insert, the entry belongs to the current context, and goes with an error. */
static Entry *
entry_create(const CacheKey *key)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "recsys model", ALLOCSET_SMALL_SIZES);
	Entry *entry = MemoryContextAllocZero(context, sizeof(Entry));

	entry->cached.context = context;
	dlist_init(&entry->cached.idle);
	entry->key = *key;
	entry->job = backend_exempt_job(context);
	return entry;
}

static void
entry_evict(Entry *entry)
{
	ASSERT(entry->in_cache);
	hash_search(slots, &entry->key, HASH_REMOVE, NULL);
	dlist_delete(&entry->recency);
	private_bytes -= entry->job->budget->used;
	entry->in_cache = false;
	if (entry->pins == 0)
		MemoryContextDelete(entry->cached.context);
}

/* Evicts unpinned entries, the least recently used first. */
static void
evict_down_to(long models, size_t bytes)
{
	dlist_node *node = by_recency.head.prev;

	while (node != &by_recency.head &&
		   (hash_get_num_entries(slots) > models || private_bytes > bytes))
	{
		Entry *entry = dlist_container(Entry, recency, node);

		node = node->prev;
		if (entry->pins == 0)
			entry_evict(entry);
	}
}

/* Evicts a table's versions, and those of tables that have been dropped. */
static void
evict_versions(Oid table)
{
	dlist_mutable_iter iterator;

	dlist_foreach_modify(iterator, &by_recency)
	{
		Entry *entry = dlist_container(Entry, recency, iterator.cur);
		Oid its_table = entry->key.table;

		if (its_table == table ||
			(OidIsValid(its_table) && !SearchSysCacheExists1(RELOID, ObjectIdGetDatum(its_table))))
			entry_evict(entry);
	}
}

static Entry *
entry_find(const CacheKey *key)
{
	const Slot *slot;

	if (slots == NULL)
	{
		HASHCTL control = {.keysize = sizeof(CacheKey), .entrysize = sizeof(Slot)};

		slots = hash_create("recsys models", 16, &control, HASH_ELEM | HASH_BLOBS);
	}
	slot = hash_search(slots, key, HASH_FIND, NULL);
	return slot != NULL ? slot->entry : NULL;
}

static CachedModel *
entry_touch(Entry *entry)
{
	dlist_move_head(&by_recency, &entry->recency);
	return &entry->cached;
}

static CachedModel *
entry_insert(Entry *entry)
{
	Slot *slot;

	ASSERT(entry_find(&entry->key) == NULL);
	evict_down_to(BUSY_MODELS, settings_budget()->limit / BUSY_SHARE);
	slot = hash_search(slots, &entry->key, HASH_ENTER, NULL);
	slot->entry = entry;
	dlist_push_head(&by_recency, &entry->recency);
	private_bytes += entry->job->budget->used;
	entry->in_cache = true;
	MemoryContextSetParent(entry->cached.context, TopMemoryContext);
	return &entry->cached;
}

CachedModel *
cache_find_version(Oid table, const StoredVersion *version)
{
	CacheKey key = {.table = table};
	Entry *entry;
	const Jsonb *facts;

	memcpy(key.identity, version->id.data, UUID_LEN);
	entry = entry_find(&key);
	if (entry != NULL && (entry->image == NULL || mapping_acquire(entry->image)))
		return entry_touch(entry);

	evict_versions(table);
	entry = entry_create(&key);
	entry->image =
		loader_open(entry->cached.context, entry->job, table, version, &entry->cached.model);
	facts = store_facts(table, version);
	entry->cached.stores_history =
		entry->cached.model.history.starts != NULL &&
		json_has(json_get_object(facts, "settings"), "history", "stored");
	entry->cached.asked_to_store_history =
		json_has(json_get_object(facts, "options"), "history", "stored");
	return entry_insert(entry);
}

static void
identify_by_header(CacheKey *key, const struct varlena *bytes)
{
	memcpy(key->identity, VARDATA_ANY(bytes), Min(VARSIZE_ANY_EXHDR(bytes), sizeof(key->identity)));
}

/* The model gets a copy of the bytes, which is aligned and outlives the value. */
static CachedModel *
load_value(const CacheKey *key, const struct varlena *bytes)
{
	Entry *entry = entry_create(key);
	size_t size = VARSIZE_ANY_EXHDR(bytes);
	char *copy = NEW(entry->job, char, size);

	backend_check(entry->job);
	memcpy(copy, VARDATA_ANY(bytes), size);
	loader_decode(entry->job, copy, size, &entry->cached.model);
	entry->cached.stores_history = true;
	entry->stored = copy;
	entry->cached.stored_size = size;
	return entry_insert(entry);
}

static CachedModel *
open_toasted(struct varlena *value)
{
	struct varatt_external pointer;
	CacheKey key = {0};
	const struct varlena *header = detoast_attr_slice(value, 0, FORMAT_HEADER_SIZE);
	Entry *entry;
	struct varlena *bytes;
	CachedModel *model;

	VARATT_EXTERNAL_GET_POINTER(pointer, value);
	key.toast_table = pointer.va_toastrelid;
	key.toast_value = pointer.va_valueid;
	identify_by_header(&key, header);
	entry = entry_find(&key);
	if (entry != NULL)
		return entry_touch(entry);

	bytes = detoast_attr(value);
	model = load_value(&key, bytes);
	pfree(bytes);
	return model;
}

CachedModel *
cache_find_value(struct varlena *value)
{
	CacheKey key = {0};
	const struct varlena *bytes;
	Entry *entry;

	if (VARATT_IS_EXTERNAL_ONDISK(value))
		return open_toasted(value);

	bytes = pg_detoast_datum_packed(value);
	identify_by_header(&key, bytes);
	entry = entry_find(&key);
	if (entry == NULL)
		return load_value(&key, bytes);
	if (entry->cached.stored_size == VARSIZE_ANY_EXHDR(bytes) &&
		memcmp(entry->stored, VARDATA_ANY(bytes), entry->cached.stored_size) == 0)
		return entry_touch(entry);
	entry_evict(entry);
	return load_value(&key, bytes);
}

void
cache_pin(CachedModel *model)
{
	((Entry *) model)->pins++;
}

void
cache_unpin(CachedModel *model)
{
	Entry *entry = (Entry *) model;

	ASSERT(entry->pins > 0);
	if (--entry->pins == 0 && !entry->in_cache)
		MemoryContextDelete(model->context);
}

void
cache_trim(void)
{
	evict_down_to(IDLE_MODELS, Min(IDLE_BYTES, settings_budget()->limit / IDLE_SHARE));
}
