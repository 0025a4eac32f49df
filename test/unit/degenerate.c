/*
 * Data with nothing to learn from, or at the ends of the range of values, still
 * give every algorithm a model that can be stored, and finite scores.
 */
#include "check.h"
#include "support/workout.h"

/* Row k is of user k % users and item k / run % items, and takes the values in turn. */
typedef struct Shape
{
	const char *name;
	uint32_t n_rows;
	uint32_t users;
	uint32_t run;
	uint32_t items;
	float values[3];
} Shape;

static const Shape shapes[] = {
	{"one row", 1, 1, 1, 1, {1, 1, 1}},
	{"one pair many times", 50, 1, 1, 1, {1, 2, 3}},
	{"one user", 40, 1, 1, 40, {1, 2, 3}},
	{"one item", 40, 40, 1, 1, {1, 2, 3}},
	{"no item in common", 40, 40, 1, 40, {1, 2, 3}},
	{"every pair alike", 400, 20, 20, 20, {3, 3, 3}},
	{"every pair alike, enough to search", 3200, 80, 80, 40, {3, 3, 3}},
	{"zeros and dislikes", 200, 23, 1, 19, {0, 0, 0}},
	{"the largest values", 200, 23, 1, 19, {MAX_VALUE, -MAX_VALUE, MAX_VALUE}},
	{"the smallest values", 200, 23, 1, 19, {1e-44F, 3e-44F, 1e-38F}},
	{"both at once", 200, 23, 1, 19, {1e-44F, 1e-44F, MAX_VALUE}},
};

static bool
gives_finite_scores(Workout workout, const Shape *shape, bool has_times)
{
	Job *job = job_create(1, NULL, NULL);
	FixtureRow *rows = NEW(job, FixtureRow, shape->n_rows);
	bool is_empty = workout.feedback == FEEDBACK_EVENTS && shape->values[0] == 0;
	Status status;

	for (uint32_t k = 0; k < shape->n_rows; k++)
	{
		float value = shape->values[k % LENGTH_OF(shape->values)];

		rows[k] = (FixtureRow){k % shape->users, k / shape->run % shape->items,
							   workout.feedback == FEEDBACK_LIKES ? (float) (value > 1) : value,
							   has_times};
	}
	workout.rows = rows;
	workout.n_rows = shape->n_rows;
	workout.with_extras = has_times;
	status = workout_run(job, &workout);
	job_destroy(job);
	return status == (is_empty ? JOB_BAD_INPUT : JOB_OK) && !workout.not_finite;
}

static void
check_shapes(Workout workout, const char *label)
{
	for (const Shape *shape = shapes; shape < shapes + LENGTH_OF(shapes); shape++)
		CHECK(gives_finite_scores(workout, shape, false) &&
				  gives_finite_scores(workout, shape, true),
			  check_name("%s: scores are finite with %s", label, shape->name));
}

/* The nearest floats are 0.699999988 and 0.800000012, and 4.69999981. */
static void
test_inexact_scale(void)
{
	Baseline outside = {.low = 0.7F, .high = 0.8F};
	Baseline inside = {.low = 0.8F, .high = 4.7F};
	Baseline point = {.low = 4.7F, .high = 4.7F};

	baseline_set_scale(&outside);
	baseline_set_scale(&inside);
	baseline_set_scale(&point);
	CHECK(outside.least == 0.7 && outside.greatest == 0.8, "a scale stays within its decimal ends");
	CHECK(inside.least == 0.8F && inside.greatest == 4.7F, "and within its float ends");
	CHECK(point.least == 4.7 && point.greatest == 4.7, "ratings that are all 4.7 predict 4.7");
}

static void
test_tiny_ratings(void)
{
	Job *job = job_create(1, NULL, NULL);
	FixtureRow *rows = fixture_rows(job, FEEDBACK_RATINGS, 60, 40, 1500, false, 1);
	bool exact = true;
	Dataset dataset;
	Options options;
	Scorer scorer;
	Model model;

	for (size_t k = 0; k < 1500; k++)
		rows[k].value *= 1e-31F;
	dataset = fixture_dataset(job, FEEDBACK_RATINGS, rows, 1500);
	options_init(&options);
	fixture_train(job, &dataset, ALGORITHM_ALS, &options, &model);
	scorer = scorer_for(job, &model);
	for (uint32_t user = 0; user < dataset.log.n_users; user++)
	{
		Request request = {1, .history = {log_events(&dataset.log, user), .stored_user = user},
						   .include_seen = true};
		ListPage page = list_page(&scorer, &request);

		for (uint32_t item = 0; item < model.items.count; item++)
			exact &= score_item(&scorer, page.profile, item) <= page.items[0].score;
	}
	CHECK(exact, "lists are exact on ratings near the smallest float");
	job_destroy(job);
}

int
main(void)
{
	test_tiny_ratings();
	test_inexact_scale();
	workout_each(check_shapes);
	return checks_done();
}
