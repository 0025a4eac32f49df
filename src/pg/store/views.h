/*
 * views.h
 *		Turns the inputs that a user gives into the views of a model.
 */
#ifndef RECSYS_VIEWS_H
#define RECSYS_VIEWS_H

#include "pg/source/columns.h"
#include "pg/store/managed.h"

typedef struct Input
{
	const char *text;  /* a name or a query; NULL if none was given */
	const char *path;  /* the search_path that the text is read under */
	const char *query; /* for the columns in use */
	Oid view;		   /* InvalidOid if there is none */
} Input;

typedef struct Views
{
	Input source;
	Input history;
	Input items;
	Columns columns; /* of the source */
} Views;

/* The input that an argument gives, or for NULL the one in the facts, which may be NULL. */
extern Input input_from(const Managed *model, const text *argument, const Jsonb *facts,
						const char *name);

/*
 * Checks the inputs, and their ids against the facts of an existing model.
 * The model's table is made if it is missing; then the views are made under
 * other names, where they can be read and block nobody.
 */
extern void views_stage(Managed *model, Views *views, const Jsonb *facts, Feedback feedback);

/* Puts staged views in place, and makes the serving functions if they are missing. */
extern void views_install(const Managed *model, Views *views);

/* Finds the views in place, or fails because the model is detached. */
extern void views_open(const Managed *model, Views *views, const Jsonb *facts);

/* Refuses a model that would show a caller what row-level security hides. */
extern void views_check_row_security(const Managed *model, const Views *views,
									 bool stores_history_unasked);

#endif
