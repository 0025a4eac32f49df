/*
 * sort.c
 *		Radix sorting of indexes by a key.
 */
#include "core/base/sort.h"

#define INSERTION_LIMIT 32

static void
insertion_sort(uint64_t *words, size_t count)
{
	for (size_t i = 1; i < count; i++)
	{
		uint64_t word = words[i];
		size_t j = i;

		for (; j > 0 && WORD_KEY(words[j - 1]) > WORD_KEY(word); j--)
			words[j] = words[j - 1];
		words[j] = word;
	}
}

/* A counting sort on the byte at a shift. */
static void
sort_by_byte(const uint64_t *from, uint64_t *to, size_t count, int shift)
{
	uint32_t cursors[256] = {0};
	uint32_t position = 0;

	for (size_t i = 0; i < count; i++)
		cursors[(uint8_t) (from[i] >> shift)]++;
	for (int byte = 0; byte < 256; byte++)
	{
		uint32_t entries = cursors[byte];

		cursors[byte] = position;
		position += entries;
	}
	for (size_t i = 0; i < count; i++)
		to[cursors[(uint8_t) (from[i] >> shift)]++] = from[i];
}

void
sort_words(uint64_t *words, uint64_t *scratch, size_t count)
{
	uint64_t *from = words;
	uint64_t varying = 0;

	if (count <= INSERTION_LIMIT)
	{
		insertion_sort(words, count);
		return;
	}

	for (size_t i = 1; i < count; i++)
		varying |= words[i] ^ words[0];
	for (int shift = 32; shift < 64; shift += 8)
	{
		uint64_t *to = from == words ? scratch : words;

		if ((uint8_t) (varying >> shift) == 0)
			continue;
		sort_by_byte(from, to, count, shift);
		from = to;
	}
	if (from != words)
		memcpy(words, from, count * sizeof(uint64_t));
}

uint32_t *
order_by_value(Job *job, const float *values, uint32_t count)
{
	uint32_t *order = NEW(job, uint32_t, count);
	uint64_t *words = NEW(job, uint64_t, 2 * (size_t) count);

	if (job_poll(job) != JOB_OK)
		return NULL;
	for (uint32_t i = 0; i < count; i++)
		words[i] = SORT_WORD(~float_key(values[i]), i);
	sort_words(words, words + count, count);
	for (uint32_t i = 0; i < count; i++)
		order[i] = WORD_INDEX(words[i]);
	job_free(job, words);
	return order;
}

float
quantile(Job *job, const float *values, size_t count, double fraction)
{
	size_t size = SAMPLE_SIZE(count);
	uint64_t *words = NEW(job, uint64_t, 2 * size);
	uint32_t chosen;

	if (words == NULL || count == 0)
		return 0;
	for (size_t k = 0; k < size; k++)
		words[k] = SORT_WORD(float_key(values[SAMPLE_POSITION(k, count)]), k);
	sort_words(words, words + size, size);
	chosen = WORD_INDEX(words[(size_t) (fraction * (double) (size - 1))]);
	job_free(job, words);
	return values[SAMPLE_POSITION(chosen, count)];
}
