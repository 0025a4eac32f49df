/*
 * source.c
 *		What a user names as input: a table, a view or one query.
 *
 * The text ends up inside other statements, CREATE VIEW among them.  That is
 * safe because the server's own parser has first found it to be a name, which
 * is then quoted afresh, or exactly one SELECT.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "common/string.h"
#include "executor/executor.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "pg/api/words.h"
#include "pg/source/datums.h"
#include "pg/source/source.h"

/* Points an error into the source's text, rather than into the statement that passed it. */
static void
locate_error(void *argument)
{
	const Source *source = argument;
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(source->name == NULL ? position : 0);
		internalerrquery(source->name == NULL ? source->query : NULL);
	}
	errcontext("argument \"%s\"", source->argument);
}

static void
refuse_statement(const Source *source, const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must be a table, a view or one SELECT query", source->argument),
			errdetail_internal("%s", reason));
}

/* Checks and analyses source->query, and trims it of its semicolon. */
static Source *
analyse(Source *source)
{
	ErrorContextCallback context = {error_context_stack, locate_error, source};
	List *statements;
	RawStmt *statement;

	error_context_stack = &context;
	statements = raw_parser(source->query, RAW_PARSE_DEFAULT);
	if (list_length(statements) != 1)
		refuse_statement(source, statements == NIL ? "It is empty." : "It has several statements.");
	statement = linitial_node(RawStmt, statements);
	if (!IsA(statement->stmt, SelectStmt))
		refuse_statement(source, "It is another kind of statement.");
	source->tree = parse_analyze_fixedparams(statement, source->query, NULL, 0, NULL);
	if (source->tree->commandType != CMD_SELECT || source->tree->hasModifyingCTE ||
		source->tree->hasForUpdate)
		refuse_statement(source, "It changes or locks rows.");
	error_context_stack = context.previous;

	source->query += statement->stmt_location;
	if (statement->stmt_len > 0)
		source->query[statement->stmt_len] = '\0';
	source->columns = ExecCleanTypeFromTL(source->tree->targetList);
	return source;
}

static Source *
source_of_name(const char *argument, char *quoted_name)
{
	Source *source = palloc0(sizeof(Source));

	source->argument = argument;
	source->name = quoted_name;
	source->query = psprintf("SELECT * FROM %s", quoted_name);
	return analyse(source);
}

Source *
source_of_relation(const char *argument, Oid relation)
{
	const char *name = get_rel_name(relation);

	if (name == NULL)
		elog(ERROR, "cache lookup failed for relation %u", relation);
	return source_of_name(argument, quote_qualified_identifier(
										get_namespace_name(get_rel_namespace(relation)), name));
}

/* Fails if the text spells a relation's name that SQL would read as something else. */
static void
check_quoting(const char *argument, const char *string, const List *names)
{
	if (list_length(names) > 1 || (names != NIL && OidIsValid(RelnameGetRelid(linitial(names)))))
		return;
	if (strlen(string) < NAMEDATALEN && OidIsValid(RelnameGetRelid(string)))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("%s names a relation that needs double quotes", argument),
				errhint("Write %s.", quote_literal_cstr(quote_identifier(string))));
}

Source *
source_parse(const char *argument, const char *name_or_query)
{
	List *names;
	Source *source;

	if (!SplitIdentifierString(pstrdup(name_or_query), '.', &names))
		names = NIL;
	check_quoting(argument, name_or_query, names);
	if (names == NIL)
	{
		source = palloc0(sizeof(Source));
		source->argument = argument;
		source->query = pstrdup(name_or_query);
		return analyse(source);
	}
	return source_of_name(argument, join_identifiers(names, "."));
}

/* The line break ends a comment that the query may end with. */
char *
source_select(const Source *source, const List *names)
{
	if (source->name != NULL)
		return psprintf("SELECT %s FROM %s", join_identifiers(names, ", "), source->name);
	return psprintf("SELECT %s FROM (%s\n) AS source", join_identifiers(names, ", "),
					source->query);
}

char *
source_column_name(const Source *source, int column)
{
	return NameStr(TupleDescAttr(source->columns, column)->attname);
}

int
source_find_column(const Source *source, const char *name)
{
	int found = -1;

	for (int column = 0; column < source->columns->natts; column++)
	{
		if (strcmp(source_column_name(source, column), name) != 0)
			continue;
		if (found >= 0)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("%s has more than one column \"%s\"", source->argument, name),
					errhint("List the columns that you mean, in place of *."));
		found = column;
	}
	return found;
}

/* Does the name start with one of the words, which end in NULL? */
static bool
starts_with_any(const char *name, const char *const *words)
{
	for (; *words != NULL; words++)
		if (pg_strncasecmp(name, *words, strlen(*words)) == 0)
			return true;
	return false;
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

/* Gives the alias to the column without one that looks most like it. */
static void
suggest_alias(const Source *source, const char *alias, const char **aliases)
{
	int best = -1;
	int most = 0;

	for (int column = 0; column < source->columns->natts; column++)
	{
		const char *name = source_column_name(source, column);
		int score = aliases[column] == NULL ? resemblance(name, alias) : 0;

		/* A catalogue's own key is its item. */
		if (strcmp(source->argument, "items") == 0 && pg_strcasecmp(name, "id") == 0)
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

/* Part of an ereport: the query to write, with a guess at the missing ids. */
static int
hint_at_alias(const Source *source, const char *name)
{
	const char **aliases = palloc0(sizeof(char *) * source->columns->natts);
	StringInfoData list;
	bool guessed = false;

	if (pg_str_endswith(name, "_id"))
		suggest_alias(source, name, aliases);
	if (strcmp(name, "user_id") == 0 && source_find_column(source, "item_id") < 0)
		suggest_alias(source, "item_id", aliases);

	initStringInfo(&list);
	for (int column = 0; column < source->columns->natts; column++)
	{
		if (aliases[column] == NULL && source->name == NULL)
			continue;
		appendStringInfo(&list, "%s%s", list.len > 0 ? ", " : "",
						 quote_identifier(source_column_name(source, column)));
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

/* Part of an ereport: an unused time, or a catalogue's boolean, may only lack its name. */
static int
hint_at_use(const Source *source)
{
	bool is_catalogue = strcmp(source->argument, "items") == 0;

	if (source_find_column(source, is_catalogue ? "available" : "occurred_at") >= 0)
		return 0;
	for (int column = 0; column < source->columns->natts; column++)
	{
		Oid type = getBaseType(TupleDescAttr(source->columns, column)->atttypid);
		const char *name = quote_identifier(source_column_name(source, column));

		if (is_catalogue && type == BOOLOID)
			return errhint("To list only items for which %s is true, select it AS available.",
						   name);
		if (!is_catalogue && type_is_time(type))
			return errhint("To use recency and trends, select %s AS occurred_at.", name);
	}
	return 0;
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
