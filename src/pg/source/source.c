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
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "pg/common/words.h"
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
			errdetail_internal("%s", reason),
			errhint("Write %s => 'name', or %s => $$SELECT ...$$.", source->argument,
					source->argument));
}

/* Checks and analyses the query, or for NULL the relation, and trims it of its semicolon. */
static Source *
analyse(const char *argument, char *name, const char *query)
{
	Source *source = palloc0(sizeof(Source));
	ErrorContextCallback context = {error_context_stack, locate_error, source};
	List *statements;
	RawStmt *statement;

	source->argument = argument;
	source->name = name;
	source->query = query != NULL ? pstrdup(query) : psprintf("SELECT * FROM %s", name);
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

char *
relation_name(Oid relation)
{
	const char *name = get_rel_name(relation);

	if (name == NULL)
		elog(ERROR, "cache lookup failed for relation %u", relation);
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)), name);
}

void
raise_renamed(void)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("the model was renamed while it was in use"),
			errhint("Run the statement again."));
}

Source *
source_of_relation(const char *argument, Oid relation)
{
	Source *source;

	AcceptInvalidationMessages();
	source = analyse(argument, relation_name(relation), NULL);
	if (linitial_node(RangeTblEntry, source->tree->rtable)->relid != relation)
		raise_renamed();
	source->relation = relation;
	return source;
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

	if (!SplitIdentifierString(pstrdup(name_or_query), '.', &names))
		names = NIL;
	check_quoting(argument, name_or_query, names);
	if (names == NIL)
		return analyse(argument, NULL, name_or_query);
	return analyse(argument, join_identifiers(names, "."), NULL);
}

/* The line break ends a comment that the query may end with. */
char *
source_select(const Source *source, const List *names)
{
	/* A long read may lie between the making of a source and this. */
	AcceptInvalidationMessages();
	if (source->name != NULL)
		return psprintf("SELECT %s FROM %s", join_identifiers(names, ", "),
						OidIsValid(source->relation) ? relation_name(source->relation) :
													   source->name);
	return psprintf("SELECT %s FROM (%s\n) AS source", join_identifiers(names, ", "),
					source->query);
}

List *
source_relations(const Source *source)
{
	List *relations;
	List *others;
	bool has_policies;

	extract_query_dependencies((Node *) QueryRewrite(copyObjectImpl(source->tree)), &relations,
							   &others, &has_policies);
	return relations;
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
