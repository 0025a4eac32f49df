/*
 * attributes.c
 *		Turns what is said of users, in any order, into their rows.
 *
 * Training and serving take the same steps.  Facts are gathered, sorted into a matrix with
 * one column for each value and quantity, and then spread over the knots.
 */
#include "core/data/attributes.h"

#include <math.h>

#include "core/base/sort.h"
#include "core/data/dictionary.h"
#include "core/data/log.h"

typedef enum FactKind
{
	FACT_VALUE,
	FACT_QUANTITY,
	N_FACT_KINDS
} FactKind;

typedef struct Fact
{
	uint32_t row;
	uint32_t name; /* a known one's number, or an arrival number */
	FactKind kind;
	float amount;
} Fact;

struct AttributeBuilder
{
	Job *job;
	const Attributes *known;
	Dictionary *names[N_FACT_KINDS]; /* NULL if they are known */
	Fact *facts;
	size_t count;
	size_t capacity;
};

AttributeBuilder *
attributes_begin(Job *job, const Attributes *known)
{
	AttributeBuilder *builder = NEW(job, AttributeBuilder, 1);

	if (builder == NULL)
		return NULL;
	*builder = (AttributeBuilder){job, known};
	for (FactKind kind = 0; known == NULL && kind < N_FACT_KINDS; kind++)
		builder->names[kind] = dictionary_create(job, ID_TEXT);
	return job_failed(job) ? NULL : builder;
}

static void
add_fact(AttributeBuilder *builder, uint32_t row, FactKind kind, Bytes name, float amount)
{
	const Attributes *known = builder->known;
	Id id = {.key = name};
	uint32_t number = known == NULL ?
						  dictionary_add(builder->names[kind], &id, false) :
						  ids_find(kind == FACT_VALUE ? &known->values : &known->quantities, &id);

	if (number == NO_INDEX)
		return;
	if (builder->count == MAX_EVENTS)
		job_fail(builder->job, JOB_LIMIT, "Select fewer columns in users.",
				 "the users have more than %.0f attributes in all", (double) MAX_EVENTS);
	if (builder->count == builder->capacity)
	{
		builder->capacity += builder->capacity / 2 + 16;
		builder->facts = job_resize(builder->job, builder->facts, builder->capacity, sizeof(Fact));
	}
	if (!job_failed(builder->job))
		builder->facts[builder->count++] = (Fact){row, number, kind, amount};
}

void
attributes_add_value(AttributeBuilder *builder, uint32_t row, Bytes value)
{
	add_fact(builder, row, FACT_VALUE, value, 1);
}

void
attributes_add_quantity(AttributeBuilder *builder, uint32_t row, Bytes name, double amount)
{
	if (!isnan(amount))
		add_fact(builder, row, FACT_QUANTITY, name,
				 (float) MAX(MIN(amount, MAX_VALUE), -MAX_VALUE) + 0.0F);
}

/* Puts the names in canonical order. */
static void
finish_names(AttributeBuilder *builder, Attributes *attributes)
{
	uint32_t *numbers[N_FACT_KINDS] = {
		dictionary_finish(builder->names[FACT_VALUE], &attributes->values),
		dictionary_finish(builder->names[FACT_QUANTITY], &attributes->quantities),
	};

	for (size_t k = 0; k < builder->count && !job_stops_at(builder->job, k); k++)
		builder->facts[k].name = numbers[builder->facts[k].kind][builder->facts[k].name];
	for (FactKind kind = 0; kind < N_FACT_KINDS; kind++)
		job_free(builder->job, numbers[kind]);
}

/* A column for each value, and then one for each quantity. */
static Status
sort_facts(const AttributeBuilder *builder, const Attributes *attributes, const uint32_t *indexes,
		   uint32_t n_rows, Matrix *sorted)
{
	Job *job = builder->job;
	size_t count = builder->count;
	uint64_t *words = NEW(job, uint64_t, 2 * count);
	uint64_t size = 0;

	if (matrix_create(job, n_rows, attributes->values.count + attributes->quantities.count, count,
					  sorted) != JOB_OK)
		return job->status;
	for (size_t k = 0; k < count; k++)
	{
		const Fact *fact = &builder->facts[k];

		words[k] =
			SORT_WORD(fact->name + (fact->kind == FACT_VALUE ? 0 : attributes->values.count), k);
	}
	sort_words(words, words + count, count);
	for (size_t k = 0; k < count && !job_stops_at(job, k + 1); k++)
	{
		uint32_t row = builder->facts[WORD_INDEX(words[k])].row;

		words[k] = SORT_WORD(indexes != NULL ? indexes[row] : row, WORD_INDEX(words[k]));
	}
	sort_words(words, words + count, count);

	for (size_t k = 0; k < count && !job_failed(job) && !job_stops_at(job, k + 1); k++)
	{
		const Fact *fact = &builder->facts[WORD_INDEX(words[k])];
		uint32_t column = fact->name + (fact->kind == FACT_VALUE ? 0 : attributes->values.count);
		uint64_t *length = &sorted->starts[WORD_KEY(words[k]) + 1];

		if (*length > 0 && sorted->columns[size - 1] == column)
			sorted->values[size - 1] = MAX(sorted->values[size - 1], fact->amount);
		else
		{
			sorted->columns[size] = column;
			sorted->values[size++] = fact->amount;
			++*length;
		}
	}
	counts_to_starts(sorted->starts, n_rows);
	job_free(job, words);
	return job->status;
}

/* Appends a weight to the row that is being made, unless it is 0. */
static void
append(Matrix *rows, uint32_t row, uint32_t column, float weight)
{
	if (weight == 0)
		return;
	rows->columns[rows->starts[row + 1]] = column;
	rows->values[rows->starts[row + 1]++] = weight;
}

static void
append_knots(const Attributes *attributes, uint32_t quantity, float amount, Matrix *rows,
			 uint32_t row)
{
	const float *knots = attributes->knots;
	uint32_t below = attributes->first_knots[quantity];
	uint32_t end = attributes->first_knots[quantity + 1];
	float way = 0;

	if (below == end)
		return;
	while (below + 1 < end && knots[below + 1] <= amount)
		below++;
	if (below + 1 < end && amount > knots[below])
		way =
			(float) (((double) amount - knots[below]) / ((double) knots[below + 1] - knots[below]));
	append(rows, row, attributes->values.count + below, 1 - way);
	append(rows, row, attributes->values.count + below + 1, way);
}

/* numbers is NULL, or renumbers the values. */
static Status
spread_facts(Job *job, const Matrix *facts, const Attributes *attributes, const uint32_t *numbers,
			 Matrix *rows)
{
	uint32_t n_values = facts->n_columns - attributes->quantities.count;

	matrix_create(job, facts->n_rows, attributes->n_columns, 2 * matrix_entries(facts), rows);
	for (uint32_t row = 0; row < facts->n_rows && !job_failed(job) && !job_stops_at(job, row + 1);
		 row++)
	{
		Row own = matrix_row(facts, row);

		rows->starts[row + 1] = rows->starts[row];
		for (uint32_t k = 0; k < own.count; k++)
		{
			uint32_t column = own.columns[k];

			if (column >= n_values)
				append_knots(attributes, column - n_values, own.values[k], rows, row);
			else if (numbers == NULL || numbers[column] != NO_INDEX)
				append(rows, row, numbers != NULL ? numbers[column] : column, 1);
		}
	}
	return job->status;
}

Status
attributes_finish(AttributeBuilder *builder, const uint32_t *indexes, uint32_t n_rows,
				  Attributes *learnt, Matrix *rows)
{
	Job *job = builder->job;
	const Attributes *attributes = builder->known != NULL ? builder->known : learnt;
	uint32_t *numbers = NULL;
	Matrix facts;

	*rows = (Matrix){0};
	if (builder->known == NULL)
		finish_names(builder, learnt);
	if (job_failed(job) || sort_facts(builder, attributes, indexes, n_rows, &facts) != JOB_OK)
		return job->status;
	job_free(job, builder->facts);
	if (builder->known == NULL)
		numbers = attributes_choose(job, &facts, learnt);
	if (!job_failed(job) && attributes->n_columns > 0)
		spread_facts(job, &facts, attributes, numbers, rows);

	matrix_free(job, &facts);
	job_free(job, numbers);
	job_free(job, builder);
	return job->status;
}

uint32_t
attributes_quantity_of(const Attributes *attributes, uint32_t column)
{
	uint32_t quantity = 0;

	while (attributes->first_knots[quantity + 1] <= column - attributes->values.count)
		quantity++;
	return quantity;
}

/* An amount is the mean of its knots under their weights, unless it lay beyond them. */
static void
add_row(AttributeBuilder *builder, const Attributes *from, Row own, uint32_t row)
{
	double amount = 0;

	for (uint32_t k = 0; k < own.count; k++)
	{
		uint32_t quantity;

		if (own.columns[k] < from->values.count)
		{
			attributes_add_value(builder, row, ids_get(&from->values, own.columns[k]).key);
			continue;
		}
		quantity = attributes_quantity_of(from, own.columns[k]);
		amount += (double) own.values[k] * from->knots[own.columns[k] - from->values.count];
		if (k + 1 == own.count || attributes_quantity_of(from, own.columns[k + 1]) != quantity)
		{
			attributes_add_quantity(builder, row, ids_get(&from->quantities, quantity).key, amount);
			amount = 0;
		}
	}
}

Status
attributes_translate(Job *job, const Attributes *from, const Matrix *rows, const Attributes *to,
					 Matrix *translated)
{
	AttributeBuilder *builder =
		from->n_columns > 0 && to->n_columns > 0 ? attributes_begin(job, to) : NULL;

	*translated = (Matrix){0};
	if (builder == NULL)
		return job->status;
	for (uint32_t row = 0; row < rows->n_rows && !job_stops_at(job, row * 16UL); row++)
		add_row(builder, from, matrix_row(rows, row), row);
	return attributes_finish(builder, NULL, rows->n_rows, NULL, translated);
}

Status
attributes_keep_rows(Job *job, const Matrix *rows, const uint8_t *keep, Matrix *kept)
{
	Matrix all = *rows;

	if (matrix_create(job, all.n_rows, all.n_columns, matrix_entries(&all), kept) != JOB_OK)
		return job->status;
	kept->n_rows = 0;
	for (uint32_t row = 0; row < all.n_rows && !job_stops_at(job, row); row++)
	{
		Row own = matrix_row(&all, row);

		if (keep[row] == 0)
			continue;
		kept->starts[kept->n_rows + 1] = kept->starts[kept->n_rows];
		for (uint32_t k = 0; k < own.count; k++)
			append(kept, kept->n_rows, own.columns[k], own.values[k]);
		kept->n_rows++;
	}
	return job->status;
}
