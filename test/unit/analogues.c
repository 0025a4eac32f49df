/*
 * New items: their analogues, their novelty, and their stand-ins in a history.
 */
#include <string.h>

#include "check.h"
#include "core/score/analogues.h"
#include "core/score/newcomer.h"
#include "support/promises.h"

#define TASTES 4
#define N_ITEMS 60

/* The bits of a variant, above its algorithm. */
#define ALGORITHM_BITS 15
#define RATED 16
#define WITH_NETWORK 32
#define EMBEDDED 64

/* So many items after those of the rows have no users. */
static Dataset
dataset_of(Job *job, Feedback feedback, const FixtureRow *rows, size_t count, int64_t first_unsold,
		   int64_t n_unsold, Describer describe)
{
	DatasetBuilder *builder =
		dataset_begin(job, &(DatasetShape){feedback, ID_INTEGER, ID_INTEGER, true});
	Dataset dataset = {0};

	for (size_t k = 0; k < count && !job_failed(job); k++)
		dataset_add(builder, &(Id){.number = rows[k].user}, &(Id){.number = rows[k].item},
					rows[k].value, 0);
	for (int64_t k = 0; k < n_unsold && !job_failed(job); k++)
		dataset_list_item(builder, &(Id){.number = first_unsold + k});
	if (!job_failed(job) && dataset_finish(builder, &dataset, NULL) == JOB_OK)
		fixture_catalogue(job, &dataset, describe);
	return dataset;
}

static void
train(Job *job, int variant, const Dataset *dataset, Model *model)
{
	Options options;

	options_init(&options);
	options.ease_weight = options.knn_weight = options.als_weight = 1;
	options.factors = options.iterations = 4;
	options.validate = false;
	if (!job_failed(job) &&
		fixture_train(job, dataset, variant & ALGORITHM_BITS, &options, model) == JOB_OK &&
		(variant & WITH_NETWORK))
		fixture_add_second_stage(job, dataset, model);
}

/* Items 0 to 2 and from 5 on are "tea", 3 is "cup lid" and 4 is "cup pot". */
static void
describe_tea_things(CatalogueBuilder *builder, int64_t id)
{
	const char *title = id == 3 ? "cup lid" : id == 4 ? "cup pot" : "tea";

	catalogue_add_text(builder, (Bytes){title, (uint32_t) strlen(title)});
}

/* Two users have items 0 to 3. */
static Model
train_tea_things(Job *job, int64_t n_unsold)
{
	FixtureRow rows[8];
	Dataset dataset;
	Model model;

	for (int64_t k = 0; k < 8; k++)
		rows[k] = (FixtureRow){k / 4, k % 4, 1};
	dataset =
		dataset_of(job, FEEDBACK_EVENTS, rows, LENGTH_OF(rows), 4, n_unsold, describe_tea_things);
	train(job, ALGORITHM_ITEM_KNN, &dataset, &model);
	return model;
}

static void
check_weights(Job *job)
{
	Model model = train_tea_things(job, 2);
	Row pot = matrix_row(&model.analogues.weights, 4);
	Row tea = matrix_row(&model.analogues.weights, 5);

	/* Of 6 items, 2 have "cup" and 1 has "lid".  "pot" is left out, since no other has it. */
	double cup = pow(1 + log(7.0 / 3), 2);
	double squared_cosine = cup / (cup + pow(1 + log(7.0 / 2), 2));

	if (CHECK(tea.count == 3 && tea.columns[2] == 2 && pot.count == 1 && pot.columns[0] == 3,
			  "an item's analogues are the warm items that resemble it"))
	{
		CHECK_NEAR(tea.values[0], 1 / 3.5, 1e-6,
				   "three alike share the weight, under a ridge of 0.5");
		CHECK_NEAR(pot.values[0], squared_cosine / 1.5, 1e-6, "one alone has its squared cosine");
	}
	CHECK(item_novelty(&model, 5) == 1 && item_novelty(&model, 0) == 0,
		  "a few unsold items are all taken for new, and warm ones are not");

	model = train_tea_things(job, 1000);
	CHECK_NEAR(item_novelty(&model, 5), (10 + 0.02 * 4) / 1000, 1e-6, "of many, few can be new");
	CHECK(item_novelty(&model, model.items.count) == 1, "but one that came after training is");
}

static void
check_collectors(void)
{
	CHECK(novel_share(0.5F, (Likeness){1, 2}) == 0.5F,
		  "with two close analogues an item has its novelty");
	CHECK(novel_share(1, (Likeness){1, 4}) == 4,
		  "a collector of its kind wants it four times as much");
	CHECK_NEAR(novel_share(0.01F, (Likeness){1, 4}), 0.13, 1e-6, "but less if it is hardly new");
}

static void
describe_by_taste(CatalogueBuilder *builder, int64_t id)
{
	catalogue_add_tag(builder, (Bytes){&"abcd"[id % TASTES], 1});
	catalogue_add_tag(builder, (Bytes){&"0123456789ABCDEF"[id / TASTES], 1});
	catalogue_add_text(builder, (Bytes){&"wxyz"[id % TASTES], 1});
}

static Describer
describer_of(int variant)
{
	return variant & EMBEDDED ? describe_by_embedding : describe_by_taste;
}

/* Items 60 to 63 are unsold, one of each taste. */
static void
make_shop(Job *job, int variant, Dataset *dataset, Model *model)
{
	Feedback feedback = variant & RATED ? FEEDBACK_RATINGS : FEEDBACK_EVENTS;
	FixtureRow *rows = fixture_rows(job, feedback, 200, N_ITEMS, 2000, false, 1);

	*dataset = dataset_of(job, feedback, rows, 2000, N_ITEMS, TASTES, describer_of(variant));
	train(job, variant, dataset, model);
}

static bool
rows_are_equal(Row a, Row b)
{
	bool equal = a.count == b.count;

	for (uint32_t k = 0; equal && k < a.count; k++)
		equal = a.columns[k] == b.columns[k] && a.values[k] == b.values[k];
	return equal;
}

/* A history of one new item, be it the model's or a newcomer. */
static bool
is_served_by_taste(Scorer *scorer, uint32_t item, uint32_t taste)
{
	Request request = {3, .history.stored_user = NO_INDEX};
	Events *events =
		model_has_item(scorer->model, item) ? &request.history.events : &request.history.newer;
	ListPage page;
	bool served;

	*events = (Events){1, &item};
	page = list_page(scorer, &request);
	served = page.count == request.count && page.profile->outlook == NULL;
	for (uint32_t k = 0; k < page.count; k++)
	{
		Explanation explanation;

		served &= page.items[k].item % TASTES == taste;
		explain_item(scorer, page.profile, page.items[k].item, &explanation);
		for (uint32_t r = 0; r < explanation.count; r++)
			served &=
				explanation.reasons[r].kind != REASON_ITEM || explanation.reasons[r].index == item;
	}
	return served;
}

/* The newcomer is described as item 61 is. */
static void
check_newcomer(Job *job, int variant, const char *label)
{
	uint32_t unsold = N_ITEMS + 1;
	uint32_t newcomer = N_ITEMS + TASTES;
	const Description *description;
	double sums[2] = {0};
	bool alike = true;
	Dataset dataset;
	Model model;
	Scorer scorer;

	make_shop(job, variant, &dataset, &model);
	scorer = scorer_for(job, &model);
	description = fixture_newcomer(&scorer, describer_of(variant), unsold);
	scorer.newcomers = &(Newcomers){1, &description};
	CHECK(description->analogues.count > 0 &&
			  rows_are_equal(description->analogues, matrix_row(&model.analogues.weights, unsold)),
		  check_name("%s: a newcomer has the analogues that training would give it", label));
	CHECK(is_served_by_taste(&scorer, unsold, 1) && is_served_by_taste(&scorer, newcomer, 1),
		  check_name("%s: a history of a new item gets its taste, and is the reason", label));
	if (variant & WITH_NETWORK)
		return;

	for (uint32_t user = 0; user < dataset.log.n_users; user++)
	{
		Profile *profile =
			profile_create(&scorer, &model.ranker,
						   &(UserHistory){log_events(&dataset.log, user), .stored_user = NO_INDEX});
		double score = score_item(&scorer, profile, newcomer);

		alike &= fabs(score - score_item(&scorer, profile, unsold)) < 1e-5 * (1 + fabs(score));
		sums[user % TASTES == 1] += score;
		profile_free(&scorer, profile);
	}
	CHECK(alike, check_name("%s: it scores as it will after a retrain", label));
	CHECK(sums[1] > 0 && sums[1] > 2 * sums[0] / (TASTES - 1),
		  check_name("%s: and far higher for users of its taste", label));
}

int
main(void)
{
	static const struct
	{
		int variant;
		const char *label;
	} cases[] = {
		{ALGORITHM_EASE, "ease"},
		{ALGORITHM_ITEM_KNN | EMBEDDED, "item_knn, embedded"},
		{ALGORITHM_ALS | EMBEDDED, "als, embedded"},
		{ALGORITHM_AUTO | WITH_NETWORK, "a second stage"},
		{ALGORITHM_AUTO | WITH_NETWORK | EMBEDDED, "a second stage, embedded"},
		{ALGORITHM_CONTENT | EMBEDDED, "content, embedded"},
		{ALGORITHM_BAYESIAN_MF | RATED | EMBEDDED, "bayesian_mf, embedded"},
		{ALGORITHM_CONTENT_REGRESSION | RATED | EMBEDDED, "content_regression, embedded"},
	};
	Job *job = job_create(2, NULL, NULL);

	check_weights(job);
	check_collectors();
	for (size_t k = 0; k < LENGTH_OF(cases); k++)
	{
		check_promises(make_shop, cases[k].variant, cases[k].label);
		if (!(cases[k].variant & RATED))
			check_newcomer(job, cases[k].variant, cases[k].label);
	}
	check_shortages(make_shop, ALGORITHM_ITEM_KNN | EMBEDDED, "embedded");
	job_destroy(job);
	return checks_done();
}
