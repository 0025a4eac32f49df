/*
 * Budgets, and loops that pause and stop.
 */
#include <stdatomic.h>

#include "check.h"
#include "core/base/parallel.h"

#define COUNT 1000

typedef struct Host
{
	_Atomic int running; /* chunks under way */
	_Atomic int visits[COUNT];
	int checkpoints;
	int stop_at;
	bool overlapped;
} Host;

static bool
always_interrupted(Job *job)
{
	return true;
}

static bool
count_checkpoint(Job *job)
{
	Host *host = job->host;

	host->overlapped |= host->running > 0;
	return ++host->checkpoints != host->stop_at;
}

static void
visit(void *argument, size_t begin, size_t end, int thread)
{
	Host *host = argument;

	host->running++;
	for (size_t k = begin; k < end; k++)
		host->visits[k]++;
	host->running--;
}

static int
visited_once(const Host *host)
{
	int count = 0;

	for (size_t k = 0; k < COUNT; k++)
		count += host->visits[k] == 1;
	return count;
}

static void
test_loops(void)
{
	static const JobHooks hooks = {always_interrupted, count_checkpoint, NULL};
	static Host resumed;
	static Host stopped = {.stop_at = 3};
	static Host by_rows;
	uint64_t starts[COUNT + 1] = {0};
	Job *job = job_create(4, NULL, &hooks);

	job->host = &resumed;
	parallel_for(job, COUNT, 7, visit, &resumed);
	CHECK(visited_once(&resumed) == COUNT, "an interrupted loop still does everything once");
	CHECK(resumed.checkpoints > 1 && !resumed.overlapped, "the host never runs beside a thread");

	for (size_t row = 0; row < COUNT; row++)
		starts[row + 1] = starts[row] + (row % 100 == 0 ? 500 : row % 2);
	job->host = &by_rows;
	parallel_rows(job, starts, COUNT, 64, visit, &by_rows);
	CHECK(visited_once(&by_rows) == COUNT, "each row is done once, empty or long");
	job_destroy(job);

	job = job_create(1, NULL, &hooks);
	job->host = &stopped;
	CHECK(parallel_for(job, COUNT, 10, visit, &stopped) == JOB_STOPPED &&
			  visited_once(&stopped) == 20,
		  "a loop stops at the checkpoint that says so");
	job_destroy(job);
}

static void
test_budget(void)
{
	Budget budget = {.limit = 10 << 20};
	Job *job = job_create(1, &budget, NULL);
	char *kept = NEW_ZERO(job, char, 100);
	JobMark mark = job_mark(job);
	size_t used;

	kept[99] = 7;
	kept = job_resize(job, kept, 2 << 20, 1);
	used = budget.used;
	CHECK(NEW(job, char, 5 << 20) != NULL, "what fits is allowed");
	job_release(job, mark);
	CHECK(budget.used == used && kept[99] == 7, "a release spares older blocks, even if resized");

	CHECK(NEW(job, double, SIZE_MAX / 4) == NULL && job->status == JOB_OVER_BUDGET &&
			  job->wanted > budget.limit,
		  "what does not fit is refused, with the figure");
	CHECK(NEW(job, char, 1) == NULL, "a failure sticks");
	job_destroy(job);
	CHECK(budget.used == 0, "a destroyed job gives all back");
}

int
main(void)
{
	test_loops();
	test_budget();
	return checks_done();
}
