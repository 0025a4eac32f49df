/*
 * log.c
 *		Events in canonical order, and their reduction to pairs.
 */
#include "core/data/log.h"

#include <math.h>

#include "core/base/matrix.h"
#include "core/base/parallel.h"
#include "core/base/sort.h"

/* Histories up to this long are sorted on the stack. */
#define SHORT_HISTORY 1024

/* Weights add up.  Returns whether anything happened. */
static bool
reduce_weights(const Events *events, Pair *pair)
{
	double sum = 0;
	double magnitude = 0;

	for (uint32_t k = pair->first; k < pair->end; k++)
	{
		double weight = event_value(events, k);

		sum += weight;
		magnitude += fabs(weight);
		if (weight > 0)
			pair->time = event_time(events, k);
	}

	/* 0.1 + 0.2 - 0.3 is nothing, whatever rounding to floats has left. */
	pair->returned = sum <= magnitude * 0x1p-24;
	pair->value = pair->returned ? -1 : (float) MIN(sum, MAX_VALUE);
	return magnitude > 0;
}

/* The latest rating counts, and the mean of several as late. */
static bool
reduce_ratings(const Events *events, Pair *pair)
{
	uint32_t k = pair->end;
	double sum = 0;

	pair->time = event_time(events, k - 1);
	for (; k > pair->first && event_time(events, k - 1) == pair->time; k--)
		sum += event_value(events, k - 1);
	pair->value = (float) (sum / (pair->end - k));
	return true;
}

bool
events_reduce_pair(uint32_t feedback, const Events *events, Pair *pair)
{
	while (pair->end < events->count)
	{
		pair->first = pair->end;
		pair->item = events->items[pair->end++];
		while (pair->end < events->count && events->items[pair->end] == pair->item)
			pair->end++;

		if (feedback == FEEDBACK_EVENTS ? reduce_weights(events, pair) :
										  reduce_ratings(events, pair))
			return true;
	}
	return false;
}

/* The parts of an event's key, least significant first. */
typedef enum SortKey
{
	BY_VALUE,
	BY_TIME_LOW,
	BY_TIME_HIGH,
	BY_ITEM
} SortKey;

static inline uint32_t
key_at(const Events *events, uint32_t k, SortKey key)
{
	if (key == BY_ITEM)
		return events->items[k];
	if (key == BY_VALUE)
		return float_key(event_value(events, k));
	if (key == BY_TIME_LOW)
		return (uint32_t) event_time(events, k);
	return WORD_KEY((uint64_t) event_time(events, k)) ^ UINT32_C(0x80000000);
}

/* words holds the order so far, and as much again of scratch. */
static void
sort_by_key(const Events *events, uint64_t *words, SortKey key)
{
	for (uint32_t i = 0; i < events->count; i++)
		words[i] = SORT_WORD(key_at(events, WORD_INDEX(words[i]), key), WORD_INDEX(words[i]));
	sort_words(words, words + events->count, events->count);
}

static inline void
permute(void *array, size_t size, uint64_t *words, size_t count)
{
	char *scratch = (char *) (words + count);

	if (array == NULL)
		return;
	for (size_t i = 0; i < count; i++)
		memcpy(scratch + i * size, (char *) array + WORD_INDEX(words[i]) * size, size);
	memcpy(array, scratch, count * size);
}

Status
events_sort(Job *job, const Events *events)
{
	uint64_t stack_words[2 * SHORT_HISTORY];
	uint64_t *words = stack_words;
	uint32_t count = events->count;
	bool rising = true;
	bool repeats = false;

	for (uint32_t k = 1; k < count; k++)
		rising &= events->items[k - 1] < events->items[k];
	if (rising)
		return job->status;

	if (count > SHORT_HISTORY)
		words = NEW(job, uint64_t, 2 * (size_t) count);
	if (words == NULL)
		return job->status;
	for (uint32_t k = 0; k < count; k++)
		words[k] = k;

	/* Values and times matter only among repeats. */
	sort_by_key(events, words, BY_ITEM);
	for (uint32_t k = 1; k < count; k++)
		repeats |= WORD_KEY(words[k - 1]) == WORD_KEY(words[k]);
	if (repeats && (events->values != NULL || events->times != NULL))
		for (SortKey key = BY_VALUE; key <= BY_ITEM; key++)
			sort_by_key(events, words, key);

	permute(events->items, sizeof(uint32_t), words, count);
	permute(events->values, sizeof(float), words, count);
	permute(events->times, sizeof(int64_t), words, count);
	if (words != stack_words)
		job_free(job, words);
	return job->status;
}

Events
events_create(Job *job, uint32_t count)
{
	uint32_t *items = job_alloc(job, count, sizeof(uint32_t) + sizeof(float) + sizeof(int64_t));

	if (items == NULL)
		return (Events){0};
	return (Events){count, items, (float *) (items + count),
					(int64_t *) (items + 2 * (size_t) count)};
}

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
	const uint8_t *keep; /* or NULL, for the events of pairs */
	uint8_t wanted;
} Extract;

static inline void
extract_event(const Extract *extract, uint64_t position, uint32_t item, float value, int64_t time)
{
	if (!extract->copying)
		return;
	extract->to->items[position] = item;
	if (extract->to->values != NULL)
		extract->to->values[position] = value;
	if (extract->to->times != NULL)
		extract->to->times[position] = time;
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
				extract_event(extract, position++, events.items[k], event_value(&events, k),
							  event_time(&events, k));
		return position;
	}

	while (events_next_had(extract->from->feedback, &events, &pair))
	{
		if (pair.returned && !extract->with_returned)
			continue;
		if (extract->as_pairs)
			extract_event(extract, position++, pair.item, pair.value, 0);
		else
			for (uint32_t k = pair.first; k < pair.end; k++)
				extract_event(extract, position++, pair.item, event_value(&events, k),
							  event_time(&events, k));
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

Status
log_tidy(Job *job, Log *log)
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
