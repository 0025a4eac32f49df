/*
 * hints.h
 *		Reports missing and unused columns, with a guess at what was meant.
 */
#ifndef RECSYS_HINTS_H
#define RECSYS_HINTS_H

#include "pg/source/source.h"

/* As source_find_column, but a missing column is an error that shows the alias to write. */
extern int source_require_column(const Source *source, const char *name);

/* Names in a NOTICE the columns that are not in the list of C strings. */
extern void source_report_unused(const Source *source, const List *used);

/* What to select if a column seems to be the source's time, as a Unix epoch; or else NULL. */
extern char *epoch_as_time(const Source *source, int column);

#endif
