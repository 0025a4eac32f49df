/*
 * neighbours_users.c
 *		Finds the stored users who are most like a profile.
 */
#include "core/kernels/cooccurrence.h"
#include "core/kernels/sift.h"
#include "core/math/sort.h"
#include "core/score/neighbours.h"

/* Takes the sums with every stored user, and returns the profile's terms. */
static SubjectTerms
sum_with_users(Scorer *scorer, const Profile *profile, float *sums)
{
	const UserIndex *index = &profile->estimator->neighbours.users;
	const SimilarityMeasure *measure = &index->measure;
	const float *given = measure->settings.on_ratings ? profile->values : profile->strengths;
	uint32_t *items = NEW(scorer->job, uint32_t, profile->count);
	float *values = NEW(scorer->job, float, profile->count);
	uint32_t count = 0;
	Totals totals;

	if (job_failed(scorer->job))
		return (SubjectTerms){0};
	for (uint32_t i = 0; i < profile->count; i++)
	{
		items[count] = profile->items[i];
		values[count] = given[i];
		count += measure->settings.on_ratings || given[i] > 0;
	}
	if (similarity_takes_residuals(&measure->settings))
		user_residuals(scorer->model, CENTERING_BASELINE, (Row){count, items, values}, values);
	totals = measure_weigh(measure, items, measure->has_values ? values : NULL, count);

	for (uint32_t i = 0; i < count; i++)
	{
		Row users = matrix_row(&index->compared, items[i]);

		if (item_is_withheld(scorer->model, items[i]))
			continue;
		if (!measure->has_values)
			users.values = NULL;
		cooccurrence_kernels()->add_list(sums, measure->sums, users,
										 measure->has_values ? values[i] : 1,
										 measure->weights != NULL ? measure->weights[items[i]] : 1);
	}
	job_free(scorer->job, values);
	job_free(scorer->job, items);
	return measure_terms(measure, &totals);
}

static void
link_shortlist(Scorer *scorer, Profile *profile, const Shortlist *list)
{
	uint64_t *words = NEW(scorer->job, uint64_t, 2 * (size_t) list->count);
	uint32_t *users;
	float *similarities;

	if (!links_create(scorer, profile, list->count, &users, &similarities))
		return;
	for (uint32_t i = 0; i < list->count; i++)
		words[i] = SORT_WORD(key_index(list->candidates[i].key), i);
	sort_words(words, words + list->count, list->count);
	for (uint32_t i = 0; i < list->count; i++)
	{
		users[i] = WORD_KEY(words[i]);
		similarities[i] = key_magnitude(list->candidates[WORD_INDEX(words[i])].key);
	}
	job_free(scorer->job, words);
}

void
link_similar_users(Scorer *scorer, Profile *profile)
{
	const UserIndex *index = &profile->estimator->neighbours.users;
	uint32_t n_users = index->compared.n_columns;
	size_t padded = PADDED((size_t) n_users);
	size_t width = SUMS_WIDTH(index->measure.sums);
	uint32_t kept = MAX(MIN(index->measure.settings.neighbours, n_users), 1);
	NeighbourScratch *scratch = neighbour_scratch(scorer, 2 * kept);
	Sifter sifter = {0};
	SubjectTerms terms;

	if (scratch != NULL && scratch->sums == NULL)
		scratch->sums = NEW_ZERO_ROWS(scorer->job, float, padded, SUMS_WIDTH(SUMS_MOMENTS));
	if (scratch == NULL || scratch->sums == NULL)
		return;
	terms = sum_with_users(scorer, profile, scratch->sums);

	/* Nobody is their own neighbour. */
	if (profile->user < n_users)
		memset(scratch->sums + profile->user * width, 0, width * sizeof(float));

	sifter.own = shortlist_in(scratch->candidates, kept, 2 * kept);
	sift_kernels()->sift_sums(&sifter,
							  &(SumsRow){n_users, scratch->sums, NULL, padded / ROW_ALIGNMENT},
							  &index->rule, terms);
	memset(scratch->sums, 0, padded * width * sizeof(float));
	shortlist_cut(&sifter.own);
	link_shortlist(scorer, profile, &sifter.own);
}
