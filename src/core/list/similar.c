/*
 * similar.c
 *		How alike two items are, and the items most like one.
 *
 * An item's behaviour is its item-item weights, or else the cosine of its factors.
 * Until it has enough users, the cosine of its description has a share too:
 *
 *		trust * behaviour + (1 - trust) * scale * content
 *
 * The scale is the item's largest weight, or 1 for factors.  A list of similar
 * items is then ranked as a user's would be, for a user who has that one item,
 * with those terms and no prior.
 */
#include "core/list/stages.h"
#include "core/score/newcomer.h"

static Row
weights_of(const Model *model, uint32_t item)
{
	const ItemWeights *similar = model_item_weights(model);

	return similar != NULL ? matrix_row(&similar->weights, item) : (Row){0};
}

float
similarity_scale(const Model *model, uint32_t item)
{
	Row weights = weights_of(model, item);
	float largest = 0;

	for (uint32_t k = 0; k < weights.count; k++)
		largest = MAX(largest, weights.values[k]);
	return largest > 0 ? largest : 1;
}

/* The factors by which the item is compared, or NULL. */
static const Factors *
factors_of(const Model *model, uint32_t item)
{
	const Estimator *factored = model_factored(model);

	if (factored == NULL || estimator_factors(factored)->norms[item] < FLT_MIN ||
		model->evidence.min_support > 1)
		return NULL;
	return estimator_factors(factored);
}

/* The stand-in for a user who has the one item. */
typedef struct Probe
{
	Row weights;
	Row content; /* empty if it has no share */
	float trust;
	uint32_t item;
	Profile profile;
	float vector[MAX_FACTORS];
} Probe;

static void
probe_init(Probe *probe, const Scorer *scorer, uint32_t item)
{
	const Model *model = scorer->model;
	bool warm = !item_is_cold(model, item);
	const Factors *factors;

	probe->weights = warm ? weights_of(model, item) : (Row){0};
	factors = warm && probe->weights.count == 0 ? factors_of(model, item) : NULL;
	probe->item = item;
	probe->content = item_description(scorer, item).vector;
	if (probe->weights.count == 0 && factors == NULL)
		probe->trust = 0;
	else if (probe->content.count == 0)
		probe->trust = 1;
	else
		probe->trust = evidence_trust(&model->evidence, model->item_users[item]);

	probe->profile = (Profile){
		.estimator = &model->fallback,
		.count = model_has_item(model, item),
		.items = &probe->item,
	};
	if (probe->trust == 1)
		probe->content = (Row){0};
	else
		probe->profile.content_weight = probe->profile.cold_weight =
			(1 - probe->trust) * (warm ? similarity_scale(model, item) : 1);
	if (factors != NULL)
	{
		const float *own = factors_vector(factors, item);
		float scale = probe->trust / factors->norms[item];

		for (size_t i = 0; i < PADDED(factors->rank); i++)
			probe->vector[i] = own[i] * scale;
		probe->profile.folded[0].form = &factors_scorer;
		probe->profile.factors = factors;
		probe->profile.vector = probe->vector;
		probe->profile.by_cosine = true;
	}
}

uint32_t
rank_similar(Scorer *scorer, const Request *request, Ranked *list)
{
	Accumulator *accumulator = &scorer->accumulator;
	Request others = *request;
	Probe probe;

	probe_init(&probe, scorer, *request->like);
	for (uint32_t k = 0; k < probe.weights.count; k++)
		accumulate_neighbour(accumulator, probe.weights.columns[k],
							 probe.trust * probe.weights.values[k]);
	content_accumulate_vector(scorer, probe.content, accumulator);

	others.include_seen = false;
	return rank_proposed(scorer, &probe.profile, &others, list);
}

double
item_similarity(Scorer *scorer, uint32_t item, uint32_t other)
{
	const Model *model = scorer->model;
	Row other_content = item_description(scorer, other).vector;
	Addends addends = {0};
	Probe probe;
	Terms terms;
	int64_t k;

	probe_init(&probe, scorer, item);

	/* A newcomer has nothing but its description to be compared by. */
	if (!model_has_item(model, other))
		return (probe.trust < 1 ? probe.profile.content_weight : 1.0) *
			   content_cosine(item_description(scorer, item).vector, other_content);
	k = probe.weights.count > 0 ? row_find(probe.weights, other) : -1;
	addends.neighbours = k >= 0 ? probe.trust * probe.weights.values[k] : 0;
	addends.content = content_cosine(probe.content, other_content);
	signals_score(scorer, &probe.profile, other, true, &addends);
	terms = formula_terms(model, &probe.profile, other, &addends);
	return terms_ranked(model, &probe.profile, other, &terms).score;
}

static int64_t
count_common(Row a, Row b)
{
	int64_t count = 0;

	for (uint32_t i = 0, j = 0; i < a.count && j < b.count;)
	{
		uint32_t left = a.columns[i];
		uint32_t right = b.columns[j];

		count += left == right;
		i += left <= right;
		j += right <= left;
	}
	return count;
}

static int64_t
stored_support(const ItemWeights *similar, uint32_t item, uint32_t other)
{
	int64_t k = row_find(matrix_row(&similar->weights, item), other);

	return k < 0 ? -1 : (int64_t) similar->supports[similar->weights.starts[item] + k];
}

int64_t
item_support(const Model *model, uint32_t item, uint32_t other)
{
	const ItemWeights *similar = model_item_weights(model);
	uint32_t fewer;
	int64_t support;

	if (!model_has_item(model, item) || !model_has_item(model, other))
		return -1;
	fewer = MIN(model->item_users[item], model->item_users[other]);
	if (fewer == 0)
		return 0;

	/* The support of an item with one user would tell what else that user has. */
	if (model->owners.starts != NULL && fewer > MAX(model->evidence.cold_users, 1))
		return count_common(matrix_row(&model->owners, item), matrix_row(&model->owners, other));
	if (similar == NULL || similar->supports == NULL)
		return -1;

	/* A weight in either direction has it. */
	support = stored_support(similar, item, other);
	return support >= 0 ? support : stored_support(similar, other, item);
}
