/*
 * json_options.h
 *		Reads the jsonb argument "options", and the names of algorithms.
 *
 * Whatever is unknown or out of range is an error that suggests what to type.
 * A NULL pointer stands for an empty object, and a JSON null for an absent key.
 */
#ifndef RECSYS_JSON_OPTIONS_H
#define RECSYS_JSON_OPTIONS_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

#include "core/train/train.h"

/* For options_from_jsonb: accept the options of every algorithm. */
#define ANY_ALGORITHM N_ALGORITHMS

/*
 * Initialises and fills the options.  reserved is NULL, or a list ended by
 * NULL of other keys, which the caller reads itself.
 */
extern void options_from_jsonb(Jsonb *json, AlgorithmId algorithm, const char *const *reserved,
							   Options *options);

/*
 * Fills any structure from a table of its own, leaving the fields of absent
 * keys alone and ignoring other keys.  This is how reserved keys are read.
 */
extern void options_read_specs(Jsonb *json, const OptionSpec *specs, void *target);

/* Refuses every key but the listed ones; known may be NULL. */
extern void options_check_keys(Jsonb *json, const char *const *known);

/* The string under a key, or NULL if there is none. */
extern char *options_get_string(Jsonb *json, const char *key);

extern AlgorithmId algorithm_from_name(const char *name);

/* Parses JSON text that the core wrote, or that a model holds. */
extern Jsonb *jsonb_from_core(const char *json, size_t length);

/* The candidate that looks most like a misspelt word, or NULL if none does. */
extern const char *closest_word(const char *word, const List *candidates);

#endif
