/*
 * affinities.c
 *		What a user's attributes add to their scores.
 *
 * Affinities correct popularity, so they take its weight, and fade with it as a history grows.
 * They are sparse, and add to p as neighbours do.
 */
#include "core/score/affinities.h"

#include "core/score/describing.h"
#include "core/score/neighbours.h"

/* Keeps the ratio to popularity steady for an item that has next to none. */
#define LEAST_POPULARITY 0.01F

/* The folded state: the user's attributes, and last a 1 for the intercepts. */
typedef struct Links
{
	Row plain;
	Row weighed; /* the same, times the weight of popularity */
} Links;

void
affinities_fold_in(Scorer *scorer, Profile *profile, Row attributes, Folded *folded)
{
	const Model *model = scorer->model;
	uint32_t count = attributes.count + 1;
	uint32_t *columns;
	float *values;
	Links *links;

	if (model->affinities.weights.starts == NULL || attributes.count == 0)
		return;
	links =
		job_alloc(scorer->job, 1, sizeof(Links) + count * (sizeof(uint32_t) + 2 * sizeof(float)));
	if (links == NULL)
		return;
	columns = (uint32_t *) (links + 1);
	values = (float *) (columns + count);
	for (uint32_t k = 0; k < count; k++)
	{
		columns[k] = k < attributes.count ? attributes.columns[k] : model->attributes.n_columns;
		values[k] = k < attributes.count ? attributes.values[k] : 1;
		values[count + k] = values[k] * profile->prior_weight;
	}
	*links = (Links){{count, columns, values}, {count, columns, values + count}};
	folded[0] = (Folded){&affinities_scorer, NULL, links};
	folded[1].form = NULL;
}

static void
propose(Scorer *scorer, const Profile *profile, const Folded *folded, Accumulator *accumulator)
{
	const Links *links = folded->state;

	accumulator->has_neighbours = true;
	accumulate_sums(&scorer->model->affinities.weights, links->weighed, accumulator);
}

static uint32_t
find_affinities(Scorer *scorer, const Folded *folded, uint32_t item, const Vote **votes)
{
	const Links *links = folded->state;

	return find_votes(scorer, &scorer->model->affinities.weights, links->weighed, item, votes);
}

static void
score(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item, Addends *addends)
{
	const Vote *votes = NULL;
	uint32_t count = find_affinities(scorer, folded, item, &votes);

	for (uint32_t i = 0; i < count; i++)
		addends->neighbours += votes[i].weight * votes[i].value;
}

/* An intercept is the same for all who have attributes, and so belongs to popularity. */
static void
explain(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
		Explanation *explanation)
{
	const Vote *votes = NULL;
	uint32_t count = find_affinities(scorer, folded, item, &votes);

	for (uint32_t i = 0; i < count; i++)
	{
		bool is_intercept = votes[i].voter == scorer->model->attributes.n_columns;

		explanation_add(explanation, is_intercept ? REASON_POPULARITY : REASON_ATTRIBUTE,
						is_intercept ? NO_INDEX : votes[i].voter,
						(double) votes[i].weight * votes[i].value);
	}
}

const FormScorer affinities_scorer = {NULL, propose, score, explain, .accumulates = true};

static void
add_links(const Describing *work, Row links)
{
	const Model *model = work->model;

	for (uint32_t k = 0; k < links.count; k++)
	{
		Row row = matrix_row(&model->affinities.weights, links.columns[k]);
		uint32_t count = find_described(work, row);

		for (const uint32_t *at = work->found; at < work->found + count; at++)
		{
			float *features = features_of(work, row.columns[*at]) + FEATURE_AFFINITY;

			features[0] += links.values[k] * row.values[*at];
			features[1] = features[0] / (model->popularity[row.columns[*at]] + LEAST_POPULARITY);
		}
	}
}

void
add_affinity_features(const Describing *work)
{
	for (const Folded *folded = work->profile->folded; folded->form != NULL; folded++)
		if (folded->form == &affinities_scorer)
			add_links(work, ((const Links *) folded->state)->plain);
}
