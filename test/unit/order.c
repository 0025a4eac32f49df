/*
 * Order: trails, the counts of what follows what, and the steps that are held out.
 */
#include <string.h>

#include "check.h"
#include "core/base/random.h"
#include "core/eval/fold.h"
#include "core/math/cholesky.h"
#include "core/score/visit.h"
#include "core/train/order.h"
#include "support/fixture.h"

#define DAY ((int64_t) MICROSECONDS_PER_DAY)

static Model
train_next(Job *job, const FixtureRow *rows, size_t count, double min_support)
{
	Dataset dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, count);
	Options options;
	Model model;

	options_init(&options);
	options.horizon = HORIZON_NEXT;
	options.min_support = min_support;
	fixture_train(job, &dataset, ALGORITHM_ITEM_KNN, &options, &model);
	return model;
}

static double
count_of(const Model *model, uint32_t from, uint32_t to, Direction direction)
{
	const Order *order = model_order(model);
	int64_t at = row_find(matrix_row(&order->weights, from), to);

	if (at < 0)
		return 0;
	return count_decode(
		order->counts[(order->weights.starts[from] + at) * N_DIRECTIONS + direction]);
}

static void
test_trail(void)
{
	/* Item 2 twice at one time and once later; item 7 is returned. */
	uint32_t items[] = {2, 2, 2, 5, 7, 7, 9};
	int64_t times[] = {-DAY, -DAY, 40, 40, 50, 60, 20};
	float values[] = {1, 1, 1, 1, 1, -1, 1};
	uint64_t room[LENGTH_OF(items) * TRAIL_ROOM / sizeof(uint64_t)];
	Events events = {LENGTH_OF(items), items, values, times};
	Model model = {FEEDBACK_EVENTS};
	Trail trail = trail_in(room, &model, &events, INT64_MAX);
	const Step *steps = trail.steps;

	CHECK(trail.count == 4 && steps[0].item == 2 && steps[1].item == 5 && steps[2].item == 9 &&
			  steps[3].item == 2,
		  "a trail has each item once a moment, latest first, and none that was returned");
	CHECK(steps[0].age == 0 && steps[1].age == 0 && steps[2].age == 1 && steps[3].age == 2 &&
			  steps[2].pair == 2,
		  "ages count moments");
	CHECK_NEAR(steps[1].share, sqrt(0.5), 1e-6, "the items of a basket share its weight");
	CHECK(trail_moments(trail_in(room, &model, &events, 20)) == 2,
		  "events after the latest time join its moment");
	events.times = NULL;
	CHECK(trail_moments(trail_in(room, &model, &events, INT64_MAX)) == 1,
		  "events without times are one basket");
}

static void
test_counts(Job *job)
{
	/*
	 * Two users go 0, 1, 2.  One goes 2, then 0 and 3 together; only that one has item 3.
	 * The latest fifth of the rows, those of item 4, span no time, so nothing decays.
	 */
	FixtureRow rows[] = {{1, 0, 1, 9001}, {1, 1, 1, 9002}, {1, 2, 1, 9003}, {2, 0, 1, 9001},
						 {2, 1, 1, 9004}, {2, 2, 1, 9005}, {3, 2, 1, 9001}, {3, 3, 1, 9002},
						 {3, 0, 1, 9002}, {4, 4, 1, 9005}, {5, 4, 1, 9005}, {6, 4, 1, 9005},
						 {7, 4, 1, 9005}};
	Model model = train_next(job, rows, LENGTH_OF(rows), NAN);
	Model strict = train_next(job, rows, LENGTH_OF(rows), 3);
	const double step = 1.0 / 16; /* of a stored count */

	CHECK_NEAR(count_of(&model, 0, 1, DIRECTION_NEXT), 2, 0,
			   "the next item counts 1 for each user");
	CHECK_NEAR(count_of(&model, 0, 2, DIRECTION_NEXT), 0.7, 0.7 * step, "the one after, 0.35");
	CHECK_NEAR(count_of(&model, 0, 2, DIRECTION_AFTER), 1.7, 1.7 * step, "and soon after, 0.85");
	CHECK(count_of(&model, 1, 0, DIRECTION_NEXT) == 0 &&
			  count_of(&model, 1, 0, DIRECTION_PREVIOUS) == 2,
		  "the direction matters");
	CHECK_NEAR(count_of(&model, 2, 0, DIRECTION_NEXT), sqrt(0.5), step,
			   "a basket's item has its share");
	CHECK(count_of(&model, 2, 3, DIRECTION_NEXT) == 0 &&
			  matrix_row(&model_order(&model)->weights, 3).count == 0,
		  "an item with one user has no weights");
	CHECK(count_of(&strict, 0, 1, DIRECTION_NEXT) == 0 &&
			  count_of(&strict, 0, 2, DIRECTION_NEXT) > 0,
		  "min_support holds for order");
}

static void
test_second_hop(Job *job)
{
	FixtureRow rows[] = {{1, 0, 1, 1}, {1, 1, 1, 2}, {2, 0, 1, 1}, {2, 1, 1, 2},
						 {3, 1, 1, 1}, {3, 2, 1, 2}, {4, 1, 1, 1}, {4, 2, 1, 2}};
	Model model = train_next(job, rows, LENGTH_OF(rows), NAN);

	CHECK(row_find(matrix_row(&model_order(&model)->weights, 0), 2) >= 0 &&
			  count_of(&model, 0, 2, DIRECTION_AFTER) == 0,
		  "an item leads on to what its neighbours lead to, without a count");
}

#define N_REGRESSED 12

/* Adds one row of X, and of Y, for each moment of a user's and for 24 after the last. */
static void
add_pasts(const Moments *moments, int64_t first, int64_t count, double *gram, double *products)
{
	for (int64_t target = first - 24; target < first + count; target++)
	{
		double x[N_REGRESSED] = {0};

		for (int64_t past = MAX(target + 1, first); past <= MIN(target + 24, first + count - 1);
			 past++)
			x[moments->items.columns[past]] +=
				moments->items.values[past] * pow((double) (past - target), -0.8);
		for (int i = 0; i < N_REGRESSED; i++)
		{
			for (int j = 0; j < N_REGRESSED; j++)
				gram[i * N_REGRESSED + j] += x[i] * x[j];
			if (target >= first)
				products[moments->items.columns[target] * N_REGRESSED + i] +=
					x[i] * moments->items.values[target];
		}
	}
}

static void
test_regression(Job *job)
{
	enum
	{
		USERS = 10,
		STEPS = 60,
		COUNT = USERS * STEPS
	};
	double gram[N_REGRESSED * N_REGRESSED] = {0};
	double products[N_REGRESSED * N_REGRESSED] = {0};
	FixtureRow rows[COUNT];
	Dataset dataset;
	Moments moments;
	Matrix weights;
	Model model;
	double mean = 0;
	double worst = 0;

	for (int64_t k = 0; k < COUNT; k++)
		rows[k] = (FixtureRow){k / STEPS, (k + (int64_t) (random_bits(3, k) % 3)) % N_REGRESSED, 1,
							   1 + k % STEPS};
	dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, COUNT);
	model = train_next(job, rows, COUNT, NAN);
	moments_create(job, &model, &dataset.log, &moments);
	regress_order(job, &model, &moments, &weights);

	for (int64_t user = 0; user < USERS; user++)
		add_pasts(&moments, user * STEPS, STEPS, gram, products);
	for (size_t i = 0; i < N_REGRESSED; i++)
		mean += gram[i * (N_REGRESSED + 1)] / N_REGRESSED;
	for (size_t i = 0; i < N_REGRESSED; i++)
		gram[i * (N_REGRESSED + 1)] = 1.5 * gram[i * (N_REGRESSED + 1)] + 5 * mean + 1;
	cholesky_factor(N_REGRESSED, gram);
	for (size_t to = 0; to < N_REGRESSED; to++)
	{
		cholesky_solve(N_REGRESSED, gram, products + to * N_REGRESSED);
		for (size_t from = 0; from < N_REGRESSED; from++)
			if (from != to)
				worst = fmax(worst, fabs(matrix_row(&weights, from).values[to - (to > from)] -
										 products[to * N_REGRESSED + from]));
	}
	CHECK_NEAR(worst, 0, 1e-6, "long histories get the ridge regression of each item on the past");
}

static bool
same_order(const Model *a, const Model *b)
{
	const Order *left = model_order(a);
	const Order *right = model_order(b);
	uint64_t count = matrix_entries(&left->weights);

	return count > 0 && count == matrix_entries(&right->weights) &&
		   memcmp(left->weights.columns, right->weights.columns, count * sizeof(uint32_t)) == 0 &&
		   memcmp(left->counts, right->counts, count * N_DIRECTIONS) == 0;
}

static void
test_no_trace(Job *job)
{
	enum
	{
		COUNT = 2000
	};
	FixtureRow *rows = fixture_rows(job, FEEDBACK_EVENTS, 60, 50, COUNT, true, 4);
	FixtureRow *others = NEW(job, FixtureRow, COUNT);
	Model first;
	Model second;

	for (size_t k = 0; k < COUNT; k++)
	{
		rows[k].day = 1 + rows[k].day / 40;
		others[COUNT - 1 - k] = rows[k];
		others[COUNT - 1 - k].day = 8 * rows[k].day;
	}
	first = train_next(job, rows, COUNT, NAN);
	second = train_next(job, others, COUNT, NAN);
	CHECK(same_order(&first, &second),
		  "neither the rows' order nor the clock's unit leaves a trace");
}

static void
test_visit(Job *job)
{
	FixtureRow rows[] = {{1, 0, 1, 1}, {1, 1, 1, 2}, {1, 2, 1, 3}, {2, 0, 1, 1}};
	Model model = train_next(job, rows, LENGTH_OF(rows), NAN);
	Events history = {1, (uint32_t[]){1}, NULL, (int64_t[]){9000 * DAY}};
	Events visit = {2, (uint32_t[]){2, 0}, (float[]){1, 1}};
	Events both = events_with_visit(job, &model, &history, &visit);
	Scorer scorer = scorer_for(job, &model);
	Trail trail = profile_create(&scorer, &model.ranker, &(UserHistory){both})->trail;

	CHECK(trail_moments(trail) == 3 && trail.steps[0].item == 0 && trail.steps[1].item == 2,
		  "a visit follows the history, even one that is dated far ahead");
}

static void
test_steps(Job *job)
{
	/* User 1 goes 0, 1, then 0 and 2 together, then 3.  User 2 has one moment. */
	FixtureRow rows[] = {{1, 0, 1, 1}, {1, 1, 1, 2}, {1, 0, 1, 3}, {1, 2, 1, 3},
						 {1, 3, 1, 4}, {2, 0, 1, 4}, {2, 1, 1, 4}};
	Dataset dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, LENGTH_OF(rows));
	Fold fold = {{SPLIT_LAST_MOMENTS, .sampled = 1, .tested = 1, .moments = 3}, .stepwise = true};
	Answers seen;

	fold_fill(job, &dataset, &fold);
	CHECK(log_size(&fold.holdout.test) == 3 && log_events(&fold.holdout.test, 1).count == 0,
		  "whole moments are held out, and never more than half of a user's");
	CHECK(fold.answers.count == 2 && fold.answers.relevant[0] == 1 &&
			  answers_contain(&fold.answers, 0, 2) && answers_contain(&fold.answers, 1, 3),
		  "each is a question, in which an item that came before is not relevant");
	CHECK(fold.answers.windows[0].before == 3 * DAY && fold.answers.windows[1].before == 4 * DAY,
		  "its history ends before it");
	fold_answers(job, &fold, true, &seen);
	CHECK(seen.relevant[0] == 2 && answers_contain(&seen, 0, 0), "under include_seen it is");
}

/* 200 users who start ten days apart, with five events so many days apart. */
static Horizon
horizon_of(Job *job, int64_t gap, int64_t unit)
{
	FixtureRow rows[1000];
	Dataset dataset;

	for (int64_t k = 0; k < 1000; k++)
		rows[k] = (FixtureRow){k / 5, k % 7, 1, unit * (1 + k / 5 * 10 + k % 5 * gap)};
	dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, LENGTH_OF(rows));
	return default_horizon(job, &dataset.log);
}

int
main(void)
{
	Job *job = job_create(1, NULL, NULL);

	test_trail();
	test_counts(job);
	test_second_hop(job);
	test_regression(job);
	test_no_trace(job);
	test_visit(job);
	test_steps(job);
	CHECK(horizon_of(job, 1, 1) == HORIZON_NEXT && horizon_of(job, 1, 30) == HORIZON_NEXT,
		  "users who are soon gone are visits, under any clock");
	CHECK(horizon_of(job, 100, 1) == HORIZON_LATER, "users who return are not");
	CHECK(horizon_of(job, 0, 1) == HORIZON_LATER, "nor are baskets");
	CHECK(!job_failed(job), "nothing failed");
	job_destroy(job);
	return checks_done();
}
