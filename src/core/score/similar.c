/*
 * similar.c
 *		How alike two items are, and the items most like one.
 *
 * An item is compared by the best that the model knows of it: its item-item
 * weights, or else the cosine of its factors, or else of its content.  A list of
 * similar items is then ranked as a user's would be, for a user who has that one
 * item, under an estimator of that one term.
 */
#include "core/score/rank.h"

#include "core/kernels/basic.h"
#include "core/score/forms.h"

typedef enum Likeness
{
	BY_NOTHING,
	BY_WEIGHTS,
	BY_FACTORS,
	BY_CONTENT
} Likeness;

const Neighbours *
model_item_weights(const Model *model)
{
	if (model->ranker.neighbours.weights.starts != NULL)
		return &model->ranker.neighbours;
	return model->predictor.neighbours.weights.starts != NULL ? &model->predictor.neighbours : NULL;
}

const Estimator *
model_factored(const Model *model)
{
	if (model->ranker.factors.fold_in != FOLD_IN_NONE)
		return &model->ranker;
	return model->predictor.factors.fold_in != FOLD_IN_NONE ? &model->predictor : NULL;
}

static Row
content_of(const Model *model, uint32_t item, Row vector)
{
	if (!content_present(&model->content))
		return (Row){0};
	return item != NO_INDEX ? matrix_row(&model->content.vectors, item) : vector;
}

static Likeness
likeness_of(const Model *model, uint32_t item, Row vector)
{
	if (item != NO_INDEX && model->item_users[item] > 0)
	{
		const Neighbours *neighbours = model_item_weights(model);
		const Estimator *factored = model_factored(model);

		if (neighbours != NULL && matrix_row(&neighbours->weights, item).count > 0)
			return BY_WEIGHTS;
		if (factored != NULL && factored->factors.norms[item] >= FLT_MIN)
			return BY_FACTORS;
	}
	return content_of(model, item, vector).count > 0 ? BY_CONTENT : BY_NOTHING;
}

/* The stand-in for a user who has the one item. */
typedef struct Probe
{
	Likeness likeness;
	Estimator estimator;
	Profile profile;
	float vector[MAX_FACTORS];
} Probe;

static void
probe_init(Probe *probe, const Model *model, uint32_t *item, Row vector)
{
	probe->likeness = likeness_of(model, *item, vector);
	probe->estimator = model->fallback;
	probe->estimator.prior_weight = 0;
	probe->estimator.content_weight = 1;
	probe->estimator.cold_weight = 1;
	probe->profile = (Profile){
		.estimator = &probe->estimator,
		.count = *item != NO_INDEX,
		.items = item,
	};
	if (probe->likeness == BY_FACTORS)
	{
		const Factors *factors = &model_factored(model)->factors;
		const float *own = factors_vector(factors, *item);
		float scale = 1 / factors->norms[*item];

		for (size_t i = 0; i < PADDED(factors->rank); i++)
			probe->vector[i] = own[i] * scale;
		probe->estimator.factors = *factors;
		probe->profile.vector = probe->vector;
		probe->profile.by_cosine = true;
	}
}

uint32_t
rank_similar(Scorer *scorer, uint32_t item, Row vector, const Request *request, Ranked *list)
{
	const Model *model = scorer->model;
	Accumulator *accumulator = scorer_accumulator(scorer);
	Request others = *request;
	Probe probe;

	if (accumulator == NULL)
		return 0;
	probe_init(&probe, model, &item, vector);
	if (probe.likeness == BY_WEIGHTS)
	{
		Row row = matrix_row(&model_item_weights(model)->weights, item);

		for (uint32_t k = 0; k < row.count; k++)
			accumulate_neighbour(accumulator, row.columns[k], row.values[k]);
	}
	if (probe.likeness == BY_CONTENT)
		content_accumulate_vector(scorer, content_of(model, item, vector), accumulator);

	others.include_seen = false;
	return rank_accumulated(scorer, &probe.profile, &others, list);
}

double
new_item_similarity(Scorer *scorer, uint32_t item, Row vector, uint32_t other, Row other_vector)
{
	const Model *model = scorer->model;
	float weight = 0;
	Probe probe;
	Terms terms;

	probe_init(&probe, model, &item, vector);
	if (probe.likeness == BY_CONTENT || other == NO_INDEX)
		return content_cosine(content_of(model, item, vector),
							  content_of(model, other, other_vector));
	if (probe.likeness == BY_WEIGHTS)
	{
		Row row = matrix_row(&model_item_weights(model)->weights, item);
		int64_t k = row_find(row, other);

		weight = k >= 0 ? row.values[k] : 0;
	}
	terms = formula_terms(model, &probe.profile, other, weight, 0);
	return terms_ranked(model, &probe.profile, other, &terms).score;
}

double
item_similarity(Scorer *scorer, uint32_t item, uint32_t other)
{
	return new_item_similarity(scorer, item, (Row){0}, other, (Row){0});
}

int64_t
item_support(const Model *model, uint32_t item, uint32_t other)
{
	const Neighbours *neighbours = model_item_weights(model);
	int64_t k;

	if (neighbours == NULL || neighbours->supports == NULL || item == NO_INDEX || other == NO_INDEX)
		return -1;
	k = row_find(matrix_row(&neighbours->weights, item), other);
	return k < 0 ? -1 : (int64_t) neighbours->supports[neighbours->weights.starts[item] + k];
}
