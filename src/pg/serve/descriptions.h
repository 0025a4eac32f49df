/*
 * descriptions.h
 *		The descriptions that a backend has made of one model's newcomers.
 *
 * A description is found by the fingerprint of the rows that it was made from.
 * So it is never out of date, and is of use only to one who has read those rows.
 */
#ifndef RECSYS_DESCRIPTIONS_H
#define RECSYS_DESCRIPTIONS_H

#include "pg/source/catalogue.h"
#include "pg/store/cache.h"

/* What the newcomers that compete unasked may take.  Twice as much is kept. */
#define COMPETING_BYTES ((size_t) 64 << 20)

typedef struct Described
{
	uint64 fingerprint;
	const Description *description; /* NULL if nothing can be made of the rows */
	size_t bytes;
} Described;

typedef struct Descriptions Descriptions;

/* The model's own, which last as long as it does. */
extern Descriptions *descriptions_of(CachedModel *cached);

/*
 * Descriptions go only while nothing has them pinned, and all at once, which
 * changes the generation.  Unpinning raises no error.
 */
extern void descriptions_pin(Descriptions *descriptions);
extern void descriptions_unpin(Descriptions *descriptions);
extern uint64 descriptions_generation(const Descriptions *descriptions);

/* NULL if there is none. */
extern const Described *descriptions_find(const Descriptions *descriptions, uint64 fingerprint);

/*
 * Describes the item whose rows the reader has been given.  What a statement
 * makes beyond all that is kept has to fit its job.
 */
extern const Described *descriptions_add(Descriptions *descriptions, uint64 fingerprint,
										 CatalogueReader *reader, Scorer *scorer, Job *statement);

#endif
