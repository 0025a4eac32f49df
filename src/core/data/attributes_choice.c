/*
 * attributes_choice.c
 *		Chooses the values that a model keeps, and the knots of its quantities.
 */
#include <math.h>

#include "core/base/sort.h"
#include "core/data/attributes.h"

/* The coarsest rounding of a number, to no less than one digit, that stays from low to high. */
static float
round_within(float number, float low, float high)
{
	int magnitude = number != 0 ? (int) floor(log10(fabs((double) number))) : 0;

	for (int exponent = magnitude; exponent >= magnitude - FLT_DIG; exponent--)
	{
		double unit = pow(10, exponent);
		float rounded = (float) (round(number / unit) * unit) + 0.0F;

		if (rounded >= low && rounded <= high)
			return rounded;
	}
	return number;
}

/*
 * The users are cut into equal groups by their amounts, and each group's median gives a knot.
 * That is somebody's own amount, so it is rounded as far as the users around them allow.
 */
static uint32_t
place_knots(const float *amounts, const uint32_t *falling, uint32_t count, float *knots)
{
	uint32_t n_groups = MIN(count / LEAST_SHARERS, MAX_KNOTS);
	uint32_t n_knots = 0;

	for (uint32_t group = n_groups; group-- > 0;)
	{
		const uint32_t *median = falling + (2 * group + 1) * (uint64_t) count / (2UL * n_groups);

		knots[n_knots] = round_within(amounts[*median], amounts[median[LEAST_SHARERS / 2 - 1]],
									  amounts[median[-LEAST_SHARERS / 2]]);
		n_knots += n_knots == 0 || knots[n_knots] > knots[n_knots - 1];
	}
	return n_knots;
}

static void
choose_knots(Job *job, const Matrix *facts, Attributes *attributes)
{
	uint32_t n_quantities = attributes->quantities.count;
	float *amounts = NEW(job, float, facts->n_rows);
	uint32_t *first = attributes->first_knots = NEW_ZERO(job, uint32_t, n_quantities + 1);

	attributes->knots = NEW_ROWS(job, float, n_quantities, MAX_KNOTS);
	for (uint32_t q = 0; q < n_quantities && job_poll(job) == JOB_OK; q++)
	{
		uint32_t count = 0;
		uint32_t *falling;

		for (uint64_t k = 0; k < matrix_entries(facts) && !job_stops_at(job, k); k++)
			if (facts->columns[k] == attributes->values.count + q)
				amounts[count++] = facts->values[k];
		falling = order_by_value(job, amounts, count);
		if (!job_failed(job))
			first[q + 1] =
				first[q] + place_knots(amounts, falling, count, attributes->knots + first[q]);
		job_free(job, falling);
	}
	job_free(job, amounts);
}

/* A byte for each value: whether it is among the so many commonest, and common enough. */
static uint8_t *
choose_values(Job *job, const Matrix *facts, uint32_t n_values, uint32_t most)
{
	uint32_t *sharers = matrix_column_counts(job, facts);
	float *counts = NEW(job, float, n_values);
	uint8_t *keep = NEW_ZERO(job, uint8_t, n_values);
	uint32_t *commonest;

	if (job_failed(job))
		return NULL;
	for (uint32_t value = 0; value < n_values; value++)
		counts[value] = (float) sharers[value];
	commonest = order_by_value(job, counts, n_values);
	for (uint32_t k = 0; k < MIN(n_values, most) && !job_failed(job); k++)
		keep[commonest[k]] = sharers[commonest[k]] >= LEAST_SHARERS;

	job_free(job, sharers);
	job_free(job, counts);
	job_free(job, commonest);
	return keep;
}

uint32_t *
attributes_choose(Job *job, const Matrix *facts, Attributes *attributes)
{
	uint32_t n_values = attributes->values.count;
	uint32_t *numbers = NEW(job, uint32_t, n_values);
	uint32_t n_knots;
	uint8_t *keep;

	ASSERT(attributes->quantities.count <= MAX_QUANTITIES);
	choose_knots(job, facts, attributes);
	if (job_failed(job))
		return NULL;
	n_knots = attributes->first_knots[attributes->quantities.count];
	keep = choose_values(job, facts, n_values, MAX_ATTRIBUTES - n_knots);
	if (job_failed(job))
		return NULL;

	for (uint32_t value = 0, count = 0; value < n_values; value++)
		numbers[value] = keep[value] != 0 ? count++ : NO_INDEX;
	ids_keep(&attributes->values, keep);
	attributes->n_columns = attributes->values.count + n_knots;
	job_free(job, keep);
	return numbers;
}
