/*
 * The tokeniser: words, bigrams and tags, in many scripts.
 */
#include <stdio.h>
#include <string.h>

#include "check.h"
#include "core/data/tokeniser.h"

#define OUTPUT_SIZE 1024

typedef struct Case
{
	const char *name;
	const char *input;
	const char *tokens; /* words in [], and bigrams in <> */
} Case;

static const Case texts[] = {
	{"empty text has no tokens", "", ""},
	{"words are folded to lower case", "Toy STORY (1995)", "[toy][story][1995]"},
	{"bars and slashes separate words", "Action|Sci-Fi a/b", "[action][sci][fi][a][b]"},
	{"angle brackets hide nothing", "<new> mug", "[new][mug]"},
	{"accented capitals are folded", "CRÈME Łódź ĐỎ", "[crème][łódź][đỏ]"},
	{"Greek and Cyrillic are folded", "ΟΔΟΣ οδος ЁЛКА", "[οδοσ][οδοσ][ёлка]"},
	{"typographic punctuation separates", "«l’été»—now…", "[l][été][now]"},
	{"vowel signs stay in their word", "हिन्दी। किताब", "[हिन्दी][किताब]"},
	{"Japanese gives bigrams", "東京タワー", "<東京><京タ><タワ><ワー>"},
	{"Chinese punctuation ends a run", "绿茶，红茶。", "<绿茶><红茶>"},
	{"a lone ideograph stands for itself", "猫 と・犬", "<猫><と><犬>"},
	{"scripts part without a space", "USB充電器2個", "[usb]<充電><電器>[2]<個>"},
	{"a rare ideograph is one character", "𠮷野家", "<𠮷野><野家>"},
	{"Korean and Thai give bigrams", "녹차를 ชาไทย", "<녹차><차를><ชา><าไ><ไท><ทย>"},
	{"emoji separate words", "hot🔥deal", "[hot][deal]"},
	{"a soft hyphen is invisible", "Tee\xC2\xADkanne", "[teekanne]"},
	{"bytes that are not UTF-8 separate", "g\xFFh\xC0\x80i\xED\xA0\x80j\xE6\x9D", "[g][h][i][j]"},
};

static const Case tags[] = {
	{"a tag is one token", "Sci-Fi & C++", "[sci-fi & c++]"},
	{"a tag's spaces are trimmed and collapsed", " \tFilm \n NOIR ", "[film noir]"},
	{"a Japanese tag stays whole", "時代劇", "[時代劇]"},
	{"a blank tag is nothing", "  ", ""},
};

static void
append(char *output, char open, Bytes token, char close)
{
	size_t used = strlen(output);

	(void) snprintf(output + used, OUTPUT_SIZE - used, "%c%.*s%c", open, (int) token.length,
					token.data, close);
}

static void
visit_word(void *output, Bytes token)
{
	append(output, '[', token, ']');
}

static void
visit_bigram(void *output, Bytes token)
{
	append(output, '<', token, '>');
}

static void
check_cases(const Case *cases, size_t count, bool as_tags)
{
	for (const Case *one = cases; one < cases + count; one++)
	{
		Bytes input = {one->input, strlen(one->input)};
		char output[OUTPUT_SIZE] = "";

		if (as_tags)
			tokenise_tag(input, visit_word, output);
		else
			tokenise_text(input, visit_word, visit_bigram, output);
		if (!CHECK(strcmp(output, one->tokens) == 0, one->name))
			printf("# found %s\n", output);
	}
}

static void
check_long_word(void)
{
	char input[600];
	char output[OUTPUT_SIZE] = "";

	for (size_t i = 0; i < sizeof(input); i++)
		input[i] = "é"[i % 2];
	tokenise_text((Bytes){input, sizeof(input)}, visit_word, visit_bigram, output);
	CHECK(strlen(output) == 2 + 254 && is_valid_utf8((Bytes){output, strlen(output)}),
		  "a long word is cut between characters");
}

int
main(void)
{
	check_cases(texts, LENGTH_OF(texts), false);
	check_cases(tags, LENGTH_OF(tags), true);
	check_long_word();
	CHECK(!is_valid_utf8((Bytes){"\xF4\x90\x80\x80", 4}) && !is_valid_utf8((Bytes){"a\0b", 3}),
		  "text holds no zero byte, and nothing beyond Unicode");
	return checks_done();
}
