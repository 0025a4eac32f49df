/*
 * availability.h
 *		What the catalogue shows the caller at the time of a call.
 *
 * Items go by their numbers in the statement.  Answers are remembered until
 * the statement ends.
 */
#ifndef RECSYS_AVAILABILITY_H
#define RECSYS_AVAILABILITY_H

#include "core/model/model.h"
#include "pg/source/lookup.h"
#include "pg/source/numbering.h"

/* One question about items, and the answers so far. */
typedef struct Sieve
{
	Lookup *lookup;
	struct Availability *owner;
	int key_column;

	/* Of the model's items, the share that passed at the last count; only a hint. */
	double share;

	/* Two bits for each item below capacity. */
	uint8 *verdicts;
	uint32 capacity;

	/*
	 * After sieve_complete, all the items that pass: the model's, and then the
	 * newcomers in the order of their ids.
	 */
	bool complete;
	uint32 *passed;
	uint32 n_known;
	uint32 n_newcomers;
} Sieve;

typedef struct Description Description;

typedef struct Availability
{
	MemoryContext context;
	const Model *model;
	IdType item_type;
	Sieve available; /* shown, and as available */
	Sieve shown;
	Sieve described; /* shown; the rows of newcomers are kept */

	/* The statement's. */
	Numbering *numbering;
	Description *descriptions; /* by newcomer */
	uint32 n_descriptions;
	TupleDesc row_type;
	struct CatalogueReader *reader;
} Availability;

#define VERDICT_ASKED 1
#define VERDICT_PASSES 2

/* As history_begin, for the catalogue's view. */
extern Availability *availability_begin(Availability *previous, MemoryContext context, Oid table,
										const Model *model, Numbering *numbering);

/*
 * Gets the answers for some items, or for all.  On a complete sieve these
 * and sieve_expect return at once, and may be called from any thread.
 */
extern void sieve_ask(Sieve *sieve, const uint32 *items, uint32 count);
extern void sieve_complete(Sieve *sieve);

/* Completes the sieve if that costs less than asking about so many items. */
extern void sieve_expect(Sieve *sieve, size_t count);

static inline int
sieve_verdict(const Sieve *sieve, uint32 item)
{
	return item < sieve->capacity ? (sieve->verdicts[item / 4] >> (item % 4 * 2)) & 3 : 0;
}

/* False for an item that has not been asked about. */
static inline bool
sieve_passes(const Sieve *sieve, uint32 item)
{
	return (sieve_verdict(sieve, item) & VERDICT_PASSES) != 0;
}

/* Asks about one item, and gives the answer. */
extern bool sieve_test(Sieve *sieve, uint32 item);

/* Reads the content vectors of newcomers, for availability_vector. */
extern void availability_describe(Availability *availability, const uint32 *items, uint32 count);

/* A newcomer's vector; empty if it has none. */
extern Row availability_vector(const Availability *availability, uint32 item);

#endif
