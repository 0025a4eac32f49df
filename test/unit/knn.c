/*
 * The scorers of item_knn and user_knn under their options, and their stored form.
 */
#include "check.h"
#include "core/model/format.h"
#include "core/similarity/item_weights.h"
#include "support/fixture.h"

/* Do a list's sums, single scores and explanations agree? */
static bool
scores_agree(Scorer *scorer, const Profile *profile)
{
	Accumulator *accumulator = &scorer->accumulator;
	const Folded *folded = profile->folded;
	bool agree = true;
	bool any = false;

	accumulator_prepare(scorer->job, scorer->model->items.count, false, accumulator);
	neighbours_scorer.propose(scorer, profile, folded, accumulator);
	for (uint32_t item = 0; item < scorer->model->items.count; item++)
	{
		Addends addends = {0};
		float score;
		Explanation explanation = {.job = scorer->job};
		double sum = 0;

		neighbours_scorer.score(scorer, profile, folded, item, &addends);
		score = addends.neighbours;
		neighbours_scorer.explain(scorer, profile, folded, item, &explanation);
		for (uint32_t i = 0; i < explanation.count; i++)
			sum += explanation.reasons[i].contribution;
		agree &= score == accumulator->neighbours[item];
		agree &= fabs(sum - score) <= 1e-5 * (1 + fabsf(score));
		any |= score != 0;
		job_free(scorer->job, explanation.reasons);
	}
	accumulator_list_blocks(accumulator);
	accumulator_clear(accumulator);
	return agree && any;
}

/* With users and items exchanged, the pass over item pairs finds the same neighbours. */
static bool
users_match_items(Scorer *scorer, const Profile *profile)
{
	const Model *model = scorer->model;
	const SimilaritySettings *settings =
		&profile->folded->signal->neighbours.users.measure.settings;
	const Row *links = profile->folded->state;
	Job *job = scorer->job;
	Matrix by_user;
	Matrix by_item;
	ItemWeights found;
	Row expected;
	bool match;

	if (settings->on_ratings)
		log_to_values(job, &model->history, &by_user);
	else
		log_to_strengths(job, &model->history, &model->weighting, &by_user);
	if (similarity_takes_residuals(settings))
		subtract_centres(job, model, CENTERING_BASELINE, &by_user);
	matrix_transpose(job, &by_user, &by_item);
	find_similar_items(job, &by_item, settings, &found);

	expected = matrix_row(&found.weights, profile->user);
	match = links->count == expected.count;
	for (uint32_t i = 0; match && i < links->count; i++)
		match = links->columns[i] == expected.columns[i] &&
				fabsf(links->values[i] - expected.values[i]) <= 1e-5 * (1 + expected.values[i]);
	return match;
}

static Status
reopen(Job *job, const Model *model, Layout layout, Model *reopened)
{
	size_t size;
	char *bytes = model_encode(job, model, layout, &size);

	return model_decode(job, bytes, size, layout, reopened);
}

static void
test_options(AlgorithmId algorithm, Feedback feedback, Similarity similarity)
{
	Job *job = job_create(1, NULL, NULL);
	Dataset dataset = fixture_random(job, feedback, 80, 60, 1500, 5);
	Events events = log_events(&dataset.log, 3);
	Options options;
	Model trained;
	Model stored;
	Model image;
	Scorer scorer;
	Profile *profile;

	options_init(&options);
	options.similarity = similarity;
	options.centering = similarity % 3;
	options.nearest = similarity % 2 * 4;
	fixture_train(job, &dataset, algorithm, &options, &trained);
	reopen(job, &trained, LAYOUT_STORED, &stored);
	model_prepare(job, &stored);
	reopen(job, &stored, LAYOUT_IMAGE, &image);

	scorer = scorer_for(job, &image);
	profile =
		profile_create(&scorer, model_predictor(&image), &(UserHistory){events, .stored_user = 3});
	CHECK(profile && scores_agree(&scorer, profile) &&
			  (algorithm == ALGORITHM_ITEM_KNN || users_match_items(&scorer, profile)),
		  check_name("%s scores consistently on feedback %d with similarity %d",
					 algorithms[algorithm].name, feedback, similarity));
	job_destroy(job);
}

typedef enum Fault
{
	FAULT_OWN_NEIGHBOUR,
	FAULT_NEGATIVE_WEIGHT,
	FAULT_HUGE_WEIGHT,
	FAULT_NEGATIVE_REGULARIZATION,
	FAULT_NO_HISTORY,
	FAULT_NO_NEIGHBOURS,
	FAULT_EXPONENT,
	N_FAULTS
} Fault;

static void
test_fault(Fault fault)
{
	static const char *const names[] = {
		"an item as its own neighbour",	  "a negative weight in a mean",
		"a weight that could overflow",	  "a negative regularization",
		"user neighbours but no history", "no user neighbours",
		"an exponent out of range"};
	Job *job = job_create(1, NULL, NULL);
	Dataset dataset = fixture_random(job, FEEDBACK_RATINGS, 30, 20, 300, 5);
	Options options;
	Model model;
	Neighbours *neighbours;
	size_t size;

	options_init(&options);
	fixture_train(job, &dataset, ALGORITHM_USER_KNN, &options, &model);
	neighbours = &estimator_find(&model.predictor, FORM_NEIGHBOURS)->neighbours;
	if (fault == FAULT_OWN_NEIGHBOUR)
		neighbours->items.weights.columns[0] = 0;
	if (fault == FAULT_NEGATIVE_WEIGHT || fault == FAULT_HUGE_WEIGHT)
		neighbours->items.weights.values[0] = fault == FAULT_HUGE_WEIGHT ? 1e30F : -1;
	if (fault == FAULT_NEGATIVE_REGULARIZATION)
		neighbours->regularization = -1;
	if (fault == FAULT_NO_HISTORY)
		model.history.starts = NULL;
	if (fault == FAULT_NO_NEIGHBOURS)
		neighbours->users.measure.settings.neighbours = 0;
	if (fault == FAULT_EXPONENT)
		neighbours->users.measure.settings.user_exponent = -50;

	/* The writer makes the reader's checks. */
	model_encode(job, &model, LAYOUT_STORED, &size);
	CHECK(job->status == JOB_CORRUPT,
		  check_name("a model with %s is refused", names[fault % N_FAULTS]));
	job_destroy(job);
}

int
main(void)
{
	for (AlgorithmId algorithm = ALGORITHM_ITEM_KNN; algorithm <= ALGORITHM_USER_KNN; algorithm++)
		for (Feedback feedback = FEEDBACK_EVENTS; feedback <= FEEDBACK_RATINGS; feedback++)
			for (Similarity similarity = 0; similarity <= SIMILARITY_PEARSON_BASELINE; similarity++)
				test_options(algorithm, feedback, similarity);
	for (Fault fault = 0; fault < N_FAULTS; fault++)
		test_fault(fault);
	return checks_done();
}
