/*
 * json_options.c
 *		Options from and to JSON, and the names of algorithms.
 *
 * The core's table of OptionSpecs says what exists, so a new option needs no
 * change here.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "pg/common/json_options.h"
#include "pg/common/words.h"

#define GIVEN_KEY "given"

static List *
names_of(const OptionSpec *specs)
{
	List *names = NIL;

	for (; specs != NULL && specs->name != NULL; specs++)
		names = lappend(names, unconstify(char *, specs->name));
	return names;
}

static List *
choices_of(const OptionSpec *spec)
{
	List *choices = NIL;

	for (int i = 0; spec->choices[i] != NULL; i++)
		choices = lappend(choices, unconstify(char *, spec->choices[i]));
	return choices;
}

/* The first key that is not among the known ones, or NULL. */
static char *
find_other_key(Jsonb *json, const List *known)
{
	ListCell *cell;

	if (json == NULL)
		return NULL;
	if (!JB_ROOT_IS_OBJECT(json))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("options must be a JSON object"),
				errhint("Write them as in '{\"factors\": 64, \"seed\": 7}'."));
	foreach(cell, json_keys(json))
	{
		if (!has_word(known, lfirst(cell)))
			return lfirst(cell);
	}
	return NULL;
}

static void
refuse_key(const char *key, const List *known)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("unknown option \"%s\"", key),
			known != NIL ? hint_at_word(key, known) : errhint("This function takes no options."));
}

static int
hint_at_value(const OptionSpec *spec, const JsonbValue *value)
{
	switch (spec->type)
	{
		case OPTION_INTEGER:
			return errhint("Give a whole number from %.0f to %.0f.", spec->low, spec->high);
		case OPTION_REAL:
			return errhint("Give a number from %g to %g.", spec->low, spec->high);
		case OPTION_BOOLEAN:
			return errhint("Give true or false.");
		case OPTION_CHOICE:
			return hint_at_word(json_string(value), choices_of(spec));
		case OPTION_NAMES:
			return errhint("Give a string, or an array of at most %d strings.", MAX_KINDS);
		case OPTION_COUNTS:
			return errhint(
				"Give a whole number of at least %.0f for each column, as in {\"category\": 2}.",
				spec->low);
		case OPTION_TEXT:
			break;
	}
	return errhint("Give a string of fewer than %zu bytes.", TEXT_OPTION_SIZE);
}

static void
refuse_value(const OptionSpec *spec, JsonbValue *value)
{
	char *shown = json_to_text(JsonbValueToJsonb(value));

	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for option \"%s\": %.*s", spec->name,
				   pg_mbcliplen(shown, (int) strlen(shown), NAMEDATALEN), shown),
			hint_at_value(spec, value));
}

/* The value as Options holds it, or NAN if the spec does not allow it. */
static double
number_of(const OptionSpec *spec, const JsonbValue *value)
{
	double number;

	if (spec->type == OPTION_BOOLEAN)
		return value->type == jbvBool ? (double) value->val.boolean : NAN;
	if (spec->type == OPTION_CHOICE)
	{
		const char *name = json_string(value);

		for (int i = 0; name != NULL && spec->choices[i] != NULL; i++)
			if (strcmp(name, spec->choices[i]) == 0)
				return i;
		return NAN;
	}
	if (value->type != jbvNumeric)
		return NAN;
	number = DatumGetFloat8(
		DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(value->val.numeric)));
	if (spec->type != OPTION_REAL && number != floor(number))
		return NAN;
	return number >= spec->low && number <= spec->high ? number : NAN;
}

static bool
holds_counts(const OptionSpec *spec, Jsonb *json)
{
	ListCell *cell;

	foreach(cell, json_keys(json))
	{
		const JsonbValue *count = json_get(json, lfirst(cell));

		if (count == NULL || isnan(number_of(spec, count)))
			return false;
	}
	return JB_ROOT_IS_OBJECT(json);
}

/* Returns false if the spec does not allow the value. */
static bool
read_option(const OptionSpec *spec, JsonbValue *value, void *target)
{
	char *field = (char *) target + spec->offset;
	const char *string = json_string(value);

	if (spec->type == OPTION_TEXT)
		return string != NULL && strlcpy(field, string, TEXT_OPTION_SIZE) < TEXT_OPTION_SIZE;
	if (spec->type == OPTION_COUNTS)
		return holds_counts(spec, JsonbValueToJsonb(value));
	if (spec->type == OPTION_NAMES)
	{
		int count = list_length(json_strings(JsonbValueToJsonb(value)));

		*(const char **) field = json_to_text(JsonbValueToJsonb(value));
		return count > 0 && count <= MAX_KINDS;
	}
	*(double *) field = number_of(spec, value);
	return !isnan(*(double *) field);
}

void
options_read_specs(Jsonb *json, const OptionSpec *specs, void *target)
{
	for (const OptionSpec *spec = specs; spec->name != NULL; spec++)
	{
		JsonbValue *value = json_get(json, spec->name);

		if (value != NULL && !read_option(spec, value, target))
			refuse_value(spec, value);
	}
}

Jsonb *
options_still_valid(Jsonb *stored)
{
	StringInfo valid = json_begin();
	Options scratch;

	for (const OptionSpec *spec = option_specs; spec->name != NULL; spec++)
	{
		JsonbValue *value = json_get(stored, spec->name);

		if (value != NULL && read_option(spec, value, &scratch))
			json_add(valid, spec->name, json_to_text(JsonbValueToJsonb(value)));
	}
	return json_parse(valid->data);
}

static void
add_option(StringInfo json, const OptionSpec *spec, double value)
{
	if (spec->type == OPTION_CHOICE)
		json_add_string(json, spec->name, spec->choices[(size_t) value]);
	else if (spec->type == OPTION_BOOLEAN)
		json_add(json, spec->name, value != 0 ? "true" : "false");
	else
		json_add_number(json, spec->name, value);
}

char *
settings_to_json(const Settings *settings, const Jsonb *given)
{
	const Options *used = &settings->used;
	StringInfo json = json_begin();
	List *given_names = NIL;

	for (const OptionSpec *spec = option_specs; spec->name != NULL; spec++)
	{
		if (option_is_number(spec) && option_is_set(option_get(used, spec->offset)))
			add_option(json, spec, option_get(used, spec->offset));
		else if (spec->type == OPTION_TEXT && used->language[0] != '\0')
			json_add_string(json, spec->name, used->language);
		else if (spec->type == OPTION_NAMES && used->target != NULL)
			json_add(json, spec->name, used->target);
		if (json_get(given, spec->name) != NULL)
			given_names = lappend(given_names, unconstify(char *, spec->name));
	}
	if (given_names != NIL && list_length(given_names) < JB_ROOT_COUNT(json_parse(json->data)))
		json_add_strings(json, GIVEN_KEY, given_names);
	return json->data;
}

static void
refuse_foreign_option(const OptionSpec *spec, AlgorithmId algorithm)
{
	List *takers = NIL;

	for (int other = 0; other < N_ALGORITHMS; other++)
		if (spec->algorithms & (1U << other))
			takers = lappend(takers, unconstify(char *, algorithms[other].name));
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("option \"%s\" does not apply to the algorithm \"%s\"", spec->name,
				   algorithms[algorithm].name),
			errhint("Leave it out, or choose one of: %s.", join_words(takers, ", ")));
}

void
options_from_jsonb(Jsonb *json, AlgorithmId algorithm, const OptionSpec *reserved, Options *options)
{
	List *known = names_of(reserved);
	const char *other;

	for (const OptionSpec *spec = option_specs; spec->name != NULL; spec++)
		if (algorithm == ANY_ALGORITHM || (spec->algorithms & (1U << algorithm)))
			known = lappend(known, unconstify(char *, spec->name));

	other = find_other_key(json, lappend(list_copy(known), GIVEN_KEY));
	if (other != NULL)
	{
		for (const OptionSpec *spec = option_specs; spec->name != NULL; spec++)
			if (strcmp(spec->name, other) == 0)
				refuse_foreign_option(spec, algorithm);
		if (strcmp(other, "algorithm") == 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("\"algorithm\" is an option only of fit"),
					errhint("Give train the argument algorithm => 'als', and compare the argument "
							"algorithms => ARRAY['als']."));
		refuse_key(other, known);
	}
	options_init(options);
	options_read_specs(json, option_specs, options);
}

void
options_check_keys(Jsonb *json, const OptionSpec *known)
{
	List *words = names_of(known);
	const char *other = find_other_key(json, words);

	if (other != NULL)
		refuse_key(other, words);
}

AlgorithmId
algorithm_from_name(const char *name)
{
	AlgorithmId algorithm;
	List *names = NIL;

	name = name != NULL ? name : "";
	algorithm = algorithm_find(name);
	if (algorithm != N_ALGORITHMS)
		return algorithm;
	for (int i = 0; i < N_ALGORITHMS; i++)
		names = lappend(names, unconstify(char *, algorithms[i].name));
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unknown algorithm \"%s\"", name), hint_at_word(name, names));
}
