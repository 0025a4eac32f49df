/*
 * explain.c
 *		A score as a sum of reasons.
 */
#include "core/score/explain.h"

#include <math.h>
#include <stdlib.h>

#include "core/score/dislikes.h"
#include "core/score/forms.h"
#include "core/score/formula.h"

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

/* Adds the terms that no form explains, and puts the reasons in order. */
static Status
finish_explanation(const Model *model, const Estimator *estimator, uint32_t item,
				   const Terms *terms, Explanation *explanation)
{
	double score = link_apply(model, &estimator->link, terms_sum(terms));

	explanation_add(explanation, REASON_REPEAT, item, terms->repeat);
	explanation_add(explanation, REASON_TREND, NO_INDEX, terms->trend);
	explanation_add(explanation,
					estimator == &model->predictor ? REASON_BASELINE : REASON_POPULARITY, NO_INDEX,
					terms->prior);
	explanation_add(explanation, REASON_LINK, NO_INDEX, score - terms_sum(terms));
	if (explanation->count > 0)
	{
		merge_reasons(explanation);
		absorb_rounding(explanation, score);
		qsort(explanation->reasons, explanation->count, sizeof(Reason), compare_contributions);
	}
	return explanation->job->status;
}

Status
explain_item(Scorer *scorer, const Profile *profile, uint32_t item, Explanation *explanation)
{
	const Model *model = scorer->model;
	const Estimator *estimator = profile->estimator;
	Terms terms = item_terms(scorer, profile, item);

	*explanation = (Explanation){.job = scorer->job};
	if (profile->vector != NULL)
		factors_explain(scorer, profile, item, explanation);
	if (estimator->neighbours.form != NEIGHBOURS_NONE)
		neighbours_explain(scorer, profile, item, explanation);
	if (terms.content != 0)
		content_explain(scorer, profile, item, content_weight(model, profile, item), explanation);
	explanation_add(explanation, REASON_ITEM, disliked_twin(profile, item), terms.twin);
	return finish_explanation(model, estimator, item, &terms, explanation);
}

Status
explain_new_item(Scorer *scorer, const Profile *profile, Row vector, Explanation *explanation)
{
	const Model *model = scorer->model;
	Terms terms = new_item_terms(scorer, profile, vector);

	*explanation = (Explanation){.job = scorer->job};
	if (terms.content != 0)
		content_explain_vector(scorer, profile, vector, new_item_weight(model, profile),
							   explanation);
	return finish_explanation(model, profile->estimator, NO_INDEX, &terms, explanation);
}

const char *
reason_name(ReasonKind kind)
{
	static const char *const names[] = {"item",		  "term",	  "repeat", "trend",
										"popularity", "baseline", "scale"};

	return names[kind];
}
