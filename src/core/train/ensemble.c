/*
 * ensemble.c
 *		The models that auto chooses from, and their weighted sum.
 *
 * EASE leads on dense data, a random walk on sparse data, and ALS where tastes
 * have few dimensions; their errors differ, so a sum usually beats each.  The
 * sum is still one model: item-item weights add up into one sparse matrix, and
 * the formula adds the factors' score to theirs.
 *
 * Penalties are multiples of defaults that follow the data, so that what is
 * found on a sample, or was found a year ago, suits all of today's rows.
 */
#include "core/train/ensemble.h"

#include "core/similarity/weight_sum.h"
#include "core/similarity/item_weights.h"
#include "core/similarity/supports.h"
#include "core/train/blend.h"
#include "core/train/ease.h"
#include "core/train/evidence.h"
#include "core/train/popular.h"
#include "core/train/trainers.h"

/* The items that ease solves exactly.  Only much data repays the larger system. */
#define EXACT_ITEMS 4000
#define MORE_EXACT_ITEMS 8000
#define MANY_PAIRS 2000000

/* More weights for an item rank better and serve more slowly; large catalogues get fewer. */
#define LEAST_KEPT 200
#define MOST_KEPT 450
#define KEPT_IN_ALL 12e6

#define PLAIN_ALPHA 4

const FamilySpec families[N_FAMILIES] = {
	{"ease", offsetof(Options, ease_weight), offsetof(Options, ease_popularity_exponent)},
	{"item_knn", offsetof(Options, knn_weight), offsetof(Options, knn_popularity_exponent)},
	{"als", offsetof(Options, als_weight), offsetof(Options, als_popularity_exponent)},
};

/* Factors cannot be scaled item by item, so a sum that has them takes their exponent. */
double
ranker_exponent(const Options *options, Family family)
{
	double exponent = option_if_set(options->popularity_exponent, 0);

	if (family == N_FAMILIES)
		return options->als_weight > 0 ? ranker_exponent(options, FAMILY_ALS) : exponent;
	return exponent + option_if_set(option_get(options, families[family].exponent), 0);
}

void
family_defaults(Family family, Options *options)
{
	if (family == FAMILY_EASE)
	{
		option_or(&options->ease_penalty, 1);
		option_or(&options->ease_user_exponent, 0.5);
		option_or(&options->penalty_exponent, 0.25);
	}
	else if (family == FAMILY_KNN)
	{
		option_or(&options->similarity, SIMILARITY_RANDOM_WALK);
		option_or(&options->neighbors, 100);
		option_or(&options->source_exponent, 0.75);
		option_or(&options->target_exponent, 0.3);
		option_or(&options->user_exponent, 1);
	}
	else
	{
		option_or(&options->factors, 64);
		option_or(&options->iterations, 12);
		option_or(&options->alpha, PLAIN_ALPHA);
		option_or(&options->als_penalty, 1);
	}
}

uint32_t
kept_weights(uint32_t n_items)
{
	return (uint32_t) MAX(MIN(KEPT_IN_ALL / n_items, MOST_KEPT), LEAST_KEPT);
}

static void
fit_ease_part(Job *job, const Matrix *strengths, const Options *options, Part *part)
{
	EaseSettings settings = ease_defaults(job);
	double head = matrix_entries(strengths) > MANY_PAIRS ? MORE_EXACT_ITEMS : EXACT_ITEMS;
	double penalty;

	settings.user_exponent = (float) options->ease_user_exponent;
	settings.penalty_exponent = (float) options->penalty_exponent;
	settings.exact_items =
		(uint32_t) MIN(settings.exact_items, option_if_set(options->exact_items, head));
	settings.neighbours = kept_weights(strengths->n_columns);
	penalty = options->ease_penalty * ease_default_regularization(job, strengths, &settings);
	fit_ease(job, strengths, &settings, penalty, &part->neighbours);
}

static void
fit_knn_part(Job *job, const Matrix *strengths, const Options *options, Part *part)
{
	SimilaritySettings settings = similarity_defaults((Similarity) options->similarity, false);

	settings.neighbours = (uint32_t) options->neighbors;
	settings.min_support = (uint32_t) option_if_set(options->min_support, settings.min_support);
	settings.cold_users = cold_users(options);
	settings.shrinkage = (float) option_if_set(options->shrinkage, settings.shrinkage);
	settings.source_exponent = (float) options->source_exponent;
	settings.target_exponent = (float) options->target_exponent;
	settings.witness_exponent = (float) options->user_exponent;
	find_similar_items(job, strengths, &settings, &part->neighbours);
}

static void
fit_als_part(Job *job, const Matrix *strengths, const Options *options, Part *part)
{
	Options own = *options;

	/* The best penalty grows as the root of the confidence, so the two can be searched apart. */
	double alpha = sqrt((1 + PLAIN_ALPHA) * (1 + own.alpha)) - 1;

	option_or(&own.regularization, own.als_penalty * als_default_penalty(strengths, alpha));
	fit_confidence_factors(job, strengths, &own, &part->factors);
}

Status
part_fit(Job *job, Family family, const Log *log, const Weighting *weighting,
		 const Options *options, Part *part)
{
	Matrix strengths;
	uint32_t *users;

	part_free(job, part);
	if (log_to_strengths(job, log, weighting, &strengths) != JOB_OK)
		return job->status;
	if (family == FAMILY_EASE)
		fit_ease_part(job, &strengths, options, part);
	else if (family == FAMILY_KNN)
		fit_knn_part(job, &strengths, options, part);
	else
		fit_als_part(job, &strengths, options, part);
	users = matrix_column_counts(job, &strengths);
	matrix_free(job, &strengths);

	forget_cold_items(job, users, log->n_items, cold_users(options), &part->neighbours,
					  &part->factors);
	if (family == FAMILY_EASE && options->min_support > 1 &&
		count_supports(job, log, &part->neighbours) == JOB_OK)
		neighbours_prune(job, &part->neighbours, users, 0, (uint32_t) options->min_support);
	job_free(job, users);
	return job->status;
}

void
part_free(Job *job, Part *part)
{
	if (job_failed(job))
		return;
	neighbours_free(job, &part->neighbours);
	job_free(job, part->factors.vectors);
	job_free(job, part->factors.diagonal);
	*part = (Part){0};
}

Status
part_model(Job *job, const Model *base, const Part *part, float *multipliers, Model *model)
{
	*model = *base;
	model->predictor = (Estimator){0};
	model->short_history = (ShortHistory){0};
	model->ranker = (Estimator){
		.prior = base->popularity,
		.trend = multipliers,
		.factors = part->factors,
		.neighbours = part->neighbours,
	};
	return job_failed(job) ? job->status : model_prepare(job, model);
}

float
part_scale(Job *job, const Model *base, const Log *log, const Part *part)
{
	JobMark mark = job_mark(job);
	Model plain = *base;
	Model model;
	float scale = 1;

	plain.content = (Content){0};
	if (part_model(job, &plain, part, NULL, &model) == JOB_OK)
		scale = typical_score(job, &model, log, 1);
	job_release(job, mark);
	return scale;
}

static void
scale_targets(Job *job, const Model *base, double exponent, const Matrix *weights)
{
	float *powers = NEW(job, float, base->items.count);

	if (powers == NULL)
		return;
	popularity_powers(base, exponent, powers);
	for (uint64_t k = 0; k < matrix_entries(weights) && !job_stops_at(job, k); k++)
		weights->values[k] *= powers[weights->columns[k]];
	job_free(job, powers);
}

/* The factors' scale is tied to their fold-in, so the weights are scaled to match it. */
static void
sum_neighbours(Job *job, const Model *base, const Log *log, const Options *options,
			   Part parts[N_FAMILIES], Neighbours *sum)
{
	Neighbours sparse[N_FAMILIES];
	float weights[N_FAMILIES];
	size_t count = 0;
	double unit = 1;

	if (options->als_weight > 0)
		unit = part_scale(job, base, log, &parts[FAMILY_ALS]) / options->als_weight;
	for (Family family = FAMILY_EASE; family <= FAMILY_KNN; family++)
	{
		double weight = unit * family_share(options, family);

		if (weight == 0)
			continue;
		weights[count] = (float) MIN(weight / part_scale(job, base, log, &parts[family]), 1e15);
		sparse[count++] = parts[family].neighbours;
		scale_targets(job, base,
					  ranker_exponent(options, family) - ranker_exponent(options, N_FAMILIES),
					  &parts[family].neighbours.weights);
	}
	if (count > 0 && !job_failed(job))
		neighbours_sum(job, sparse, weights, count,
					   (uint32_t) fmax(kept_weights(base->items.count), options->neighbors), sum);
}

Status
parts_sum(Job *job, const Model *base, const Log *log, const Options *options,
		  Part parts[N_FAMILIES], Part *sum)
{
	*sum = (Part){0};
	sum_neighbours(job, base, log, options, parts, &sum->neighbours);
	if (options->als_weight > 0)
	{
		sum->factors = parts[FAMILY_ALS].factors;
		parts[FAMILY_ALS].factors = (Factors){0};
	}

	for (Family family = 0; family < N_FAMILIES; family++)
		part_free(job, &parts[family]);
	return job->status;
}
