/*
 * tokeniser.h
 *		Cuts UTF-8 text into words and character bigrams, under any locale.
 */
#ifndef RECSYS_TOKENISER_H
#define RECSYS_TOKENISER_H

#include "core/data/ids.h"

/*
 * Stored in models.  An item added after training must be cut as the others
 * were, so any change to the tokens of any text needs a new version.
 */
#define TOKENISER_VERSION 1

/* A longer word or tag is known by its start. */
#define MAX_TOKEN_BYTES 255

/* A token is valid UTF-8 in lower case, is not empty, and lasts for the call. */
typedef void (*TokenVisitor)(void *argument, Bytes token);

/* Any bytes will do: those that are not UTF-8 separate words. */
extern void tokenise_text(Bytes text, TokenVisitor visit_word, TokenVisitor visit_bigram,
						  void *argument);

/* The whole tag is one token, with its white space trimmed and collapsed. */
extern void tokenise_tag(Bytes tag, TokenVisitor visit, void *argument);

extern bool is_valid_utf8(Bytes text);

#endif
