/*
 * short.c
 *		Turns a fold's held-out rows into newcomers with short histories.
 *
 * The users of a fold mostly have long histories, and say little of the list
 * for a first like or a small basket.  So each becomes a newcomer, who has a
 * few of their held-out items and wants the rest.  The model has seen none of
 * those pairs, as it will have seen none of a real newcomer's.
 */
#include <string.h>

#include "core/base/random.h"
#include "core/tune/study.h"

/* The lengths that users are given in turn.  The shorter, the more the weights matter. */
static const uint32_t lengths[] = {1, 2, 1, 3, 1, 5};

/* Marks the events of some of the relevant pairs, and leaves at least one. */
static void
choose_history(const Fold *fold, uint32_t user, uint8_t *chosen)
{
	const Log *test = &fold->holdout.test;
	Events events = log_events(test, user);
	uint64_t seed = random_bits(~fold->split.seed + fold->split.fold, user);
	float least = test->feedback == FEEDBACK_EVENTS ? 0 : (float) fold->threshold;
	uint32_t left = 0;
	uint32_t wanted;

	for (Pair pair = {0}; events_next_pair(test->feedback, &events, &pair);)
		left += pair.value >= least;
	wanted = MIN(lengths[user % LENGTH_OF(lengths)], left / 2);

	/* Selection sampling: every set of so many pairs is as likely. */
	for (Pair pair = {0}; wanted > 0 && events_next_pair(test->feedback, &events, &pair);)
		if (pair.value >= least && random_unit(seed, pair.item) * left-- < wanted)
		{
			memset(chosen + pair.first, 1, pair.end - pair.first);
			wanted--;
		}
}

Status
fold_shorten(Job *job, const Fold *fold, Fold *shortened)
{
	const Log *test = &fold->holdout.test;
	uint8_t *chosen = NEW_ZERO(job, uint8_t, log_size(test));

	*shortened = *fold;
	for (uint32_t user = 0; user < test->n_users && job_poll(job) == JOB_OK; user++)
		choose_history(fold, user, chosen + test->starts[user]);
	if (job_failed(job) ||
		log_select(job, test, chosen, 1, &shortened->holdout.history) != JOB_OK ||
		log_select(job, test, chosen, 0, &shortened->holdout.test) != JOB_OK)
		return job->status;
	job_free(job, chosen);
	return answers_find(job, &shortened->holdout, fold->threshold, false, JUDGED_USERS,
						&shortened->answers);
}
