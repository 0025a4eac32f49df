/*
 * hints.h
 *		Guesses at what the columns of a source were meant to be.
 *
 * Each is part of an ereport, as errhint is.
 */
#ifndef RECSYS_HINTS_H
#define RECSYS_HINTS_H

#include "pg/source/source.h"

/* The query to write for a missing column, with a guess at the missing ids. */
extern int hint_at_alias(const Source *source, const char *name);

/* An unused time, or a catalogue's boolean, may only lack its name. */
extern int hint_at_use(const Source *source);

#endif
