/*
 * holdout.c
 *		Held-out rows, and the right answers that they give for each user's list.
 *
 * Ids are numbered in canonical order, so the test's items rise as the model's
 * do, and one user's test and history can be walked side by side.
 */
#include "core/eval/holdout.h"

static uint32_t *
find_ids(Job *job, const Ids *wanted, const Ids *known)
{
	uint32_t *indexes = NEW(job, uint32_t, wanted->count);

	for (uint32_t i = 0; indexes != NULL && i < wanted->count && !job_stops_at(job, i); i++)
	{
		Id id = ids_get(wanted, i);

		indexes[i] = ids_find(known, &id);
	}
	return indexes;
}

/* Sets the byte of each event in one user's history that the test covers. */
static void
mark_covered(const Holdout *holdout, const Events *test, const Events *history, uint8_t *covered)
{
	bool timed = test->times != NULL && history->times != NULL;
	uint32_t k = 0;

	for (uint32_t t = 0; t < test->count; t++)
	{
		uint32_t item = holdout_item(holdout, test->items[t]);

		for (; item != NO_INDEX && k < history->count && history->items[k] <= item; k++)
			covered[k] =
				history->items[k] == item && (!timed || history->times[k] >= test->times[t]);
	}
}

Status
holdout_match(Job *job, const Model *model, Ids *user_ids, const Log *history, const Dataset *test,
			  Holdout *holdout)
{
	uint8_t *covered = NEW_ZERO(job, uint8_t, log_size(history));

	if (ids_prepare(job, user_ids) != JOB_OK)
		return job->status;
	*holdout = (Holdout){
		.user_ids = user_ids,
		.test = test->log,
		.users = find_ids(job, &test->users, user_ids),
		.items = find_ids(job, &test->items, &model->items),
	};

	for (uint32_t user = 0; user < test->log.n_users && job_poll(job) == JOB_OK; user++)
	{
		uint32_t known = holdout->users[user];

		if (known != NO_INDEX)
		{
			Events held_out = log_events(&test->log, user);
			Events events = log_events(history, known);

			mark_covered(holdout, &held_out, &events, covered + history->starts[known]);
		}
	}
	log_select(job, history, covered, false, &holdout->history);
	job_free(job, covered);
	return job->status;
}

static double
count_pairs(Job *job, const Log *log)
{
	Log pairs;
	double count = log_pairs(job, log, &pairs) == JOB_OK ? (double) log_size(&pairs) : 0;

	log_free(job, &pairs);
	return count;
}

/* Most of the test was in the history, and the model knows too many pairs to have done without. */
bool
holdout_was_learnt(Job *job, const Model *model, const Log *history, const Holdout *holdout)
{
	double left = count_pairs(job, &holdout->history);
	double removed = count_pairs(job, history) - left;

	return removed > count_pairs(job, &holdout->test) / 2 &&
		   (double) model->n_pairs - left >= removed / 2;
}

uint32_t
holdout_user(const Holdout *holdout, uint32_t user)
{
	uint32_t known = holdout->users != NULL ? holdout->users[user] : user;
	Pair pair = {0};
	Events events;

	if (known == NO_INDEX)
		return NO_INDEX;
	events = log_events(&holdout->history, known);
	return events_next_pair(holdout->history.feedback, &events, &pair) ? known : NO_INDEX;
}

/* Appends a user of the test to the answers, if that user can be judged. */
static void
add_answers(const Holdout *holdout, uint32_t user, double threshold, Answers *answers)
{
	uint32_t feedback = holdout->test.feedback;
	uint32_t known = holdout_user(holdout, user);
	uint64_t end = answers->items.starts[answers->count];
	uint32_t relevant = 0;
	Events test = log_events(&holdout->test, user);
	Events history;
	Pair pair = {0};
	Pair seen = {0};
	bool more;

	if (known == NO_INDEX)
		return;
	history = log_events(&holdout->history, known);
	more = !answers->include_seen && events_next_had(holdout->history.feedback, &history, &seen);

	while (events_next_pair(feedback, &test, &pair))
	{
		uint32_t item = holdout_item(holdout, pair.item);

		while (more && item != NO_INDEX && seen.item < item)
			more = events_next_had(holdout->history.feedback, &history, &seen);
		if ((more && seen.item == item) ||
			(feedback != FEEDBACK_EVENTS && pair.value < (float) threshold))
			continue;
		relevant++;
		if (item != NO_INDEX)
			answers->items.columns[end++] = item;
	}

	if (relevant == 0)
		return;
	answers->users[answers->count] = known;
	answers->relevant[answers->count] = relevant;
	answers->items.starts[++answers->count] = end;
}

static void
thin_answers(Answers *answers, uint32_t count)
{
	uint64_t *starts = answers->items.starts;
	uint64_t end = 0;

	for (uint32_t kept = 0; kept < count; kept++)
	{
		size_t from = (uint64_t) kept * answers->count / count;
		uint64_t first = starts[from];

		starts[kept] = end;
		for (uint64_t k = first; k < starts[from + 1]; k++)
			answers->items.columns[end++] = answers->items.columns[k];
		answers->users[kept] = answers->users[from];
		answers->relevant[kept] = answers->relevant[from];
	}
	starts[count] = end;
	answers->count = count;
}

Status
answers_find(Job *job, const Holdout *holdout, double threshold, bool include_seen, uint32_t most,
			 Answers *answers)
{
	const Log *test = &holdout->test;

	*answers = (Answers){
		.include_seen = include_seen,
		.users = NEW(job, uint32_t, test->n_users),
		.relevant = NEW(job, uint32_t, test->n_users),
		.items.starts = NEW_ZERO(job, uint64_t, test->n_users + (size_t) 1),
		.items.columns = NEW(job, uint32_t, log_size(test)),
	};
	for (uint32_t user = 0; user < test->n_users && job_poll(job) == JOB_OK; user++)
		add_answers(holdout, user, threshold, answers);
	if (answers->count > most)
		thin_answers(answers, most);
	return job->status;
}

Hits
answers_mark(const Answers *answers, size_t position, const Ranked *list, uint32_t length)
{
	Hits hits = {0};

	for (uint32_t place = 0; place < length; place++)
		if (answers_contain(answers, position, list[place].item))
			hits_add(&hits, place + 1);
	return hits;
}
