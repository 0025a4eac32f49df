/*
 * language.c
 *		The server's share of tokenising: normal forms and stems.
 *
 * The core cuts text into words, and each distinct word goes to the dictionaries
 * that a text search configuration has for its type.  So stop words, synonyms,
 * Ispell and unaccent all apply.  The configuration's parser does not run: it
 * would cut the word again, at any letter that the locale does not know.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "common/string.h"
#include "common/unicode_norm.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/value.h"
#include "tsearch/ts_cache.h"
#include "tsearch/ts_public.h"
#include "utils/builtins.h"
#include "utils/varlena.h"

#include "pg/common/backend.h"
#include "pg/source/encoding.h"
#include "pg/source/language.h"

/* unicode_normalize is quadratic in a run of accents, so it is given pieces. */
#define PIECE_BYTES 1024

#define ACUTE_ACCENT 0x00B4
#define TRADE_MARK_SIGN 0x2122
#define DIGITS "0123456789"

/* The default parser, and its numbers for the types of token that are words. */
#define DEFAULT_PARSER 3722
#define TOKEN_ASCIIWORD 1
#define TOKEN_WORD 2
#define TOKEN_NUMWORD 3
#define TOKEN_UINT 22

static void
visit_lexeme(const char *lexeme, TokenVisitor visit, void *argument)
{
	Bytes term = encoding_to_utf8((Bytes){lexeme, strlen(lexeme)});

	if (term.length > 0 && term.length <= MAX_ID_BYTES)
		visit(argument, term);
}

/* Returns NULL if the dictionary does not know the word. */
static const TSLexeme *
lexize(Oid dictionary, const char *word)
{
	TSDictionaryCacheEntry *entry = lookup_ts_dictionary_cache(dictionary);
	DictSubState state = {0};

	/* A thesaurus may ask for the next word; what it has for this one alone stands. */
	return (const TSLexeme *) DatumGetPointer(
		FunctionCall4(&entry->lexize, PointerGetDatum(entry->dictData), PointerGetDatum(word),
					  Int32GetDatum(strlen(word)), PointerGetDatum(&state)));
}

/* The first dictionary that knows the word decides; a filter only changes it. */
static void
consult_dictionaries(const ListDictionary *dictionaries, const char *word, TokenVisitor visit,
					 void *argument)
{
	for (int i = 0; i < dictionaries->len; i++)
	{
		const TSLexeme *lexeme = lexize(dictionaries->dictIds[i], word);

		if (lexeme == NULL)
			continue;
		if (lexeme->lexeme != NULL && (lexeme->flags & TSL_FILTER))
		{
			word = lexeme->lexeme;
			continue;
		}
		for (; lexeme->lexeme != NULL; lexeme++)
			visit_lexeme(lexeme->lexeme, visit, argument);
		return;
	}
}

static int
token_type(const char *word)
{
	if (strpbrk(word, DIGITS) == NULL)
		return pg_is_ascii(word) ? TOKEN_ASCIIWORD : TOKEN_WORD;
	return word[strspn(word, DIGITS)] == '\0' ? TOKEN_UINT : TOKEN_NUMWORD;
}

static void
stem_word(void *host, Bytes word, TokenVisitor visit, void *argument)
{
	const TSConfigCacheEntry *configuration = lookup_ts_config_cache(*(Oid *) host);
	Bytes converted = encoding_from_utf8(word);
	const char *native = pnstrdup(converted.data, converted.length);

	ASSERT(backend_owns_thread());

	/* Folding and normalising can give a letter that the server's encoding lacks. */
	CHECK_FOR_INTERRUPTS();
	if (strchr(native, '?') != NULL)
		visit(argument, word);
	else if (token_type(native) < configuration->lenmap)
		consult_dictionaries(&configuration->map[token_type(native)], native, visit, argument);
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
	if (lookup_ts_config_cache(*configuration)->prsId != DEFAULT_PARSER)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("language \"%s\" does not use the default text search parser", native),
				errhint("Leave the option out for Japanese or Chinese. To use another parser's "
						"words, pass them as tags: tsvector_to_array(to_tsvector(...)) AS tags"));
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

	/* These would become the letters "TM" and a combining accent, and join a word. */
	for (pg_wchar *character = characters; *character; character++)
		if (*character == TRADE_MARK_SIGN || *character == ACUTE_ACCENT)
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
	/* Under SQL_ASCII, the bytes that are kept beyond the limit complete a UTF-8 character. */
	int left = length > MAX_TEXT_BYTES ?
				   pg_mbcliplen(text, (int) length, MAX_TEXT_BYTES + MAX_MULTIBYTE_CHAR_LEN) :
				   (int) length;
	Bytes utf8 = encoding_to_utf8((Bytes){text, left});
	StringInfoData output;

	text = utf8.data;
	left = (int) utf8.length;
	if (left > MAX_TEXT_BYTES)
		left = pg_encoding_mbcliplen(PG_UTF8, text, left, MAX_TEXT_BYTES);
	if (bytes_are_ascii((Bytes){text, left}))
		return (Bytes){text, left};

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
