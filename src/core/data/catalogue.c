/*
 * catalogue.c
 *		Collects the catalogue's rows, in any order, into term counts and features.
 *
 * While rows arrive, each occurrence of a term is one number in a list.  A
 * catalogue repeats a small vocabulary, so the terms of each distinct word are
 * remembered, and most words cost one hash lookup.  Counting waits until terms
 * and items have their canonical numbers.
 */
#include "core/data/catalogue.h"

#include <math.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/sort.h"
#include "core/data/dictionary.h"
#include "core/data/embeddings.h"

#define OCCURRENCES_PER_CHUNK 65536

/* An array that grows. */
typedef struct Pile
{
	void *elements;
	size_t count;
	size_t capacity;
} Pile;

typedef struct CatalogueRow
{
	size_t first; /* its occurrences run from here to the next row's first */
	uint32_t item;
	uint32_t feature_row; /* or NO_INDEX */
} CatalogueRow;

struct CatalogueBuilder
{
	Job *job;
	Stemmer stemmer;
	const Ids *known_terms;
	Dictionary *terms; /* NULL if they are known */

	/* The terms of word w are stems[stem_ends[w - 1]] up to stems[stem_ends[w]]. */
	Dictionary *words;
	Pile stem_ends; /* size_t */
	Pile stems;		/* uint32_t */

	Pile rows;		  /* CatalogueRow */
	Pile occurrences; /* uint32_t */
	Pile features;	  /* float */
	uint32_t n_features;
	EmbeddingPile embeddings;
};

/* Each item's occurrences, as words with the term above the number of the row. */
typedef struct Counting
{
	Job *job;
	uint64_t *starts;
	uint64_t *words;
	uint64_t *distinct; /* [item + 1]: how many terms it has */
} Counting;

static inline void
pile_add(Job *job, Pile *pile, const void *elements, size_t count, size_t size)
{
	if (pile->count + count > pile->capacity)
	{
		size_t capacity = 64 + (pile->count + count) * 3 / 2;
		void *larger = job_resize(job, pile->elements, capacity, size);

		if (larger == NULL)
			return;
		pile->elements = larger;
		pile->capacity = capacity;
	}
	memcpy((char *) pile->elements + pile->count * size, elements, count * size);
	pile->count += count;
}

static void
pile_empty(Job *job, Pile *pile)
{
	job_free(job, pile->elements);
	*pile = (Pile){0};
}

static void
add_term(CatalogueBuilder *builder, Pile *pile, Bytes term)
{
	Id id = {.key = term};
	uint32_t number = builder->terms != NULL ? dictionary_add(builder->terms, &id, false) :
											   ids_find(builder->known_terms, &id);

	if (number != NO_INDEX)
		pile_add(builder->job, pile, &number, 1, sizeof(number));
}

static void
visit_term(void *argument, Bytes term)
{
	CatalogueBuilder *builder = argument;

	add_term(builder, &builder->occurrences, term);
}

static void
visit_stem(void *argument, Bytes stem)
{
	CatalogueBuilder *builder = argument;

	add_term(builder, &builder->stems, stem);
}

static void
visit_word(void *argument, Bytes word)
{
	CatalogueBuilder *builder = argument;
	uint32_t number = dictionary_add(builder->words, &(Id){.key = word}, false);
	const size_t *ends;
	const uint32_t *stems;

	if (number == builder->stem_ends.count)
	{
		builder->stemmer.stem(builder->stemmer.host, word, visit_stem, builder);
		pile_add(builder->job, &builder->stem_ends, &builder->stems.count, 1, sizeof(size_t));
	}
	if (job_failed(builder->job))
		return;

	ends = builder->stem_ends.elements;
	stems = builder->stems.elements;
	for (size_t s = number > 0 ? ends[number - 1] : 0; s < ends[number]; s++)
		pile_add(builder->job, &builder->occurrences, &stems[s], 1, sizeof(uint32_t));
}

CatalogueBuilder *
catalogue_begin(Job *job, const Stemmer *stemmer, const Ids *known_terms)
{
	CatalogueBuilder *builder = NEW_ZERO(job, CatalogueBuilder, 1);

	if (builder == NULL)
		return NULL;
	builder->job = job;
	builder->stemmer = stemmer != NULL ? *stemmer : (Stemmer){.language = "simple"};
	builder->known_terms = known_terms;
	builder->terms = known_terms != NULL ? NULL : dictionary_create(job, ID_TEXT);
	builder->words = dictionary_create(job, ID_TEXT);
	return job_failed(job) ? NULL : builder;
}

void
catalogue_add_row(CatalogueBuilder *builder, uint32_t item)
{
	CatalogueRow row = {builder->occurrences.count, item, NO_INDEX};

	if (builder->rows.count == MAX_IDS)
		job_fail(builder->job, JOB_LIMIT, NULL, "items has more than %d rows", MAX_IDS);
	else
		pile_add(builder->job, &builder->rows, &row, 1, sizeof(row));
}

void
catalogue_add_text(CatalogueBuilder *builder, Bytes text)
{
	tokenise_text(text, builder->stemmer.stem != NULL ? visit_word : visit_term, visit_term,
				  builder);
}

void
catalogue_add_tag(CatalogueBuilder *builder, Bytes tag)
{
	tokenise_tag(tag, visit_term, builder);
}

void
catalogue_add_features(CatalogueBuilder *builder, const float *features, uint32_t count)
{
	CatalogueRow *rows = builder->rows.elements;

	if (job_failed(builder->job) || count == 0)
		return;
	builder->n_features = count;
	rows[builder->rows.count - 1].feature_row = builder->features.count / count;
	pile_add(builder->job, &builder->features, features, count, sizeof(float));
}

void
catalogue_add_embedding(CatalogueBuilder *builder, const double *numbers, uint32_t size)
{
	const CatalogueRow *rows = builder->rows.elements;

	if (!job_failed(builder->job))
		embeddings_add(builder->job, &builder->embeddings, rows[builder->rows.count - 1].item,
					   numbers, size);
}

static size_t
row_end(const CatalogueBuilder *builder, size_t row)
{
	const CatalogueRow *rows = builder->rows.elements;

	return row + 1 < builder->rows.count ? rows[row + 1].first : builder->occurrences.count;
}

/* Gives each row its item's index, and returns the number of distinct items. */
static uint32_t
renumber_rows(CatalogueBuilder *builder, const uint32_t *item_indexes, uint32_t n_items)
{
	CatalogueRow *rows = builder->rows.elements;
	bool *listed = NEW_ZERO(builder->job, bool, n_items);
	uint32_t n_listed = 0;

	for (size_t r = 0; listed != NULL && r < builder->rows.count; r++)
	{
		if (item_indexes != NULL)
			rows[r].item = item_indexes[rows[r].item];
		n_listed += !listed[rows[r].item];
		listed[rows[r].item] = true;
	}
	job_free(builder->job, listed);
	return n_listed;
}

static Status
gather_features(CatalogueBuilder *builder, uint32_t n_items, Catalogue *catalogue)
{
	const CatalogueRow *rows = builder->rows.elements;
	const float *given = builder->features.elements;
	size_t width = builder->n_features;

	if (width == 0)
		return builder->job->status;
	catalogue->n_features = builder->n_features;
	catalogue->features = NEW_ROWS(builder->job, float, n_items, width);
	if (job_failed(builder->job))
		return builder->job->status;

	for (size_t i = 0; i < n_items * width && !job_stops_at(builder->job, i); i++)
		catalogue->features[i] = NAN;
	for (size_t r = 0; r < builder->rows.count && job_poll(builder->job) == JOB_OK; r++)
	{
		float *features = catalogue->features + rows[r].item * width;

		/* fmaxf passes over a NAN, and adding 0 makes the two zeros one. */
		for (size_t f = 0; rows[r].feature_row != NO_INDEX && f < width; f++)
			features[f] = fmaxf(features[f], given[rows[r].feature_row * width + f] + 0.0F);
	}
	return builder->job->status;
}

static Status
group_by_item(CatalogueBuilder *builder, const uint32_t *term_indexes, uint32_t n_items,
			  Counting *counting)
{
	Job *job = builder->job;
	const CatalogueRow *rows = builder->rows.elements;
	const uint32_t *terms = builder->occurrences.elements;
	uint64_t *next;

	counting->starts = NEW_ZERO(job, uint64_t, (size_t) n_items + 2);
	counting->distinct = NEW_ZERO(job, uint64_t, (size_t) n_items + 1);
	counting->words = NEW(job, uint64_t, builder->occurrences.count);
	if (job_failed(job))
		return job->status;

	/* Filling moves each item's start to its end, which is the next one's start. */
	next = counting->starts + 1;
	for (size_t r = 0; r < builder->rows.count; r++)
		next[rows[r].item + 1] += row_end(builder, r) - rows[r].first;
	counts_to_starts(next, n_items);
	for (size_t r = 0; r < builder->rows.count && job_poll(job) == JOB_OK; r++)
	{
		for (size_t o = rows[r].first, end = row_end(builder, r); o < end; o++)
		{
			uint64_t term = term_indexes != NULL ? term_indexes[terms[o]] : terms[o];

			counting->words[next[rows[r].item]++] = term << 32 | r;
		}
	}
	return job->status;
}

/*
 * Replaces sorted words by one for each term, with the term above its count,
 * and returns how many.  A run of equal words is a term's count in one row.
 */
static size_t
count_runs(uint64_t *words, size_t n_words)
{
	size_t n_terms = 0;

	for (size_t first = 0, end = 0; first < n_words; first = end)
	{
		uint64_t counted;

		while (end < n_words && words[end] == words[first])
			end++;
		counted = words[first] >> 32 << 32 | MIN(end - first, UINT32_MAX);
		if (n_terms > 0 && words[n_terms - 1] >> 32 == counted >> 32)
			words[n_terms - 1] = MAX(words[n_terms - 1], counted);
		else
			words[n_terms++] = counted;
	}
	return n_terms;
}

static void
count_items(void *argument, size_t begin, size_t end, int thread)
{
	const Counting *counting = argument;
	const uint64_t *starts = counting->starts;
	uint64_t *scratch = NEW(counting->job, uint64_t, starts[end] - starts[begin]);

	for (size_t item = begin; scratch != NULL && item < end; item++)
	{
		uint64_t *words = counting->words + starts[item];
		size_t n_words = starts[item + 1] - starts[item];

		sort_words(words, scratch, n_words);
		counting->distinct[item + 1] = count_runs(words, n_words);
	}
	job_free(counting->job, scratch);
}

static Status
count_terms(Counting *counting, uint32_t n_items, uint32_t n_terms, Matrix *counts)
{
	Job *job = counting->job;
	uint64_t *starts = counting->distinct;

	if (parallel_rows(job, counting->starts, n_items, OCCURRENCES_PER_CHUNK, count_items,
					  counting) != JOB_OK ||
		matrix_create(job, n_items, n_terms, counts_to_starts(starts, n_items), counts) != JOB_OK)
		return job->status;

	memcpy(counts->starts, starts, ((size_t) n_items + 1) * sizeof(uint64_t));
	for (size_t item = 0; item < n_items && job_poll(job) == JOB_OK; item++)
	{
		const uint64_t *word = counting->words + counting->starts[item];

		for (uint64_t e = starts[item]; e < starts[item + 1]; e++, word++)
		{
			counts->columns[e] = *word >> 32;
			counts->values[e] = (uint32_t) *word;
		}
	}
	job_free(job, counting->starts);
	job_free(job, counting->words);
	job_free(job, counting->distinct);
	return job->status;
}

Status
catalogue_finish(CatalogueBuilder *builder, const uint32_t *item_indexes, uint32_t n_items,
				 Catalogue *catalogue)
{
	Job *job = builder->job;
	Counting counting = {.job = job};
	uint32_t *term_indexes = NULL;

	*catalogue = (Catalogue){.language = builder->stemmer.language};
	if (builder->known_terms != NULL)
		catalogue->terms = *builder->known_terms;
	else
		term_indexes = dictionary_finish(builder->terms, &catalogue->terms);

	catalogue->n_listed = renumber_rows(builder, item_indexes, n_items);
	catalogue->embedding_size = builder->embeddings.count > 0 ? builder->embeddings.size : 0;
	catalogue->embeddings = embeddings_finish(job, &builder->embeddings, item_indexes, n_items);
	if (gather_features(builder, n_items, catalogue) != JOB_OK ||
		group_by_item(builder, term_indexes, n_items, &counting) != JOB_OK)
		return job->status;

	pile_empty(job, &builder->rows);
	pile_empty(job, &builder->occurrences);
	pile_empty(job, &builder->features);
	builder->n_features = 0;
	if (builder->known_terms == NULL)
	{
		job_free(job, term_indexes);
		dictionary_destroy(builder->words);
		pile_empty(job, &builder->stem_ends);
		pile_empty(job, &builder->stems);
		job_free(job, builder);
	}
	return count_terms(&counting, n_items, catalogue->terms.count, &catalogue->counts);
}

void
catalogue_free_items(Job *job, Catalogue *catalogue)
{
	matrix_free(job, &catalogue->counts);
	job_free(job, catalogue->features);
	job_free(job, catalogue->embeddings);
}
