/*
 * log.c
 *		Every user's events, and logs that are made of parts of another.
 */
#include "core/data/log.h"

#include <string.h>

#include "core/base/matrix.h"
#include "core/base/parallel.h"

Status
log_create(Job *job, Log *log, uint64_t size, bool has_values, bool has_times)
{
	log->items = NEW(job, uint32_t, size);
	log->values = has_values ? NEW(job, float, size) : NULL;
	log->times = has_times ? NEW(job, int64_t, size) : NULL;
	return job->status;
}

void
log_free(Job *job, Log *log)
{
	job_free(job, log->starts);
	job_free(job, log->items);
	job_free(job, log->values);
	job_free(job, log->times);
	job_free(job, log->kinds);
	*log = (Log){0};
}

/* A log made of parts of another, in two passes: count, then copy. */
typedef struct Extract
{
	const Log *from;
	Log *to;
	bool copying;
	bool as_pairs; /* one event for each pair */
	bool with_returned;
	bool only_hits;
	const uint8_t *keep; /* or NULL, for the events of pairs */
	uint8_t wanted;
} Extract;

static inline void
extract_event(const Extract *extract, uint64_t position, const Events *events, uint32_t k,
			  float value)
{
	if (!extract->copying)
		return;
	extract->to->items[position] = events->items[k];
	if (extract->to->values != NULL)
		extract->to->values[position] = value;
	if (extract->to->times != NULL)
		extract->to->times[position] = event_time(events, k);
	if (extract->to->kinds != NULL)
		extract->to->kinds[position] = event_kind_byte(events, k);
}

/* Returns the position after the user's events. */
static uint64_t
extract_user(const Extract *extract, size_t user, uint64_t position)
{
	Events events = log_events(extract->from, user);
	Pair pair = {0};

	if (extract->keep != NULL)
	{
		const uint8_t *keep = extract->keep + extract->from->starts[user];

		for (uint32_t k = 0; k < events.count; k++)
			if (keep[k] == extract->wanted)
				extract_event(extract, position++, &events, k, event_value(&events, k));
		return position;
	}

	while (events_next_had(extract->from->feedback, &events, &pair))
	{
		if ((pair.returned && !extract->with_returned) ||
			(extract->only_hits && !pair_is_hit(&events, &pair)))
			continue;
		if (extract->as_pairs)
			extract_event(extract, position++, &events, pair.first, pair.value);
		else
			for (uint32_t k = pair.first; k < pair.end; k++)
				extract_event(extract, position++, &events, k, event_value(&events, k));
	}
	return position;
}

static void
extract_users(void *argument, size_t begin, size_t end, int thread)
{
	const Extract *extract = argument;
	uint64_t *starts = extract->to->starts;

	for (size_t user = begin; user < end; user++)
		if (extract->copying)
			extract_user(extract, user, starts[user]);
		else
			starts[user + 1] = extract_user(extract, user, 0);
}

/* Fills the starts of the new log, and returns its size. */
static uint64_t
extract_count(Job *job, Extract *extract)
{
	const Log *from = extract->from;

	*extract->to = (Log){from->feedback, from->n_users, from->n_items,
						 .starts = NEW(job, uint64_t, from->n_users + 1UL)};
	if (parallel_rows(job, from->starts, from->n_users, LOG_GRAIN, extract_users, extract) !=
		JOB_OK)
		return 0;
	return counts_to_starts(extract->to->starts, from->n_users);
}

static Status
extract_copy(Job *job, Extract *extract, uint64_t size)
{
	const Log *from = extract->from;

	log_create(job, extract->to, size, from->values != NULL || extract->as_pairs,
			   from->times != NULL && !extract->as_pairs);
	if (from->kinds != NULL && !extract->as_pairs)
		extract->to->kinds = NEW(job, uint8_t, size);
	extract->copying = true;
	return parallel_rows(job, from->starts, from->n_users, LOG_GRAIN, extract_users, extract);
}

Status
log_select(Job *job, const Log *log, const uint8_t *keep, uint8_t wanted, Log *selected)
{
	Extract extract = {log, selected, .keep = keep, .wanted = wanted};

	return extract_copy(job, &extract, extract_count(job, &extract));
}

Status
log_pairs(Job *job, const Log *log, Log *pairs)
{
	Extract extract = {log, pairs, .as_pairs = true};

	return extract_copy(job, &extract, extract_count(job, &extract));
}

Status
log_hits(Job *job, const Log *log, Log *hits)
{
	Extract extract = {log, hits, .as_pairs = true, .only_hits = true};

	return extract_copy(job, &extract, extract_count(job, &extract));
}

Status
log_without_returns(Job *job, const Log *log, Log *kept)
{
	Extract extract = {log, kept};

	return extract_copy(job, &extract, extract_count(job, &extract));
}

bool
log_takes_back(const Log *log)
{
	uint64_t size = log->feedback == FEEDBACK_EVENTS && log->values != NULL ? log_size(log) : 0;
	int negative = 0;

	for (uint64_t k = 0; k < size; k++)
		negative |= log->values[k] < 0;
	return negative;
}

uint64_t
log_count_hits(Job *job, const Log *log)
{
	uint64_t count = 0;

	for (uint32_t user = 0; user < log->n_users && !job_stops_at(job, user * 64UL); user++)
	{
		Events events = log_events(log, user);

		for (Pair pair = {0}; events_next_hit(log->feedback, &events, &pair);)
			count++;
	}
	return count;
}

/* The kinds are not weighed yet, so it is too early to say which pairs are returned. */
static Status
tidy_kinds(Job *job, Log *log)
{
	uint64_t size = 0;

	for (uint32_t user = 0; user < log->n_users && !job_stops_at(job, user * 64UL); user++)
	{
		Events events = log_events(log, user);

		events_tidy_kinds(&events);
		memmove(log->items + size, events.items, events.count * sizeof(uint32_t));
		memmove(log->values + size, events.values, events.count * sizeof(float));
		memmove(log->kinds + size, events.kinds, events.count);
		if (log->times != NULL)
			memmove(log->times + size, events.times, events.count * sizeof(int64_t));
		log->starts[user] = size;
		size += events.count;
	}
	log->starts[log->n_users] = size;
	return job->status;
}

static Status
tidy_pairs(Job *job, Log *log)
{
	Log tidy;
	Extract extract = {log, &tidy, .as_pairs = log->times == NULL, .with_returned = true};
	uint64_t size = extract_count(job, &extract);

	if (job_failed(job) || size == log_size(log))
		log_free(job, &tidy);
	else if (extract_copy(job, &extract, size) == JOB_OK)
	{
		log_free(job, log);
		*log = tidy;
	}
	return job->status;
}

Status
log_tidy(Job *job, Log *log)
{
	if (job_failed(job))
		return job->status;
	return log->kinds != NULL ? tidy_kinds(job, log) : tidy_pairs(job, log);
}
