/*
 * json_options.h
 *		Options from and to JSON, and the names of algorithms.
 *
 * Whatever is unknown or out of range is an error that suggests what to type.
 * A NULL pointer stands for an empty object, and a JSON null for an absent key.
 */
#ifndef RECSYS_JSON_OPTIONS_H
#define RECSYS_JSON_OPTIONS_H

#include "core/train/train.h"
#include "pg/common/json.h"

/* For options_from_jsonb: accept the options of every algorithm. */
#define ANY_ALGORITHM N_ALGORITHMS

/* OPTION_TEXT fields have this size, their terminator included. */
#define TEXT_OPTION_SIZE sizeof(((Options *) NULL)->language)

/*
 * Initialises and fills the options.  reserved is NULL, or a table of other
 * keys, which the caller reads with options_read_specs.
 */
extern void options_from_jsonb(Jsonb *json, AlgorithmId algorithm, const OptionSpec *reserved,
							   Options *options);

/*
 * What remains of options that were stored with a model, once those are gone
 * whose name or value this release no longer takes.
 */
extern Jsonb *options_still_valid(Jsonb *stored);

/*
 * The settings as a training reports them.  Where the user gave only some, the
 * key "given" lists those.  options_from_jsonb passes over that key.
 */
extern char *settings_to_json(const Settings *settings, const Jsonb *given);

/*
 * Fills any structure from a table of its own, leaving the fields of absent
 * keys alone and ignoring other keys.
 */
extern void options_read_specs(Jsonb *json, const OptionSpec *specs, void *target);

/* Refuses every key but those of a table, which may be NULL. */
extern void options_check_keys(Jsonb *json, const OptionSpec *known);

extern AlgorithmId algorithm_from_name(const char *name);

#endif
