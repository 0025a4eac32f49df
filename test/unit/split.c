/*
 * Splits lose nothing, share nothing, and hold out what they say.
 */
#include "core/data/split.h"

#include "check.h"
#include "support/fixture.h"

#define N_USERS 200
#define N_ITEMS 100
#define N_ROWS 6000

typedef struct Sides
{
	Log training;
	Log test;
} Sides;

static Sides
divide(Job *job, const Log *log, SplitKind kind, uint32_t fold)
{
	Split split = {kind, 0.25, 7, fold, .sampled = 1, .tested = 1};
	Sides sides;

	split_log(job, log, &split, &sides.training, &sides.test);
	return sides;
}

/* Adds 1 at each pair of the log. */
static void
count_pairs(const Log *log, int counts[N_USERS][N_ITEMS])
{
	for (uint32_t user = 0; user < log->n_users; user++)
	{
		Events events = log_events(log, user);
		Pair pair = {0};

		while (events_next_pair(log->feedback, &events, &pair))
			counts[user][pair.item]++;
	}
}

/* Whether each pair of the whole is in exactly one of the parts. */
static bool
is_partition(const Log *whole, const Log *parts, size_t n_parts)
{
	int expected[N_USERS][N_ITEMS] = {0};
	int found[N_USERS][N_ITEMS] = {0};
	bool equal = true;

	count_pairs(whole, expected);
	for (size_t i = 0; i < n_parts; i++)
		count_pairs(&parts[i], found);
	for (int user = 0; user < N_USERS; user++)
		for (int item = 0; item < N_ITEMS; item++)
			equal &= found[user][item] == expected[user][item];
	return equal;
}

static int64_t
extreme_time(const Log *log, int sign)
{
	int64_t extreme = log->times[0];

	for (uint64_t k = 0; k < log_size(log); k++)
		if (sign * log->times[k] > sign * extreme)
			extreme = log->times[k];
	return extreme;
}

static void
test_random(Job *job, const Log *log)
{
	Sides sides = divide(job, log, SPLIT_RANDOM, 0);
	Log tests[4];

	CHECK(is_partition(log, (Log[]){sides.training, sides.test}, 2),
		  "a pair goes to one side with all its events");
	CHECK_NEAR((double) log_size(&sides.test) / N_ROWS, 0.25, 0.04, "the fraction is held out");
	for (uint32_t fold = 0; fold < LENGTH_OF(tests); fold++)
		tests[fold] = divide(job, log, SPLIT_RANDOM, fold).test;
	CHECK(is_partition(log, tests, LENGTH_OF(tests)), "the folds hold out each pair once");
}

static void
test_time(Job *job, const Log *log)
{
	Sides last = divide(job, log, SPLIT_TIME, 0);
	Sides earlier = divide(job, log, SPLIT_TIME, 1);

	CHECK(log_size(&last.training) + log_size(&last.test) == N_ROWS, "no event is lost");
	CHECK_NEAR((double) log_size(&last.test) / N_ROWS, 0.25, 0.04,
			   "the latest fraction is held out");
	CHECK(extreme_time(&last.training, 1) < extreme_time(&last.test, -1),
		  "all training comes before all testing");
	CHECK(log_size(&earlier.training) + log_size(&earlier.test) == log_size(&last.training) &&
			  extreme_time(&earlier.training, 1) < extreme_time(&earlier.test, -1),
		  "an earlier fold divides the training side of the later one");
}

static void
test_spared(Job *job, const Log *log)
{
	Sides whole = divide(job, log, SPLIT_TIME, 0);
	Split split = {SPLIT_TIME, 0.25, 7, .sampled = 1, .tested = 1, .spared = 0.5};
	Sides half;

	split_log(job, log, &split, &half.training, &half.test);
	CHECK(log_size(&half.training) + log_size(&half.test) == N_ROWS,
		  "spared events are trained on");
	CHECK_NEAR((double) log_size(&half.test) / (double) log_size(&whole.test), 0.5, 0.05,
			   "their share of the window is as asked");
}

/* The last row, which is the one left out at first, is then dated a month after the others. */
static void
test_stray(Job *job, FixtureRow *rows)
{
	Dataset sound = fixture_dataset(job, FEEDBACK_EVENTS, rows, N_ROWS - 1);
	Sides expected = divide(job, &sound.log, SPLIT_TIME, 0);
	Dataset odd;
	Sides found;

	rows[N_ROWS - 1].day = 395;
	odd = fixture_dataset(job, FEEDBACK_EVENTS, rows, N_ROWS);
	found = divide(job, &odd.log, SPLIT_TIME, 0);
	CHECK(log_size(&found.training) == log_size(&expected.training) &&
			  log_size(&found.test) == log_size(&expected.test),
		  "a stray goes to neither side, and moves no other event");
}

static void
test_small_logs(Job *job)
{
	static const FixtureRow rows[] = {
		{1, 5, 1, 1}, {1, 6, 1, 2}, {1, 6, 1, 9}, {1, 7, 1, 9}, {1, 7, -1, 9}, {2, 5, 1, 9},
	};
	Dataset dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, LENGTH_OF(rows));
	Log one = divide(job, &dataset.log, SPLIT_LEAVE_ONE_OUT, 0).test;
	Log latest = divide(job, &dataset.log, SPLIT_TIME, 0).test;

	CHECK(log_events(&one, 0).count == 2 && one.items[0] == fixture_index(&dataset.items, 6),
		  "leave-one-out takes the latest pair that happened, whole");
	CHECK(log_events(&one, 1).count == 0, "leave-one-out leaves a user's only pair");
	CHECK(log_size(&latest) == 2, "a last day that is larger than the fraction is held out whole");
}

int
main(void)
{
	Job *job = job_create(2, NULL, NULL);
	FixtureRow *rows = fixture_rows(job, FEEDBACK_EVENTS, N_USERS, N_ITEMS, N_ROWS, true, 1);
	Dataset dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, N_ROWS);

	test_random(job, &dataset.log);
	test_time(job, &dataset.log);
	test_spared(job, &dataset.log);
	test_stray(job, rows);
	test_small_logs(job);
	job_destroy(job);
	return checks_done();
}
