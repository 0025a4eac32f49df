/*
 * neighbours_users.c
 *		Finds the stored users who are most like a profile.
 */
#include "core/kernels/cooccurrence.h"
#include "core/kernels/select.h"
#include "core/score/neighbours.h"

/* Takes the sums with every stored user, and returns the profile's terms. */
static SubjectTerms
sum_with_users(Scorer *scorer, const Profile *profile, const UserIndex *index, float *sums)
{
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

Shortlist
find_similar_users(Scorer *scorer, const Profile *profile, const UserIndex *index,
				   NeighbourScratch *scratch)
{
	uint32_t n_users = index->compared.n_columns;
	size_t padded = PADDED((size_t) n_users);
	size_t width = SUMS_WIDTH(index->measure.sums);
	uint32_t kept = users_kept(index);
	Selector selector = {0};
	SubjectTerms terms;

	if (scratch->sums == NULL)
		scratch->sums = NEW_ZERO_ROWS(scorer->job, float, padded, SUMS_WIDTH(SUMS_MOMENTS));
	if (scratch->sums == NULL)
		return (Shortlist){0};
	terms = sum_with_users(scorer, profile, index, scratch->sums);

	/* Nobody is their own neighbour. */
	if (profile->user < n_users)
		memset(scratch->sums + profile->user * width, 0, width * sizeof(float));

	selector.own = shortlist_in(scratch->candidates, kept, 2 * kept);
	select_kernels()->select_sums(&selector,
								  &(SumsRow){n_users, scratch->sums, NULL, padded / ROW_ALIGNMENT},
								  &index->rule, terms);
	memset(scratch->sums, 0, padded * width * sizeof(float));
	shortlist_cut(&selector.own);
	return selector.own;
}
