/*
 * short.c
 *		A fold's questions, as users with short histories would ask them.
 *
 * The users of a fold mostly have long histories, and say little of the list
 * for a first like or a small basket.  So each becomes a newcomer, who has a
 * few of their held-out items and wants the rest.  The model has seen none of
 * those pairs, as it will have seen none of a real newcomer's.  For the next
 * item, a history is cut to its latest moments.
 *
 * Where lists aim at some kinds of event, a newcomer has often only browsed, that is,
 * has had events of the other kinds.
 */
#include <string.h>

#include "core/base/random.h"
#include "core/eval/fold.h"

static uint32_t
length_for(const Shortening *cut, uint32_t position)
{
	return cut->lengths[(position + cut->draw) % cut->n_lengths];
}

typedef struct Choice
{
	const Fold *fold;
	const Shortening *cut;
	bool browses; /* some events are not of a target kind */

	/* A byte for each event that a newcomer has. */
	uint8_t *of_test;
	uint8_t *of_history;
} Choice;

/* Selection sampling, under which every set of so many is as likely. */
typedef struct Selection
{
	uint64_t seed;
	uint32_t wanted;
	uint32_t left;
} Selection;

static bool
selects(Selection *selection, uint32_t item)
{
	bool selected = random_unit(selection->seed, item) * selection->left-- < selection->wanted;

	selection->wanted -= selected;
	return selected;
}

/* Marks the events of at most so many relevant pairs, and leaves at least one. */
static void
choose_hits(const Choice *choice, uint32_t user, Selection selection)
{
	const Log *test = &choice->fold->holdout.test;
	Events events = log_events(test, user);
	float least = test->feedback == FEEDBACK_EVENTS ? 0 : (float) choice->fold->threshold;

	for (Pair pair = {0}; events_next_hit(test->feedback, &events, &pair);)
		selection.left += pair.value >= least;
	selection.wanted = MIN(selection.wanted, selection.left / 2);

	for (Pair pair = {0}; selection.wanted > 0 && events_next_hit(test->feedback, &events, &pair);)
		if (pair.value >= least && selects(&selection, pair.item))
			memset(choice->of_test + test->starts[user] + pair.first, 1, pair.end - pair.first);
}

/*
 * Marks, for at most so many pairs, the events that came before any of a target kind.  A split
 * by time holds out those that led to its hits, and the others leave them in the history.
 */
static void
choose_browsing(const Choice *choice, uint32_t user, Selection selection)
{
	bool held_out = choice->fold->split.kind == SPLIT_TIME;
	const Log *log = held_out ? &choice->fold->holdout.test : &choice->fold->holdout.history;
	uint8_t *chosen = (held_out ? choice->of_test : choice->of_history) + log->starts[user];
	Events events = log_events(log, user);

	for (Pair pair = {0}; events_next_pair(log->feedback, &events, &pair);)
		selection.left += held_out ? !event_is_target(&events, pair.first) : pair.aside;
	for (Pair pair = {0}; selection.wanted > 0 && events_next_pair(log->feedback, &events, &pair);)
		if ((held_out ? !event_is_target(&events, pair.first) : pair.aside) &&
			selects(&selection, pair.item))
			memset(chosen + pair.first, 1,
				   events_first_target(&events, pair.first, pair.end) - pair.first);
}

/* Browsing makes up none of a history, half of it or all. */
static void
choose_history(const Choice *choice, uint32_t user)
{
	const Split *split = &choice->fold->split;
	uint64_t seed =
		random_bits(~split->seed + choice->cut->draw + ((uint64_t) split->fold << 32), user);
	uint32_t length = length_for(choice->cut, (uint32_t) (seed >> 40));
	uint32_t browsed = choice->browses ? (length * (uint32_t) (seed % 3) + 1) / 2 : 0;

	choose_hits(choice, user, (Selection){seed, length - browsed});
	if (browsed > 0)
		choose_browsing(choice, user, (Selection){~seed, browsed});
}

/* Adds the events that were chosen from the fold's history to a log without times. */
static void
add_browsing(Job *job, const Choice *choice, Log *history)
{
	Holdout parts = {.test = *history};

	if (log_select(job, &choice->fold->holdout.history, choice->of_history, 1, &parts.history) !=
		JOB_OK)
		return;
	parts.history.times = NULL;
	holdout_join(job, &parts, true, history);
	history->times = NULL;
	log_tidy(job, history);
	log_free(job, &parts.history);
	log_free(job, &parts.test);
}

static Status
make_newcomers(Job *job, const Fold *fold, const Shortening *cut, Answers *answers)
{
	const Log *test = &fold->holdout.test;
	Choice choice = {fold, cut, !kinds_aim_at_all(&fold->dataset.kinds),
					 NEW_ZERO(job, uint8_t, log_size(test))};
	Holdout holdout = {.attributes = fold->holdout.attributes};

	if (choice.browses)
		choice.of_history = NEW_ZERO(job, uint8_t, log_size(&fold->holdout.history));
	for (uint32_t user = 0; user < test->n_users && job_poll(job) == JOB_OK; user++)
		if (log_events(test, user).count > 0)
			choose_history(&choice, user);
	if (job_failed(job) || log_select(job, test, choice.of_test, 1, &holdout.history) != JOB_OK ||
		log_select(job, test, choice.of_test, 0, &holdout.test) != JOB_OK)
		return job->status;

	/* Their times lie ahead of the model's, and a basket has none. */
	holdout.history.times = NULL;
	if (choice.browses)
		add_browsing(job, &choice, &holdout.history);
	job_free(job, choice.of_test);
	job_free(job, choice.of_history);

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
