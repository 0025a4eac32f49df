/*
 * The rating predictors, from a dataset to a prediction through fold-in.
 */
#include <string.h>

#include "check.h"
#include "core/base/random.h"
#include "core/data/catalogue.h"
#include "core/model/format.h"
#include "core/train/ratings.h"
#include "support/fixture.h"

static const AlgorithmId predictors[] = {
	ALGORITHM_POPULAR,
	ALGORITHM_ALS,
	ALGORITHM_BAYESIAN_MF,
	ALGORITHM_GRADIENT_DESCENT,
	ALGORITHM_CONTENT_REGRESSION,
};

static Model
train(Job *job, const Dataset *dataset, AlgorithmId algorithm, double regularization)
{
	Options options;
	Model model;

	options_init(&options);
	options.regularization = regularization;
	fixture_train(job, dataset, algorithm, &options, &model);
	return model;
}

static Profile *
fold_in(Scorer *scorer, const Dataset *dataset, int64_t user)
{
	uint32_t index = fixture_index(&dataset->users, user);
	Events events = index != NO_INDEX ? log_events(&dataset->log, index) : (Events){0};

	return profile_create(scorer, &scorer->model->predictor,
						  &(UserHistory){events, .stored_user = NO_INDEX});
}

static double
predict(Job *job, const Model *model, const Dataset *dataset, int64_t user, int64_t item)
{
	JobMark mark = job_mark(job);
	Scorer scorer = scorer_for(job, model);
	double prediction = NAN;

	if (!job_failed(job))
		prediction = predict_item(&scorer, fold_in(&scorer, dataset, user),
								  fixture_index(&model->items, item));
	job_release(job, mark);
	return prediction;
}

/* Item i has the one feature i. */
static void
give_linear_features(Job *job, Dataset *dataset)
{
	Catalogue *catalogue = NEW(job, Catalogue, 1);
	CatalogueBuilder *builder = catalogue_begin(job, NULL, NULL);

	for (uint32_t item = 0; item < dataset->items.count; item++)
	{
		float feature = (float) dataset->items.numbers[item];

		catalogue_add_row(builder, item);
		catalogue_add_features(builder, &feature, 1);
	}
	catalogue_finish(builder, NULL, dataset->items.count, catalogue);
	dataset->catalogue = catalogue;
}

/*
 * User 1 rates the features 1, 2, 3 as 1, 3, 2.  About their means Sxx = 2 and
 * Sxy = 1, so a ridge of 2 gives the slope 1/4, through (2, 2).
 */
static void
test_ridge_by_hand(Job *job)
{
	static const FixtureRow rows[] = {{1, 1, 1}, {1, 2, 3}, {1, 3, 2}, {2, 6, 5}, {3, 1, 4}};
	Dataset dataset = fixture_dataset(job, FEEDBACK_RATINGS, rows, LENGTH_OF(rows));
	Model model;

	give_linear_features(job, &dataset);
	model = train(job, &dataset, ALGORITHM_CONTENT_REGRESSION, 2);
	CHECK_NEAR(predict(job, &model, &dataset, 1, 6), 3, 1e-5, "a ridge shrinks the slope");
	CHECK_NEAR(predict(job, &model, &dataset, 3, 6), 4, 1e-5, "but not the intercept");
	CHECK_NEAR(predict(job, &model, &dataset, 9, 1), 2.5, 1e-6, "a stranger gets the item's mean");

	model = train(job, &dataset, ALGORITHM_CONTENT_REGRESSION, 0);
	CHECK_NEAR(predict(job, &model, &dataset, 1, 6), 4, 1e-5, "no ridge gives least squares");
	CHECK_NEAR(predict(job, &model, &dataset, 3, 6), 4, 1e-5, "and for one rating, that rating");
}

/* A rank of 3 with a variance of 1, biases of variance 1/4 each, and noise of deviation 1/2. */
static FixtureRow
planted_row(uint64_t k)
{
	int64_t user = (int64_t) (random_bits(1, k) % 400);
	int64_t item = (int64_t) (random_bits(2, k) % 300);
	float value = (random_centred(3, user) + random_centred(4, item) + random_centred(5, k)) / 2;

	for (int d = 0; d < 3; d++)
		value += random_centred(6 + d, user) * random_centred(9 + d, item) / sqrtf(3);
	return (FixtureRow){user, item, value};
}

static Dataset
planted_dataset(Job *job, size_t count, double scale, double shift)
{
	FixtureRow *rows = NEW(job, FixtureRow, count);

	for (size_t k = 0; k < count; k++)
	{
		rows[k] = planted_row(k);
		rows[k].value = (float) (rows[k].value * scale + shift);
	}
	return fixture_dataset(job, FEEDBACK_RATINGS, rows, count);
}

static double
planted_error(Job *job, AlgorithmId algorithm, double scale, double shift)
{
	Dataset dataset = planted_dataset(job, 20000, scale, shift);
	Model model = train(job, &dataset, algorithm, NAN);
	double squares = 0;

	for (size_t k = 20000; k < 21000; k++)
	{
		FixtureRow row = planted_row(k);

		squares += pow(
			(predict(job, &model, &dataset, row.user, row.item) - shift) / scale - row.value, 2);
	}
	return sqrt(squares / 1000);
}

/* The noise leaves an error of 0.5, and biases alone one of sqrt(1.25) = 1.12. */
static void
test_planted_structure(Job *job)
{
	static const double limits[] = {1.17, 0.72, 0.57, 0.78};

	for (size_t a = 0; a < LENGTH_OF(limits); a++)
	{
		const char *name = algorithms[predictors[a]].name;
		double error = planted_error(job, predictors[a], 1, 0);

		CHECK_NEAR(error, 0.5, limits[a] - 0.5, check_name("%s finds planted structure", name));
		CHECK_NEAR(planted_error(job, predictors[a], 1e9, -5e10), error, 5e-3,
				   check_name("%s does as well on a huge scale", name));
		CHECK_NEAR(planted_error(job, predictors[a], 1e-15, 0), error, 5e-3,
				   check_name("%s does as well on a tiny scale", name));
	}
}

static void
test_shrinkage(Job *job)
{
	Dataset dataset = planted_dataset(job, 20000, 1, 0);

	CHECK_NEAR(train(job, &dataset, ALGORITHM_POPULAR, NAN).baseline.user_shrinkage, 1.25 / 0.25, 1,
			   "the shrinkage is the variance of the noise over that of the biases");
}

static char *
trained_bytes(Job *job, AlgorithmId algorithm, size_t *size)
{
	Dataset dataset = fixture_random(job, FEEDBACK_RATINGS, 2500, 200, 70000, 1);
	Options options;
	Model model;

	fixture_catalogue(job, &dataset, describe_in_words);
	options_init(&options);
	options.iterations = 6;
	options.factors = 5;
	fixture_train(job, &dataset, algorithm, &options, &model);
	return model_encode(job, &model, LAYOUT_STORED, size);
}

static void
test_threads(Job *job, AlgorithmId algorithm)
{
	Job *threaded = job_create(4, NULL, NULL);
	size_t sizes[2];
	char *one = trained_bytes(job, algorithm, &sizes[0]);
	char *four = trained_bytes(threaded, algorithm, &sizes[1]);

	CHECK(one != NULL && four != NULL && sizes[0] == sizes[1] && memcmp(one, four, sizes[0]) == 0,
		  check_name("%s gives the same bytes on 1 and 4 threads", algorithms[algorithm].name));
	job_destroy(threaded);
}

/* Whether a model of the rows can be stored and read, and predicts within their scale. */
static bool
survives(AlgorithmId algorithm, Feedback feedback, const FixtureRow *rows, size_t count,
		 double regularization)
{
	Job *job = job_create(1, NULL, NULL);
	Dataset dataset = fixture_dataset(job, feedback, rows, count);
	bool sound;
	Model model;
	char *bytes;
	size_t size;

	fixture_catalogue(job, &dataset, describe_in_words);
	model = train(job, &dataset, algorithm, regularization);
	bytes = model_encode(job, &model, LAYOUT_STORED, &size);
	sound = bytes != NULL && model_decode(job, bytes, size, LAYOUT_STORED, &model) == JOB_OK &&
			model_prepare(job, &model) == JOB_OK;
	for (int64_t k = 0; sound && k < 9; k++)
	{
		double prediction = predict(job, &model, &dataset, k / 3, k % 3);

		sound = feedback == FEEDBACK_LIKES ? prediction >= 0 && prediction <= 1 :
											 (float) prediction >= model.baseline.low &&
												 (float) prediction <= model.baseline.high;
	}
	job_destroy(job);
	return sound;
}

/* Up to 12 rows among up to 4 users and items: single rows, one user, equal ratings and so on. */
static void
test_degenerate_data(AlgorithmId algorithm)
{
	static const float scales[] = {1, 0, 1e18F, -1e-40F};
	static const double ridges[] = {NAN, 0, MAX_PENALTY};
	int failures = 0;

	for (uint64_t trial = 0; trial < 120; trial++)
	{
		bool likes = trial % 5 == 0 && !algorithms[algorithm].refuses_likes;
		size_t count = 1 + random_bits(trial, 0) % 12;
		FixtureRow rows[12];

		for (size_t k = 0; k < count; k++)
			rows[k] = (FixtureRow){
				(int64_t) (random_bits(trial, 3 + k) % (1 + random_bits(trial, 1) % 4)),
				(int64_t) (random_bits(trial, 20 + k) % (1 + random_bits(trial, 2) % 4)),
				(float) (random_bits(trial, 40 + k) % 2) * (likes ? 1 : scales[trial % 4]),
			};
		failures += !survives(algorithm, likes ? FEEDBACK_LIKES : FEEDBACK_RATINGS, rows, count,
							  ridges[trial % 3]);
	}
	CHECK(failures == 0, check_name("%s is finite on degenerate data", algorithms[algorithm].name));
}

/* A fold-in is linear in the ratings, so a reason is in proportion to its rating's residual. */
static void
test_reasons(Job *job)
{
	Dataset dataset = planted_dataset(job, 20000, 1, 0);
	Model model = train(job, &dataset, ALGORITHM_ALS, NAN);
	Scorer scorer = scorer_for(job, &model);
	const uint32_t *rated = dataset.log.items;
	Profile *profile = fold_in(&scorer, &dataset, 0);
	Profile *without;
	Explanation explanation = {job};
	double reason = 0;
	double change = 0;

	explain_item(&scorer, profile, 7, &explanation);
	for (uint32_t k = 0; k < explanation.count; k++)
		if (explanation.reasons[k].kind == REASON_ITEM && explanation.reasons[k].index == rated[0])
			reason = explanation.reasons[k].contribution;

	dataset.log.values[0] = model.predictor.prior[rated[0]];
	without = fold_in(&scorer, &dataset, 0);
	for (size_t d = 0; d < profile->factors->rank; d++)
		change +=
			(profile->vector[d] - without->vector[d]) * factors_vector(profile->factors, 7)[d];
	CHECK(fabs(reason) > 1e-4, "a rated item is among the reasons");
	CHECK_NEAR(reason, change, 1e-5, "its reason is what an average rating of it would take away");
}

static void
test_logistic(Job *job)
{
	size_t count = 40000;
	float *scores = NEW(job, float, count);
	float *labels = NEW(job, float, count);
	Link link;

	for (size_t k = 0; k < count; k++)
	{
		scores[k] = random_unit(1, k);
		labels[k] = random_unit(2, k) < 1 / (1 + expf(3 - 7 * scores[k]));
	}
	link = fit_logistic(scores, labels, count);
	CHECK_NEAR(link.slope, 7, 0.2, "calibration recovers a known slope");
	CHECK_NEAR(link.intercept, -3, 0.1, "and intercept");

	for (size_t k = 0; k < 8; k++)
		scores[k] = labels[k] = 1;
	link = fit_logistic(scores, labels, 8);
	CHECK_NEAR(1 / (1 + expf(-link.slope - link.intercept)), 0.9, 1e-5,
			   "8 likes in 8 give 9 in 10, by the rule of succession");
}

int
main(void)
{
	Job *job = job_create(1, NULL, NULL);

	test_ridge_by_hand(job);
	test_planted_structure(job);
	test_shrinkage(job);
	test_reasons(job);
	test_logistic(job);
	for (size_t a = 0; a < LENGTH_OF(predictors); a++)
	{
		test_threads(job, predictors[a]);
		test_degenerate_data(predictors[a]);
	}
	job_destroy(job);
	return checks_done();
}
