/*
 * presets.c
 *		The options that auto takes from the shape of the data, without a trial.
 */
#include "core/tune/presets.h"

#include "core/eval/fold.h"
#include "core/train/conversions.h"
#include "core/train/trainers.h"

/* A low rating still shows which items have the same audience. */
#define LOW_STRENGTH 0.4

#define RARE_PAIRS 60
#define NEXT_ITERATIONS 8
#define NEXT_CONTENT_WEIGHT 0.5

/*
 * The rarer the pairs, the more each must weigh against the zeros, and the more
 * tastes there are.  Rarity is the users for each who has a typical pair's item.
 */
static void
preset_for_als(const Model *model, Options *options)
{
	double rarity = model->n_users * (double) model->n_pairs / item_users_squared(model);

	if (rarity < RARE_PAIRS || options->als_weight == 0)
		return;
	option_fill(&options->alpha, rarity < 3 * RARE_PAIRS ? 10 : 25);
	option_fill(&options->factors, 128);
}

/* These need only bring the right items among the candidates.  The network weighs them again. */
static void
preset_for_time(const Training *training)
{
	Job *job = training->job;
	const Model *model = training->model;
	const Log *log = &training->dataset->log;
	Options *options = &training->settings->used;
	double pace = default_half_life(job, log, model->weighting.reference_time);

	if (model->feedback == FEEDBACK_EVENTS && log_size(log) > (uint64_t) model->n_pairs)
		option_fill(&options->repeat_weight, REPEAT_WEIGHT);
	if (options->horizon == HORIZON_NEXT ||
		fold_split_kind(job, training->dataset, options) != SPLIT_TIME)
		return;
	option_fill(&options->trend, 1);
	option_fill(&options->trend_half_life, pace / 2);
	option_fill(&options->half_life, 4 * pace);
	option_fill(&options->repeat_half_life, 4 * pace);
}

/*
 * For the next item the families only assist order, and are not worth a search.
 * A visit is too short to have a taste that factors could add.
 */
static void
preset_for_next(const Training *training)
{
	Options *options = &training->settings->used;

	option_fill(&options->ease_weight, 0);
	option_fill(&options->knn_weight, 1);
	option_fill(&options->als_weight,
				log_holds_visits(training->job, &training->dataset->log) ? 0 : 0.5);
	if (options->als_weight > 0)
		option_fill(&options->iterations, NEXT_ITERATIONS);
	if (content_present(&training->model->content))
		option_fill(&options->content_weight, NEXT_CONTENT_WEIGHT);
}

void
apply_presets(const Training *training, const Options *given)
{
	Options *options = &training->settings->used;

	if (training->model->feedback != FEEDBACK_EVENTS)
		options->low_strength = option_value(given->low_strength, LOW_STRENGTH);
	if (training->dataset->log.times != NULL)
		preset_for_time(training);
	if (options->horizon == HORIZON_NEXT)
		preset_for_next(training);
	preset_for_als(training->model, options);
}
