/*
 * What follows from the times of a log: its present, ages, and default half-lives.
 */
#include <stdlib.h>

#include "check.h"
#include "core/base/random.h"
#include "core/data/present.h"
#include "core/train/trainers.h"
#include "support/fixture.h"

#define N_ROWS 120
#define LAST_DAY 9000

/* Each row is a user's.  One in four takes item 1 on the last day, and the others item 0. */
static Dataset
two_moments(Job *job, int64_t other_day)
{
	FixtureRow rows[N_ROWS];

	for (int k = 0; k < N_ROWS; k++)
		rows[k] = (FixtureRow){k, k % 4 == 0, 1, k % 4 == 0 ? LAST_DAY : other_day};
	return fixture_dataset(job, FEEDBACK_EVENTS, rows, N_ROWS);
}

static void
test_far_times(Job *job)
{
	Dataset never = two_moments(job, 2921939); /* 9999-12-31 */
	Dataset ancient = two_moments(job, -2000000);
	int64_t last = LAST_DAY * (int64_t) MICROSECONDS_PER_DAY;

	CHECK(log_latest_time(job, &never.log) == last,
		  "placeholder dates are not believed, even if most rows have one");
	CHECK(default_half_life(job, &ancient.log, last) <= MAX_DAYS,
		  "a default half-life is a valid option");
}

/* A year is six half-lives of 61 days, so 90 old users count as 90 * 2 ^ (-365 / 61). */
static void
test_trending(Job *job)
{
	Dataset dataset = two_moments(job, LAST_DAY - 365);
	Options options;
	Model model;

	options_init(&options);
	fixture_train(job, &dataset, ALGORITHM_POPULAR, &options, &model);
	CHECK_NEAR(model.popularity[0], 90 * exp2(-365.0 / 61) / 30, 1e-6,
			   "in a small log, last year's favourite fades behind today's");
}

static void
test_anchor(void)
{
	Events events = {2, (uint32_t[]){1, 4}, (float[]){-1, 2}, (int64_t[]){200, 100}};

	CHECK(events_anchor(&(Weighting){0}, FEEDBACK_EVENTS, &events) == 100,
		  "a return of something never bought does not age the rest of a history");
}

#define DAY ((int64_t) MICROSECONDS_PER_DAY)
#define MOST_TIMES 40000

static int64_t times[MOST_TIMES];

static int64_t
latest_of(Job *job, uint64_t count)
{
	return log_latest_time(job,
						   &(Log){.n_users = 1, .starts = (uint64_t[]){0, count}, .times = times});
}

/* A year of a shop that shuts at night and at weekends.  Returns the latest time. */
static int64_t
fill_shop(uint64_t count, uint64_t seed)
{
	int64_t latest = 0;

	for (uint64_t k = 0; k < count; k++)
	{
		int64_t day = (int64_t) (random_bits(seed, 2 * k) % 260);

		times[k] =
			(day / 5 * 7 + day % 5) * DAY + (int64_t) (random_bits(seed, 2 * k + 1) % (DAY / 3));
		latest = MAX(latest, times[k]);
	}
	return latest;
}

static void
test_strays(Job *job)
{
	bool ordinary = true;
	bool batched = true;
	bool scattered = true;

	for (uint64_t seed = 0; seed < 20; seed++)
	{
		uint64_t count = 2000 + random_bits(seed, 0) % 30000;
		uint64_t odd = 1 + (seed % 2) * (random_bits(seed, 1) % (count / 25));
		int64_t latest = fill_shop(count, seed);
		int64_t ahead = (30 + (int64_t) (random_bits(seed, 2) % 700)) * DAY;

		ordinary &= latest_of(job, count) == latest;
		for (uint64_t k = 0; k < odd; k++)
			times[count + k] = latest + ahead;
		batched &= llabs(latest_of(job, count + odd) - latest) < DAY;
		for (uint64_t k = 0; k < odd; k++)
			times[count + k] = latest + 5 * DAY + (int64_t) (random_bits(~seed, k) % (365 * DAY));
		scattered &= llabs(latest_of(job, count + odd) - latest) < DAY;
	}
	CHECK(ordinary, "nights and weekends make no strays");
	CHECK(batched, "up to 4% of the events, a month or more ahead, do not move the present");
	CHECK(scattered, "nor do as many that are scattered over the next year");
}

static void
test_genuine_tails(Job *job)
{
	uint64_t count = 0;

	/* Times made from an order: 4000 / step ^ 1.5 users reach each step. */
	for (int64_t step = 1; step <= 100; step++)
		for (int user = 0; user < 4000 / pow((double) step, 1.5); user++)
			times[count++] = step * DAY / 24;
	CHECK(latest_of(job, count) == 100 * DAY / 24, "a log that thins out is believed to its end");

	/* A hundred events a day, and after day 100 ten. */
	for (count = 0; count < 12000; count++)
		times[count] = (int64_t) (count < 10000 ? count : 10 * count - 90000) * DAY / 100;
	CHECK(latest_of(job, count) == times[count - 1], "so is a lasting slump");

	/* The same pace, with a fortnight's holiday after day 100. */
	for (count = 0; count < 10700; count++)
		times[count] = (int64_t) (count < 10000 ? count : count + 1400) * DAY / 100;
	CHECK(latest_of(job, count) == times[count - 1], "and the week after a holiday");
}

/* The anchor's day, for so many events on day -50 and some later ones.  The reference is day 0. */
static int64_t
anchor_day(uint32_t earlier, const int64_t *days, uint32_t later)
{
	uint32_t items[200];

	for (uint32_t k = 0; k < earlier + later; k++)
	{
		items[k] = k;
		times[k] = (k < later ? days[k] : -50) * DAY;
	}
	return events_anchor(&(Weighting){0}, FEEDBACK_EVENTS,
						 &(Events){earlier + later, items, NULL, times}) /
		   DAY;
}

static void
test_late_events(void)
{
	CHECK(anchor_day(5, (int64_t[]){3}, 1) == 3, "an event soon after training is the latest");
	CHECK(anchor_day(5, (int64_t[]){30}, 1) == -50, "one that is a month ahead ages no others");
	CHECK(anchor_day(5, (int64_t[]){30, 31}, 2) == 31, "two together are believed");
	CHECK(anchor_day(100, (int64_t[]){30, 30}, 2) == -50, "but not as a sliver of a long history");
	CHECK(anchor_day(100, (int64_t[]){34, 10, 200, 22}, 4) == 34,
		  "a regular user is followed as far as the visits go");
}

int
main(void)
{
	Job *job = job_create(1, NULL, NULL);

	test_far_times(job);
	test_trending(job);
	test_anchor();
	test_strays(job);
	test_genuine_tails(job);
	test_late_events();
	job_destroy(job);
	return checks_done();
}
