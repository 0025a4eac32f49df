/*
 * hints.h
 *		Guesses at what the columns of a source were meant to be.
 *
 * Each hint is part of an ereport, as errhint is.
 */
#ifndef RECSYS_HINTS_H
#define RECSYS_HINTS_H

#include "pg/source/source.h"

/* The query to write for a missing column, with a guess at the missing ids. */
extern int hint_at_alias(const Source *source, const char *name);

/* An unused time, or a catalogue's boolean, may only lack its name. */
extern int hint_at_use(const Source *source);

/* What to select if a column seems to be the source's time, as a Unix epoch; or else NULL. */
extern char *epoch_as_time(const Source *source, int column);

#endif
