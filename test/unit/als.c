/*
 * Confidence-weighted factors, against the normal equations worked in double.
 */
#include "check.h"
#include "core/base/dispatch.h"
#include "core/score/profile.h"
#include "support/fixture.h"

#define ALPHA 3.0
#define PENALTY 2.0

static Model
train_als(Job *job, const Dataset *dataset, double factors, double iterations)
{
	Options options;
	Model model;

	options_init(&options);
	options.factors = factors;
	options.iterations = iterations;
	options.alpha = ALPHA;
	options.regularization = PENALTY;
	fixture_train(job, dataset, ALGORITHM_ALS, &options, &model);
	return model;
}

/*
 * Folds in every user, and returns the loss.  Also the largest element of its
 * gradient by the users' vectors, and by the items'.
 */
static double
measure(Job *job, const Model *model, const Log *log, double *by_users, double *by_items)
{
	const Factors *factors = estimator_factors(&model->ranker);
	size_t rank = factors->rank;
	double *item_gradients = NEW_ZERO_ROWS(job, double, rank, log->n_items);
	Scorer scorer = scorer_for(job, model);
	double loss = 0;

	*by_users = *by_items = 0;
	for (uint32_t user = 0; user < log->n_users; user++)
	{
		Events events = log_events(log, user);
		Profile *profile = profile_create(&scorer, &model->ranker,
										  &(UserHistory){events, .stored_user = NO_INDEX});
		double gradient[MAX_FACTORS] = {0};

		for (uint32_t item = 0; item < log->n_items; item++)
		{
			const float *vector = factors_vector(factors, item);
			int64_t k = profile_find(profile, item);
			double confidence = k >= 0 ? 1 + ALPHA * profile->strengths[k] : 1;
			double error = k >= 0 ? -1 : 0;

			for (size_t i = 0; i < rank; i++)
				error += (double) profile->vector[i] * vector[i];
			loss += confidence * error * error;
			for (size_t i = 0; i < rank; i++)
			{
				gradient[i] += confidence * error * vector[i];
				item_gradients[item * rank + i] += confidence * error * profile->vector[i];
			}
		}
		for (size_t i = 0; i < rank; i++)
		{
			*by_users = fmax(*by_users, fabs(gradient[i] + PENALTY * profile->vector[i]));
			loss += PENALTY * profile->vector[i] * profile->vector[i];
		}
	}
	for (size_t k = 0; k < rank * log->n_items; k++)
	{
		double value = factors_vector(factors, k / rank)[k % rank];

		*by_items = fmax(*by_items, fabs(item_gradients[k] + PENALTY * value));
		loss += PENALTY * value * value;
	}
	return loss;
}

static void
test_optimum(Job *job, const Dataset *dataset, int rank)
{
	double portable_loss = 0;

	for (InstructionSet set = INSTRUCTIONS_PORTABLE; set <= INSTRUCTIONS_AVX512; set++)
	{
		Model early;
		Model late;
		double by_users;
		double by_items;
		double early_by_items;
		double early_loss;
		double loss;

		instructions_limit(set);
		early = train_als(job, dataset, rank, 1);
		late = train_als(job, dataset, rank, 25);
		early_loss = measure(job, &early, &dataset->log, &by_users, &early_by_items);
		loss = measure(job, &late, &dataset->log, &by_users, &by_items);
		if (set == INSTRUCTIONS_PORTABLE)
			portable_loss = loss;

		CHECK(by_users < 5e-3, check_name("fold-in is exact, at rank %d on set %d", rank, set));
		CHECK(loss < early_loss && by_items < early_by_items / 10,
			  check_name("training nears a stationary point, at rank %d on set %d", rank, set));
		CHECK_NEAR(loss / portable_loss, 1, 2e-3,
				   check_name("kernels reach the same loss, at rank %d on set %d", rank, set));
	}
}

static void
test_identity(Job *job)
{
	FixtureRow rows[10];
	Dataset dataset;
	Options options;
	Model model;
	bool finite = true;

	for (int k = 0; k < 10; k++)
		rows[k] = (FixtureRow){k, k, 1, 0};
	dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, LENGTH_OF(rows));
	options_init(&options);
	options.factors = 15;
	options.iterations = 100;
	options.regularization = 0;
	fixture_train(job, &dataset, ALGORITHM_ALS, &options, &model);
	for (size_t k = 0; k < LENGTH_OF(rows) * PADDED(15); k++)
		finite &= isfinite(estimator_factors(&model.ranker)->vectors[k]) != 0;
	CHECK(!job_failed(job) && finite, "more factors than items, without a penalty, stay finite");
}

int
main(void)
{
	Job *job = job_create(2, NULL, NULL);
	Dataset dataset = fixture_random(job, FEEDBACK_EVENTS, 90, 70, 1200, 1);

	test_optimum(job, &dataset, 5);
	test_optimum(job, &dataset, 64);
	test_optimum(job, &dataset, 70);
	test_identity(job);
	job_destroy(job);
	return checks_done();
}
