/*
 * factors.c
 *		Folds a history into a user's vector, and explains its dot products.
 */
#include <math.h>
#include <string.h>

#include "core/kernels/basic.h"
#include "core/kernels/solve.h"
#include "core/score/signals.h"

/* A short history converges in as many steps as it has items, and most in far fewer. */
#define FOLD_IN_STEPS 100
#define FOLD_IN_TOLERANCE 1e-5F

/* The entries times steps times factors that one fold-in may cost: about 0.2 seconds. */
#define FOLD_IN_EFFORT 4e9

/*
 * What the k'th pair weighs in the right-hand side.  Under confidence a like has
 * the preference 1, a dislike -1, and both the confidence alpha |strength|.  In a faded
 * history, and for a stand-in, the preference fades too.
 */
static float
pair_pull(const Profile *profile, uint32_t k)
{
	const Factors *factors = profile->factors;
	float strength = profile->strengths[k];

	if (factors->fold_in != FOLD_IN_CONFIDENCE)
		return strength;
	if ((profile->faded || profile_stands_in(profile, k)) && strength > 0)
		return MIN(strength, 1) + factors->alpha * strength;
	return (strength > 0) + factors->alpha * strength;
}

/* Solves the user's system, for their own right-hand side if right is NULL. */
static void
solve_for_user(Scorer *scorer, const Profile *profile, const float *right, float *x)
{
	const Factors *factors = profile->factors;
	size_t width = PADDED(factors->rank);
	double affordable = FOLD_IN_EFFORT / (double) (width * profile->count) + 2;
	RowSystem system = {
		.table = factors->vectors,
		.width = width,
		.diagonal = factors->diagonal,
		.alpha = factors->alpha,
		.steps = (uint32_t) MIN(affordable, FOLD_IN_STEPS),
		.tolerance = FOLD_IN_TOLERANCE,
	};
	Row row = {profile->count, profile->items, profile->strengths};
	float pulls[MAX_FACTORS];
	bool differs = profile->faded || profile->sources != NULL;
	uint32_t *items = NULL;

	if (scorer->model->feedback != FEEDBACK_EVENTS || differs)
	{
		float *weights;

		items = NEW(scorer->job, uint32_t, 2 * (size_t) profile->count);
		if (items == NULL)
			return;
		weights = (float *) (items + profile->count);
		for (uint32_t k = 0; k < profile->count; k++)
		{
			weights[k] = pair_pull(profile, k);
			differs |= weights[k] < 0;
		}

		/* The solver's own right-hand side takes every entry for a whole like. */
		if (right == NULL && differs)
		{
			right = memset(pulls, 0, width * sizeof(float));
			basic_kernels()->add_rows(pulls, factors->vectors, width, profile->items, weights,
									  profile->count);
		}
		row = (Row){0, items, weights};
		for (uint32_t k = 0; k < profile->count; k++)
		{
			items[row.count] = profile->items[k];
			weights[row.count] = fabsf(profile->strengths[k]);
			row.count += profile->strengths[k] != 0;
		}
	}
	solve_kernels()->solve(&system, row, right, x);
	job_free(scorer->job, items);
}

static bool
fold_in(Scorer *scorer, Profile *profile, Folded *folded)
{
	const Factors *factors = profile->factors = &folded->signal->factors;

	folded->state = profile->vector = NEW_ZERO(scorer->job, float, PADDED(factors->rank));
	if (profile->vector == NULL)
		return false;
	if (factors->fold_in == FOLD_IN_REGRESSION)
		regression_fold_in(scorer, profile);
	else if (factors->fold_in == FOLD_IN_CONFIDENCE)
		solve_for_user(scorer, profile, NULL, profile->vector);
	else
		basic_kernels()->add_rows(profile->vector, factors->vectors, PADDED(factors->rank),
								  profile->items, profile->strengths, profile->count);
	return true;
}

static void
score(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item, Addends *addends)
{
	const Factors *factors = profile->factors;
	const Model *model = scorer->model;
	double dot =
		basic_kernels()->dot(profile->vector, factors_vector(factors, item), PADDED(factors->rank));

	if (!profile->by_cosine)
		addends->factors = dot;
	else if (factors->norms[item] > 0)
		addends->factors =
			dot / factors->norms[item] * evidence_shrink(&model->evidence, model->item_users[item]);
}

/* What the k'th pair adds to u . q, given z. */
static double
pair_contribution(const Profile *profile, uint32_t k, const float *z)
{
	const Factors *factors = profile->factors;
	const float *vector = factors_vector(factors, profile->items[k]);

	return (double) pair_pull(profile, k) * basic_kernels()->dot(vector, z, PADDED(factors->rank));
}

/*
 * The user's vector is u = inverse(A) sum w_i q_i, with A symmetric, so
 *
 *		u . q = sum w_i (q_i . z),		where A z = q
 *
 * (Hu, Koren and Volinsky 2008).  For a projection A is the identity.  Neither
 * u nor z is exact, so the pairs share what is left, in proportion to their size.
 */
static void
explain(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
		Explanation *explanation)
{
	const Factors *factors = profile->factors;
	const float *z = factors_vector(factors, item);
	double rest = basic_kernels()->dot(profile->vector, z, PADDED(factors->rank));
	double magnitude = 0;
	float solution[MAX_FACTORS] = {0};

	if (factors->fold_in == FOLD_IN_REGRESSION)
	{
		regression_explain(scorer, profile, item, explanation);
		return;
	}
	if (factors->fold_in == FOLD_IN_CONFIDENCE)
	{
		solve_for_user(scorer, profile, z, solution);
		z = solution;
	}
	for (uint32_t k = 0; k < profile->count; k++)
	{
		double contribution = pair_contribution(profile, k, z);

		rest -= contribution;
		magnitude += fabs(contribution);
	}
	for (uint32_t k = 0; k < profile->count && magnitude > 0; k++)
	{
		double contribution = pair_contribution(profile, k, z);

		explanation_add(explanation, REASON_ITEM, profile->items[k],
						contribution + rest * fabs(contribution) / magnitude);
	}
}

const FormScorer factors_scorer = {fold_in, NULL, score, explain};
