/*
 * ids.h
 *		The users', items' or terms' identifiers, numbered in canonical order.
 *
 * To the core an id is an integer or a string of bytes, its key.  The host
 * makes keys that are equal, and sort under memcmp, as the ids do.  Where that
 * loses the spelling, a label keeps it.
 */
#ifndef RECSYS_IDS_H
#define RECSYS_IDS_H

#include "core/base/job.h"

#define NO_INDEX UINT32_MAX
#define MAX_IDS 1000000000
#define MAX_ID_BYTES 8192

/* These numbers are stored in models.  Text is UTF-8. */
typedef enum IdKind
{
	ID_INTEGER = 0,
	ID_UUID = 1,	 /* the 16 bytes */
	ID_TEXT = 2,	 /* text, varchar */
	ID_PADDED = 3,	 /* char(n), without trailing spaces */
	ID_CASELESS = 4, /* citext, in lower case; labelled */
	ID_NUMERIC = 5,	 /* labelled */
	ID_KINDS
} IdKind;

typedef struct Bytes
{
	const char *data;
	uint32_t length;
} Bytes;

typedef struct Id
{
	int64_t number; /* ID_INTEGER */
	Bytes key;		/* the other kinds */
	Bytes label;	/* labelled kinds; not needed for a lookup */
} Id;

/* String i is bytes[starts[i]] up to bytes[starts[i + 1]]. */
typedef struct Strings
{
	uint64_t *starts;
	char *bytes;
} Strings;

typedef struct Ids
{
	uint32_t kind; /* an IdKind */
	uint32_t count;
	int64_t *numbers;
	Strings keys;
	Strings labels;

	/* Derived by ids_prepare: a hash table of indexes, or one slot per integer in their range. */
	uint32_t is_direct;
	uint32_t n_slots;
	uint32_t *slots;
} Ids;

static inline bool
id_kind_is_labelled(uint32_t kind)
{
	return kind == ID_CASELESS || kind == ID_NUMERIC;
}

/* The label is the key for the kinds that have none. */
extern Id ids_get(const Ids *ids, uint32_t index);

/* Returns NO_INDEX for an unknown id.  Needs ids_prepare. */
extern uint32_t ids_find(const Ids *ids, const Id *id);
extern Status ids_prepare(Job *job, Ids *ids);

/* The copy is not prepared. */
extern Status ids_copy(Job *job, const Ids *ids, Ids *copy);

/* Drops the ids whose byte in keep is 0.  Comes before ids_prepare. */
extern void ids_keep(Ids *ids, const uint8_t *keep);

/* Negative, zero or positive, in canonical order. */
extern int bytes_compare(Bytes a, Bytes b);
extern int id_compare(uint32_t kind, const Id *a, const Id *b);
extern uint64_t id_hash(uint32_t kind, const Id *id);

#endif
