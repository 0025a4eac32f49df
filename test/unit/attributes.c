/*
 * Users' attributes: which columns a model keeps, and each user's row, against hand calculation.
 */
#include <stdio.h>
#include <string.h>

#include "check.h"
#include "core/model/format.h"
#include "support/fixture.h"

#define TEXT(string) ((Bytes){string, strlen(string)})

static bool
row_is(Row row, uint32_t count, const uint32_t *columns, const float *weights)
{
	bool same = row.count == count;

	for (uint32_t k = 0; same && k < count; k++)
		same = row.columns[k] == columns[k] && fabsf(row.values[k] - weights[k]) < 1e-6F;
	return same;
}

/* Of 30 users, ten each are about 20, 40 and 60, and the oldest is 244.  Ten are in the north. */
static Attributes
learn(Job *job, Matrix *rows)
{
	AttributeBuilder *builder = attributes_begin(job, NULL);
	Attributes attributes;

	for (uint32_t user = 0; user < 30; user++)
	{
		uint32_t age = 16 + 20 * (user / 10) + user % 10;

		attributes_add_quantity(builder, user, TEXT("age"), user < 29 ? age + 0.37 : 244);
		attributes_add_value(builder, user,
							 user < 10 ? TEXT("north") :
							 user < 19 ? TEXT("east") :
										 TEXT("south"));
		attributes_add_value(builder, user / 10, TEXT("often repeated"));
	}
	attributes_add_quantity(builder, 0, TEXT("salary"), 53217);
	attributes_finish(builder, NULL, 30, &attributes, rows);
	ids_prepare(job, &attributes.values);
	ids_prepare(job, &attributes.quantities);
	return attributes;
}

static Row
read_user(Job *job, const Attributes *attributes, const char *value, double age, double other_age)
{
	AttributeBuilder *builder = attributes_begin(job, attributes);
	Matrix rows;

	attributes_add_quantity(builder, 0, TEXT("age"), age);
	attributes_add_quantity(builder, 0, TEXT("age"), other_age);
	attributes_add_quantity(builder, 0, TEXT("salary"), 53217);
	attributes_add_value(builder, 0, TEXT(value));
	attributes_finish(builder, NULL, 1, NULL, &rows);
	return matrix_row(&rows, 0);
}

static void
test_rows(Job *job)
{
	Matrix rows;
	Attributes attributes = learn(job, &rows);
	Matrix again;

	CHECK(attributes.values.count == 2 &&
			  ids_find(&attributes.values, &(Id){.key = TEXT("south")}) == 1,
		  "a value needs ten users, however often fewer repeat it");
	CHECK(attributes.n_columns == 5 && attributes.knots[0] == 20 && attributes.knots[1] == 40,
		  "knots are round, and a quantity that few have gets none");
	CHECK(attributes.knots[2] == 60, "a nonsense amount moves no knot");
	CHECK(row_is(matrix_row(&rows, 29), 2, (uint32_t[]){1, 4}, (float[]){1, 1}),
		  "and is clamped to the last");
	CHECK(row_is(read_user(job, &attributes, "north", 25, NAN), 3, (uint32_t[]){0, 2, 3},
				 (float[]){1, 0.75F, 0.25F}),
		  "an amount is shared between the two nearest knots");
	CHECK(row_is(read_user(job, &attributes, "east", -INFINITY, 40), 1, (uint32_t[]){3},
				 (float[]){1}),
		  "the greater of two amounts counts, and an unknown value does not");
	CHECK(read_user(job, &attributes, "", NAN, NAN).count == 0, "NaN is no amount");

	attributes_translate(job, &attributes, &rows, &attributes, &again);
	CHECK(
		row_is(matrix_row(&again, 7), 3, matrix_row(&rows, 7).columns, matrix_row(&rows, 7).values),
		"rows translate to their own attributes unchanged");
}

/* Value v has 10 + v / 100 users. */
static void
test_limit(Job *job)
{
	AttributeBuilder *builder = attributes_begin(job, NULL);
	Attributes attributes;
	Matrix rows;
	char name[16];

	for (uint32_t value = 0; value < 2000; value++)
		for (uint32_t user = 0; user < 10 + value / 100; user++)
			attributes_add_value(builder, user,
								 (Bytes){name, snprintf(name, sizeof(name), "%04u", value)});
	for (uint32_t user = 0; user < 1200; user++)
		attributes_add_quantity(builder, user, TEXT("age"), user);
	attributes_finish(builder, NULL, 1200, &attributes, &rows);
	CHECK(attributes.n_columns == 1024 && attributes.values.count == 1012 &&
			  bytes_compare(ids_get(&attributes.values, 12).key, TEXT("1000")) == 0,
		  "beside twelve knots, the commonest values stay");
}

/* The first user has only a return. */
static void
test_returns(Job *job)
{
	FixtureRow events[30];
	Dataset dataset;
	Dataset kept;

	for (int user = 0; user < 30; user++)
		events[user] = (FixtureRow){user, 1, user > 0 ? 1 : -1};
	dataset = fixture_dataset(job, FEEDBACK_EVENTS, events, 30);
	dataset.attributes = learn(job, &dataset.user_attributes);
	dataset_without_returns(job, &dataset, &kept);
	CHECK(kept.user_attributes.n_rows == 29 &&
			  row_is(matrix_row(&kept.user_attributes, 28), 2, (uint32_t[]){1, 4}, (float[]){1, 1}),
		  "attributes follow users who are renumbered");
}

static void
test_storage(Job *job)
{
	Dataset dataset = fixture_random(job, FEEDBACK_EVENTS, 30, 20, 600, 1);
	Job *failing = job_create(1, NULL, NULL);
	Options options;
	Model model;
	Model copy;
	size_t size;
	const char *bytes;

	options_init(&options);
	dataset.attributes = learn(job, &dataset.user_attributes);
	fixture_train(job, &dataset, ALGORITHM_ITEM_KNN, &options, &model);
	bytes = model_encode(job, &model, LAYOUT_STORED, &size);
	model_decode(job, bytes, size, LAYOUT_STORED, &copy);
	model_prepare(job, &copy);
	CHECK(row_is(read_user(job, &copy.attributes, "south", 30, NAN), 3, (uint32_t[]){1, 2, 3},
				 (float[]){1, 0.5F, 0.5F}),
		  "a stored model reads attributes alike");

	model.attributes.knots[1] = model.attributes.knots[0];
	model_encode(failing, &model, LAYOUT_STORED, &size);
	CHECK(failing->status == JOB_CORRUPT, "knots that do not rise are refused");
	job_destroy(failing);
}

int
main(void)
{
	Job *job = job_create(2, NULL, NULL);

	test_rows(job);
	test_limit(job);
	test_returns(job);
	test_storage(job);
	job_destroy(job);
	return checks_done();
}
