/*
 * Supports, cold items and returns, on seeded data, against counting by brute force.
 */
#include <string.h>

#include "check.h"
#include "core/model/format.h"
#include "support/fixture.h"

#define N_SEEDS 4
#define N_USERS 90
#define N_ITEMS 700
#define N_ROWS 2500

static uint32_t
common_users(const Log *log, uint32_t item, uint32_t other)
{
	uint32_t count = 0;

	for (uint32_t user = 0; user < log->n_users; user++)
	{
		Events events = log_events(log, user);
		Row row = {events.count, events.items, NULL};

		count += row_find(row, item) >= 0 && row_find(row, other) >= 0;
	}
	return count;
}

static Options
quick_options(AlgorithmId algorithm)
{
	Options options;

	options_init(&options);
	options.factors = 8;
	if (algorithm == ALGORITHM_AUTO)
		options.ease_weight = options.knn_weight = options.als_weight = 1;
	return options;
}

static void
check_weights(AlgorithmId algorithm, Feedback feedback, uint32_t min_support, uint64_t seed)
{
	Job *job = job_create(2, NULL, NULL);
	Dataset dataset = fixture_random(job, feedback, N_USERS, N_ITEMS, N_ROWS, seed);
	Options options = quick_options(algorithm);
	uint64_t checked = 0;
	uint64_t wrong = 0;
	uint32_t lonely = 0;
	Model model;

	options.min_support = min_support;
	fixture_train(job, &dataset, algorithm, &options, &model);
	for (uint32_t item = 0; item < model.items.count; item++)
	{
		Row row = matrix_row(&model_item_weights(&model)->weights, item);

		lonely += model.item_users[item] == 1;
		for (uint32_t k = item % 7; k < row.count; k += 7, checked++)
		{
			uint32_t other = row.columns[k];
			uint32_t support = common_users(&dataset.log, item, other);

			wrong += item_support(&model, item, other) != support ||
					 MIN(model.item_users[item], model.item_users[other]) < 2 ||
					 (min_support > 1 && support < min_support);
		}
	}
	CHECK(lonely > 0 && checked > 0 && wrong == 0,
		  check_name("%s, feedback %d, min_support %u, seed %d: weights have their true support, "
					 "and none has an item of one user",
					 algorithms[algorithm].name, feedback, min_support, (int) seed));
	job_destroy(job);
}

/* Each of some users, old and new, also buys and returns one item, old or new. */
static void
check_returns(AlgorithmId algorithm, bool has_times, uint64_t seed)
{
	Job *job = job_create(2, NULL, NULL);
	FixtureRow *rows =
		fixture_rows(job, FEEDBACK_EVENTS, N_USERS, N_ITEMS, N_ROWS, has_times, seed);
	FixtureRow *more = memcpy(NEW(job, FixtureRow, 2 * N_ROWS), rows, N_ROWS * sizeof(*rows));
	size_t count = N_ROWS;
	const char *bytes[2];
	size_t sizes[2];

	for (int64_t user = -5; user < N_USERS; user += 3)
	{
		int64_t item = user % 2 == 0 ? rows[user + 5].item : -user - 9;
		bool has = false;

		for (size_t k = 0; k < N_ROWS; k++)
			has |= rows[k].user == user && rows[k].item == item;
		for (int sign = -1; !has && sign <= 1; sign += 2)
			more[count++] = (FixtureRow){user, item, (float) sign, has_times ? 900 - sign : 0};
	}
	for (int i = 0; i < 2; i++)
	{
		Dataset dataset = fixture_dataset(job, FEEDBACK_EVENTS, more, i == 0 ? N_ROWS : count);
		Options options = quick_options(algorithm);
		Model model;

		fixture_train(job, &dataset, algorithm, &options, &model);
		bytes[i] = model_encode(job, &model, LAYOUT_STORED, &sizes[i]);
	}
	CHECK(count > N_ROWS && !job_failed(job) && sizes[0] == sizes[1] &&
			  memcmp(bytes[0], bytes[1], sizes[0]) == 0,
		  check_name("%s, times %d, seed %d: returns leave no trace in what is learnt",
					 algorithms[algorithm].name, has_times, (int) seed));
	job_destroy(job);
}

int
main(void)
{
	for (uint64_t seed = 0; seed < N_SEEDS; seed++)
	{
		Feedback feedback = seed % 2 == 0 ? FEEDBACK_EVENTS : FEEDBACK_RATINGS;

		check_weights(ALGORITHM_EASE, feedback, 1, seed);
		check_weights(ALGORITHM_ITEM_KNN, feedback, 1, seed);
		check_weights(ALGORITHM_AUTO, feedback, 1, seed);
		check_weights(ALGORITHM_AUTO, feedback, 3, seed);
		check_returns(ALGORITHM_AUTO, seed % 2, seed);
		check_returns(ALGORITHM_PURE_SVD, seed % 2, seed);
	}
	return checks_done();
}
