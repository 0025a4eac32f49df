/*
 * facts.h
 *		The JSON objects that a model's table records of it and of each version.
 *
 * A NULL pointer stands for an object without keys.
 */
#ifndef RECSYS_FACTS_H
#define RECSYS_FACTS_H

#include "utils/jsonb.h"

/* The value under a key, as ->> gives it, as an object, or as a number; NULL or 0 for none. */
extern char *facts_text(const Jsonb *facts, const char *key);
extern Jsonb *facts_object(const Jsonb *facts, const char *key);
extern int64 facts_count(const Jsonb *facts, const char *key);

/* Is that the text under the key? */
extern bool facts_say(const Jsonb *facts, const char *key, const char *value);

/* As the operator || does. */
extern Jsonb *facts_merge(Jsonb *facts, Jsonb *newer);

extern char *facts_to_text(Jsonb *facts);

#endif
