/*
 * encoding.h
 *		Text between the server's encoding and the UTF-8 of a model.
 *
 * No character is an error.  One that the other side lacks becomes "?".
 */
#ifndef RECSYS_ENCODING_H
#define RECSYS_ENCODING_H

#include "core/data/ids.h"

static inline bool
bytes_are_ascii(Bytes text)
{
	char bits = 0;

	for (uint32 i = 0; i < text.length; i++)
		bits |= text.data[i];
	return !IS_HIGHBIT_SET(bits);
}

/*
 * A SQL_ASCII database does not know what its bytes mean.  There, those that
 * are not UTF-8 are taken for Latin-1, and UTF-8 goes back as it is.
 */
extern Bytes encoding_to_utf8(Bytes text);
extern Bytes encoding_from_utf8(Bytes text);

#endif
