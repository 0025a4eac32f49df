/*
 * steps.c
 *		The questions that held-out rows ask of the next item.
 *
 * Each moment of the test with an event of a target kind is one question, provided that
 * something came before it.  The history is all of the user's that did, be it of the test
 * or not.
 */
#include <stdlib.h>

#include "core/eval/holdout.h"

/* An event of the test that could be a hit. */
typedef struct Wanted
{
	int64_t time;
	uint32_t item; /* the test's */
} Wanted;

static int
compare_wanted(const void *a, const void *b)
{
	const Wanted *left = a;
	const Wanted *right = b;

	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return (left->item > right->item) - (left->item < right->item);
}

static int64_t
earliest_time(const Events *events, int64_t earliest)
{
	for (uint32_t k = 0; k < events->count; k++)
		earliest = MIN(earliest, event_time(events, k));
	return earliest;
}

/* When the user first had an item of the test, whose events there are a hit. */
static int64_t
first_had(const Holdout *holdout, const Events *history, const Events *test, const Pair *pair)
{
	int64_t k = events_find_target(history, holdout_item(holdout, pair->item));
	int64_t first = event_time(test, events_first_target(test, pair->first, pair->end));

	return k >= 0 ? MIN(first, event_time(history, k)) : first;
}

/* Fills the array by time and then item, and returns their number. */
static uint32_t
list_wanted(const Holdout *holdout, uint32_t user, double threshold, bool include_seen,
			Wanted *wanted)
{
	bool rated = holdout->test.feedback != FEEDBACK_EVENTS;
	Events test = log_events(&holdout->test, user);
	Events history = holdout_history(holdout, user);
	int64_t start = holdout_judges_newcomer(holdout, user) ?
						TIME_UNKNOWN :
						earliest_time(&test, earliest_time(&history, INT64_MAX));
	uint32_t count = 0;

	for (Pair pair = {0}; events_next_hit(holdout->test.feedback, &test, &pair);)
	{
		int64_t last = include_seen ? INT64_MAX : first_had(holdout, &history, &test, &pair);
		int64_t previous = start;

		for (uint32_t k = pair.first; k < pair.end; k++)
			if (event_is_target(&test, k) && event_time(&test, k) > previous &&
				event_time(&test, k) <= last &&
				(rated ? event_value(&test, k) >= (float) threshold : event_value(&test, k) > 0))
				wanted[count++] = (Wanted){previous = event_time(&test, k), pair.item};
	}
	qsort(wanted, count, sizeof(Wanted), compare_wanted);
	return count;
}

static void
add_steps(const Holdout *holdout, uint32_t user, const Wanted *wanted, uint32_t count,
		  uint32_t most, Answers *answers)
{
	uint64_t end = answers->items.starts[answers->count];
	uint64_t n_moments = 0;
	uint64_t moment = 0;

	for (uint32_t k = 0; k < count; k++)
		n_moments += k == 0 || wanted[k].time != wanted[k - 1].time;
	for (uint32_t first = 0, k = 0; first < count; first = k, moment++)
	{
		while (k < count && wanted[k].time == wanted[first].time)
			k++;
		if (moment * most / n_moments == (moment + 1) * most / n_moments)
			continue;
		for (const Wanted *event = wanted + first; event < wanted + k; event++)
			if (holdout_item(holdout, event->item) != NO_INDEX)
				answers->items.columns[end++] = holdout_item(holdout, event->item);
		answers->users[answers->count] = answers->askers[answers->count] = user;
		answers->relevant[answers->count] = k - first;
		answers->windows[answers->count] = (Window){TIME_UNKNOWN, wanted[first].time};
		answers->items.starts[++answers->count] = end;
	}
}

Status
steps_find(Job *job, const Holdout *holdout, double threshold, bool include_seen, uint32_t most,
		   Answers *answers)
{
	const Log *test = &holdout->test;
	Wanted *wanted = NEW(job, Wanted, log_size(test));

	ASSERT(test->times != NULL);
	answers_create(job, log_size(test), log_size(test), true, answers);
	answers->include_seen = include_seen;
	answers->user_ids = holdout->test_ids;
	answers->attributes = holdout->attributes;
	holdout_join(job, holdout, false, &answers->history);
	for (uint32_t user = 0; user < test->n_users && job_poll(job) == JOB_OK; user++)
		if (log_events(test, user).count > 0)
			add_steps(holdout, user, wanted,
					  list_wanted(holdout, user, threshold, include_seen, wanted), most, answers);
	job_free(job, wanted);
	return job->status;
}
