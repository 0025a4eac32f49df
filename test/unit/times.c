/*
 * What follows from the times of a log: its present, ages, and default half-lives.
 */
#include "check.h"
#include "core/train/popular.h"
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
	train_model(job, &dataset, ALGORITHM_POPULAR, &options, &model, NULL);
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

int
main(void)
{
	Job *job = job_create(1, NULL, NULL);

	test_far_times(job);
	test_trending(job);
	test_anchor();
	job_destroy(job);
	return checks_done();
}
