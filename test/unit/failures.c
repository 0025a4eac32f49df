/*
 * Wherever a job fails, every algorithm ends with that failure and frees all.
 *
 * After a failure, allocations return NULL and loops leave their results unset.
 * Code that goes on to use either crashes here, or is caught by a sanitizer.
 */
#include "check.h"
#include "support/workout.h"

#define N_ROWS 300

/* At a chosen checkpoint, the job is stopped or its budget is cut to what it holds. */
typedef struct Ambush
{
	int countdown;
	bool cuts_budget;
} Ambush;

static bool
always(Job *job)
{
	return true;
}

static bool
count_down(Job *job)
{
	Ambush *ambush = job->host;

	if (--ambush->countdown != 0)
		return true;
	job->budget->limit = job->budget->used;
	return ambush->cuts_budget;
}

static bool
survives_ambushes(Workout *workout, bool cuts_budget)
{
	static const JobHooks hooks = {always, count_down};
	Ambush ambush = {0, cuts_budget};
	bool clean = true;

	for (int nth = 1; ambush.countdown <= 0; nth += 1 + nth / 8)
	{
		Budget budget = {SIZE_MAX / 2};
		Job *job = job_create(1, &budget, &hooks);
		Status status;

		ambush.countdown = nth;
		job->host = &ambush;
		status = workout_run(job, workout);
		if (cuts_budget)
			clean &= status == JOB_OK || status == JOB_OVER_BUDGET;
		else
			clean &= status == (ambush.countdown > 0 ? JOB_OK : JOB_STOPPED);
		job_destroy(job);
		clean &= budget.used == 0;
	}
	return clean;
}

/* Each budget is a little more than the last refusal asked for. */
static bool
survives_budgets(Workout *workout)
{
	Status status = JOB_OVER_BUDGET;
	bool clean = true;

	for (size_t limit = 0; status == JOB_OVER_BUDGET;)
	{
		Budget budget = {limit};
		Job *job = job_create(1, &budget, NULL);

		status = workout_run(job, workout);
		limit = MAX(job->wanted, limit + limit / 16);
		job_destroy(job);
		clean &= budget.used == 0;
	}
	return clean && status == JOB_OK;
}

static void
check_failures(Workout workout, const char *label)
{
	Job *job = job_create(1, NULL, NULL);

	workout.with_extras = workout.feedback != FEEDBACK_LIKES;
	workout.rows = fixture_rows(job, workout.feedback, 30, 24, N_ROWS, workout.with_extras, 5);
	workout.n_rows = N_ROWS;
	CHECK(survives_budgets(&workout), check_name("%s: too small a budget is refused", label));
	CHECK(!workout.leaked, check_name("%s: serving again takes no more memory", label));
	CHECK(survives_ambushes(&workout, false), check_name("%s: it stops when told to", label));
	CHECK(survives_ambushes(&workout, true), check_name("%s: memory may run out midway", label));
	job_destroy(job);
}

int
main(void)
{
	workout_each(check_failures);
	return checks_done();
}
