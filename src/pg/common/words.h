/*
 * words.h
 *		Lists of C strings, for messages and queries.
 */
#ifndef RECSYS_WORDS_H
#define RECSYS_WORDS_H

#include "nodes/pg_list.h"

extern bool has_word(const List *words, const char *word);
extern char *join_words(const List *words, const char *separator);

/* The same, with each name quoted as SQL needs. */
extern char *join_identifiers(const List *names, const char *separator);

/* Part of an ereport: the closest of the words, or else all of them.  word may be NULL. */
extern int hint_at_word(const char *word, const List *words);

#endif
