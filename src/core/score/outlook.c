/*
 * outlook.c
 *		The part of the second stage's features that depends on the user alone.
 */
#include "core/kernels/basic.h"
#include "core/score/features.h"

static void
describe_user(const Model *model, const Profile *profile, Outlook *outlook)
{
	Trail trail = profile->trail;
	float *user = outlook->user;
	float logarithms = 0;
	float strengths = 0;
	float likes = 0;

	for (uint32_t k = 0; k < profile->count; k++)
		if (profile->strengths[k] > 0)
		{
			likes++;
			strengths += profile->strengths[k];
			logarithms += logf(MAX(relative_users(model, profile->items[k]), 1e-3F));
		}
	for (uint32_t k = 0; k < trail.count && trail.steps[k].age == 0; k++)
	{
		user[FEATURE_BASKET]++;
		user[FEATURE_LAST_USERS] += relative_users(model, trail.steps[k].item);
	}
	user[FEATURE_LAST_USERS] /= user[FEATURE_BASKET];
	user[FEATURE_PAIRS] = likes;
	user[FEATURE_MOMENTS] = (float) trail_moments(trail);
	user[FEATURE_MAINSTREAM] = expf(logarithms / likes);
	user[FEATURE_HABIT] = 1 - likes / (float) trail.count;
	outlook->scale = 1 / sqrtf(strengths);
	outlook->present = MAX(model->weighting.reference_time, profile->anchor);
	if (model->second_stage.pace > 0 && trail.steps[0].time != TIME_UNKNOWN)
		user[FEATURE_IDLE] = MAX(paces_between(model, trail.steps[0].time, outlook->present), 0);
}

static float
length_of(const float *vector, size_t width)
{
	return sqrtf(basic_kernels()->dot(vector, vector, width));
}

/* norms is NULL for a table of unit vectors. */
static void
read_vectors(Trail trail, const float *table, const float *norms, size_t width, float *sums)
{
	for (uint32_t k = 0; k < trail.count; k++)
	{
		uint32_t item = trail.steps[k].item;
		float norm = norms != NULL ? norms[item] : 1;
		float readings[N_READINGS];

		step_readings(&trail.steps[k], readings);
		for (Reading reading = 0; reading < N_READINGS && norm > 0; reading++)
			if (readings[reading] > 0)
				basic_kernels()->add_rows(sums + reading * width, table, width, &item,
										  &(float){readings[reading] / norm}, 1);
	}
	for (float *sum = sums; sum < sums + N_READINGS * width; sum += width)
	{
		float length = length_of(sum, width);

		for (size_t i = 0; i < width && length > 0; i++)
			sum[i] /= length;
	}
}

Outlook *
outlook_create(Scorer *scorer, const Profile *profile)
{
	const Order *order = model_order(scorer->model);
	const Factors *factors = profile->factors;
	size_t width = factors != NULL ? PADDED(factors->rank) : 0;
	size_t start = PADDED(sizeof(Outlook) / sizeof(float));
	Trail recent = trail_recent(profile->trail);
	float *block = NEW_ZERO(scorer->job, float, start + N_READINGS * (width + ORDER_RANK));
	Outlook *outlook = (Outlook *) block;

	if (outlook == NULL)
		return NULL;
	describe_user(scorer->model, profile, outlook);
	if (factors != NULL)
	{
		outlook->user[FEATURE_USER_LENGTH] = length_of(profile->vector, width);
		outlook->factor_readings = block + start;
		read_vectors(recent, factors->vectors, factors->norms, width, outlook->factor_readings);
	}
	if (order != NULL)
	{
		outlook->order_readings = block + start + N_READINGS * width;
		read_vectors(recent, order->vectors, NULL, ORDER_RANK, outlook->order_readings);
	}
	return outlook;
}
