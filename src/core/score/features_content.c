/*
 * features_content.c
 *		The second stage's features that come from the items' descriptions.
 */
#include "core/score/analogues.h"
#include "core/score/describing.h"
#include "core/score/resemblance.h"

/* The most steps whose embeddings make up a user's taste. */
#define EMBEDDED_STEPS 64

static void
add_embeddings(const Scorer *scorer, const Describing *work)
{
	const CodeTable *table = &work->model->content.embeddings.items;
	Trail recent = trail_recent(work->profile->trail);
	uint32_t count = MIN(recent.count, EMBEDDED_STEPS);
	float taste[MAX_EMBEDDING_SIZE];
	int8_t codes[MAX_EMBEDDING_SIZE];

	memset(taste, 0, table->width * sizeof(float));
	for (size_t k = 0; k < count; k++)
	{
		const Step *step = &recent.steps[k * recent.count / count];

		add_coded(taste, table_row(table, step->item), table->width,
				  work->profile->strengths[step->pair]);
	}
	embedding_add_cosines(scorer, round_direction(taste, table->width, codes), 1, work->items,
						  work->count, &work->rows[0][FEATURE_EMBEDDING], N_FEATURES);
	if (work->profile->outlook->user[FEATURE_BASKET] > 1)
		return;
	embedding_add_cosines(scorer, table_row(table, recent.steps[0].item), 1, work->items,
						  work->count, &work->rows[0][FEATURE_LAST_EMBEDDING], N_FEATURES);
}

static void
add_analogues(const Describing *work, Row analogues, float *features)
{
	const Model *model = work->model;
	const Profile *profile = work->profile;
	Likeness likeness = {0};

	for (uint32_t e = 0; e < analogues.count; e++)
	{
		uint32_t item = analogues.columns[e];
		float weight = analogues.values[e];
		int64_t pair = profile_find(profile, item);
		float strength = pair >= 0 ? profile->strengths[pair] : 0;

		features[FEATURE_ANALOGUES] += weight;
		features[FEATURE_EXPECTED_USERS] += weight * relative_users(model, item);
		features[FEATURE_EXPECTED_POPULARITY] += weight * model->popularity[item];
		likeness_add(&likeness, strength, weight);
		features[FEATURE_BEST_LIKENESS] = MAX(features[FEATURE_BEST_LIKENESS], weight * strength);
		if (strength > 0)
			features[FEATURE_RECENT_LIKENESS] += weight / (float) (profile->ages[pair] + 1);
	}
	features[FEATURE_LIKENESS] = likeness.sum;
	features[FEATURE_KIN] = likeness.kin;
}

void
add_description_features(Scorer *scorer, const Describing *work)
{
	const Model *model = work->model;
	const Profile *profile = work->profile;

	content_add_cosines(scorer, content_taste(scorer, profile), work->items, work->count,
						&work->rows[0][FEATURE_CONTENT], N_FEATURES);
	if (profile->outlook->user[FEATURE_BASKET] == 1)
		content_add_cosines(
			scorer, matrix_row(&model->content.vectors, profile->trail.steps[0].item), work->items,
			work->count, &work->rows[0][FEATURE_LAST_CONTENT], N_FEATURES);
	if (model->content.embedding_size > 0)
		add_embeddings(scorer, work);
	for (uint32_t k = 0; k < work->count; k++)
		if (item_novelty(model, work->items[k]) > 0)
		{
			work->rows[k][FEATURE_NEW] = 1;
			add_analogues(work, item_description(scorer, work->items[k]).analogues, work->rows[k]);
		}
}

static void
fill(Features features, Feature first, Feature end, float value)
{
	for (Feature feature = first; feature < end; feature++)
		features[feature] = value;
}

void
features_as_known(Features features)
{
	fill(features, FEATURE_NEW, FEATURE_PERSONAL, 0);
	fill(features, FEATURE_LIKENESS, FEATURE_OWN_STEPS, 0);
}

void
features_as_new(Features features)
{
	fill(features, FEATURE_USERS, FEATURE_NEW, NAN);
	fill(features, FEATURE_PERSONAL, FEATURE_CONTENT, NAN);
	fill(features, FEATURE_OWN_STEPS, N_FEATURES, 0);
}
