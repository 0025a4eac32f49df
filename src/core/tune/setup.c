/*
 * setup.c
 *		The folds of a search, and the options from which it starts.
 */
#include "core/train/trainers.h"
#include "core/tune/study.h"

#define BYTES_PER_EVENT 300.0

/* Folds are added, within the allowance, until this many users are judged. */
#define ENOUGH_USERS 2500

/* The rounds of fits that must stay affordable on all folds. */
#define LEAST_ROUNDS 5

/* How many of ease's dense systems the work would pay for, on one fold and on several. */
#define SOLVES_ON_ONE_FOLD 30
#define SOLVES_ON_SEVERAL 50

#define RARE_PAIRS 60

/* Enough to tell settings of ALS apart; the final fit takes more. */
#define TRIAL_ITERATIONS 7

static Status
fold_fit_begin(const Study *study, FoldFit *fit)
{
	Training training = {study->job, &fit->fold.dataset, &(Settings){study->best}, &fit->base};

	/* Content does not depend on the split, and joins in the last stage. */
	fit->fold.dataset.catalogue = NULL;
	fit->multipliers = NEW(study->job, float, fit->fold.dataset.items.count);
	fit->popularity_half_life = study->best.popularity_half_life;
	if (training_begin(&training) == JOB_OK)
		ids_prepare(study->job, &fit->base.items);
	return study->job->status;
}

/*
 * The rarer the pairs, the more each must weigh against the zeros, and the more
 * tastes there are.  Rarity is the users for each who has a typical pair's item.
 */
static void
start_als(const Model *model, Options *options)
{
	double rarity = model->n_users * (double) model->n_pairs / item_users_squared(model);

	if (rarity < RARE_PAIRS)
		return;
	option_fill(&options->alpha, rarity < 3 * RARE_PAIRS ? 10 : 25);
	option_fill(&options->factors, 128);
}

/* Where the user gave no value, the search starts from these. */
static void
start_options(Study *study, const Model *model, double work)
{
	Options *options = &study->best;

	start_als(model, options);
	option_fill(&options->iterations, TRIAL_ITERATIONS);

	for (Family family = 0; family < N_FAMILIES; family++)
	{
		family_defaults(family, options);
		option_put(options, families[family].exponent,
				   option_value(option_get(options, families[family].exponent), 0));
	}
	option_fill(&options->exact_items,
				affordable_items(work / (study->fits[0].fold.answers.count < ENOUGH_USERS ?
											 SOLVES_ON_SEVERAL :
											 SOLVES_ON_ONE_FOLD)));

	option_fill(&options->popularity_weight, 0);
	if (model->feedback != FEEDBACK_EVENTS)
		options->low_strength = option_value(study->given->low_strength, 0.4);
	if (is_by_time(study))
	{
		option_fill(&options->trend, 0);
		option_fill(&options->trend_half_life, study->pace / 2);
		option_fill(&options->half_life, 0);
		option_fill(&options->decay_floor, 0.1);
	}
}

/* Adds folds while few users are judged, and the work and memory allow. */
static void
add_folds(Study *study, const Dataset *dataset, double work, double bytes)
{
	uint32_t judged = study->fits[0].fold.answers.count;
	double round = 0;

	for (Family family = 0; family < N_FAMILIES; family++)
		round += fit_cost(study, family, &study->best) + lists_cost(study);
	while (study->n_folds < MAX_FOLDS && judged < ENOUGH_USERS &&
		   (study->n_folds + 1) * round * LEAST_ROUNDS < work &&
		   (study->n_folds + 1) * bytes < (double) job_available(study->job))
	{
		FoldFit *fit = &study->fits[study->n_folds];

		if (fold_next(study->job, dataset, &fit[-1].fold, &fit->fold) != JOB_OK ||
			fit->fold.answers.count < LEAST_JUDGED_USERS || fold_fit_begin(study, fit) != JOB_OK)
			return;
		judged += fit->fold.answers.count;
		study->n_folds++;
	}
}

bool
study_begin(Study *study, const Training *training, double work)
{
	Job *job = study->job;
	const Dataset *dataset = training->dataset;
	const Log *log = &study->fits[0].fold.dataset.log;
	double most_events = MIN(SEARCHED_EVENTS, (double) job_available(job) / BYTES_PER_EVENT);

	if (fold_first(job, dataset, &study->best, most_events, &study->fits[0].fold) != JOB_OK ||
		study->fits[0].fold.answers.count < LEAST_JUDGED_USERS)
		return false;
	if (log->times != NULL)
		study->pace =
			default_half_life(job, &dataset->log, training->model->weighting.reference_time);
	for (uint32_t user = 0; user < log->n_users; user++)
		study->links += pow(MIN(log_events(log, user).count, log->n_items), 2);

	start_options(study, training->model, work);
	study->n_folds = 1;
	study->best_gains = NEW_ROWS(job, double, MAX_FOLDS, JUDGED_USERS);
	study->gains = NEW_ROWS(job, double, MAX_FOLDS, JUDGED_USERS);
	if (fold_fit_begin(study, &study->fits[0]) == JOB_OK)
		add_folds(study, dataset, work, BYTES_PER_EVENT * (double) log_size(log) * 10);
	return !job_failed(job);
}
