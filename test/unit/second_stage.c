/*
 * What holds for lists under any second stage, which here has random weights.
 */
#include "core/score/second_stage.h"
#include "check.h"
#include "core/model/format.h"
#include "support/fixture.h"

#define N_USERS 100
#define N_ITEMS 260
#define N_ROWS 2500

static Model
train(Job *job, const Dataset *dataset, Horizon horizon)
{
	Options options;
	Model model;
	size_t size;
	char *bytes;

	options_init(&options);
	options.horizon = horizon;
	options.ease_weight = options.knn_weight = options.als_weight = options.repeat_weight = 1;
	options.factors = 8;
	options.iterations = 3;
	fixture_train(job, dataset, ALGORITHM_AUTO, &options, &model);
	fixture_add_second_stage(job, dataset, &model);
	bytes = model_encode(job, &model, LAYOUT_STORED, &size);
	model_decode(job, bytes, size, LAYOUT_STORED, &model);
	model_prepare(job, &model);
	return model;
}

static uint32_t
place_of(ListPage page, uint32_t item)
{
	uint32_t place = 0;

	while (place < page.count && page.items[place].item != item)
		place++;
	return place;
}

static double
sum_of_reasons(Scorer *scorer, const Profile *profile, uint32_t item, bool *names_history)
{
	Explanation explanation;
	double sum = 0;

	explain_item(scorer, profile, item, &explanation);
	for (const Reason *reason = explanation.reasons;
		 reason < explanation.reasons + explanation.count; reason++)
	{
		sum += reason->contribution;
		*names_history &= reason->kind != REASON_ITEM || profile_find(profile, reason->index) >= 0;
	}
	return sum;
}

static void
check_lists(Job *job, const Dataset *dataset, const Model *model, const char *label)
{
	Scorer scorer = scorer_for(job, model);
	bool ordered = true;
	bool falling = true;
	bool alone = true;
	bool paged = true;
	bool explained = true;
	uint32_t moved = 0;

	for (uint32_t user = 0; user < N_USERS; user += 17)
	{
		Request request = {N_ITEMS, .history = {log_events(&dataset->log, user)},
						   .include_seen = user % 2};
		ListPage whole = list_page(&scorer, &request);
		ListPage before = list_page(&scorer, &(Request){N_ITEMS, .history = request.history,
														.include_seen = request.include_seen,
														.network = &(Network){0}});

		for (uint32_t k = 0; k < whole.count; k++)
		{
			Ranked ranked = whole.items[k];
			uint32_t place = place_of(before, ranked.item);

			moved += place != k;
			ordered &= k < RERANKED ? place < RERANKED : place == k;
			falling &= ranked.score > 0 && (k == 0 || ranked.score <= whole.items[k - 1].score);
			if (k >= RERANKED || k % 9 != 0)
				continue;
			alone &= score_item(&scorer, whole.profile, ranked.item) == ranked.score;
			explained &= fabs(sum_of_reasons(&scorer, whole.profile, ranked.item, &explained) /
								  ranked.score -
							  1) < 1e-9;
		}
		for (request.count = 7; request.skip < 120; request.skip += 49)
		{
			ListPage page = list_page(&scorer, &request);

			for (uint32_t k = 0; k < request.count; k++)
				paged &= page.count == request.count &&
						 page.items[k].item == whole.items[request.skip + k].item &&
						 page.items[k].score == whole.items[request.skip + k].score;
		}
	}
	CHECK(ordered && moved > 0,
		  check_name("%s: the best candidates are reordered, and no others", label));
	CHECK(falling, check_name("%s: scores are positive, and fall", label));
	CHECK(alone, check_name("%s: an item alone scores as it does in a list", label));
	CHECK(paged, check_name("%s: a page is its part of the whole list", label));
	CHECK(explained, check_name("%s: reasons add up, and name the user's own items", label));
}

/* The user had item 0 on days 1, 3 and 7, and item 1 on day 9, which is the present. */
static void
test_rhythm(Job *job)
{
	FixtureRow rows[] = {{1, 0, 1, 1}, {1, 0, 1, 3}, {1, 0, 1, 7},
						 {1, 1, 1, 9}, {2, 0, 1, 9}, {2, 1, 1, 9}};
	Dataset dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, LENGTH_OF(rows));
	Model model = train(job, &dataset, HORIZON_LATER);
	Scorer scorer = scorer_for(job, &model);
	Profile *profile =
		profile_create(&scorer, &model.ranker, &(UserHistory){log_events(&dataset.log, 0)});
	const float *features = *features_of_items(&scorer, profile, &(uint32_t){0}, 1);

	CHECK(features[FEATURE_OWN_STEPS] == 3 && features[FEATURE_MOMENTS] == 4 &&
			  features[FEATURE_OWN_NEARNESS] == 0.5F,
		  "an item's own steps are counted");
	CHECK_NEAR(features[FEATURE_OWN_SINCE] * model.second_stage.pace, 2, 1e-5,
			   "it was had two days ago");
	CHECK_NEAR(features[FEATURE_OWN_DUE], 2.0 / 3, 1e-5, "which is two thirds of the user's gap");
	CHECK_NEAR(features[FEATURE_ITEM_DUE], 2.0 / 3, 1e-5,
			   "and of the item's, which is the only one");
	CHECK_NEAR(features[FEATURE_TRAITS + TRAIT_REPEATS], (1 + 2 * 0.25) / (2 + 2), 1e-6,
			   "its share of repeated pairs is shrunk towards that of all");
}

int
main(void)
{
	Job *job = job_create(1, NULL, NULL);

	for (Feedback feedback = FEEDBACK_EVENTS; feedback <= FEEDBACK_RATINGS; feedback++)
	{
		Dataset dataset = fixture_dataset(
			job, feedback, fixture_rows(job, feedback, N_USERS, N_ITEMS, N_ROWS, true, 6), N_ROWS);

		fixture_catalogue(job, &dataset, describe_in_words);
		for (Horizon horizon = HORIZON_LATER; horizon <= HORIZON_NEXT; horizon++)
		{
			Model model = train(job, &dataset, horizon);

			check_lists(job, &dataset, &model, horizon == HORIZON_NEXT ? "next" : "later");
		}
	}
	test_rhythm(job);
	CHECK(!job_failed(job), "nothing failed");
	job_destroy(job);
	return checks_done();
}
