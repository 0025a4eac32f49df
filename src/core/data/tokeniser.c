/*
 * tokeniser.c
 *		Cuts UTF-8 text into words and character bigrams, under any locale.
 *
 * PostgreSQL's parser is not used for this.  It asks the locale which
 * characters are letters, keeps a Japanese sentence whole, and takes
 * "Action/Comedy" for a path and "<new>" for markup.  Here a word is a run of
 * letters and digits.  Scripts that do not put spaces between words give each
 * pair of adjacent characters instead, and a lone character stands for itself.
 *
 * The tables are part of the stored format, so they come from neither libc nor
 * the server.  They go by Unicode block: whatever they do not list is a letter.
 */
#include "core/data/tokeniser.h"

/* What a byte that is not UTF-8 decodes as. */
#define MALFORMED 0x110000

typedef enum CharacterClass
{
	CLASS_LETTER,
	CLASS_UNSPACED,
	CLASS_SPACE,
	CLASS_SYMBOL,
	CLASS_IGNORED /* invisible: it neither belongs to a word nor ends one */
} CharacterClass;

typedef struct ClassRange
{
	uint32_t first;
	uint32_t last;
	CharacterClass class;
} ClassRange;

/* Every step'th character from first to last is a capital. */
typedef struct CaseRange
{
	uint32_t first;
	uint32_t last;
	uint32_t step;
	uint32_t first_small;
} CaseRange;

typedef struct Token
{
	uint32_t length;
	bool full;
	char bytes[MAX_TOKEN_BYTES];
} Token;

/* Both tables are in rising order. */
static const ClassRange class_ranges[] = {
	{0x0080, 0x00A0, CLASS_SPACE},
	{0x00A1, 0x00AC, CLASS_SYMBOL},
	{0x00AD, 0x00AD, CLASS_IGNORED}, /* soft hyphen */
	{0x00AE, 0x00BF, CLASS_SYMBOL},
	{0x00D7, 0x00D7, CLASS_SYMBOL},
	{0x00F7, 0x00F7, CLASS_SYMBOL},
	{0x02BC, 0x02BC, CLASS_SYMBOL}, /* an apostrophe */
	{0x055A, 0x055F, CLASS_SYMBOL}, /* Armenian, Hebrew, Arabic and Indic punctuation */
	{0x0589, 0x058A, CLASS_SYMBOL},
	{0x05BE, 0x05BE, CLASS_SYMBOL},
	{0x0609, 0x060F, CLASS_SYMBOL},
	{0x061B, 0x061F, CLASS_SYMBOL},
	{0x066A, 0x066D, CLASS_SYMBOL},
	{0x06D4, 0x06D4, CLASS_SYMBOL},
	{0x0964, 0x0965, CLASS_SYMBOL},
	{0x0E00, 0x0EFF, CLASS_UNSPACED}, /* Thai, Lao */
	{0x0F04, 0x0F14, CLASS_SYMBOL},	  /* Tibetan punctuation */
	{0x1000, 0x109F, CLASS_UNSPACED}, /* Myanmar */
	{0x1360, 0x1368, CLASS_SYMBOL},	  /* Ethiopic punctuation */
	{0x1780, 0x17FF, CLASS_UNSPACED}, /* Khmer */
	{0x2000, 0x200B, CLASS_SPACE},
	{0x200C, 0x200F, CLASS_IGNORED}, /* joiners and marks of direction */
	{0x2010, 0x2BFF, CLASS_SYMBOL},	 /* punctuation, currencies, arrows, dingbats */
	{0x2E00, 0x2E7F, CLASS_SYMBOL},
	{0x3000, 0x3000, CLASS_SPACE},
	{0x3001, 0x3004, CLASS_SYMBOL},
	{0x3005, 0x3007, CLASS_UNSPACED}, /* the iteration mark and the ideographic zero */
	{0x3008, 0x303F, CLASS_SYMBOL},
	{0x3040, 0x30FA, CLASS_UNSPACED}, /* kana */
	{0x30FB, 0x30FB, CLASS_SYMBOL},	  /* their middle dot */
	{0x30FC, 0x31FF, CLASS_UNSPACED},
	{0x3200, 0x33FF, CLASS_SYMBOL},
	{0x3400, 0x9FFF, CLASS_UNSPACED}, /* ideographs */
	{0xAC00, 0xD7FF, CLASS_UNSPACED}, /* Hangul, whose words carry their particles */
	{0xE000, 0xF8FF, CLASS_SYMBOL},	  /* private use */
	{0xF900, 0xFAFF, CLASS_UNSPACED},
	{0xFE00, 0xFE0F, CLASS_IGNORED}, /* variation selectors */
	{0xFE10, 0xFE6F, CLASS_SYMBOL},
	{0xFEFF, 0xFEFF, CLASS_IGNORED}, /* byte order mark */
	{0xFF00, 0xFF0F, CLASS_SYMBOL},	 /* wide punctuation */
	{0xFF1A, 0xFF20, CLASS_SYMBOL},
	{0xFF3B, 0xFF40, CLASS_SYMBOL},
	{0xFF5B, 0xFF65, CLASS_SYMBOL},
	{0xFFE0, 0xFFFF, CLASS_SYMBOL},		/* the replacement character among them */
	{0x1F000, 0x1FBFF, CLASS_SYMBOL},	/* emoji */
	{0x20000, 0x3FFFF, CLASS_UNSPACED}, /* rare ideographs */
	{0xE0000, 0xE01EF, CLASS_IGNORED},
	{MALFORMED, MALFORMED, CLASS_SPACE},
};

static const CaseRange case_ranges[] = {
	/* Latin */
	{0x00C0, 0x00D6, 1, 0x00E0},
	{0x00D8, 0x00DE, 1, 0x00F8},
	{0x0100, 0x012E, 2, 0x0101},
	{0x0130, 0x0130, 1, 'i'},
	{0x0132, 0x0136, 2, 0x0133},
	{0x0139, 0x0147, 2, 0x013A},
	{0x014A, 0x0176, 2, 0x014B},
	{0x0178, 0x0178, 1, 0x00FF},
	{0x0179, 0x017D, 2, 0x017A},
	{0x018F, 0x018F, 1, 0x0259},
	{0x01A0, 0x01A4, 2, 0x01A1},
	{0x01AF, 0x01AF, 1, 0x01B0},
	{0x01CD, 0x01DB, 2, 0x01CE},
	{0x01DE, 0x01EE, 2, 0x01DF},
	{0x01F8, 0x021E, 2, 0x01F9},
	{0x0222, 0x0232, 2, 0x0223},
	/* Greek, whose final sigma is folded too */
	{0x0386, 0x0386, 1, 0x03AC},
	{0x0388, 0x038A, 1, 0x03AD},
	{0x038C, 0x038C, 1, 0x03CC},
	{0x038E, 0x038F, 1, 0x03CD},
	{0x0391, 0x03A1, 1, 0x03B1},
	{0x03A3, 0x03AB, 1, 0x03C3},
	{0x03C2, 0x03C2, 1, 0x03C3},
	/* Cyrillic and Armenian */
	{0x0400, 0x040F, 1, 0x0450},
	{0x0410, 0x042F, 1, 0x0430},
	{0x0460, 0x0480, 2, 0x0461},
	{0x048A, 0x04BE, 2, 0x048B},
	{0x04C1, 0x04CD, 2, 0x04C2},
	{0x04D0, 0x052E, 2, 0x04D1},
	{0x0531, 0x0556, 1, 0x0561},
	/* More Latin, mostly Vietnamese */
	{0x1E00, 0x1E94, 2, 0x1E01},
	{0x1E9E, 0x1E9E, 1, 0x00DF},
	{0x1EA0, 0x1EFE, 2, 0x1EA1},
};

/* Returns the character at the position, and moves past it. */
static inline uint32_t
decode_character(Bytes text, uint32_t *position)
{
	static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
	uint32_t code = (uint8_t) text.data[(*position)++];
	uint32_t following;

	if (code < 0x80)
		return code;
	if (code < 0xC0 || code >= 0xF8)
		return MALFORMED;

	following = 1 + (code >= 0xE0) + (code >= 0xF0);
	code &= 0x3FU >> following;
	for (uint32_t i = 0; i < following; i++)
	{
		if (*position == text.length || (text.data[*position] & 0xC0) != 0x80)
			return MALFORMED;
		code = code << 6 | (text.data[(*position)++] & 0x3F);
	}
	if (code < least[following] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
		return MALFORMED;
	return code;
}

static inline CharacterClass
classify(uint32_t code)
{
	if (code <= ' ')
		return CLASS_SPACE;
	if (code < 0x80)
		return (code | 0x20) - 'a' < 26 || code - '0' < 10 ? CLASS_LETTER : CLASS_SYMBOL;

	for (size_t i = 0; i < LENGTH_OF(class_ranges) && class_ranges[i].first <= code; i++)
		if (code <= class_ranges[i].last)
			return class_ranges[i].class;
	return CLASS_LETTER;
}

static inline uint32_t
fold_case(uint32_t code)
{
	if (code < 0x80)
		return code - 'A' < 26 ? code | 0x20 : code;

	for (size_t i = 0; i < LENGTH_OF(case_ranges) && case_ranges[i].first <= code; i++)
	{
		const CaseRange *range = &case_ranges[i];

		if (code <= range->last && (code - range->first) % range->step == 0)
			return range->first_small + (code - range->first);
	}
	return code;
}

static inline void
token_append(Token *token, uint32_t code)
{
	static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
	uint32_t following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	token->full |= token->length + following >= MAX_TOKEN_BYTES;
	if (token->full)
		return;
	token->bytes[token->length++] = (char) (leads[following] | code >> (6 * following));
	while (following-- > 0)
		token->bytes[token->length++] = (char) (0x80 | ((code >> (6 * following)) & 0x3F));
}

/* Visits the token unless it is empty, and starts the next. */
static inline void
token_end(Token *token, TokenVisitor visit, void *argument)
{
	if (token->length > 0)
		visit(argument, (Bytes){token->bytes, token->length});
	token->length = 0;
	token->full = false;
}

void
tokenise_text(Bytes text, TokenVisitor visit_word, TokenVisitor visit_bigram, void *argument)
{
	Token token = {0};
	uint32_t previous = 0;
	uint32_t run = 0; /* the unspaced characters that end with previous */
	uint32_t position = 0;
	bool ended = false;

	while (!ended)
	{
		uint32_t code;
		CharacterClass class;

		/* A space after the text ends its last token. */
		ended = position == text.length;
		code = ended ? ' ' : decode_character(text, &position);
		class = classify(code);
		if (class == CLASS_IGNORED)
			continue;

		if (class != CLASS_LETTER)
			token_end(&token, visit_word, argument);
		if (class == CLASS_UNSPACED ? run > 0 : run == 1)
		{
			token_append(&token, previous);
			if (class == CLASS_UNSPACED)
				token_append(&token, code);
			token_end(&token, visit_bigram, argument);
		}
		if (class == CLASS_LETTER)
			token_append(&token, fold_case(code));

		run = class == CLASS_UNSPACED ? run + 1 : 0;
		previous = code;
	}
}

void
tokenise_tag(Bytes tag, TokenVisitor visit, void *argument)
{
	Token token = {0};
	bool after_space = false;

	for (uint32_t position = 0; position < tag.length && !token.full;)
	{
		uint32_t code = decode_character(tag, &position);
		CharacterClass class = classify(code);

		if (class == CLASS_SPACE)
			after_space = token.length > 0;
		else if (class != CLASS_IGNORED)
		{
			if (after_space)
				token_append(&token, ' ');
			token_append(&token, fold_case(code));
			after_space = false;
		}
	}
	token_end(&token, visit, argument);
}

/* As in PostgreSQL, text holds no zero byte. */
bool
is_valid_utf8(Bytes text)
{
	for (uint32_t position = 0; position < text.length;)
	{
		uint32_t code = decode_character(text, &position);

		if (code == 0 || code == MALFORMED)
			return false;
	}
	return true;
}
