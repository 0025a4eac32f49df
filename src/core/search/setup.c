/*
 * setup.c
 *		The folds of a search, and the options from which it starts.
 */
#include "core/search/study.h"
#include "core/train/popular.h"
#include "core/train/trainers.h"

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
bench_begin(const Study *study, Bench *bench)
{
	Options options = study->best;
	Training training = {study->job, &bench->fold.dataset, &options, &bench->base};

	/* Content does not depend on the split, and joins in the last stage. */
	bench->fold.dataset.catalogue = NULL;
	bench->multipliers = NEW(study->job, float, bench->fold.dataset.items.count);
	bench->popularity_half_life = options.popularity_half_life;
	if (training_begin(&training) == JOB_OK)
		ids_prepare(study->job, &bench->base.items);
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
	option_or(&options->alpha, rarity < 3 * RARE_PAIRS ? 10 : 25);
	option_or(&options->factors, 128);
}

/* Where the user gave no value, the search starts from these. */
static void
start_options(Study *study, const Model *model, double work)
{
	Options *options = &study->best;

	start_als(model, options);
	option_or(&options->iterations, TRIAL_ITERATIONS);

	for (Family family = 0; family < N_FAMILIES; family++)
	{
		family_defaults(family, options);
		option_put(options, families[family].exponent,
				   option_if_set(option_get(options, families[family].exponent), 0));
	}
	option_or(&options->exact_items,
			  affordable_items(work / (study->benches[0].fold.answers.count < ENOUGH_USERS ?
										   SOLVES_ON_SEVERAL :
										   SOLVES_ON_ONE_FOLD)));

	option_or(&options->popularity_weight, 0);
	if (model->feedback != FEEDBACK_EVENTS)
		options->low_strength = option_if_set(study->given->low_strength, 0.4);
	if (is_by_time(study))
	{
		option_or(&options->trend, 0);
		option_or(&options->trend_half_life, study->pace / 2);
		option_or(&options->half_life, 0);
		option_or(&options->decay_floor, 0.1);
	}
}

/* Adds folds while few users are judged, and the work and memory allow. */
static void
add_benches(Study *study, const Dataset *dataset, double work, double bytes)
{
	uint32_t judged = study->benches[0].fold.answers.count;
	double round = 0;

	for (Family family = 0; family < N_FAMILIES; family++)
		round += fit_cost(study, family, &study->best) + lists_cost(study, family);
	while (study->n_benches < MAX_FOLDS && judged < ENOUGH_USERS &&
		   (study->n_benches + 1) * round * LEAST_ROUNDS < work &&
		   (study->n_benches + 1) * bytes < (double) job_available(study->job))
	{
		Bench *bench = &study->benches[study->n_benches];

		if (fold_next(study->job, dataset, &bench[-1].fold, &bench->fold) != JOB_OK ||
			bench->fold.answers.count < LEAST_JUDGED_USERS || bench_begin(study, bench) != JOB_OK)
			return;
		judged += bench->fold.answers.count;
		study->n_benches++;
	}
}

bool
study_begin(Study *study, const Training *training, double work)
{
	Job *job = study->job;
	const Dataset *dataset = training->dataset;
	const Log *log = &study->benches[0].fold.dataset.log;
	double most_events = MIN(SEARCHED_EVENTS, (double) job_available(job) / BYTES_PER_EVENT);

	if (fold_first(job, dataset, &study->best, most_events, &study->benches[0].fold) != JOB_OK ||
		study->benches[0].fold.answers.count < LEAST_JUDGED_USERS)
		return false;
	if (log->times != NULL)
		study->pace =
			default_half_life(job, &dataset->log, training->model->weighting.reference_time);
	for (uint32_t user = 0; user < log->n_users; user++)
		study->links += pow(MIN(log_events(log, user).count, log->n_items), 2);

	start_options(study, training->model, work);
	study->n_benches = 1;
	study->best_gains = NEW_ROWS(job, double, MAX_FOLDS, JUDGED_USERS);
	study->gains = NEW_ROWS(job, double, MAX_FOLDS, JUDGED_USERS);
	if (bench_begin(study, &study->benches[0]) == JOB_OK)
		add_benches(study, dataset, work, BYTES_PER_EVENT * (double) log_size(log) * 10);
	return !job_failed(job);
}
