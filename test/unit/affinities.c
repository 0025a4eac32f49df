/*
 * What a model learns from the attributes of users, and how it serves by them.
 */
#include <stdio.h>

#include "check.h"
#include "core/base/random.h"
#include "core/math/cholesky.h"
#include "core/math/ridge.h"
#include "support/promises.h"

#define TASTES 4
#define SECRET_ITEM 1000

/* The bits of a variant, above its algorithm. */
#define ALGORITHM_BITS 15
#define RATED 16
#define WITH_NETWORK 32
#define SMALL 64
#define UNRELATED 128

/*
 * A user's country is their taste, unless it is unrelated, and their age says nothing.  Every
 * tenth has neither.  Users 1 and 2 alone have a secret item, and 3 to 5 another.
 */
static Dataset
people_dataset(Job *job, int variant, uint64_t seed)
{
	Feedback feedback = variant & RATED ? FEEDBACK_RATINGS : FEEDBACK_EVENTS;
	uint32_t n_users = variant & SMALL ? 60 : 400;
	size_t count = 10UL * n_users;
	FixtureRow *rows = fixture_rows(job, feedback, n_users, 60, count, true, seed);
	Dataset dataset = {0};
	AttributeBuilder *builder;

	if (rows == NULL)
		return dataset;
	for (int64_t user = 1; user <= 5; user++)
		rows[user] = (FixtureRow){user, SECRET_ITEM + (user > 2), 5, 365};
	dataset = fixture_dataset(job, feedback, rows, count);
	builder = attributes_begin(job, NULL);
	for (uint32_t user = 0; user < dataset.users.count && !job_failed(job); user++)
	{
		uint64_t id = (uint64_t) dataset.users.numbers[user];
		char country = (char) ('a' + (variant & UNRELATED ? random_bits(seed, ~id) : id) % TASTES);

		if (id % 10 == 9)
			continue;
		attributes_add_value(builder, user, (Bytes){&country, 1});
		attributes_add_quantity(builder, user, (Bytes){"age", 3}, 80 * random_unit(~seed, id));
	}
	if (!job_failed(job))
		attributes_finish(builder, NULL, dataset.users.count, &dataset.attributes,
						  &dataset.user_attributes);
	return dataset;
}

static void
train(Job *job, int variant, const Dataset *dataset, Model *model)
{
	Options options;

	options_init(&options);
	options.ease_weight = options.knn_weight = options.als_weight = 1;
	options.factors = options.iterations = 4;
	options.trend = 0.5;
	options.popularity_half_life = 1000;
	options.short_popularity_weight = 1;
	options.validate = false;
	if (!job_failed(job) &&
		fixture_train(job, dataset, variant & ALGORITHM_BITS, &options, model) == JOB_OK &&
		(variant & WITH_NETWORK))
		fixture_add_second_stage(job, dataset, model);
}

static void
make_people(Job *job, int variant, Dataset *dataset, Model *model)
{
	*dataset = people_dataset(job, variant, 1);
	train(job, variant, dataset, model);
}

/* One input and one output: e = 36, n = 4 and d = 8, so the gain peaks at d n / (e - n) = 1. */
static void
check_penalty(Job *job)
{
	float table[] = {6};
	Ridge ridge = {1, 1, table, (float[]){1}, (double[]){8}, (double[]){4}, 0.125};

	CHECK(ridge_solve(job, &ridge) == 1, "the penalty is the one with the least expected error");
	CHECK_NEAR(table[0], 6.0 / 9, 1e-6, "and shrinks the coefficient");

	table[0] = 2.5F;
	ridge.gram[0] = 8;
	CHECK(ridge_solve(job, &ridge) == 0, "there is none where the noise could account for all");
}

static void
check_ridge(Job *job)
{
	static const double gram[] = {9, 2, -1, 2, 7, 3, -1, 3, 5};
	float table[] = {40, -25, 10, -5, 30, 20};
	double expected[] = {40, -25, 10, -5, 30, 20};
	double system[9];
	double noise[9];
	double worst = 0;
	double penalty;

	memcpy(system, gram, sizeof(gram));
	memcpy(noise, gram, sizeof(gram));
	penalty = ridge_solve(job, &(Ridge){3, 2, table, (float[]){1, 0.5F}, system, noise, 0.5});
	memcpy(system, gram, sizeof(gram));
	for (size_t i = 0; i < 3; i++)
		system[4 * i] += penalty;
	cholesky_factor(3, system);
	cholesky_solve(3, system, expected);
	cholesky_solve(3, system, expected + 3);
	for (size_t i = 0; i < LENGTH_OF(table); i++)
		worst = MAX(worst, fabs(table[i] - expected[i]));
	CHECK(penalty > 0 && worst < 1e-4, "coefficients solve the normal equations");
}

static bool
has_weights(const Model *model, int64_t id)
{
	for (uint32_t column = 0; column < model->attributes.n_columns; column++)
		if (row_find(matrix_row(&model->affinities.weights, column),
					 fixture_index(&model->items, id)) >= 0)
			return true;
	return false;
}

static double
sum_reasons(Scorer *scorer, const Profile *profile, uint32_t item, ReasonKind kind)
{
	Explanation explanation;
	double sum = 0;

	explain_item(scorer, profile, item, &explanation);
	for (uint32_t k = 0; k < explanation.count; k++)
		sum += explanation.reasons[k].kind == kind ? explanation.reasons[k].contribution : 0;
	return sum;
}

static void
check_serving(Job *job)
{
	Dataset dataset;
	Model model = {0};
	Scorer scorer = scorer_for(job, &model);
	Request request = {.count = 5, .history.stored_user = NO_INDEX};
	uint32_t country = 2;
	bool to_taste = true;
	bool as_popular = true;
	double parts[2];
	ListPage page;

	make_people(job, ALGORITHM_ITEM_KNN, &dataset, &model);
	if (dataset.log.starts == NULL || job_failed(job))
		return;
	page = list_page(&scorer, &request);
	for (uint32_t k = 0; k < page.count; k++)
		as_popular &= page.items[k].score == model.popularity[model.by_popularity[k]];
	CHECK(as_popular, "a stranger without attributes gets popularity");

	request.history.attributes = (Row){1, &country, &(float){1}};
	page = list_page(&scorer, &request);
	for (uint32_t k = 0; k < page.count; k++)
		to_taste &= model.items.numbers[page.items[k].item] % TASTES == country;
	CHECK(to_taste, "one with a country gets the items of its taste");
	CHECK(sum_reasons(&scorer, page.profile, page.items[0].item, REASON_ATTRIBUTE) > 0,
		  "and is told why");

	for (int k = 0; k < 2; k++)
	{
		request.history.events = log_events(&dataset.log, country);
		request.history.events.count = k == 0 ? 1 : request.history.events.count;
		parts[k] = sum_reasons(&scorer, list_page(&scorer, &request).profile, page.items[0].item,
							   REASON_ATTRIBUTE);
	}
	CHECK(parts[1] > 0 && parts[1] < parts[0], "attributes fade as the history grows");
	CHECK(!has_weights(&model, SECRET_ITEM), "an item of two users has no weights");
	CHECK(row_find(matrix_row(&model.affinities.weights, 0),
				   fixture_index(&model.items, SECRET_ITEM + 1)) < 0,
		  "nor has a country of which one user has the item");
}

static void
check_silence(Job *job)
{
	int speaking = 0;

	for (uint64_t seed = 0; seed < 8; seed++)
	{
		Dataset dataset = people_dataset(job, UNRELATED, seed);
		Model model = {0};

		train(job, ALGORITHM_POPULAR, &dataset, &model);
		speaking += model.affinities.weights.starts != NULL;
	}
	CHECK(speaking == 0, "attributes that say nothing get no weights");
}

int
main(void)
{
	Job *job = job_create(2, NULL, NULL);

	check_penalty(job);
	check_ridge(job);
	check_serving(job);
	check_silence(job);
	check_promises(make_people, ALGORITHM_POPULAR, "popular");
	check_promises(make_people, ALGORITHM_ALS, "als");
	check_promises(make_people, ALGORITHM_ALS | RATED, "als on ratings");
	check_promises(make_people, ALGORITHM_AUTO | RATED, "auto on ratings");
	check_promises(make_people, ALGORITHM_AUTO | WITH_NETWORK, "a second stage");
	check_shortages(make_people, ALGORITHM_ITEM_KNN | SMALL, "attributes");
	CHECK(!job_failed(job), "nothing failed");
	job_destroy(job);
	return checks_done();
}
