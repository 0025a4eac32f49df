/*
 * setup.c
 *		The folds of a search, and the options from which it starts.
 */
#include "core/tune/study.h"

#define BYTES_PER_EVENT 300.0

/* Folds are added, within the allowance, until this many users are judged. */
#define ENOUGH_USERS 2500

/* The rounds of fits that must stay affordable on all folds. */
#define LEAST_ROUNDS 5

/* How many of ease's dense systems the work would pay for, on one fold and on several. */
#define SOLVES_ON_ONE_FOLD 20
#define SOLVES_ON_SEVERAL 40

/* Enough to tell settings of ALS apart; the final fit takes more. */
#define TRIAL_ITERATIONS 7

static Status
fold_fit_begin(const Study *study, FoldFit *fit)
{
	Training training = {study->job, &fit->fold.dataset, &(Settings){study->best}, &fit->base};

	/* Content does not depend on the split, and joins in the last stage. */
	fit->fold.dataset.catalogue = NULL;
	answers_sample(study->job, &fit->fold.answers, JUDGED_USERS, &fit->fold.answers);
	if (training_begin(&training) == JOB_OK)
		ids_prepare(study->job, &fit->base.items);
	return study->job->status;
}

/* Where the user gave no value, the search starts from these. */
static void
start_options(Study *study, double work)
{
	Options *options = &study->best;

	option_fill(&options->iterations, TRIAL_ITERATIONS);
	for (Family family = 0; family < N_FAMILIES; family++)
		family_defaults(family, options);
	option_fill(&options->exact_items,
				affordable_items(work / (study->fits[0].fold.answers.count < ENOUGH_USERS ?
											 SOLVES_ON_SEVERAL :
											 SOLVES_ON_ONE_FOLD)));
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
	for (uint32_t user = 0; user < log->n_users; user++)
		study->links += pow(MIN(log_events(log, user).count, log->n_items), 2);

	start_options(study, work);
	study->n_folds = 1;
	study->best_gains = NEW_ROWS(job, double, MAX_FOLDS, JUDGED_USERS);
	study->gains = NEW_ROWS(job, double, MAX_FOLDS, JUDGED_USERS);
	if (fold_fit_begin(study, &study->fits[0]) == JOB_OK)
		add_folds(study, dataset, work, BYTES_PER_EVENT * (double) log_size(log) * 10);
	return !job_failed(job);
}
