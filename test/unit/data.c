/*
 * Ids, logs and matrices, against hand calculation and plain loops.
 */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "core/base/random.h"
#include "core/base/top.h"
#include "core/data/dictionary.h"
#include "core/data/present.h"
#include "support/fixture.h"

static void
test_integer_ids(Job *job)
{
	const FixtureRow rows[] = {{1, 1205640308657491975, 1}, {1, -1, 1},		   {1, 0, 1},
							   {1, INT64_MAX, 1},			{1, INT64_MIN, 1}, {1, -1, 1}};
	const int64_t sorted[] = {INT64_MIN, -1, 0, 1205640308657491975, INT64_MAX};
	Dataset dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, LENGTH_OF(rows));

	CHECK(dataset.items.count == 5 && memcmp(dataset.items.numbers, sorted, sizeof(sorted)) == 0,
		  "integer ids come back exactly, in order");
	ids_prepare(job, &dataset.items);
	CHECK(ids_find(&dataset.items, &(Id){.number = 0}) == 2, "a known id is found");
	CHECK(ids_find(&dataset.items, &(Id){.number = 7}) == NO_INDEX, "an unknown id is not");
}

/* Small ids are numbered in batches and others at once, so mix runs of both. */
static void
test_mixed_widths(Job *job)
{
	const int64_t count = 3000;
	FixtureRow *rows = NEW(job, FixtureRow, count);
	Dataset dataset;
	bool paired;

	for (int64_t k = 0; k < count; k++)
		rows[k] = (FixtureRow){k, k % 700 == 699 ? -k : k % 701 == 700 ? k << 32 : k, 1, 0};
	dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, count);

	paired = dataset.users.count == count && log_size(&dataset.log) == (uint64_t) count;
	for (int64_t k = 0; paired && k < count; k++)
		paired = dataset.users.numbers[k] == k &&
				 dataset.items.numbers[log_events(&dataset.log, k).items[0]] == rows[k].item;
	CHECK(paired, "small, wide and negative ids in one source keep their pairs");
}

/* Few letters, NUL among them, give many shared prefixes and repeats. */
static void
test_text_ids(Job *job)
{
	enum
	{
		COUNT = 5000
	};
	static char keys[COUNT][12];
	Dictionary *dictionary = dictionary_create(job, ID_TEXT);
	uint32_t arrivals[COUNT];
	Id added[COUNT];
	uint32_t *indexes;
	bool ordered = true;
	bool found = true;
	Ids ids;

	for (size_t k = 0; k < COUNT; k++)
	{
		for (size_t i = 0; i < sizeof(keys[k]); i++)
			keys[k][i] = "\0a\xff"[random_bits(k, i) % 3];
		added[k] = (Id){.key = {keys[k], (uint32_t) (random_bits(k, 99) % 13)}};
		arrivals[k] = dictionary_add(dictionary, &added[k], false);
	}
	indexes = dictionary_finish(dictionary, &ids);
	ids_prepare(job, &ids);

	for (uint32_t i = 1; i < ids.count; i++)
		ordered &= bytes_compare(ids_get(&ids, i - 1).key, ids_get(&ids, i).key) < 0;
	for (size_t k = 0; k < COUNT; k++)
		found &= ids_find(&ids, &added[k]) == indexes[arrivals[k]];
	CHECK(ids.count > 1000 && ordered, "text ids are distinct and in byte order");
	CHECK(found, "each text id is found at its index");
}

static void
test_labels(Job *job)
{
	Dictionary *dictionary = dictionary_create(job, ID_CASELESS);
	Ids ids;

	dictionary_add(dictionary, &(Id){0, {"ab", 2}, {"aB", 2}}, false);
	dictionary_add(dictionary, &(Id){0, {"ab", 2}, {"Ab", 2}}, false);
	dictionary_add(dictionary, &(Id){0, {"cd", 2}, {"cd", 2}}, true);
	dictionary_add(dictionary, &(Id){0, {"cd", 2}, {"CD", 2}}, false);
	dictionary_finish(dictionary, &ids);
	CHECK(memcmp(ids_get(&ids, 0).label.data, "Ab", 2) == 0, "the least spelling is kept");
	CHECK(memcmp(ids_get(&ids, 1).label.data, "cd", 2) == 0, "unless the catalogue has its own");
}

static void
test_pairs(Job *job)
{
	const FixtureRow events[] = {{1, 1, 2},	   {1, 1, 3},	 {1, 2, 4},		{1, 2, -4}, {2, 3, 0},
								 {3, 4, 0.1F}, {3, 4, 0.2F}, {3, 4, -0.3F}, {4, 5, -3}, {5, 6, 1}};
	const FixtureRow ratings[] = {{1, 1, 5, 1}, {1, 1, 1, 2}, {1, 1, 2, 2}, {1, 2, 0, 1}};
	Dataset dataset = fixture_dataset(job, FEEDBACK_EVENTS, events, LENGTH_OF(events));
	Matrix values;

	log_to_values(job, &dataset.log, &values);
	CHECK(matrix_entries(&values) == 2 && values.values[0] == 5, "repeated events add up");
	CHECK(dataset.users.count == 2 && dataset.users.numbers[1] == 5 && dataset.items.count == 2 &&
			  dataset.items.numbers[values.columns[1]] == 6,
		  "a pair that sums to nothing leaves neither its user nor its item");

	dataset = fixture_dataset(job, FEEDBACK_RATINGS, ratings, LENGTH_OF(ratings));
	log_to_values(job, &dataset.log, &values);
	CHECK_NEAR(values.values[0], 1.5, 0, "the latest rating counts, or the mean of a tie");
	CHECK(matrix_entries(&values) == 2 && values.values[1] == 0, "0 is a rating");
}

static void
test_times(Job *job)
{
	const FixtureRow rows[] = {{1, 1, 1, 100}, {1, 2, 1, 130}, {2, 1, 1, 160}, {2, 2, 1, 900000}};
	Dataset dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, LENGTH_OF(rows));
	int64_t day = (int64_t) MICROSECONDS_PER_DAY;
	Weighting weighting = {.unit = 2, .damping = 1, .half_life = 10, .decay_floor = 0.2F};

	CHECK(log_latest_time(job, &dataset.log) == 160 * day, "a far-future date is not the latest");
	CHECK_NEAR(pair_decay(&weighting, 0, 20 * day), 0.2 + 0.8 / 4, 1e-6, "two half-lives quarter");
	CHECK_NEAR(pair_strength(&weighting, FEEDBACK_EVENTS, 14), 3, 1e-6, "weights count in octaves");
}

/* Enough rows that several threads share the scatter. */
static void
test_row_order(void)
{
	const size_t count = 200000;
	Job *jobs[] = {job_create(1, NULL, NULL), job_create(4, NULL, NULL)};
	FixtureRow *rows = fixture_rows(jobs[0], FEEDBACK_EVENTS, 100, 900, count, true, 1);
	Log first = fixture_dataset(jobs[0], FEEDBACK_EVENTS, rows, count).log;
	Matrix matrices[3];
	Log second;

	for (size_t k = count - 1; k > 0; k--)
	{
		size_t other = random_bits(2, k) % (k + 1);
		FixtureRow row = rows[k];

		rows[k] = rows[other];
		rows[other] = row;
	}
	second = fixture_dataset(jobs[1], FEEDBACK_EVENTS, rows, count).log;
	CHECK(log_size(&first) == count && log_size(&second) == count &&
			  memcmp(first.items, second.items, count * sizeof(uint32_t)) == 0 &&
			  memcmp((char *) first.values, (char *) second.values, count * sizeof(float)) == 0 &&
			  memcmp(first.times, second.times, count * sizeof(int64_t)) == 0,
		  "a log does not depend on the order of rows or the number of threads");

	log_to_values(jobs[1], &second, &matrices[0]);
	matrix_transpose(jobs[1], &matrices[0], &matrices[1]);
	matrix_transpose(jobs[1], &matrices[1], &matrices[2]);
	CHECK(matrices[1].n_rows == second.n_items &&
			  memcmp(matrices[0].columns, matrices[2].columns,
					 matrix_entries(&matrices[0]) * sizeof(uint32_t)) == 0 &&
			  memcmp((char *) matrices[0].values, matrices[2].values,
					 matrix_entries(&matrices[0]) * sizeof(float)) == 0,
		  "transposing twice gives the matrix back");
	job_destroy(jobs[0]);
	job_destroy(jobs[1]);
}

static void
test_top(void)
{
	const double scores[] = {1, 5, 3, 5, NAN, 2, 3, -1};
	Scored entries[3];
	Top top;

	top_init(&top, entries, LENGTH_OF(entries));
	for (uint32_t k = 0; k < LENGTH_OF(scores); k++)
		top_offer(&top, scores[k], 10 - k, k);
	top_sort(&top);
	CHECK(entries[0].index == 3 && entries[1].index == 1 && entries[2].index == 6,
		  "the best come first, and the lower tie among equals");
}

int
main(void)
{
	Job *job = job_create(2, NULL, NULL);

	test_integer_ids(job);
	test_mixed_widths(job);
	test_text_ids(job);
	test_labels(job);
	test_pairs(job);
	test_times(job);
	test_row_order();
	test_top();
	job_destroy(job);
	return checks_done();
}
