/*
 * language.h
 *		The server's share of tokenising: normal forms and stems.
 */
#ifndef RECSYS_LANGUAGE_H
#define RECSYS_LANGUAGE_H

#include "core/data/catalogue.h"

#define DEFAULT_LANGUAGE "english"

/* Only the start of a longer value is read. */
#define MAX_TEXT_BYTES (1024 * 1024)

/*
 * The stemmer of a text search configuration, whose name is UTF-8 and is kept.
 * An unqualified name is pg_catalog's, whatever the search_path.
 */
extern Stemmer language_stemmer(const char *name);

/* Text in the server's encoding, as UTF-8 in normal form KC. */
extern Bytes language_normalise(const char *text, size_t length);

#endif
