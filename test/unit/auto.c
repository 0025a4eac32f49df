/*
 * The automatic search repeats exactly, stops when told, and keeps to its budget.
 */
#include <string.h>

#include "check.h"
#include "core/base/random.h"
#include "core/eval/validation.h"
#include "core/model/format.h"
#include "support/fixture.h"

#define N_ROWS 3500

typedef struct Outcome
{
	Job *job;
	Settings settings;
	Validation validation;
	char *bytes;
	size_t size;
} Outcome;

/* given is NULL for none. */
static Outcome
train(Job *job, const Dataset *dataset, const Options *given)
{
	Outcome outcome = {job};
	Options none;
	Model model;

	options_init(&none);
	if (train_model(job, dataset, ALGORITHM_AUTO, given != NULL ? given : &none, &outcome.settings,
					&model, &outcome.validation) == JOB_OK)
		outcome.bytes = model_encode(job, &model, LAYOUT_STORED, &outcome.size);
	return outcome;
}

static bool
same_model(const Outcome *a, const Outcome *b)
{
	return a->bytes != NULL && b->bytes != NULL && a->size == b->size &&
		   memcmp(a->bytes, b->bytes, a->size) == 0;
}

static void
test_repeatable(const Dataset *dataset, const char *name)
{
	Outcome first = train(job_create(1, NULL, NULL), dataset, NULL);
	Outcome threaded = train(job_create(3, NULL, NULL), dataset, NULL);
	Outcome again = train(job_create(1, NULL, NULL), dataset, &first.settings.used);

	CHECK(validation_wins(&first.validation), check_name("it finds the tastes in %s", name));
	CHECK(same_model(&first, &threaded), check_name("threads do not change a search on %s", name));
	CHECK(same_model(&first, &again), check_name("its settings repeat the model on %s", name));
	CHECK(again.validation.ndcg.count == first.validation.ndcg.count,
		  check_name("those settings are validated on the same users of %s", name));
	job_destroy(first.job);
	job_destroy(threaded.job);
	job_destroy(again.job);
}

/* Validation without a search trains in the same way, on the same fold. */
static void
test_faithful(const Dataset *dataset)
{
	Job *job = job_create(1, NULL, NULL);
	Options options;
	Outcome searched;

	options_init(&options);
	options.iterations = 5;
	options.als_weight = options.knn_weight = 1;
	options.als_popularity_exponent = -0.5;
	options.knn_popularity_exponent = 0.3;
	searched = train(job, dataset, &options);
	CHECK_NEAR(train(job, dataset, &searched.settings.used).validation.ndcg.score,
			   searched.validation.ndcg.score, 1e-9, "the settings repeat the validation");
	job_destroy(job);
}

static bool
always(Job *job)
{
	return true;
}

static bool
count_down(Job *job)
{
	return --*(int *) job->host > 0;
}

static void
test_failures(const Dataset *dataset)
{
	static const JobHooks hooks = {always, count_down};
	bool stops = true;
	bool refuses = true;
	bool trains = true;

	for (int checkpoints = 1; checkpoints < 5000; checkpoints += 1 + checkpoints / 2)
	{
		Job *job = job_create(1, NULL, &hooks);
		int left = checkpoints;

		job->host = &left;
		train(job, dataset, NULL);
		stops &= job->status == (left > 0 ? JOB_OK : JOB_STOPPED);
		job_destroy(job);
	}
	CHECK(stops, "a search stops at whichever checkpoint it is told to");

	for (size_t limit = 1000; limit < 100000000; limit *= 3)
	{
		Budget budget = {limit};
		Job *job = job_create(1, &budget, NULL);

		train(job, dataset, NULL);
		refuses &= job->status == JOB_OK || job->status == JOB_OVER_BUDGET;
		trains &= job->status == JOB_OK || limit < 6000000;
		job_destroy(job);
		refuses &= budget.used == 0;
	}
	CHECK(refuses, "under any budget a search ends with a model or a refusal");
	CHECK(trains, "a second stage that does not fit is no reason to refuse");
}

/* Visits of five steps round a ring of 60 items, a third of them aside. */
static Dataset
walk_visits(Job *job, int64_t unit, int64_t numbering)
{
	FixtureRow *rows = NEW(job, FixtureRow, N_ROWS);

	for (int64_t k = 0; k < N_ROWS; k++)
	{
		uint64_t aside = random_bits(1, k);
		uint64_t item = aside % 3 == 0 ? aside >> 32 : (random_bits(2, k / 5) >> 32) + k % 5;

		rows[k] = (FixtureRow){k / 5 * numbering % 701, (int64_t) (item % 60), 1, unit * (1 + k)};
	}
	return fixture_dataset(job, FEEDBACK_EVENTS, rows, N_ROWS);
}

/* Of 57 visits of three steps on the ring, those for which the model lists the next one first. */
static int
count_followed(Job *job, const Outcome *outcome)
{
	int64_t times[] = {1, 2, 3};
	int count = 0;
	Scorer scorer;
	Model model;

	model_decode(job, outcome->bytes, outcome->size, LAYOUT_STORED, &model);
	model_prepare(job, &model);
	scorer = scorer_for(job, &model);
	for (uint32_t item = 0; item + 3 < 60; item++)
	{
		uint32_t items[] = {item, item + 1, item + 2};

		count +=
			list_page(&scorer, &(Request){1, .history = {{3, items, NULL, times}}}).items[0].item ==
			item + 3;
	}
	return count;
}

static void
test_steady(Job *job)
{
	Dataset visits = walk_visits(job, 1, 1);
	Dataset reloaded = walk_visits(job, 7, 13);
	Outcome first = train(job, &visits, NULL);
	Outcome second;
	Options seeded;

	options_init(&seeded);
	seeded.seed = 9;
	second = train(job, &reloaded, &seeded);
	CHECK(
		first.validation.reranked && second.validation.reranked &&
			count_followed(job, &first) >= 55 && count_followed(job, &second) >= 55,
		"a second stage follows the ring, whatever the seed, the clock's unit and the users' numbers");
}

static void
test_verdicts(void)
{
	Validation ahead = {"ease", .ndcg = {100, 0.30, 0.20, 0.04}};
	Validation level = {"ease", .ndcg = {100, 0.15, 0.20, 0.04}};
	Validation behind = {"ease", .ndcg = {100, 0.10, 0.20, 0.04}};
	Validation predictor = {"", .ndcg = behind.ndcg, .rmse = {100, 0.8, 0.9, 0.01}};

	CHECK(validation_wins(&ahead) && !validation_loses(&ahead), "2.5 standard errors ahead wins");
	CHECK(!validation_wins(&level) && !validation_loses(&level), "1.25 behind is no verdict");
	CHECK(validation_loses(&behind), "2.5 behind loses");
	CHECK(validation_wins(&predictor), "a rating model is judged by its lower error");
}

int
main(void)
{
	Job *job = job_create(1, NULL, NULL);
	Dataset events = fixture_dataset(
		job, FEEDBACK_EVENTS, fixture_rows(job, FEEDBACK_EVENTS, 150, 80, N_ROWS, true, 1), N_ROWS);
	Dataset ratings = fixture_random(job, FEEDBACK_RATINGS, 200, 120, 2 * (size_t) N_ROWS, 2);
	Dataset visits = walk_visits(job, 1, 1);

	fixture_catalogue(job, &events, describe_in_words);
	test_repeatable(&events, "dated events with a catalogue");
	test_repeatable(&ratings, "ratings");
	test_repeatable(&visits, "visits");
	test_steady(job);
	test_failures(&visits);
	test_faithful(&events);
	test_faithful(&ratings);
	test_failures(&events);
	test_verdicts();
	job_destroy(job);
	return checks_done();
}
