/*
 * search.c
 *		The plan of auto's search.
 *
 * 1. On a split by time, decay and trend are tuned on the cheapest family.
 * 2. Each family is fitted with its defaults.
 * 3. They are tuned, best first.  The best also settles what they all share:
 *	  the strength of a pair, and the bias towards popular items.
 * 4. The shares of their sum are found on pools of candidates.
 * 5. The sum is built, and popularity, content and repeats are weighed into it.
 *
 * Each stage has an allowance of work.  Knobs are listed in order of what they
 * usually gain, so a stage that runs out has lost the least.
 */
#include "core/search/search.h"

#include "core/search/study.h"
#include "core/train/popular.h"
#include "core/train/trainers.h"

/* The work of a search grows with the events, up to a limit. */
#define WORK_PER_EVENT 2e5
#define MOST_WORK 14e9

/* Larger data are searched on a sample of the users. */
#define MOST_EVENTS 2e6
#define BYTES_PER_EVENT 300.0

/* Folds are added, within the allowance, until this many users are judged. */
#define ENOUGH_USERS 2500

/* The share of the best family's score that another needs to be tried in the sum. */
#define HOPEFUL_SHARE 0.6

/* From this share up, it starts in the sum: between near equals, a choice is mostly noise. */
#define EQUAL_SHARE 0.95

#define RARE_PAIRS 60

/* Margins in standard errors: to move a setting, and to add to the model. */
#define TO_MOVE 0.5
#define TO_ADD 1.0

#define KNOB(name, ...) \
	.option = offsetof(Options, name), .values = (const double[]) \
	{ \
		__VA_ARGS__, NAN \
	}

static const Knob trend_knob = {KNOB(trend, 0, 0.5, 1, 1.5, 2, 3), TO_ADD};
static const Knob trend_half_life_knob = {
	KNOB(trend_half_life, 4, 2, 1, 0.5, 0.25, 0.125, 0.0625, 0.03125), TO_MOVE, .in_days = true};
static const Knob half_life_knob = {
	KNOB(half_life, 0, 4, 2, 1, 0.5, 0.25, 0.0625, 0.015625, 0.00390625), TO_ADD, .in_days = true};
static const Knob decay_floor_knob = {KNOB(decay_floor, 0.01, 0.03, 0.1, 0.25, 0.5), TO_MOVE};

static const Knob damping_knob = {KNOB(damping, 2, 1.5, 1, 0.5, 0.25, 0), TO_MOVE, true};
static const Knob low_strength_knob = {KNOB(low_strength, 0, 0.15, 0.4, 0.7, 1), TO_MOVE, true};

static const Knob *const family_knobs[N_FAMILIES] = {
	[FAMILY_EASE] =
		(const Knob[]){
			{KNOB(ease_penalty, 0.1, 0.2, 0.45, 1, 2.2, 5, 12, 30, 100), TO_MOVE, true},
			{KNOB(ease_user_exponent, 1, 0.5, 0), TO_MOVE, true},
			{KNOB(penalty_exponent, 0.75, 0.5, 0.25, 0), TO_MOVE, true},
			{0},
		},
	[FAMILY_KNN] =
		(const Knob[]){
			{KNOB(source_exponent, 1, 0.75, 0.5, 0.25), TO_MOVE, true},
			{KNOB(neighbors, 20, 50, 100, 250), TO_ADD, true},
			{KNOB(user_exponent, 1.4, 1, 0.6, 0.2), TO_MOVE, true},
			{KNOB(target_exponent, 0, 0.15, 0.3, 0.45, 0.6, 0.8), TO_MOVE, true},
			{0},
		},
	[FAMILY_ALS] =
		(const Knob[]){
			{KNOB(als_penalty, 0.12, 0.25, 0.5, 1, 1.6, 2.5, 4), TO_MOVE, true},
			{KNOB(factors, 8, 16, 32, 64, 128), TO_MOVE, true},
{KNOB(alpha, 0.5, 1.5, 4, 10, 25, 60, 150), TO_MOVE, true},
			{0},
		},
};

/* The share of the best family's score from which tuning tends to pay; ALS gains most by it. */
static const double tuned_shares[N_FAMILIES] = {
	[FAMILY_EASE] = 0.8, [FAMILY_KNN] = 0.92, [FAMILY_ALS] = HOPEFUL_SHARE};

static const double exponents[] = {0.8,	 0.6,  0.45, 0.3,	0.2,  0.1, 0,
								   -0.1, -0.2, -0.3, -0.45, -0.6, NAN};
static const double shares[] = {0, 0.15, 0.3, 0.6, 1, 1.6, 3, 6, NAN};

static const Knob popularity_weight_knob = {
	KNOB(popularity_weight, 0, 0.1, 0.3, 0.7, 1.5, 3, 8, 30, 100), TO_MOVE};
static const Knob popularity_half_life_knob = {
	KNOB(popularity_half_life, 16, 4, 1, 0.25, 0.0625, 0.015625), TO_MOVE, .in_days = true};
static const Knob content_weight_knob = {KNOB(content_weight, 0, 0.3, 0.7, 1.5, 3, 6, 15), TO_ADD};
static const Knob cold_weight_knob = {KNOB(cold_weight, 0.3, 1, 2, 4, 8, 20), TO_ADD};
static const Knob repeat_weight_knob = {
	KNOB(repeat_weight, 0, 0.25, 0.5, 1, 1.5, 2.2, 3.3, 5, 10, 30), TO_MOVE};
static const Knob repeat_half_life_knob = {KNOB(repeat_half_life, 0, 32, 16, 8, 4, 2, 1, 0.5, 0.25),
										   TO_MOVE, .in_days = true};

static bool
is_by_time(const Study *study)
{
	return study->benches[0].fold.split.kind == SPLIT_TIME;
}

static Status
bench_begin(const Study *study, Bench *bench)
{
	Options options = study->best;
	Training training = {study->job, &bench->fold.dataset, &options, &bench->base};

	/* Content does not depend on the split, and joins in the last stage. */
	bench->fold.dataset.catalogue = NULL;
	bench->multipliers = NEW(study->job, float, bench->fold.dataset.items.count);
	bench->popularity_half_life = options.popularity_half_life;
	if (training_begin(&training) == STATUS_OK)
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
	double squares = 1;
	double rarity;

	for (uint32_t item = 0; item < model->items.count; item++)
		squares += (double) model->item_users[item] * model->item_users[item];
	rarity = model->n_users * (double) model->n_pairs / squares;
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

	for (Family family = 0; family < N_FAMILIES; family++)
	{
		family_defaults(family, options);
		option_put(options, families[family].exponent,
				   option_if_set(option_get(options, families[family].exponent), 0));
	}
	option_or(
		&options->exact_items,
		affordable_items(work / (study->benches[0].fold.answers.count < ENOUGH_USERS ? 50 : 30)));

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

/* Adds folds while few users are judged, and a dozen rounds of fits stay affordable. */
static void
add_benches(Study *study, const Dataset *dataset, double work, double bytes)
{
	uint32_t judged = study->benches[0].fold.answers.count;
	double round = 0;

	for (Family family = 0; family < N_FAMILIES; family++)
		round += fit_cost(study, family, &study->best) + lists_cost(study, family);
	while (study->n_benches < MAX_FOLDS && judged < ENOUGH_USERS &&
		   (study->n_benches + 1) * round * 5 < work &&
		   (study->n_benches + 1) * bytes < (double) job_available(study->job))
	{
		Bench *bench = &study->benches[study->n_benches];

		if (fold_next(study->job, dataset, &bench[-1].fold, &bench->fold) != STATUS_OK ||
			bench->fold.answers.count < LEAST_JUDGED_USERS ||
			bench_begin(study, bench) != STATUS_OK)
			return;
		judged += bench->fold.answers.count;
		study->n_benches++;
	}
}

/* Returns false if there is nothing to search on. */
static bool
study_begin(Study *study, const Training *training, double work)
{
	Job *job = study->job;
	const Dataset *dataset = training->dataset;
	const Log *log = &study->benches[0].fold.dataset.log;
	double most_events = MIN(MOST_EVENTS, (double) job_available(job) / BYTES_PER_EVENT);

	if (fold_first(job, dataset, &study->best, most_events, &study->benches[0].fold) != STATUS_OK ||
		study->benches[0].fold.answers.count < LEAST_JUDGED_USERS)
		return false;
	if (log->times != NULL)
		study->pace =
			default_half_life(job, &dataset->log, training->model->weighting.reference_time);
	for (uint32_t user = 0; user < log->n_users; user++)
		study->links += pow(MIN(log_events(log, user).count, log->n_items), 2);

	start_options(study, training->model, work);
	study->n_benches = 1;
	study->best_gains = NEW(job, double, (size_t) MAX_FOLDS *JUDGED_USERS);
	study->gains = NEW(job, double, (size_t) MAX_FOLDS *JUDGED_USERS);
	if (bench_begin(study, &study->benches[0]) == STATUS_OK)
		add_benches(study, dataset, work, BYTES_PER_EVENT * (double) log_size(log) * 10);
	return !job_failed(job);
}

static void
tune_exponent(Study *study, Family family)
{
	study_climb(study, &(Knob){families[family].exponent, exponents, TO_ADD});
}

static void
tune_trend(Study *study)
{
	study_climb(study, &trend_knob);
	if (study->best.trend > 0)
	{
		study_climb(study, &trend_half_life_knob);
		study_climb(study, &trend_knob);
	}
}

static void
tune_decay(Study *study)
{
	study_climb(study, &half_life_knob);
	if (study->best.half_life > 0)
		study_climb(study, &decay_floor_knob);
}

static Family
best_family(const Study *study)
{
	Family best = 0;

	for (Family family = 0; family < N_FAMILIES; family++)
		if (study->scores[family] > study->scores[best])
			best = family;
	return best;
}

static bool
reaches(const Study *study, Family family, double share)
{
	return study->scores[family] >= 0 &&
		   study->scores[family] >= share * study->scores[best_family(study)];
}

static bool
strengths_vary(const Study *study)
{
	const Bench *bench = &study->benches[0];

	return bench->fold.dataset.log.values != NULL ||
		   log_size(&bench->fold.dataset.log) > (uint64_t) bench->base.n_pairs;
}

/* The first family also settles what all of them share. */
static void
start_families(Study *study, double work)
{
	bool first = true;

	for (Family family = 0; family < N_FAMILIES; family++)
	{
		study->scores[family] = -1;
		if (family_share(study->given, family) == 0)
			continue;
		study_fit(study, family, &study->best, false);
		study_enter(study, trial_of_lists, family);
		if (first && is_by_time(study))
		{
			tune_trend(study);
			tune_decay(study);
		}
		tune_exponent(study, family);
		if (first && strengths_vary(study))
		{
			study->allowed = study->spent + work / 4;
			study_climb(study, study->benches[0].base.feedback == FEEDBACK_EVENTS ?
								   &damping_knob :
								   &low_strength_knob);
			study->allowed = INFINITY;
		}
		study->scores[family] = study_score(study);
		first = false;
	}
}

/* The cheapest goes first, and leaves the others what it does not spend. */
static void
tune_families(Study *study, double work)
{
	static const Family order[] = {FAMILY_ALS, FAMILY_KNN, FAMILY_EASE};

	for (size_t i = 0; i < N_FAMILIES; i++)
	{
		int waiting = 0;

		if (!reaches(study, order[i], tuned_shares[order[i]]))
			continue;
		for (size_t j = i; j < N_FAMILIES; j++)
			waiting += reaches(study, order[j], tuned_shares[order[j]]);
		study->allowed = study->spent + (work - study->spent) / waiting;
		study_enter(study, trial_of_lists, order[i]);
		for (const Knob *knob = family_knobs[order[i]]; knob->values != NULL; knob++)
			study_climb(study, knob);
		study->scores[order[i]] = study_score(study);
	}
	study->allowed = INFINITY;
}

static void
tune_shares(Study *study)
{
	bool pooled[N_FAMILIES];

	for (Family family = 0; family < N_FAMILIES; family++)
	{
		pooled[family] =
			reaches(study, family, HOPEFUL_SHARE) || family_share(study->given, family) > 0;
		if (!option_is_set(family_share(study->given, family)))
			option_put(&study->best, families[family].share, reaches(study, family, EQUAL_SHARE));
	}
	for (int i = 0; i < study->n_benches; i++)
		pool_fill(study->job, &study->benches[i], &study->best, pooled);

	study_enter(study, trial_of_pools, N_FAMILIES);
	for (int round = 0; round < 3; round++)
	{
		for (Family family = 0; family < N_FAMILIES; family++)
		{
			if (pooled[family] && family != best_family(study))
				study_climb(study,
							&(Knob){families[family].share, shares,
									family_share(&study->best, family) > 0 ? TO_MOVE : TO_ADD});
			if (family_share(&study->best, family) > 0)
				tune_exponent(study, family);
		}
		if (is_by_time(study))
			tune_trend(study);
	}
}

static void
tune_sum(Study *study, const Content *content)
{
	for (int i = 0; i < study->n_benches; i++)
	{
		Bench *bench = &study->benches[i];

		parts_sum(study->job, &bench->base, &bench->fold.dataset.log, &study->best, bench->parts,
				  &bench->sum);
		bench->base.content = *content;
	}

	study_enter(study, trial_of_lists, N_FAMILIES);
	if (is_by_time(study))
		tune_decay(study);
	study_climb(study, &popularity_weight_knob);
	if (is_by_time(study) && study->best.popularity_weight > 0)
		study_climb(study, &popularity_half_life_knob);
	if (content_present(content))
	{
		option_or(&study->best.content_weight, 0);
		study_climb(study, &content_weight_knob);
		option_or(&study->best.cold_weight, MAX(study->best.content_weight, 1));
		study_climb(study, &cold_weight_knob);
	}
}

/* Own counts move only items that the user has, so they are tuned apart, with those allowed. */
static void
tune_repeats(Study *study)
{
	for (int i = 0; i < study->n_benches; i++)
	{
		Fold *fold = &study->benches[i].fold;

		answers_find(study->job, &fold->holdout, fold->threshold, true, JUDGED_USERS,
					 &fold->answers);
	}
	option_or(&study->best.repeat_weight, 1);
	option_or(&study->best.repeat_half_life, 8 * study->pace);
	study_enter(study, trial_of_lists, N_FAMILIES);
	study_climb(study, &repeat_weight_knob);
	if (study->best.repeat_weight > 0)
	{
		study_climb(study, &repeat_half_life_knob);
		study_climb(study, &repeat_weight_knob);
	}
}

static void
validate_best(Study *study, Validation *validation)
{
	Job *job = study->job;
	Bench *bench = &study->benches[0];
	bool rated = bench->base.feedback != FEEDBACK_EVENTS;
	Model ranker;
	Model predictor;
	Options options;
	JobMark mark;

	options_init(&options);
	options.seed = study->best.seed;
	bench_follow(job, bench, &study->best, N_FAMILIES);
	mark = job_mark(job);
	if (bench_model(job, bench, &bench->sum, &study->best, &ranker) == STATUS_OK &&
		(!rated || train_model(job, &bench->fold.dataset, ALGORITHM_BAYESIAN_MF, &options,
							   &predictor, NULL) == STATUS_OK))
		fold_validate(job, &bench->fold, &ranker, rated ? &predictor : NULL, validation);
	job_release(job, mark);
}

/* Copies the best options, less those that the chosen model has no use for. */
static void
study_finish(const Study *study, Options *options)
{
	*options = study->best;
	options->exact_items = study->given->exact_items;
	for (Family family = 0; family < N_FAMILIES; family++)
	{
		if (family_share(options, family) > 0)
			continue;
		for (const Knob *knob = family_knobs[family]; knob->values != NULL; knob++)
			option_put(options, knob->option, option_get(study->given, knob->option));
		option_put(options, families[family].exponent,
				   option_get(study->given, families[family].exponent));
	}
}

Status
search_options(Training *training, Validation *validation)
{
	Job *job = training->job;
	const Model *model = training->model;
	double events = (double) log_size(&training->dataset->log);
	double work = MIN(WORK_PER_EVENT * events, MOST_WORK);
	JobMark mark = job_mark(job);
	Study study = {job, &training->given, .best = *training->options, .allowed = INFINITY};

	if (job_progress(job, "searching", 0, 0) == STATUS_OK && study_begin(&study, training, work))
	{
		start_families(&study, work);
		tune_families(&study, work);
		tune_shares(&study);
		tune_sum(&study, &model->content);
		if (validation != NULL)
			validate_best(&study, validation);
		if (is_by_time(&study) && model->feedback == FEEDBACK_EVENTS &&
			events > (double) model->n_pairs)
			tune_repeats(&study);
		study_finish(&study, training->options);
	}
	job_release(job, mark);
	return job->status;
}
