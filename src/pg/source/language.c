/*
 * language.c
 *		The server's share of tokenising: encodings, normal forms and stems.
 *
 * The core cuts text into words, and each distinct word goes through a text
 * search configuration as to_tsvector would send it.  So stop words, synonyms,
 * Ispell dictionaries and unaccent all apply.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "common/string.h"
#include "common/unicode_norm.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/value.h"
#include "tsearch/ts_utils.h"
#include "utils/varlena.h"

#include "pg/source/language.h"

/* unicode_normalize is quadratic in a run of accents, so it is given pieces. */
#define PIECE_BYTES 1024

#define TRADE_MARK_SIGN 0x2122

static char *
server_to_utf8(const char *text, int *length)
{
	char *converted = pg_server_to_any(text, *length, PG_UTF8);

	if (converted != text)
		*length = strlen(converted);
	return converted;
}

/*
 * Folding and normalising can give a character that the server's encoding
 * lacks; the result is then NULL.
 */
static char *
word_to_server(Bytes word)
{
	int encoding = GetDatabaseEncoding();
	int size = word.length * MAX_CONVERSION_GROWTH + 1;
	char *copy = pnstrdup(word.data, word.length);
	char *converted;
	int done;

	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII || pg_is_ascii(copy))
		return copy;
	converted = palloc(size);
	done = pg_do_encoding_conversion_buf(FindDefaultConversionProc(PG_UTF8, encoding), PG_UTF8,
										 encoding, (unsigned char *) copy, word.length,
										 (unsigned char *) converted, size, true);
	return done == word.length ? converted : NULL;
}

static void
stem_word(void *host, Bytes word, TokenVisitor visit, void *argument)
{
	char *native = word_to_server(word);
	ParsedWord *words = palloc(sizeof(ParsedWord));
	ParsedText parsed = {.words = words, .lenwords = 1};

	CHECK_FOR_INTERRUPTS();
	if (native == NULL)
	{
		visit(argument, word);
		return;
	}

	parsetext(*(Oid *) host, &parsed, native, strlen(native));
	for (int i = 0; i < parsed.curwords; i++)
	{
		int length = parsed.words[i].len;
		char *stem = server_to_utf8(parsed.words[i].word, &length);

		if (length > 0 && length <= MAX_ID_BYTES)
			visit(argument, (Bytes){stem, length});
	}
}

/* Returns InvalidOid if there is none. */
static Oid
find_configuration(const char *name)
{
	List *parts;

	if (!SplitIdentifierString(pstrdup(name), '.', &parts) || parts == NIL ||
		list_length(parts) > 2)
		return InvalidOid;
	return get_ts_config_oid(
		list_make2(makeString(list_length(parts) == 2 ? linitial(parts) : pstrdup("pg_catalog")),
				   makeString(llast(parts))),
		true);
}

Stemmer
language_stemmer(const char *name)
{
	const char *native = pg_any_to_server(name, strlen(name), PG_UTF8);
	Oid *configuration = palloc(sizeof(Oid));

	*configuration = find_configuration(native);
	if (!OidIsValid(*configuration))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("language \"%s\" is not a text search configuration", native),
				errhint("Set the option \"language\" to a name from pg_ts_config, such as "
						"\"german\", or \"simple\" for no stemming. One that you created needs "
						"its schema: \"public.name\"."));
	return (Stemmer){name, stem_word, configuration};
}

static void
append_normalised(StringInfo output, const char *piece, int length)
{
	pg_wchar characters[PIECE_BYTES + 1];
	pg_wchar *normal;

	pg_encoding_mb2wchar_with_len(PG_UTF8, piece, characters, length);
	if (unicode_is_normalized_quickcheck(UNICODE_NFKC, characters) == UNICODE_NORM_QC_YES)
	{
		appendBinaryStringInfo(output, piece, length);
		return;
	}

	/* The sign would become the letters "TM", and join the name before it. */
	for (pg_wchar *character = characters; *character; character++)
		if (*character == TRADE_MARK_SIGN)
			*character = ' ';

	normal = unicode_normalize(UNICODE_NFKC, characters);
	for (const pg_wchar *character = normal; *character; character++)
	{
		unsigned char bytes[MAX_MULTIBYTE_CHAR_LEN];

		unicode_to_utf8(*character, bytes);
		appendBinaryStringInfo(output, (char *) bytes, pg_utf_mblen(bytes));
	}
	pfree(normal);
}

/* A piece ends before a space where it can, so that no accent loses its letter. */
static int
piece_length(const char *text, int length)
{
	if (length <= PIECE_BYTES)
		return length;
	for (int end = PIECE_BYTES; end > 0; end--)
		if (text[end] == ' ')
			return end;
	return pg_encoding_mbcliplen(PG_UTF8, text, length, PIECE_BYTES);
}

/* The normal form makes one of "e" with an accent and "é", and of wide and narrow letters. */
Bytes
language_normalise(const char *text, size_t length)
{
	int left = length > MAX_TEXT_BYTES ? pg_mbcliplen(text, length, MAX_TEXT_BYTES) : length;
	StringInfoData output;
	char bits = 0;

	for (int i = 0; i < left; i++)
		bits |= text[i];
	if (!IS_HIGHBIT_SET(bits))
		return (Bytes){text, left};

	text = server_to_utf8(text, &left);
	initStringInfo(&output);
	while (left > 0)
	{
		int piece = piece_length(text, left);

		CHECK_FOR_INTERRUPTS();
		append_normalised(&output, text, piece);
		text += piece;
		left -= piece;
	}
	return (Bytes){output.data, output.len};
}
