/*
 * formula.c
 *		The score of one item: the formula of model.h.
 *
 * Lists, predictions and explanations all come through formula_terms, so they
 * agree to the last bit.
 */
#include "core/score/formula.h"

#include <math.h>

#include "core/kernels/basic.h"
#include "core/score/dislikes.h"
#include "core/score/forms.h"

/*
 * The popularity that steadies a short history lifts all the leading items, and
 * the history then chooses among them.  So only this share of it counts as basis.
 */
#define STEADYING_SHARE 0.25

double
link_apply(const Model *model, const Link *link, double sum)
{
	/* Only a crafted model overflows; its scores are still numbers. */
	if (!isfinite(sum))
		sum = 0;
	if (link->kind == LINK_CLAMP)
		return MIN(MAX(sum, model->baseline.least), model->baseline.greatest);
	if (link->kind == LINK_LOGISTIC)
		return 1 / (1 + exp(-(link->slope * sum + link->intercept)));
	return sum;
}

double
link_invert(const Model *model, const Link *link, double score)
{
	if (link->kind == LINK_CLAMP)
		return score > model->baseline.least ? score : -INFINITY;
	if (link->kind == LINK_LOGISTIC)
	{
		/* Near 1, many sums round to one probability. */
		score *= 1 - 1e-12;
		return score > 0 ? (log(score / (1 - score)) - link->intercept) / link->slope : -INFINITY;
	}
	return score;
}

float
content_weight(const Model *model, const Profile *profile, uint32_t item)
{
	if (!content_present(&model->content))
		return 0;
	return item_is_cold(model, item) ? profile->cold_weight : profile->content_weight;
}

Terms
formula_terms(const Model *model, const Profile *profile, uint32_t item, float neighbours,
			  float content)
{
	const Estimator *estimator = profile->estimator;
	const Factors *factors = &estimator->factors;
	Terms terms = {
		.prior = profile->offset + (double) profile->prior_weight * estimator->prior[item],
		.personal = neighbours,
	};

	if (profile->vector != NULL)
	{
		double dot = basic_kernels()->dot(profile->vector, factors_vector(factors, item),
										  PADDED(factors->rank));

		if (profile->by_cosine)
			dot = factors->norms[item] > 0 ?
					  dot / factors->norms[item] *
						  evidence_shrink(&model->evidence, model->item_users[item]) :
					  0;
		terms.personal += dot;
	}
	if (estimator->trend != NULL && terms.personal > 0)
		terms.trend = (estimator->trend[item] - 1.0) * terms.personal;
	if (content != 0)
		terms.content = (double) content * content_weight(model, profile, item);
	if (profile->twins != NULL && disliked_twin(profile, item) != NO_INDEX)
		terms.twin = -MAX((terms.personal + terms.trend) + terms.content, 0);
	if (estimator->repeat_weight > 0)
	{
		int64_t k = profile_find(profile, item);

		if (k >= 0)
			terms.repeat = (double) estimator->repeat_weight * profile->repeats[k];
	}
	return terms;
}

Terms
item_terms(Scorer *scorer, const Profile *profile, uint32_t item)
{
	const Estimator *estimator = profile->estimator;
	float neighbours = 0;
	float content = 0;

	if (estimator->neighbours.form != NEIGHBOURS_NONE)
		neighbours = neighbours_score(scorer, profile, item);
	if (content_weight(scorer->model, profile, item) > 0)
		content = content_score(scorer, profile, item);
	return formula_terms(scorer->model, profile, item, neighbours, content);
}

double
terms_sum(const Terms *terms)
{
	return terms->prior + (terms->personal + terms->trend) + terms->content + terms->twin +
		   terms->repeat;
}

/*
 * Under a ranker, the largest term placed the item.  A predictor's prior is
 * always the largest, so there it counts only where nothing else does.
 */
static Basis
terms_basis(const Model *model, const Profile *profile, uint32_t item, const Terms *terms)
{
	double personal = fabs(terms->personal + terms->trend) + terms->repeat;
	double content = fabs(terms->content);
	double popular = profile->estimator == &model->predictor ? 0 : terms->prior;

	if (terms->twin < 0)
		return BASIS_POPULAR;
	if (item == NO_INDEX || model->item_users[item] == 0)
	{
		if (terms->repeat > 0)
			return BASIS_PERSONAL;
		return personal + content > 0 ? BASIS_CONTENT : BASIS_NEW;
	}
	popular -= (1 - STEADYING_SHARE) * (profile->prior_weight - profile->estimator->prior_weight) *
			   profile->estimator->prior[item];
	if (MAX(personal, content) <= popular)
		return BASIS_POPULAR;
	return personal >= content ? BASIS_PERSONAL : BASIS_CONTENT;
}

Ranked
terms_ranked(const Model *model, const Profile *profile, uint32_t item, const Terms *terms)
{
	return (Ranked){link_apply(model, &profile->estimator->link, terms_sum(terms)), item,
					terms_basis(model, profile, item, terms)};
}

Ranked
score_item(Scorer *scorer, const Profile *profile, uint32_t item)
{
	Terms terms = item_terms(scorer, profile, item);

	return terms_ranked(scorer->model, profile, item, &terms);
}

/* A predictor may give cold items vectors instead of a weight, but it has none for a new one. */
float
new_item_weight(const Model *model, const Profile *profile)
{
	if (!content_present(&model->content))
		return 0;
	if (profile->estimator == &model->predictor && profile->cold_weight == 0)
		return model->baseline.deviation;
	return profile->cold_weight;
}

Terms
new_item_terms(Scorer *scorer, const Profile *profile, Row vector)
{
	const Model *model = scorer->model;
	double weight = new_item_weight(model, profile);
	Terms terms = {0};

	if (profile->estimator == &model->predictor)
		terms.prior = model->baseline.mean + profile_bias(model, profile);
	if (weight > 0)
		terms.content = weight * content_score_vector(scorer, profile, vector);
	return terms;
}

Ranked
score_new_item(Scorer *scorer, const Profile *profile, Row vector)
{
	Terms terms = new_item_terms(scorer, profile, vector);

	return terms_ranked(scorer->model, profile, NO_INDEX, &terms);
}

double
predict_item(Scorer *scorer, const Profile *profile, uint32_t item, Row vector)
{
	const Model *model = scorer->model;

	if (model->feedback != FEEDBACK_EVENTS && !profile->personal)
		return link_apply(model, &(Link){.kind = LINK_CLAMP},
						  item != NO_INDEX ? model->baseline.item_means[item] :
											 model->baseline.mean);
	if (item == NO_INDEX)
		return score_new_item(scorer, profile, vector).score;
	return score_item(scorer, profile, item).score;
}

const char *
basis_name(Basis basis)
{
	static const char *const names[] = {"personal", "content", "popular", "new"};

	return names[basis];
}
