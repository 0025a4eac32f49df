/*
 * Fuzzes the tokeniser, and the way from a catalogue's text to a vector.
 *
 * The input is lines of any bytes.  Each is a row of one of a few items, as a
 * text and as a tag.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/model/description.h"
#include "core/train/trainers.h"

#define N_ITEMS 3

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
require(bool condition)
{
	if (!condition)
		abort();
}

static void
check_token(void *argument, Bytes token)
{
	require(token.length > 0 && token.length <= MAX_TOKEN_BYTES && is_valid_utf8(token));
}

static void
check_same(void *argument, Bytes token)
{
	const Bytes *original = argument;

	require(token.length == original->length &&
			memcmp(token.data, original->data, token.length) == 0);
}

/* A token, cut again, is itself. */
static void
check_stable(void *argument, Bytes token)
{
	check_token(NULL, token);
	tokenise_text(token, check_same, check_same, &token);
}

/* Gives a word no term, one or two, as a real stemmer may. */
static void
stem(void *host, Bytes word, TokenVisitor visit, void *argument)
{
	if (word.length % 3 > 0)
		visit(argument, word);
	if (word.length % 3 > 1)
		visit(argument, (Bytes){"stem", 4});
}

static Catalogue
read_lines(Job *job, Bytes input, const Ids *known_terms)
{
	CatalogueBuilder *builder = catalogue_begin(job, &(Stemmer){"fuzz", stem}, known_terms);
	Catalogue catalogue;

	require(builder != NULL);
	for (uint32_t start = 0, row = 0; start < input.length; row++)
	{
		const char *end = memchr(input.data + start, '\n', input.length - start);
		Bytes line = {input.data + start, (end ? end - input.data : input.length) - start};

		catalogue_add_row(builder, row % N_ITEMS);
		catalogue_add_text(builder, line);
		catalogue_add_tag(builder, line);
		start += line.length + 1;
	}
	require(catalogue_finish(builder, NULL, N_ITEMS, &catalogue) == JOB_OK);
	return catalogue;
}

/* Live rows get the vectors that training gave, and those have length 1. */
static void
check_vectors(Job *job, Bytes input, Content *content)
{
	Catalogue live;
	Matrix vectors;

	require(ids_prepare(job, &content->terms) == JOB_OK);
	live = read_lines(job, input, &content->terms);
	require(vectorise_items(job, content, &live, &vectors) == JOB_OK);
	for (uint32_t item = 0; item < N_ITEMS; item++)
	{
		Row trained = matrix_row(&content->vectors, item);
		Row row = matrix_row(&vectors, item);
		double squares = 0;

		require(row.count == trained.count);
		for (uint32_t e = 0; e < row.count; e++)
		{
			require(row.columns[e] == trained.columns[e] && row.values[e] == trained.values[e]);
			squares += row.values[e] * row.values[e];
		}
		require(row.count == 0 || fabs(squares - 1) < 1e-4);
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Bytes input = {(const char *) data, size};
	Job *job = job_create(1, NULL, NULL);
	Catalogue catalogue = read_lines(job, input, NULL);
	Options options;
	Model model = {0};

	tokenise_text(input, check_stable, check_stable, NULL);
	tokenise_tag(input, check_token, NULL);

	options_init(&options);
	require(fit_content(&(Training){job, &(Dataset){.catalogue = &catalogue}, &(Settings){options},
									&model}) == JOB_OK);
	if (content_present(&model.content))
		check_vectors(job, input, &model.content);
	job_destroy(job);
	return 0;
}
