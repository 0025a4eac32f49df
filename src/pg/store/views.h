/*
 * views.h
 *		Turns the inputs that a user gives into the views of a model.
 */
#ifndef RECSYS_VIEWS_H
#define RECSYS_VIEWS_H

#include "pg/source/columns.h"
#include "pg/store/inputs.h"

typedef struct Views
{
	Inputs inputs;
	Columns columns; /* of the source */
} Views;

/*
 * Checks the inputs, and their ids against the facts of an existing model.
 * Without facts, the model's table or its head is made first; then the views are made under
 * other names, where they can be read and block nobody.
 */
extern void views_stage(Managed *model, Views *views, const Jsonb *facts, Feedback feedback);

/* Puts staged views in place, and makes the serving functions that are missing. */
extern void views_install(const Managed *model, Views *views);

/* Finds the views in place.  Fails if one is missing, or reads a table that was swapped out. */
extern void views_open(const Managed *model, Views *views, const Jsonb *facts);

/* Refuses a model that would show a caller what row-level security hides. */
extern void views_check_row_security(const Managed *model, const Views *views,
									 bool stores_history_unasked);

#endif
