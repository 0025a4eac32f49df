/*
 * model.h
 *		A trained model, as trainers fill it and scorers read it.
 *
 * A model has up to two estimators: the ranker, whose prior is popularity, and
 * for ratings and likes the predictor, whose prior is each item's expected
 * rating.  Lists come from the ranker if there is one; predictions from the
 * predictor if there is one.
 *
 * Fields marked as derived only speed up scoring.  model_prepare makes them,
 * and they are never stored.
 */
#ifndef RECSYS_MODEL_H
#define RECSYS_MODEL_H

#include "core/data/attributes.h"
#include "core/data/kinds.h"
#include "core/data/weighting.h"
#include "core/model/affinities.h"
#include "core/model/analogues.h"
#include "core/model/content.h"
#include "core/model/conversions.h"
#include "core/model/estimator.h"
#include "core/model/evidence.h"
#include "core/model/second_stage.h"

/* These numbers are stored in models. */
typedef enum AlgorithmId
{
	ALGORITHM_AUTO = 0,
	ALGORITHM_POPULAR = 1,
	ALGORITHM_ALS = 2,
	ALGORITHM_BAYESIAN_MF = 3,
	ALGORITHM_GRADIENT_DESCENT = 4,
	ALGORITHM_PURE_SVD = 5,
	ALGORITHM_ITEM_KNN = 6,
	ALGORITHM_USER_KNN = 7,
	ALGORITHM_EASE = 8,
	ALGORITHM_CONTENT = 9,
	ALGORITHM_CONTENT_REGRESSION = 10,
	N_ALGORITHMS
} AlgorithmId;

/*
 * Ratings and likes: mean + item bias + user bias, where
 *
 *		user bias = sum (r_i - item_means[i]) / (count + user_shrinkage)
 */
typedef struct Baseline
{
	float low; /* the scale of the ratings */
	float high;
	float mean;
	float deviation; /* their standard deviation, or 1 if that is 0 */
	float user_shrinkage;
	float *item_means; /* the prediction for an unknown user */

	/* Derived: the scale into which predictions are clamped. */
	double least;
	double greatest;
} Baseline;

struct Model
{
	uint32_t feedback;	/* a Feedback */
	uint32_t algorithm; /* an AlgorithmId */
	uint32_t user_kind; /* an IdKind */
	uint32_t n_users;	/* that had a pair in training */
	int64_t n_pairs;
	uint32_t settings_length;
	char *settings; /* a JSON object, only for display; not terminated */

	Ids items;
	uint32_t *item_users; /* pairs per item */
	float *popularity;	  /* from 0 to 1 */
	Weighting weighting;
	Baseline baseline;
	Estimator ranker;
	Estimator predictor;
	Estimator rises; /* a prior alone: each item's rise, or 0 if it is not rising */
	Content content;
	Analogues analogues;
	ItemEvidence evidence;
	ShortHistory short_history;
	Dislikes dislikes;
	SecondStage second_stage;

	/* The kinds of event and the users' attributes, and what was learnt of each. */
	Kinds kinds;
	Conversions conversions;
	Attributes attributes;
	Affinities affinities;

	/* Stored history; history.starts is NULL without it. */
	Ids users;
	Log history;

	/* Derived: items by falling popularity, then id; and each one's place. */
	uint32_t *by_popularity;
	uint32_t *ties;
	Matrix owners;		/* each item's users in the stored history; see model_index_owners */
	Estimator fallback; /* popularity alone, for a user of whom nothing is known */
};

/* Makes the derived fields.  Scorers need them. */
extern Status model_prepare(Job *job, Model *model);

/* Lets a model that has a stored history and no item weights count supports when asked. */
extern Status model_index_owners(Job *job, Model *model);

/* The parts of model_prepare which are not in an image. */
extern void model_set_fallback(Model *model);
extern void baseline_set_scale(Baseline *baseline);

/* The item-item weights that similar items come from, or NULL. */
extern const ItemWeights *model_item_weights(const Model *model);

/* The estimator whose factors describe the items, or NULL. */
extern const Estimator *model_factored(const Model *model);

/* NULL unless its lists aim at the next event. */
static inline const Order *
model_order(const Model *model)
{
	const Signal *signal = estimator_find(&model->ranker, FORM_ORDER);

	return signal != NULL ? &signal->order : NULL;
}

static inline bool
model_has_second_stage(const Model *model)
{
	return model->second_stage.traits != NULL;
}

static inline bool
model_has_rises(const Model *model)
{
	return model->rises.prior != NULL;
}

/* Whether the model has learnt from which items share users, and so weighs their evidence. */
static inline bool
model_links_items(const Model *model)
{
	return model->evidence.known_users > 0;
}

/* False for a newcomer, and for NO_INDEX. */
static inline bool
model_has_item(const Model *model, uint32_t item)
{
	return item < model->items.count;
}

/* Whether the model knows the item by its description and popularity alone. */
static inline bool
item_is_cold(const Model *model, uint32_t item)
{
	return !model_has_item(model, item) || model->item_users[item] <= model->evidence.cold_users;
}

/* The same, if min_users asks that a stored history be silent on such items. */
static inline bool
item_is_withheld(const Model *model, uint32_t item)
{
	return model->evidence.cold_users > 0 && item_is_cold(model, item);
}

/*
 * The rating that is neither for nor against an item: the middle of the scale.  The
 * mean takes its place if that is lower, so that a stray high rating cannot turn
 * all others into dislikes.
 */
static inline float
model_indifference(const Model *model)
{
	const Baseline *baseline = &model->baseline;

	if (model->feedback == FEEDBACK_LIKES)
		return 0.5F;
	return MIN((baseline->low + baseline->high) / 2, baseline->mean);
}

static inline const Estimator *
model_ranker(const Model *model)
{
	return model->ranker.prior != NULL ? &model->ranker : &model->predictor;
}

static inline const Estimator *
model_predictor(const Model *model)
{
	return model->predictor.prior != NULL ? &model->predictor : &model->ranker;
}

#endif
