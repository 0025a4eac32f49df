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

static uint32_t
number_in_history(const Holdout *holdout, uint32_t user)
{
	return holdout->users != NULL ? holdout->users[user] : user;
}

uint32_t
holdout_user(const Holdout *holdout, uint32_t user)
{
	Events events = holdout_history(holdout, user);

	return events_next_pair(holdout->history.feedback, &events, &(Pair){0}) ?
			   number_in_history(holdout, user) :
			   NO_INDEX;
}

Events
holdout_history(const Holdout *holdout, uint32_t user)
{
	uint32_t known = number_in_history(holdout, user);

	return known != NO_INDEX ? log_events(&holdout->history, known) : (Events){0};
}

Status
holdout_join(Job *job, const Holdout *holdout, bool everyone, Log *joined)
{
	const Log *test = &holdout->test;
	uint64_t size = 0;

	for (uint32_t user = 0; user < test->n_users && !job_stops_at(job, user); user++)
		if (everyone || log_events(test, user).count > 0)
			size += log_events(test, user).count + holdout_history(holdout, user).count;
	*joined = (Log){holdout->history.feedback, test->n_users, holdout->history.n_items,
					NEW_ZERO(job, uint64_t, test->n_users + 1UL)};
	log_create(job, joined, size, true, true);
	if (test->kinds != NULL)
		joined->kinds = NEW(job, uint8_t, size);

	size = 0;
	for (uint32_t user = 0; user < test->n_users && job_poll(job) == JOB_OK; user++)
	{
		Events parts[] = {log_events(test, user), holdout_history(holdout, user)};
		Events events;

		for (size_t part = 0; part < LENGTH_OF(parts) && (everyone || parts[0].count > 0); part++)
			for (uint32_t k = 0; k < parts[part].count; k++)
			{
				uint32_t item = parts[part].items[k];

				joined->items[size] = part == 0 ? holdout_item(holdout, item) : item;
				joined->values[size] = event_value(&parts[part], k);
				joined->times[size] = event_time(&parts[part], k);
				if (joined->kinds != NULL)
					joined->kinds[size] = event_kind_byte(&parts[part], k);
				size += joined->items[size] != NO_INDEX;
			}
		joined->starts[user + 1] = size;
		events = log_events(joined, user);
		events_sort(job, &events);
	}
	return job->status;
}

/* Appends a user of the test to the answers, if that user can be judged. */
static void
add_answers(const Holdout *holdout, uint32_t user, double threshold, Answers *answers)
{
	uint32_t feedback = holdout->test.feedback;
	uint64_t end = answers->items.starts[answers->count];
	uint32_t relevant = 0;
	Events test = log_events(&holdout->test, user);
	Events history = holdout_history(holdout, user);
	Pair pair = {0};
	Pair seen = {0};
	bool more;

	if (holdout_user(holdout, user) == NO_INDEX && !holdout_judges_newcomer(holdout, user))
		return;
	more = !answers->include_seen && events_next_had(holdout->history.feedback, &history, &seen);

	while (events_next_hit(feedback, &test, &pair))
	{
		uint32_t item = holdout_item(holdout, pair.item);

		while (more && item != NO_INDEX && seen.item < item)
			more = events_next_had(holdout->history.feedback, &history, &seen);
		if ((more && seen.item == item && !seen.aside) ||
			(feedback != FEEDBACK_EVENTS && pair.value < (float) threshold))
			continue;
		relevant++;
		if (item != NO_INDEX)
			answers->items.columns[end++] = item;
	}

	if (relevant == 0)
		return;
	answers->users[answers->count] = number_in_history(holdout, user);
	answers->askers[answers->count] = user;
	answers->relevant[answers->count] = relevant;
	answers->items.starts[++answers->count] = end;
}

Status
answers_create(Job *job, size_t count, size_t n_items, bool with_windows, Answers *answers)
{
	*answers = (Answers){
		.users = NEW(job, uint32_t, count),
		.askers = NEW(job, uint32_t, count),
		.relevant = NEW(job, uint32_t, count),
		.items.starts = NEW_ZERO(job, uint64_t, count + 1),
		.items.columns = NEW(job, uint32_t, n_items),
		.windows = with_windows ? NEW(job, Window, count) : NULL,
	};
	return job->status;
}

Status
answers_find(Job *job, const Holdout *holdout, double threshold, bool include_seen,
			 Answers *answers)
{
	const Log *test = &holdout->test;

	answers_create(job, test->n_users, log_size(test), false, answers);
	answers->include_seen = include_seen;
	answers->history = holdout->history;
	answers->user_ids = holdout->user_ids;
	answers->attributes = holdout->attributes;
	for (uint32_t user = 0; user < test->n_users && job_poll(job) == JOB_OK; user++)
		add_answers(holdout, user, threshold, answers);
	return job->status;
}

Status
answers_sample(Job *job, const Answers *answers, uint32_t most, Answers *sample)
{
	Answers all = *answers;
	uint32_t count = MIN(all.count, most);
	uint64_t end = 0;

	if (answers_create(job, count, job_failed(job) ? 0 : all.items.starts[all.count],
					   all.windows != NULL, sample) != JOB_OK)
		return job->status;
	sample->include_seen = all.include_seen;
	sample->history = all.history;
	sample->user_ids = all.user_ids;
	sample->unordered = all.unordered;
	sample->attributes = all.attributes;
	for (; sample->count < count; sample->items.starts[++sample->count] = end)
	{
		size_t from = (uint64_t) sample->count * all.count / count;

		for (uint64_t k = all.items.starts[from]; k < all.items.starts[from + 1]; k++)
			sample->items.columns[end++] = all.items.columns[k];
		sample->users[sample->count] = all.users[from];
		sample->askers[sample->count] = all.askers[from];
		sample->relevant[sample->count] = all.relevant[from];
		if (all.windows != NULL)
			sample->windows[sample->count] = all.windows[from];
	}
	return JOB_OK;
}

void
answers_bulk(Job *job, const Model *model, const Answers *answers, Bulk *bulk)
{
	bulk_init(bulk, job, model, &answers->history, answers->user_ids);
	bulk->windows = answers->windows;
	bulk->unordered = answers->unordered;
	bulk->attributes = answers->attributes;
	bulk->attribute_rows = answers->askers;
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
