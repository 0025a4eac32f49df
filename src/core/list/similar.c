/*
 * similar.c
 *		How alike two items are, and the items most like one.
 *
 * An item's behaviour is its item-item weights, or else the cosine of its factors.
 * Until it has enough users, the resemblance of descriptions has a share too:
 *
 *		trust * behaviour + (1 - trust) * scale * resemblance
 *
 * The scale is the item's largest weight, or 1 for factors.  A new item has no behaviour, so
 * that of its analogues stands in.  A list of similar
 * items is then ranked as a user's would be, for a user who has that one item,
 * with those terms and no prior.
 */
#include <math.h>
#include <string.h>

#include "core/list/stages.h"
#include "core/kernels/basic.h"
#include "core/score/analogues.h"
#include "core/score/resemblance.h"

/* A new item whose analogue has this weight is as like it as its nearest neighbour is. */
#define FULL_WEIGHT 0.3F

/* So many embeddings are all compared, and of more only the likeliest. */
#define MOST_EMBEDDINGS 5000
#define LIKELIEST_EMBEDDINGS 2048

/* Beside those, so are the items whose vectors have at least this cosine. */
#define LEAST_COSINE 0.25F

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
	Description description; /* empty if it has no share */
	float scale;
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
	probe->description = item_description(scorer, item);
	probe->scale = warm ? similarity_scale(model, item) : 1;
	if (probe->weights.count == 0 && factors == NULL)
		probe->trust = 0;
	else if (description_parts(probe->description) == 0)
		probe->trust = 1;
	else
		probe->trust = evidence_trust(&model->evidence, model->item_users[item]);

	probe->profile = (Profile){
		.estimator = &model->fallback,
		.count = model_has_item(model, item),
		.items = &probe->item,
	};
	if (probe->trust == 1)
		probe->description = (Description){0};
	else
		probe->profile.content_weight = probe->profile.cold_weight =
			(1 - probe->trust) * probe->scale /
			(float) MAX(description_parts(probe->description), 1);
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

/* The cosine of the probe's factors with the sum of some analogues', times its trust. */
static float
analogues_cosine(const Probe *probe, Row analogues)
{
	const BasicKernels *kernels = basic_kernels();
	const Factors *factors = probe->profile.factors;
	size_t width = PADDED(factors->rank);
	float sum[MAX_FACTORS] = {0};
	float length;

	kernels->add_rows(sum, factors->vectors, width, analogues.columns, analogues.values,
					  analogues.count);
	length = sqrtf(kernels->dot(sum, sum, width));
	return isnormal(length) ? kernels->dot(probe->vector, sum, width) / length : 0;
}

/* What stands in for a new item's behaviour, if the probe is one of its analogues. */
static float
new_behaviour(const Scorer *scorer, const Probe *probe, uint32_t other)
{
	Row analogues = item_description(scorer, other).analogues;
	int64_t e = probe->trust > 0 && analogues.count > 0 ? row_find(analogues, probe->item) : -1;
	float share =
		e >= 0 ? item_novelty(scorer->model, other) * MIN(analogues.values[e] / FULL_WEIGHT, 1) : 0;

	if (share <= 0 || !item_is_cold(scorer->model, other))
		return 0;
	if (probe->profile.factors == NULL)
		return probe->trust * probe->scale * share;
	return analogues_cosine(probe, analogues) * sqrtf(sqrtf(share));
}

/* Appends the items whose vectors are close, or to which a weight leads, and which are not listed
 * yet. */
static uint32_t
add_touched(Scorer *scorer, uint32_t *items, uint32_t count)
{
	Accumulator *accumulator = &scorer->accumulator;
	float *listed = scorer_by_item(scorer);
	uint32_t end = count;

	if (listed == NULL)
		return count;
	for (uint32_t k = 0; k < count; k++)
		listed[items[k]] = 1;
	accumulator_list_blocks(accumulator);
	for (size_t k = 0; k < (size_t) accumulator->n_touched * ACCUMULATOR_BLOCK &&
					   end < count + LIKELIEST_EMBEDDINGS;
		 k++)
	{
		uint32_t item =
			accumulator->blocks[k / ACCUMULATOR_BLOCK] * ACCUMULATOR_BLOCK + k % ACCUMULATOR_BLOCK;

		if ((accumulator->neighbours[item] != 0 || accumulator->content[item] >= LEAST_COSINE) &&
			listed[item] == 0)
			items[end++] = item;
	}
	for (uint32_t k = 0; k < count; k++)
		listed[items[k]] = 0;
	return end;
}

static uint32_t
count_compared(const Model *model, const Request *request)
{
	uint64_t all = matrix_entries(&model->content.embeddings.members);

	return (uint32_t) (all <= MOST_EMBEDDINGS ?
						   all :
						   MIN(MAX(LIKELIEST_EMBEDDINGS, 4UL * request->count), all));
}

/* Adds the cosines of the embeddings that among names, or else of those that may be near. */
static void
accumulate_embedding(Scorer *scorer, const Request *request, Coded embedding)
{
	const Model *model = scorer->model;
	uint32_t count = request->among != NULL ? request->n_among : count_compared(model, request);
	uint32_t *items = job_alloc(scorer->job, (size_t) count + LIKELIEST_EMBEDDINGS,
								sizeof(uint32_t) + sizeof(float));
	float *done = scorer_by_item(scorer);
	float *cosines;

	if (job_failed(scorer->job))
		return;

	if (request->among != NULL)
		memcpy(items, request->among, count * sizeof(uint32_t));
	else
		count =
			add_touched(scorer, items, embedding_candidates(model, embedding, false, count, items));
	cosines = (float *) items + count;
	table_cosines(&model->content.embeddings.items, embedding, items, count, cosines);

	/* An item may be named twice. */
	for (uint32_t k = 0; k < count; k++)
		if (done[items[k]]++ == 0)
			accumulate_content(&scorer->accumulator, items[k], cosines[k]);
	for (uint32_t k = 0; k < count; k++)
		done[items[k]] = 0;
	scorer->accumulator.has_content = true;
	job_free(scorer->job, items);
}

uint32_t
rank_similar(Scorer *scorer, const Request *request, Ranked *list)
{
	const Analogues *analogues = &scorer->model->analogues;
	Accumulator *accumulator = &scorer->accumulator;
	Request others = *request;
	Row newer = {0};
	Probe probe;

	probe_init(&probe, scorer, *request->like);
	for (uint32_t k = 0; k < probe.weights.count; k++)
		accumulate_neighbour(accumulator, probe.weights.columns[k],
							 probe.trust * probe.weights.values[k]);
	if (probe.trust > 0 && analogues_present(analogues))
		newer = matrix_row(&analogues->targets, probe.item);
	for (uint32_t k = 0; k < newer.count; k++)
		accumulate_neighbour(accumulator, newer.columns[k],
							 new_behaviour(scorer, &probe, newer.columns[k]));
	content_accumulate_vector(scorer, probe.description.vector, accumulator);
	if (probe.description.embedding.step > 0)
		accumulate_embedding(scorer, request, probe.description.embedding);
	others.include_seen = false;
	return rank_proposed(scorer, &probe.profile, &others, list);
}

/*
 * A trusted item's list has no place for descriptions.  But newcomers have nothing else, so there
 * the cube of their resemblance orders those that it is no analogue of.
 */
void
similar_newcomers(Scorer *scorer, uint32_t like, const uint32_t *items, uint32_t count,
				  Ranked *ranked)
{
	float *resemblances = NEW(scorer->job, float, count);
	Probe probe;

	probe_init(&probe, scorer, like);
	if (resemblances != NULL)
		measure_resemblance(scorer, item_description(scorer, like), items, count, resemblances);
	for (uint32_t k = 0; k < count; k++)
	{
		double resemblance = resemblances != NULL ? resemblances[k] : 0;
		double least =
			probe.trust * probe.scale * FULL_WEIGHT * resemblance * resemblance * resemblance;
		double behaviour = new_behaviour(scorer, &probe, items[k]);

		ranked[k] = (Ranked){(behaviour > 0 ? fmax(behaviour, least) : least) +
								 (1 - probe.trust) * probe.scale * resemblance,
							 items[k], BASIS_CONTENT};
	}
	job_free(scorer->job, resemblances);
}

double
item_similarity(Scorer *scorer, uint32_t item, uint32_t other)
{
	const Model *model = scorer->model;
	Addends addends = {0};
	Ranked newcomer;
	Probe probe;
	Terms terms;
	int64_t k;

	if (!model_has_item(model, other))
	{
		similar_newcomers(scorer, item, &other, 1, &newcomer);
		return newcomer.score;
	}
	probe_init(&probe, scorer, item);
	k = probe.weights.count > 0 ? row_find(probe.weights, other) : -1;
	addends.neighbours =
		(k >= 0 ? probe.trust * probe.weights.values[k] : 0) + new_behaviour(scorer, &probe, other);
	measure_resemblance(scorer, probe.description, &other, 1, &addends.content);
	addends.content *= (float) description_parts(probe.description);
	signals_score(scorer, &probe.profile, other, true, &addends);
	terms = formula_terms(model, &probe.profile, other, &addends);
	return terms_ranked(model, &probe.profile, other, &terms).score;
}
