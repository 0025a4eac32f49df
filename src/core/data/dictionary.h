/*
 * dictionary.h
 *		Collects distinct ids as they arrive.
 */
#ifndef RECSYS_DICTIONARY_H
#define RECSYS_DICTIONARY_H

#include "core/data/ids.h"

typedef struct Dictionary Dictionary;

extern Dictionary *dictionary_create(Job *job, IdKind kind);
extern void dictionary_destroy(Dictionary *dictionary);

/*
 * Returns the id's arrival number, which counts from 0, or NO_INDEX once the
 * job has failed.  Of several labels for one key, the one added with preferred
 * stays, and otherwise the least, so that the order of rows does not matter.
 */
extern uint32_t dictionary_add(Dictionary *dictionary, const Id *id, bool preferred);

/*
 * By small integer id, its arrival number plus 1, or 0 if that is not at hand.
 * It saves callers a hash and a call.  The dictionary keeps it up to date.
 */
typedef struct Shortcuts
{
	uint64_t count;
	uint32_t *occupants;
} Shortcuts;

extern const Shortcuts *dictionary_shortcuts(const Dictionary *dictionary);

/*
 * Copies the ids out in canonical order, destroys the dictionary, and returns
 * the index of each arrival number, or NULL if the job failed.
 */
extern uint32_t *dictionary_finish(Dictionary *dictionary, Ids *ids);

#endif
