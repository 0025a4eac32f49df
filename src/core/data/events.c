/*
 * events.c
 *		One user's events in canonical order, and their reduction to pairs.
 */
#include <math.h>

#include "core/base/matrix.h"
#include "core/base/sort.h"
#include "core/data/log.h"

/* Histories up to this long are sorted on the stack. */
#define SHORT_HISTORY 1024

typedef struct Balance
{
	double sum;
	double magnitude;
} Balance;

static inline void
balance_add(Balance *balance, double weight)
{
	balance->sum += weight;
	balance->magnitude += fabs(weight);
}

/* 0.1 + 0.2 - 0.3 is nothing, whatever rounding to floats has left. */
static inline double
balance_rounding(Balance balance)
{
	return balance.magnitude * 0x1p-24;
}

/* Weights add up.  Returns whether anything came of them, which an emptied cart is not. */
static bool
reduce_weights(const Events *events, Pair *pair)
{
	Balance balance = {0};

	pair->aside = true;
	for (uint32_t k = pair->first; k < pair->end; k++)
	{
		double weight = event_value(events, k);

		balance_add(&balance, weight);
		if (weight > 0)
			pair->time = event_time(events, k);
		pair->aside &= weight == 0 || !event_is_target(events, k);
	}
	pair->returned = balance.sum <= balance_rounding(balance);
	pair->value = pair->returned ? -1 : (float) MIN(balance.sum, MAX_VALUE);
	return !(pair->returned && pair->aside);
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

bool
pair_is_hit(const Events *events, const Pair *pair)
{
	Balance balance = {0};

	if (events->kinds == NULL || pair->returned)
		return !pair->returned;
	for (uint32_t k = pair->first; k < pair->end; k++)
		if (event_is_target(events, k))
			balance_add(&balance, events->values[k]);
	return balance.sum > balance_rounding(balance);
}

int64_t
events_find_target(const Events *events, uint32_t item)
{
	int64_t k = row_find((Row){events->count, events->items, NULL}, item);

	while (k > 0 && events->items[k - 1] == item)
		k--;
	for (; k >= 0 && k < events->count && events->items[k] == item; k++)
		if (event_is_target(events, k))
			return k;
	return -1;
}

/* Weights that cancel leave a trace below 0, since the user has had the item. */
void
events_tidy_kinds(Events *events)
{
	uint32_t count = 0;

	for (uint32_t first = 0, k = 0; first < events->count; first = k)
	{
		Balance balance = {0};

		do
			balance_add(&balance, events->values[k++]);
		while (events->times == NULL && k < events->count &&
			   events->items[k] == events->items[first] &&
			   events->kinds[k] == events->kinds[first]);
		if (balance.magnitude == 0)
			continue;
		if (fabs(balance.sum) <= balance_rounding(balance))
			balance.sum = -balance_rounding(balance);

		events->items[count] = events->items[first];
		events->kinds[count] = events->kinds[first];
		if (events->times != NULL)
			events->times[count] = events->times[first];
		events->values[count++] = (float) MAX(MIN(balance.sum, MAX_VALUE), -MAX_VALUE);
	}
	events->count = count;
}

/* The parts of an event's key, least significant first. */
typedef enum SortKey
{
	BY_VALUE,
	BY_KIND,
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
	if (key == BY_KIND)
		return event_kind(events, k);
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

	/* The other keys matter only among repeats. */
	sort_by_key(events, words, BY_ITEM);
	for (uint32_t k = 1; k < count; k++)
		repeats |= WORD_KEY(words[k - 1]) == WORD_KEY(words[k]);
	if (repeats && (events->values != NULL || events->times != NULL))
		for (SortKey key = BY_VALUE; key <= BY_ITEM; key++)
			if (key != BY_KIND || events->kinds != NULL)
				sort_by_key(events, words, key);

	permute(events->items, sizeof(uint32_t), words, count);
	permute(events->values, sizeof(float), words, count);
	permute(events->times, sizeof(int64_t), words, count);
	permute(events->kinds, sizeof(uint8_t), words, count);
	if (words != stack_words)
		job_free(job, words);
	return job->status;
}

Events
events_create(Job *job, uint32_t count, bool has_kinds)
{
	uint32_t *items =
		job_alloc(job, count, sizeof(uint32_t) + sizeof(float) + sizeof(int64_t) + has_kinds);

	if (items == NULL)
		return (Events){0};
	return (Events){count, items, (float *) (items + count),
					(int64_t *) (items + 2 * (size_t) count),
					has_kinds ? (uint8_t *) (items + 4 * (size_t) count) : NULL};
}
