/*
 * encoding.c
 *		Text between the server's encoding and the UTF-8 of a model.
 *
 * The server's usual conversions raise an error for a character without an
 * equivalent, such as the byte 0x81 in WIN1252.  One dirty row must not stop
 * everybody's lists.
 */
#include "postgres.h"

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace_d.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"

#include "pg/source/encoding.h"

/* Appends as much as can be converted, and returns the bytes consumed. */
static int
append_converted(StringInfo output, Bytes text, int from, int to)
{
	static Oid procedures[2];
	Oid *procedure = &procedures[to == PG_UTF8];
	int room = (int) text.length * MAX_CONVERSION_GROWTH + 1;
	int consumed;

	if (!OidIsValid(*procedure))
		*procedure = FindDefaultConversion(PG_CATALOG_NAMESPACE, from, to);
	if (!OidIsValid(*procedure))
		return 0;
	enlargeStringInfo(output, room);
	consumed = pg_do_encoding_conversion_buf(
		*procedure, from, to, (unsigned char *) unconstify(char *, text.data), (int) text.length,
		(unsigned char *) output->data + output->len, room, true);
	output->len += (int) strlen(output->data + output->len);
	return consumed;
}

static Bytes
convert(Bytes text, int from, int to)
{
	StringInfoData output;

	initStringInfo(&output);
	for (uint32 done = 0; done < text.length;)
	{
		done += append_converted(&output, (Bytes){text.data + done, text.length - done}, from, to);
		if (done < text.length)
		{
			appendStringInfoChar(&output, IS_HIGHBIT_SET(text.data[done]) ? '?' : text.data[done]);
			done += pg_encoding_mblen(from, text.data + done);
		}
	}
	return (Bytes){output.data, output.len};
}

static Bytes
latin1_where_not_utf8(Bytes text)
{
	StringInfoData output;

	initStringInfo(&output);
	for (uint32 done = 0; done < text.length;)
	{
		int valid = pg_encoding_verifymbstr(PG_UTF8, text.data + done, (int) (text.length - done));
		unsigned char letter[MAX_MULTIBYTE_CHAR_LEN];

		appendBinaryStringInfo(&output, text.data + done, valid);
		done += valid;
		if (done < text.length)
		{
			unicode_to_utf8((unsigned char) text.data[done++], letter);
			appendBinaryStringInfo(&output, (char *) letter, pg_utf_mblen(letter));
		}
	}
	return (Bytes){output.data, output.len};
}

Bytes
encoding_to_utf8(Bytes text)
{
	if (GetDatabaseEncoding() == PG_UTF8 || bytes_are_ascii(text))
		return text;
	if (GetDatabaseEncoding() == PG_SQL_ASCII)
		return latin1_where_not_utf8(text);
	return convert(text, GetDatabaseEncoding(), PG_UTF8);
}

Bytes
encoding_from_utf8(Bytes text)
{
	if (GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII ||
		bytes_are_ascii(text))
		return text;
	return convert(text, PG_UTF8, GetDatabaseEncoding());
}
