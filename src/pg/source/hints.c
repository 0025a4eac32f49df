/*
 * hints.c
 *		Reports missing and unused columns, with a guess at what was meant.
 *
 * A guess only ever words a hint.  What is read goes by exact names.
 */
#include "postgres.h"

#include "common/string.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"

#include "pg/common/words.h"
#include "pg/source/feedback.h"
#include "pg/source/hints.h"

/* Does the name start with one of the words, which end in NULL? */
static bool
starts_with_any(const char *name, const char *const *words)
{
	for (; *words != NULL; words++)
		if (pg_strncasecmp(name, *words, strlen(*words)) == 0)
			return true;
	return false;
}

static bool
holds_events(const Source *source)
{
	return strcmp(source->argument, "items") != 0 && strcmp(source->argument, "users") != 0;
}

/* How much a column's name looks like that of the wanted one; 0 if it has another use. */
static int
resemblance(const char *name, const char *wanted)
{
	static const char *const taken[] = {"user_id", "item_id",  "rating",	  "liked",
										"weight",  "features", "occurred_at", "available"};
	static const char *const users[] = {"user", "customer", "member", "account", "visitor", NULL};
	static const char *const items[] = {"sku", "product", "article", "movie", "track", NULL};
	size_t length = strlen(name);
	bool is_key = length > 2 && pg_strcasecmp(name + length - 2, "id") == 0;
	bool wants_user = strcmp(wanted, "user_id") == 0;

	for (size_t i = 0; i < lengthof(taken); i++)
		if (strcmp(name, taken[i]) == 0)
			return 0;
	if (pg_strncasecmp(name, wanted, strlen("item")) == 0)
		return 6 + is_key;
	if (starts_with_any(name, wants_user ? users : items))
		return 4 + is_key;
	if (starts_with_any(name, wants_user ? items : users))
		return 1;
	return is_key ? 3 : 1 + (pg_strcasecmp(name, "id") != 0);
}

char *
epoch_as_time(const Source *source, int column)
{
	const char *given = source_column_name(source, column);
	const char *name = asc_tolower(given, strlen(given));
	bool named = strstr(name, "timestamp") != NULL || strstr(name, "epoch") != NULL ||
				 strncmp(name, "unix", strlen("unix")) == 0 || strcmp(name, "ts") == 0 ||
				 pg_str_endswith(name, "_ts") || pg_str_endswith(name, "_at");

	if (!named || !type_is_number(getBaseType(TupleDescAttr(source->columns, column)->atttypid)) ||
		!holds_events(source) || source_find_column(source, "occurred_at") >= 0)
		return NULL;
	return psprintf("to_timestamp(%s%s) AS occurred_at", quote_identifier(given),
					pg_str_endswith(name, "ms") || pg_str_endswith(name, "millis") ? " / 1000.0" :
																					 "");
}

/* Gives the alias to the column without one that looks most like it. */
static void
suggest_alias(const Source *source, const char *alias, const char **aliases)
{
	int best = -1;
	int most = 0;

	for (int column = 0; column < source->columns->natts; column++)
	{
		const char *name = source_column_name(source, column);
		bool is_free = aliases[column] == NULL && epoch_as_time(source, column) == NULL;
		int score = is_free ? resemblance(name, alias) : 0;

		/* The own key of items or of users is what is wanted. */
		if (!holds_events(source) && pg_strcasecmp(name, "id") == 0)
			score = 5;
		if (score > most)
		{
			best = column;
			most = score;
		}
	}
	if (best >= 0)
		aliases[best] = alias;
}

/* The query to write for a missing column, with a guess at the missing ids. */
static int
hint_at_alias(const Source *source, const char *name)
{
	const char **aliases = palloc0(sizeof(char *) * source->columns->natts);
	StringInfoData list;
	bool guessed = false;
	bool timed = false;

	if (pg_str_endswith(name, "_id"))
		suggest_alias(source, name, aliases);
	if (holds_events(source) && strcmp(name, "user_id") == 0 &&
		source_find_column(source, "item_id") < 0)
		suggest_alias(source, "item_id", aliases);

	initStringInfo(&list);
	for (int column = 0; column < source->columns->natts; column++)
	{
		const char *time = timed ? NULL : epoch_as_time(source, column);

		if (aliases[column] == NULL && time == NULL && source->name == NULL)
			continue;
		appendStringInfo(&list, "%s%s", list.len > 0 ? ", " : "",
						 time != NULL ? time :
										quote_identifier(source_column_name(source, column)));
		timed |= time != NULL;
		if (aliases[column] != NULL)
			appendStringInfo(&list, " AS %s", aliases[column]);
		guessed |= aliases[column] != NULL;
	}
	if (!guessed)
		return errhint("Give a query that selects a column AS %s.", name);
	if (source->name == NULL)
		return errhint("Name it in the query: %s", list.data);
	return errhint("Name it in a query: SELECT %s FROM %s", list.data, source->name);
}

/* An unused time, or a catalogue's boolean, may only lack its name. */
static int
hint_at_use(const Source *source)
{
	bool is_catalogue = strcmp(source->argument, "items") == 0;

	if (strcmp(source->argument, "users") == 0)
		return errhint("An attribute is text, an enum, a boolean, a number or an array of text.");
	if (source_find_column(source, is_catalogue ? "available" : "occurred_at") >= 0)
		return 0;
	for (int column = 0; column < source->columns->natts; column++)
	{
		Oid type = getBaseType(TupleDescAttr(source->columns, column)->atttypid);
		const char *time = epoch_as_time(source, column);
		const char *name = quote_identifier(source_column_name(source, column));

		if (is_catalogue && type == BOOLOID)
			return errhint("To list only items for which %s is true, select it AS available.",
						   name);
		if (!is_catalogue && type_is_time(type))
			return errhint("To use recency and trends, select %s AS occurred_at.", name);
		if (time != NULL)
			return errhint("To use recency and trends, select %s.", time);
	}
	return 0;
}

static List *
columns_except(const Source *source, const List *left_out)
{
	List *names = NIL;

	for (int column = 0; column < source->columns->natts; column++)
	{
		char *name = source_column_name(source, column);

		if (!has_word(left_out, name))
			names = lappend(names, name);
	}
	return names;
}

int
source_require_column(const Source *source, const char *name)
{
	int column = source_find_column(source, name);

	if (column < 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("%s has no column \"%s\"", source->argument, name),
				source->columns->natts > 0 ?
					errdetail("Its columns are %s.",
							  join_identifiers(columns_except(source, NIL), ", ")) :
					0,
				hint_at_alias(source, name));
	return column;
}

void
source_report_unused(const Source *source, const List *used)
{
	List *unused = columns_except(source, used);

	if (unused != NIL)
		ereport(NOTICE,
				errmsg_plural("%s has a column that is not used: %s",
							  "%s has columns that are not used: %s", list_length(unused),
							  source->argument, join_identifiers(unused, ", ")),
				hint_at_use(source));
}
