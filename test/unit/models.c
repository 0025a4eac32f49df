/*
 * What holds for every algorithm in the table, on every kind of feedback.
 *
 * A list is searched with bounds that skip most items.  Here it is compared with
 * scoring every item on its own, on every instruction set.
 */
#include <stdio.h>
#include <string.h>

#include "check.h"
#include "core/score/newcomer.h"
#include "core/model/format.h"
#include "support/promises.h"

#define N_USERS 150
#define N_ITEMS 300
#define N_ROWS 3000
#define LIST_LENGTH 12

typedef struct Trial
{
	Job *job;
	Dataset dataset;
	Model model;
	char *stored;
	size_t size;
} Trial;

/* With every term of the formula in use, some items cold, and on likes a further signal. */
static Trial
run_trial(AlgorithmId algorithm, Feedback feedback, int threads)
{
	Trial trial = {.job = job_create(threads, NULL, NULL)};
	FixtureRow *rows = fixture_rows(trial.job, feedback, N_USERS, N_ITEMS, N_ROWS, true, 3);
	Dataset whole = fixture_dataset(trial.job, feedback, rows, N_ROWS);
	uint8_t *cold = NEW(trial.job, uint8_t, N_ROWS);
	Options options;

	for (size_t k = 0; k < N_ROWS; k++)
		cold[k] = whole.log.items[k] % 10 == 3;
	trial.dataset = whole;
	log_select(trial.job, &whole.log, cold, 0, &trial.dataset.log);
	fixture_catalogue(trial.job, &trial.dataset, describe_in_words);

	options_init(&options);
	options.repeat_weight = 0.5;
	if (algorithm != ALGORITHM_POPULAR && feedback != FEEDBACK_LIKES)
	{
		options.trend = 0.5;
		options.half_life = 60;
		options.content_weight = 0.3;
		options.popularity_weight = 0.2;
	}
	options.short_popularity_weight = 1;
	if (algorithm == ALGORITHM_AUTO && feedback != FEEDBACK_RATINGS)
		options.ease_weight = options.knn_weight = options.als_weight = 1;
	fixture_train(trial.job, &trial.dataset, algorithm, &options, &trial.model);
	if (feedback == FEEDBACK_LIKES)
		fixture_add_signal(trial.job, &trial.dataset, &trial.model);
	trial.stored = model_encode(trial.job, &trial.model, LAYOUT_STORED, &trial.size);
	return trial;
}

/* As a backend gets it: stored, opened, cached and mapped. */
static Model
reopen(const Trial *trial)
{
	Model model;
	size_t size;
	char *image;

	model_decode(trial->job, trial->stored, trial->size, LAYOUT_STORED, &model);
	model_prepare(trial->job, &model);
	image = model_encode(trial->job, &model, LAYOUT_IMAGE, &size);
	model_decode(trial->job, image, size, LAYOUT_IMAGE, &model);
	return model;
}

/* Whether the list is the best of the scores, where NAN marks an ineligible item. */
static bool
is_best(const Model *model, double *scores, ListPage page)
{
	const Ranked *list = page.items;

	for (uint32_t place = 0; place < LIST_LENGTH; place++)
	{
		uint32_t best = NO_INDEX;

		for (uint32_t item = 0; item < MIN(model->items.count, N_ITEMS); item++)
			if (!isnan(scores[item]) && (best == NO_INDEX || scores[item] > scores[best] ||
										 (scores[item] == scores[best] &&
										  model->popularity[item] > model->popularity[best])))
				best = item;
		if (best == NO_INDEX || place >= page.count || list[place].item != best ||
			list[place].score != scores[best])
			return false;
		scores[best] = NAN;
	}
	return true;
}

/* Lists come from the reopened model, and single scores from the one just trained. */
static void
check_scoring(const Trial *trial, const Model *reopened, const char *label)
{
	Scorer fresh = scorer_for(trial->job, &trial->model);
	Scorer mapped = scorer_for(trial->job, reopened);
	bool lists = true;
	bool similar = true;
	bool explained = true;

	for (uint32_t user = 0; user < N_USERS; user += 13)
	{
		Events events = user > 0 ? log_events(&trial->dataset.log, user) : (Events){0};
		Profile *one = profile_create(&fresh, model_ranker(fresh.model),
									  &(UserHistory){events, .stored_user = user});
		Request request = {.count = LIST_LENGTH,
						   .history = {events, .stored_user = user},
						   .include_seen = user % 2};
		ListPage page = list_page(&mapped, &request);
		const Profile *all = page.profile;
		Description own = item_description(&mapped, user);
		Newcomers newcomers = {1, &(const Description *){&own}};
		double scores[N_ITEMS] = {0};

		for (uint32_t item = 0; item < reopened->items.count; item++)
			scores[item] = request.include_seen || profile_find(one, item) < 0 ?
							   score_item(&fresh, one, item) :
							   NAN;
		mapped.newcomers = &newcomers;
		lists &= is_best(reopened, scores, page);
		explained &=
			explanation_adds_up(&mapped, all, page.items[0]) &&
			explanation_adds_up(&mapped, all, formula_item(&mapped, all, reopened->items.count));
		for (uint32_t item = 0; item < reopened->items.count; item += 7)
			explained &= explanation_adds_up(&mapped, all, formula_item(&mapped, all, item));

		for (uint32_t item = 0; item < reopened->items.count; item++)
			scores[item] = item != user ? item_similarity(&fresh, user, item) : NAN;
		request.like = &user;
		similar &= is_best(reopened, scores, list_page(&mapped, &request));
	}
	CHECK(lists, check_name("%s: lists equal brute force", label));
	CHECK(similar, check_name("%s: similar items equal brute force", label));
	CHECK(explained, check_name("%s: explanations add up", label));
}

static void
check_damage(const Trial *trial, const char *label)
{
	bool refused = true;

	for (size_t at = 0; at < trial->size; at += trial->size / 40 + 1)
		for (int truncate = 0; truncate <= 1; truncate++)
		{
			Job *job = job_create(1, NULL, NULL);
			char *copy = memcpy(NEW(job, char, trial->size), trial->stored, trial->size);
			Model model;

			copy[at] ^= truncate ? 0 : 0x10;
			refused &= model_decode(job, copy, truncate ? at : trial->size, LAYOUT_STORED,
									&model) == JOB_CORRUPT;
			job_destroy(job);
		}
	CHECK(refused, check_name("%s: a changed bit or a lost tail is refused", label));
}

static void
check_algorithm(AlgorithmId algorithm, Feedback feedback)
{
	Trial trial = run_trial(algorithm, feedback, 1);
	Trial threaded = run_trial(algorithm, feedback, 4);
	char label[64];

	(void) snprintf(label, sizeof(label), "%s on feedback %d", algorithms[algorithm].name,
					feedback);
	CHECK(!job_failed(trial.job) && !job_failed(threaded.job),
		  check_name("%s: trains %s", label, trial.job->message));
	if (trial.stored != NULL && threaded.stored != NULL)
	{
		Model reopened = reopen(&trial);

		CHECK(trial.size == threaded.size && memcmp(trial.stored, threaded.stored, trial.size) == 0,
			  check_name("%s: one thread and four give the same bytes", label));
		for (InstructionSet set = INSTRUCTIONS_PORTABLE; set <= INSTRUCTIONS_AVX512; set++)
		{
			instructions_limit(set);
			check_scoring(&trial, &reopened, label);
		}
		check_damage(&trial, label);
	}
	job_destroy(trial.job);
	job_destroy(threaded.job);
}

int
main(void)
{
	for (AlgorithmId algorithm = 0; algorithm < N_ALGORITHMS; algorithm++)
		for (Feedback feedback = 0; feedback < FEEDBACK_KINDS; feedback++)
		{
			Job *job = job_create(1, NULL, NULL);

			if (algorithm_check(job, algorithm, feedback, true) == JOB_OK)
				check_algorithm(algorithm, feedback);
			job_destroy(job);
		}
	return checks_done();
}
