/*
 * features.c
 *		What the second stage knows of a user and an item.
 *
 * The sparse features go through the rows of the history's items, and pick out the
 * entries that reach a described item.  So each item's sums are added in the order
 * of the history, whether it is described alone or in a list.
 */
#include "core/score/features.h"

#include "core/kernels/basic.h"
#include "core/score/describing.h"
#include "core/score/dislikes.h"

#define FAST_HALF_LIFE 0.4F
#define SLOW_HALF_LIFE 3

struct FeatureScratch
{
	Features rows[MAX_DESCRIBED];
	uint32_t found[MAX_DESCRIBED + 1]; /* the positions in one row of the described items */
	uint8_t places[];				   /* by item: 1 + its row, or 0.  All are 0 between calls. */
};

static void
add_links(const Describing *work, const ItemWeights *similar, uint32_t pair)
{
	const Profile *profile = work->profile;
	uint32_t source = profile->items[pair];
	Row row = matrix_row(&similar->weights, source);
	const uint32_t *supports =
		similar->supports != NULL ? similar->supports + similar->weights.starts[source] : NULL;
	float strength = profile->strengths[pair];
	float scaled = strength * profile->outlook->scale;
	float rarity = 1 / sqrtf((float) MAX(work->model->item_users[source], 1));
	float nearness = strength > 0 ? 1 / (float) (profile->ages[pair] + 1) : 0;
	float last = nearness == 1 ? profile->trail.steps[0].share : 0;
	const uint32_t *found = work->found;
	uint32_t count = strength != 0 ? find_described(work, row) : 0;

	for (uint32_t k = 0; k < count; k++)
	{
		float *features = features_of(work, row.columns[found[k]]);
		float weight = row.values[found[k]];
		float shared = supports != NULL ? (float) supports[found[k]] * rarity : 0;

		features[FEATURE_NEIGHBOURS] += scaled * weight;
		features[FEATURE_LINKS] += scaled;
		features[FEATURE_BEST_LINK] = MAX(features[FEATURE_BEST_LINK], strength * weight);
		features[FEATURE_LOSSES] += MIN(scaled * weight, 0);
		features[FEATURE_CONFIDENCE] += scaled * shared * rarity;
		features[FEATURE_COSINES] += scaled * shared;
		features[FEATURE_BEST_COSINE] = MAX(features[FEATURE_BEST_COSINE], strength * shared);
		features[FEATURE_LAST_NEIGHBOURS] += last * weight;
		features[FEATURE_RECENT_NEIGHBOURS] += nearness * weight;
	}
}

static void
add_order(const Describing *work, const Order *order, const Step *step)
{
	Row row = matrix_row(&order->weights, step->item);
	const char *counts = order->counts + order->weights.starts[step->item] * N_DIRECTIONS;
	float scale = order_source_scale(work->model->item_users[step->item]);
	const uint32_t *found = work->found;
	uint32_t count = find_described(work, row);
	float readings[N_READINGS];

	step_readings(step, readings);
	for (uint32_t k = 0; k < count; k++)
	{
		float *features = features_of(work, row.columns[found[k]]);
		float scaled[N_DIRECTIONS];

		for (Direction direction = 0; direction < N_DIRECTIONS; direction++)
			scaled[direction] = scale * count_decode(counts[found[k] * N_DIRECTIONS + direction]);
		for (Reading reading = 0; reading < N_READINGS; reading++)
			for (Direction direction = 0; direction < N_DIRECTIONS; direction++)
				features[FEATURE_ORDER_COUNTS + reading * N_DIRECTIONS + direction] +=
					readings[reading] * scaled[direction];
		features[FEATURE_ORDER] += readings[READING_RECENT] * row.values[found[k]];
	}
}

/* The steps come latest first, so what each overwrites ends as of the user's first. */
static void
add_own_step(const Describing *work, const Step *step)
{
	const Model *model = work->model;
	float *features = features_of(work, step->item);
	float earlier = features[FEATURE_OWN_STEPS]++;
	float readings[N_READINGS];
	float since;

	step_readings(step, readings);
	for (Reading reading = 0; reading < N_READINGS; reading++)
		features[FEATURE_OWN_READINGS + reading] += readings[reading] / step->share;
	features[FEATURE_OWN_SHARE] = (earlier + 1) / (float) (step->age + 2);
	if (earlier == 0)
	{
		features[FEATURE_OWN_NEARNESS] = 1 / (float) (step->age + 1);
		features[FEATURE_OWN_STRENGTH] =
			pair_strength(&model->weighting, model->feedback, work->profile->values[step->pair]);
	}
	if (model->second_stage.pace == 0 || step->time == TIME_UNKNOWN)
		return;

	since = MAX(paces_between(model, step->time, work->profile->outlook->present), 0);
	features[FEATURE_OWN_FAST] += exp2f(-MIN(since / FAST_HALF_LIFE, 40));
	features[FEATURE_OWN_SLOW] += exp2f(-MIN(since / SLOW_HALF_LIFE, 40));
	if (earlier == 0)
		features[FEATURE_OWN_SINCE] = since;
	else if (since > features[FEATURE_OWN_SINCE])
		features[FEATURE_OWN_DUE] =
			features[FEATURE_OWN_SINCE] * earlier / (since - features[FEATURE_OWN_SINCE]);
}

static void
add_readings(const float *readings, const float *vector, size_t width, float length, float *cosines)
{
	const BasicKernels *kernels = basic_kernels();

	for (Reading reading = 0; reading < N_READINGS; reading++)
		cosines[reading] = kernels->dot(readings + reading * width, vector, width) / length;
}

static void
add_factors(const Profile *profile, uint32_t item, float *features)
{
	const Factors *factors = profile->factors;
	const float *vector = factors_vector(factors, item);
	size_t width = PADDED(factors->rank);
	float length = factors->norms[item];
	float dot = basic_kernels()->dot(profile->vector, vector, width);

	if (length * features[FEATURE_USER_LENGTH] == 0)
		return;
	features[FEATURE_ITEM_LENGTH] = length;
	features[FEATURE_FACTORS] = dot * profile->outlook->scale;
	features[FEATURE_FACTOR_COSINE] = dot / (length * features[FEATURE_USER_LENGTH]);
	add_readings(profile->outlook->factor_readings, vector, width, length,
				 features + FEATURE_FACTOR_READINGS);
}

/* Adds the dense features, and scales the sparse ones by the item's users. */
static void
finish_item(const Describing *work, const Order *order, uint32_t item, float *features)
{
	const Model *model = work->model;
	const Profile *profile = work->profile;
	const float *traits = model->second_stage.traits + (size_t) item * N_TRAITS;
	float scale = order_target_scale(model->item_users[item]);

	features[FEATURE_USERS] = relative_users(model, item);
	features[FEATURE_POPULARITY] = model->popularity[item];
	memcpy(features + FEATURE_TRAITS, traits, N_TRAITS * sizeof(float));
	features[FEATURE_COSINES] *= scale * scale;
	features[FEATURE_BEST_COSINE] *= scale * scale;
	if (profile->factors != NULL)
		add_factors(profile, item, features);
	features[FEATURE_PERSONAL] = features[FEATURE_NEIGHBOURS] + features[FEATURE_FACTORS];
	if (model->ranker.multipliers != NULL && features[FEATURE_PERSONAL] > 0)
		features[FEATURE_PERSONAL] *= model->ranker.multipliers[item];
	if (traits[TRAIT_GAP] > 0)
		features[FEATURE_ITEM_DUE] = features[FEATURE_OWN_SINCE] / traits[TRAIT_GAP];
	if (order == NULL)
		return;
	for (Feature feature = FEATURE_ORDER_COUNTS; feature < FEATURE_ORDER_READINGS; feature++)
		features[feature] *= scale;
	add_readings(profile->outlook->order_readings, order->vectors + (size_t) item * ORDER_RANK,
				 ORDER_RANK, 1, features + FEATURE_ORDER_READINGS);
}

static inline void
prefetch_floats(const float *floats, size_t count)
{
	for (size_t i = 0; i < count; i += ROW_ALIGNMENT)
		__builtin_prefetch(floats + i);
}

/* What finish_item reads lies all over the model, and arrives while the history is walked. */
static void
prefetch_item(const Model *model, const Order *order, size_t item)
{
	prefetch_floats(model->second_stage.traits + item * N_TRAITS, N_TRAITS);
	if (order != NULL)
		prefetch_floats(order->vectors + item * ORDER_RANK, ORDER_RANK);
}

/* The first stage has just read the rest of the row. */
static void
prefetch_supports(const ItemWeights *similar, uint32_t item)
{
	const uint64_t *starts = similar->weights.starts + item;

	for (uint64_t at = starts[0]; similar->supports != NULL && at < starts[1]; at += ROW_ALIGNMENT)
		__builtin_prefetch(similar->supports + at);
}

static void
add_history(Scorer *scorer, const Describing *work, const Order *order)
{
	const Profile *profile = work->profile;
	const Signal *signal = estimator_find(profile->estimator, FORM_NEIGHBOURS);
	Trail recent = trail_recent(profile->trail);

	for (uint32_t pair = 0; signal != NULL && pair < profile->count; pair++)
	{
		if (pair + 1 < profile->count)
			prefetch_supports(&signal->neighbours.items, profile->items[pair + 1]);
		add_links(work, &signal->neighbours.items, pair);
	}
	for (uint32_t k = 0; order != NULL && k < recent.count; k++)
		add_order(work, order, &recent.steps[k]);
	for (uint32_t k = 0; k < profile->trail.count; k++)
		if (work->places[profile->trail.steps[k].item] != 0 &&
			!profile_stands_in(profile, profile->trail.steps[k].pair))
			add_own_step(work, &profile->trail.steps[k]);
	if (content_present(&work->model->content))
		add_description_features(scorer, work);
	add_kind_features(work);
	add_affinity_features(work);
}

Features *
features_of_items(Scorer *scorer, const Profile *profile, const uint32_t *items, uint32_t count)
{
	const Model *model = scorer->model;
	const Order *order = model_order(model);
	FeatureScratch *scratch = scorer->features;
	Describing work;

	ASSERT(count <= MAX_DESCRIBED);
	if (scratch == NULL)
		scratch = scorer->features =
			job_alloc_zero(scorer->job, 1, sizeof(FeatureScratch) + model->items.count);
	if (scratch == NULL)
		return NULL;

	memset(scratch->rows, 0, count * sizeof(Features));
	for (uint32_t k = 0; k < count; k++)
	{
		memcpy(scratch->rows[k], profile->outlook->user, sizeof(profile->outlook->user));
		if (!model_has_item(model, items[k]))
			continue;
		scratch->places[items[k]] = (uint8_t) (k + 1);
		prefetch_item(model, order, items[k]);
	}
	work =
		(Describing){model, profile, items, count, scratch->rows, scratch->found, scratch->places};
	add_history(scorer, &work, order);

	for (uint32_t k = 0; k < count; k++)
	{
		uint32_t item = items[k];

		if (!model_has_item(model, item))
			continue;
		scratch->places[item] = 0;
		finish_item(&work, order, item, scratch->rows[k]);

		/* The twin of a disliked item gains nothing from the history. */
		if (disliked_twin(profile, item) != NO_INDEX)
			memset(scratch->rows[k] + FEATURE_PERSONAL, 0,
				   (FEATURE_OWN_STEPS - FEATURE_PERSONAL) * sizeof(float));
	}
	return job_failed(scorer->job) ? NULL : scratch->rows;
}
