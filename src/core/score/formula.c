/*
 * formula.c
 *		The score of one item: the formula of estimator.h.
 *
 * Lists, predictions and explanations all come through formula_terms, so they
 * agree to the last bit.
 */
#include "core/score/formula.h"

#include <math.h>

#include "core/score/analogues.h"
#include "core/score/dislikes.h"
#include "core/score/stand_ins.h"
#include "core/score/newcomer.h"
#include "core/score/second_stage.h"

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

Terms
formula_terms(const Model *model, const Profile *profile, uint32_t item, const Addends *addends)
{
	const Estimator *estimator = profile->estimator;
	Terms terms = {
		.prior = profile->offset + (double) profile->prior_weight * estimator->prior[item],
		.personal = addends->neighbours + addends->factors,
		.repeat = estimator->repeat_weight * addends->repeats,
	};

	if (estimator->multipliers != NULL && terms.personal > 0)
		terms.multiplied = (estimator->multipliers[item] - 1.0) * terms.personal;
	if (addends->content != 0)
		terms.content = (double) addends->content * content_weight(model, profile, item);
	if (profile->twins != NULL && disliked_twin(profile, item) != NO_INDEX)
		terms.twin = -MAX((terms.personal + terms.multiplied) + terms.content, 0);
	return terms;
}

double
terms_sum(const Terms *terms)
{
	return terms->prior + (terms->personal + terms->multiplied) + terms->content + terms->twin +
		   terms->repeat;
}

/*
 * Under a ranker, the largest term placed the item.  A predictor's prior is
 * always the largest, so there it counts only where nothing else does.
 */
static Basis
terms_basis(const Model *model, const Profile *profile, uint32_t item, const Terms *terms)
{
	double personal = fabs(terms->personal + terms->multiplied) + terms->repeat;
	double content = fabs(terms->content);
	double popular = profile->estimator == &model->predictor ? 0 : terms->prior;

	/* All that p can hold for a cold item, or under the algorithm content, is its likeness. */
	if (profile->personal && analogues_present(&model->analogues) &&
		(item_is_cold(model, item) || model->algorithm == ALGORITHM_CONTENT))
	{
		content += personal - terms->repeat;
		personal = terms->repeat;
	}
	if (terms->twin < 0)
		return BASIS_POPULAR;
	if (!model_has_item(model, item) || model->item_users[item] == 0)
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

/* A predictor may give cold items vectors instead of a weight, but it has none for a new one. */
static float
new_item_weight(const Model *model, const Profile *profile)
{
	if (!content_present(&model->content))
		return 0;
	if (profile->estimator == &model->predictor && profile->cold_weight == 0)
		return model->baseline.deviation;
	return profile->cold_weight;
}

/* The terms of newcomers, for whom only descriptions speak. */
static void
newcomer_terms(Scorer *scorer, const Profile *profile, const uint32_t *items, uint32_t count,
			   Terms *terms)
{
	const Model *model = scorer->model;
	double weight = new_item_weight(model, profile);
	double prior = profile->estimator == &model->predictor ?
					   model->baseline.mean + profile_bias(model, profile) :
					   0;
	float cosines[NEWCOMERS_PER_BATCH] = {0};
	float likenesses[NEWCOMERS_PER_BATCH];

	if (weight > 0)
		content_add_cosines(scorer, content_taste(scorer, profile), items, count, cosines, 1);
	analogues_score_newcomers(scorer, profile, items, count, likenesses);
	for (uint32_t k = 0; k < count; k++)
		terms[k] =
			(Terms){.prior = prior, .personal = likenesses[k], .content = weight * cosines[k]};
}

void
formula_newcomers(Scorer *scorer, const Profile *profile, const uint32_t *items, uint32_t count,
				  Ranked *ranked)
{
	for (uint32_t first = 0; first < count; first += NEWCOMERS_PER_BATCH)
	{
		uint32_t size = MIN(count - first, NEWCOMERS_PER_BATCH);
		Terms terms[NEWCOMERS_PER_BATCH];

		newcomer_terms(scorer, profile, items + first, size, terms);
		for (uint32_t k = 0; k < size; k++)
			ranked[first + k] = terms_ranked(scorer->model, profile, items[first + k], &terms[k]);
	}
}

static Terms
item_terms(Scorer *scorer, const Profile *profile, uint32_t item)
{
	Addends addends = {0};
	Terms terms;

	if (!model_has_item(scorer->model, item))
	{
		newcomer_terms(scorer, profile, &item, 1, &terms);
		return terms;
	}
	signals_score(scorer, profile, item, false, &addends);
	return formula_terms(scorer->model, profile, item, &addends);
}

Ranked
formula_item(Scorer *scorer, const Profile *profile, uint32_t item)
{
	Terms terms = item_terms(scorer, profile, item);

	return terms_ranked(scorer->model, profile, item, &terms);
}

double
score_item(Scorer *scorer, const Profile *profile, uint32_t item)
{
	const Model *model = scorer->model;
	double score;

	if (!network_has_say(&model->second_stage.network, profile))
		return formula_item(scorer, profile, item).score;
	second_stage_scores(scorer, profile, &model->second_stage.network, &item, 1, &score);
	return score;
}

double
predict_item(Scorer *scorer, const Profile *profile, uint32_t item)
{
	const Model *model = scorer->model;

	if (model->feedback != FEEDBACK_EVENTS && !profile->personal)
		return link_apply(model, &(Link){.kind = LINK_CLAMP},
						  model_has_item(model, item) ? model->baseline.item_means[item] :
														model->baseline.mean);
	return score_item(scorer, profile, item);
}

static Status
explain_formula(Scorer *scorer, const Profile *profile, uint32_t item, Explanation *explanation)
{
	const Model *model = scorer->model;
	bool is_new = !model_has_item(model, item);
	Terms terms = item_terms(scorer, profile, item);
	double score = link_apply(model, &profile->estimator->link, terms_sum(&terms));

	if (is_new && terms.content != 0)
		content_explain_item(scorer, profile, item, new_item_weight(model, profile), explanation);
	for (const Folded *folded = profile->folded; folded->form != NULL; folded++)
		if (!is_new || folded->form == &analogues_scorer)
			folded->form->explain(scorer, profile, folded, item, explanation);
	explanation_add(explanation, REASON_ITEM, disliked_twin(profile, item), terms.twin);
	explanation_add(explanation, REASON_TREND, NO_INDEX, terms.multiplied);
	explanation_add(explanation,
					profile->estimator == &model->predictor ? REASON_BASELINE : REASON_POPULARITY,
					NO_INDEX, terms.prior);
	explanation_add(explanation, REASON_LINK, NO_INDEX, score - terms_sum(&terms));
	return explanation_finish(explanation, score);
}

Status
explain_item(Scorer *scorer, const Profile *profile, uint32_t item, Explanation *explanation)
{
	*explanation = (Explanation){.job = scorer->job};
	if (network_has_say(&scorer->model->second_stage.network, profile))
		second_stage_explain(scorer, profile, item, explanation);
	else
		explain_formula(scorer, profile, item, explanation);
	return stand_ins_explain(profile, explanation);
}

const char *
basis_name(Basis basis)
{
	static const char *const names[] = {"personal", "content", "popular", "new", "explore"};

	return names[basis];
}
