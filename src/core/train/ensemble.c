/*
 * ensemble.c
 *		The models that auto chooses from, and their weighted sum.
 *
 * EASE leads on dense data, a random walk on sparse data, and ALS where tastes
 * have few dimensions; their errors differ, so a sum usually beats each.  The
 * first two are merged into one signal, which is as quick to serve as either.
 *
 * Penalties are multiples of defaults that follow the data, so that what is
 * found on a sample, or was found a year ago, suits all of today's rows.
 *
 * On ratings and likes the ranker learns which items a user will like, and
 * bayesian_mf predicts: ranking by predicted rating favours obscure items.
 */
#include "core/train/ensemble.h"

#include "core/similarity/item_weights.h"
#include "core/train/blend.h"
#include "core/train/ease.h"
#include "core/train/evidence.h"
#include "core/train/ratings.h"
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

double
family_exponent(const Options *options, Family family)
{
	return option_value(options->popularity_exponent, 0) +
		   option_value(option_get(options, families[family].exponent), 0);
}

/* Factors cannot be scaled item by item, so a sum that has them takes their exponent. */
double
sum_exponent(const Options *options)
{
	return options->als_weight > 0 ? family_exponent(options, FAMILY_ALS) :
									 option_value(options->popularity_exponent, 0);
}

bool
shares_are_set(const Options *options)
{
	for (Family family = 0; family < N_FAMILIES; family++)
		if (!option_is_set(family_share(options, family)))
			return false;
	return true;
}

bool
options_shape_formula(const Options *options)
{
	const double shaping[] = {
		options->half_life,
		options->decay_floor,
		options->repeat_half_life,
		options->popularity_half_life,
		options->trend_half_life,
		options->trend,
		options->popularity_exponent,
		options->popularity_weight,
		options->content_weight,
		options->cold_weight,
		options->repeat_weight,
		options->short_popularity_weight,
		options->short_content_weight,
		options->ease_popularity_exponent,
		options->knn_popularity_exponent,
		options->als_popularity_exponent,
	};

	for (size_t k = 0; k < LENGTH_OF(shaping); k++)
		if (option_is_set(shaping[k]))
			return true;
	return shares_are_set(options);
}

void
family_defaults(Family family, Options *options)
{
	if (family == FAMILY_EASE)
	{
		option_fill(&options->ease_penalty, 1);
		option_fill(&options->ease_user_exponent, 0.5);
		option_fill(&options->penalty_exponent, 0.25);
	}
	else if (family == FAMILY_KNN)
	{
		option_fill(&options->similarity, SIMILARITY_RANDOM_WALK);
		option_fill(&options->neighbors, 100);
		option_fill(&options->source_exponent, 0.75);
		option_fill(&options->target_exponent, 0.3);
		option_fill(&options->user_exponent, 1);
	}
	else
	{
		option_fill(&options->factors, 64);
		option_fill(&options->iterations, 12);
		option_fill(&options->alpha, PLAIN_ALPHA);
		option_fill(&options->als_penalty, 1);
	}
}

uint32_t
kept_weights(uint32_t n_items)
{
	return (uint32_t) MAX(MIN(KEPT_IN_ALL / n_items, MOST_KEPT), LEAST_KEPT);
}

static void
fit_ease_part(Job *job, const Matrix *strengths, const Options *options, Estimator *part)
{
	EaseSettings settings = ease_defaults(job);
	double head = matrix_entries(strengths) > MANY_PAIRS ? MORE_EXACT_ITEMS : EXACT_ITEMS;
	double penalty;

	settings.user_exponent = (float) options->ease_user_exponent;
	settings.penalty_exponent = (float) options->penalty_exponent;
	settings.exact_items =
		(uint32_t) MIN(settings.exact_items, option_value(options->exact_items, head));
	settings.neighbours = kept_weights(strengths->n_columns);
	penalty = options->ease_penalty * ease_default_regularization(job, strengths, &settings);
	fit_ease(job, strengths, &settings, penalty,
			 &estimator_add_neighbours(part, NEIGHBOURS_ITEM_SUM)->items);
}

static void
fit_knn_part(Job *job, const Matrix *strengths, const Options *options, Estimator *part)
{
	SimilaritySettings settings = similarity_defaults((Similarity) options->similarity, false);

	settings.neighbours = (uint32_t) options->neighbors;
	settings.min_support = (uint32_t) option_value(options->min_support, settings.min_support);
	settings.cold_users = cold_users(options);
	settings.shrinkage = (float) option_value(options->shrinkage, settings.shrinkage);
	settings.source_exponent = (float) options->source_exponent;
	settings.target_exponent = (float) options->target_exponent;
	settings.user_exponent = (float) options->user_exponent;
	find_similar_items(job, strengths, &settings,
					   &estimator_add_neighbours(part, NEIGHBOURS_ITEM_SUM)->items);
}

static void
fit_als_part(Job *job, const Matrix *strengths, const Options *options, Estimator *part)
{
	Options own = *options;

	/* The best penalty grows as the root of the confidence, so the two can be searched apart. */
	double alpha = sqrt((1 + PLAIN_ALPHA) * (1 + own.alpha)) - 1;

	option_fill(&own.regularization, own.als_penalty * als_default_penalty(strengths, alpha));
	fit_confidence_factors(job, strengths, &own, &estimator_add(part, FORM_FACTORS)->factors);
}

static ItemWeights *
part_weights(const Estimator *part)
{
	return &estimator_find(part, FORM_NEIGHBOURS)->neighbours.items;
}

Status
part_fit(Job *job, Family family, const Log *log, const Weighting *weighting,
		 const Options *options, Estimator *part)
{
	Matrix strengths;
	uint32_t *users;

	estimator_free_signals(job, part);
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

	forget_cold_items(job, users, log->n_items, cold_users(options), part);
	if (family == FAMILY_EASE && options->min_support > 1 &&
		count_supports(job, log, part_weights(part)) == JOB_OK)
		item_weights_prune(job, part_weights(part), users, 0, (uint32_t) options->min_support);
	job_free(job, users);
	return job->status;
}

Status
part_model(Job *job, const Model *base, const Estimator *part, Model *model)
{
	*model = *base;
	model->predictor = (Estimator){0};
	model->short_history = (ShortHistory){0};
	model->ranker = *part;
	model->ranker.prior = base->popularity;
	return job->status;
}

/* The part's typical score, which is the unit of its share. */
static float
part_scale(Job *job, const Model *base, const Log *log, const Estimator *part)
{
	JobMark mark = job_mark(job);
	Model plain = *base;
	Model model;
	float scale = 1;

	plain.content = (Content){0};
	if (part_model(job, &plain, part, &model) == JOB_OK && model_prepare(job, &model) == JOB_OK)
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
			   Estimator parts[N_FAMILIES], Estimator *sum)
{
	ItemWeights sparse[N_FAMILIES];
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
		sparse[count++] = *part_weights(&parts[family]);
		scale_targets(job, base, family_exponent(options, family) - sum_exponent(options),
					  &part_weights(&parts[family])->weights);
	}
	if (count > 0 && !job_failed(job))
		item_weights_sum(job, sparse, weights, count,
						 (uint32_t) fmax(kept_weights(base->items.count), options->neighbors),
						 &estimator_add_neighbours(sum, NEIGHBOURS_ITEM_SUM)->items);
}

/* Adds the families whose share is above 0 to a ranker.  It consumes all the parts. */
static Status
parts_sum(Job *job, const Model *base, const Log *log, const Options *options,
		  Estimator parts[N_FAMILIES], Estimator *sum)
{
	if (job_failed(job))
		return job->status;
	sum_neighbours(job, base, log, options, parts, sum);
	if (options->als_weight > 0)
	{
		estimator_add(sum, FORM_FACTORS)->factors = *estimator_factors(&parts[FAMILY_ALS]);
		parts[FAMILY_ALS] = (Estimator){0};
	}

	for (Family family = 0; family < N_FAMILIES; family++)
		estimator_free_signals(job, &parts[family]);
	return job->status;
}

/* bayesian_mf would take all of a handful of ratings for noise. */
AlgorithmId
choose_predictor(const Model *model)
{
	return model->n_pairs < FEW_RATINGS ? ALGORITHM_ALS : ALGORITHM_BAYESIAN_MF;
}

Status
train_ensemble(Training *training)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	Options *used = &training->settings->used;
	Model *model = training->model;
	Estimator parts[N_FAMILIES] = {0};
	Training predicting = *training;
	Settings own;

	ASSERT(shares_are_set(used));

	for (Family family = 0; family < N_FAMILIES; family++)
		if (family_share(used, family) > 0)
		{
			family_defaults(family, used);
			part_fit(job, family, log, &model->weighting, used, &parts[family]);
		}
	if (parts_sum(job, model, log, used, parts, &model->ranker) != JOB_OK ||
		model->feedback == FEEDBACK_EVENTS)
		return job->status;

	/* The options factors and iterations are the ranker's, so the predictor is given none. */
	options_init(&own.used);
	own.used.seed = used->seed;
	predicting.settings = &own;
	return choose_predictor(model) == ALGORITHM_ALS ? train_als_ratings(&predicting) :
													  train_bayesian_mf(&predicting);
}
