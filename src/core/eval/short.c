/*
 * short.c
 *		A fold's questions, as users with short histories would ask them.
 *
 * The users of a fold mostly have long histories, and say little of the list
 * for a first like or a small basket.  So each becomes a newcomer, who has a
 * few of their held-out items and wants the rest.  The model has seen none of
 * those pairs, as it will have seen none of a real newcomer's.  For the next
 * item, a history is cut to its latest moments.
 */
#include <string.h>

#include "core/base/random.h"
#include "core/eval/fold.h"

static uint32_t
length_for(const Shortening *cut, uint32_t position)
{
	return cut->lengths[(position + cut->draw) % cut->n_lengths];
}

/* Marks the events of some of the relevant pairs, and leaves at least one. */
static void
choose_history(const Fold *fold, const Shortening *cut, uint32_t user, uint8_t *chosen)
{
	const Log *test = &fold->holdout.test;
	Events events = log_events(test, user);
	uint64_t seed =
		random_bits(~fold->split.seed + cut->draw + ((uint64_t) fold->split.fold << 32), user);
	float least = test->feedback == FEEDBACK_EVENTS ? 0 : (float) fold->threshold;
	uint32_t left = 0;
	uint32_t wanted;

	for (Pair pair = {0}; events_next_hit(test->feedback, &events, &pair);)
		left += pair.value >= least;
	wanted = MIN(length_for(cut, (uint32_t) (seed >> 40)), left / 2);

	/* Selection sampling: every set of so many pairs is as likely. */
	for (Pair pair = {0}; wanted > 0 && events_next_hit(test->feedback, &events, &pair);)
		if (pair.value >= least && random_unit(seed, pair.item) * left-- < wanted)
		{
			memset(chosen + pair.first, 1, pair.end - pair.first);
			wanted--;
		}
}

static Status
make_newcomers(Job *job, const Fold *fold, const Shortening *cut, Answers *answers)
{
	const Log *test = &fold->holdout.test;
	uint8_t *chosen = NEW_ZERO(job, uint8_t, log_size(test));
	Holdout holdout = {.attributes = fold->holdout.attributes};

	for (uint32_t user = 0; user < test->n_users && job_poll(job) == JOB_OK; user++)
		choose_history(fold, cut, user, chosen + test->starts[user]);
	if (job_failed(job) || log_select(job, test, chosen, 1, &holdout.history) != JOB_OK ||
		log_select(job, test, chosen, 0, &holdout.test) != JOB_OK)
		return job->status;
	job_free(job, chosen);

	/* Their times lie ahead of the model's, and a basket has none. */
	holdout.history.times = NULL;
	answers_find(job, &holdout, fold->threshold, false, answers);
	log_free(job, &holdout.test);
	return job->status;
}

/* The latest time before another, or that one if there is none. */
static int64_t
previous_time(const Events *events, int64_t before)
{
	int64_t previous = before;

	for (uint32_t k = 0; k < events->count; k++)
		if (event_time(events, k) < before &&
			(previous == before || event_time(events, k) > previous))
			previous = event_time(events, k);
	return previous;
}

Status
fold_shorten(Job *job, const Fold *fold, const Shortening *cut, uint32_t most, Answers *answers)
{
	Answers all = fold->answers;

	if (!fold->stepwise && make_newcomers(job, fold, cut, &all) != JOB_OK)
		return job->status;
	answers_sample(job, &all, most, answers);
	for (uint32_t k = 0; fold->stepwise && k < answers->count && job_poll(job) == JOB_OK; k++)
	{
		Events events = log_events(&answers->history, answers->users[k]);
		Window *window = &answers->windows[k];

		window->from = window->before;
		for (uint32_t length = length_for(cut, k); length > 0; length--)
			window->from = previous_time(&events, window->from);
	}
	return job->status;
}
