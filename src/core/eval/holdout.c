/*
 * holdout.c
 *		Held-out rows, and the right answers that they give for each user's list.
 *
 * Ids are numbered in canonical order, so the test's items rise as the model's
 * do, and one user's test and history can be walked side by side.
 */
#include "core/eval/holdout.h"

uint32_t *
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
