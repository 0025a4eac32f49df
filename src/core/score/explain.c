/*
 * explain.c
 *		A score as a sum of reasons.
 */
#include "core/score/explain.h"

#include <math.h>
#include <stdlib.h>

/* The share of the reasons' magnitude that rounding can leave unexplained. */
#define ROUNDING 1e-3

void
explanation_add(Explanation *explanation, ReasonKind kind, uint32_t index, double contribution)
{
	if (contribution == 0 || !isfinite(contribution))
		return;
	if (explanation->count == explanation->capacity)
	{
		uint32_t capacity = 2 * explanation->capacity + 64;
		Reason *reasons =
			job_resize(explanation->job, explanation->reasons, capacity, sizeof(Reason));

		if (reasons == NULL)
			return;
		explanation->reasons = reasons;
		explanation->capacity = capacity;
	}
	explanation->reasons[explanation->count++] = (Reason){kind, index, contribution};
}

static int
compare_subjects(const void *a, const void *b)
{
	const Reason *left = a;
	const Reason *right = b;

	if (left->kind != right->kind)
		return left->kind < right->kind ? -1 : 1;
	return (left->index > right->index) - (left->index < right->index);
}

static int
compare_contributions(const void *a, const void *b)
{
	double left = ((const Reason *) a)->contribution;
	double right = ((const Reason *) b)->contribution;

	return left != right ? (left < right) - (left > right) : compare_subjects(a, b);
}

static void
merge_reasons(Explanation *explanation)
{
	Reason *reasons = explanation->reasons;
	uint32_t count = 0;

	qsort(reasons, explanation->count, sizeof(Reason), compare_subjects);
	for (uint32_t k = 0; k < explanation->count; k++)
		if (count > 0 && compare_subjects(&reasons[count - 1], &reasons[k]) == 0)
			reasons[count - 1].contribution += reasons[k].contribution;
		else
			reasons[count++] = reasons[k];
	explanation->count = count;
}

/* The forms compute in floats; the largest reason takes up their rounding. */
static void
absorb_rounding(Explanation *explanation, double score)
{
	Reason *largest = explanation->reasons;
	double magnitude = 0;

	for (uint32_t k = 0; k < explanation->count; k++)
	{
		Reason *reason = &explanation->reasons[k];

		score -= reason->contribution;
		magnitude += fabs(reason->contribution);
		if (fabs(reason->contribution) > fabs(largest->contribution))
			largest = reason;
	}
	if (fabs(score) <= ROUNDING * magnitude)
		largest->contribution += score;
}

Status
explanation_finish(Explanation *explanation, double score)
{
	if (explanation->count > 0)
	{
		merge_reasons(explanation);
		absorb_rounding(explanation, score);
		qsort(explanation->reasons, explanation->count, sizeof(Reason), compare_contributions);
	}
	return explanation->job->status;
}

const char *
reason_name(ReasonKind kind)
{
	static const char *const names[] = {"item",		  "term",	  "attribute", "repeat", "trend",
										"popularity", "baseline", "scale",	   "boost"};

	return names[kind];
}
