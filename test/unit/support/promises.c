/*
 * What must hold of any trained model, checked against brute force.
 */
#include "support/promises.h"

#include <string.h>

#include "check.h"
#include "core/math/blas.h"
#include "core/model/format.h"
#include "core/score/features.h"

#define LIST_LENGTH 10
#define SERVED_USERS 12

typedef struct Kept
{
	bool lists;
	bool explanations;
	bool features;
} Kept;

/* Every third user comes without their events. */
static Request
request_for(const Dataset *dataset, uint32_t k)
{
	uint32_t user = k * dataset->log.n_users / SERVED_USERS;
	Request request = {.count = LIST_LENGTH, .include_seen = k % 4 == 1};

	request.history.events = k % 3 > 0 ? log_events(&dataset->log, user) : (Events){0};
	request.history.stored_user = NO_INDEX;
	request.history.attributes = attributes_row(&dataset->user_attributes, user);
	return request;
}

/* With a second stage, the candidates are the formula's, and only their scores are compared. */
static bool
is_exact(Scorer *scorer, const Request *request, const ListPage *page)
{
	const Profile *profile = page->profile;
	uint32_t better = 0;
	bool exact = page->count == LIST_LENGTH;

	for (uint32_t k = 0; k < page->count; k++)
		exact &= page->items[k].score == score_item(scorer, profile, page->items[k].item) &&
				 (k == 0 || page->items[k].score <= page->items[k - 1].score);
	for (uint32_t item = 0; exact && profile->outlook == NULL && item < scorer->model->items.count;
		 item++)
		better += (request->include_seen || !profile_has_had(profile, item)) &&
				  score_item(scorer, profile, item) > page->items[LIST_LENGTH - 1].score;
	for (uint32_t k = 0; exact && profile->outlook == NULL && k < page->count; k++)
		better -= page->items[k].score > page->items[LIST_LENGTH - 1].score;
	return exact && better == 0;
}

bool
explanation_adds_up(Scorer *scorer, const Profile *profile, Ranked ranked)
{
	Explanation explanation;
	double sum = 0;

	explain_item(scorer, profile, ranked.item, &explanation);
	for (uint32_t k = 0; k < explanation.count; k++)
		sum += explanation.reasons[k].contribution;
	return fabs(sum - ranked.score) <= 1e-9 * (1 + fabs(ranked.score));
}

static bool
is_described_alike(Scorer *scorer, const Profile *profile)
{
	uint32_t count = MIN(scorer->model->items.count, MAX_DESCRIBED);
	Features *together = NEW(scorer->job, Features, count);
	uint32_t items[MAX_DESCRIBED];
	bool alike = true;

	for (uint32_t k = 0; k < count; k++)
		items[k] = count - 1 - k;
	memcpy(together, features_of_items(scorer, profile, items, count), count * sizeof(Features));
	for (uint32_t k = 0; k < count; k += 3)
	{
		Features *alone = features_of_items(scorer, profile, &items[k], 1);

		for (Feature feature = 0; feature < N_FEATURES; feature++)
			alike &= alone[0][feature] == together[k][feature];
	}
	return alike;
}

static Kept
serve(Job *job, const Dataset *dataset, const Model *model)
{
	Scorer scorer = scorer_for(job, model);
	Kept kept = {true, true, true};

	for (uint32_t k = 0; k < SERVED_USERS; k++)
	{
		Request request = request_for(dataset, k);
		ListPage page = list_page(&scorer, &request);

		kept.lists &= is_exact(&scorer, &request, &page);
		for (uint32_t place = 0; place < page.count; place += 3)
			kept.explanations &= explanation_adds_up(&scorer, page.profile, page.items[place]);
		if (page.profile->outlook != NULL)
			kept.features &= is_described_alike(&scorer, page.profile);
		page_free(&scorer, &page);
	}
	return kept;
}

void
check_promises(Making make, int variant, const char *label)
{
	Job *jobs[] = {job_create(1, NULL, NULL), job_create(4, NULL, NULL)};
	char *stored[2];
	size_t sizes[2];
	Dataset dataset;
	Model model;
	Kept kept = {0};

	for (size_t k = 0; k < 2; k++)
	{
		make(jobs[k], variant, &dataset, &model);
		stored[k] = model_encode(jobs[k], &model, LAYOUT_STORED, &sizes[k]);
	}
	if (CHECK(stored[0] != NULL && stored[1] != NULL && sizes[0] == sizes[1] &&
				  memcmp(stored[0], stored[1], sizes[0]) == 0,
			  check_name("%s: one thread and four give the same bytes", label)) &&
		model_decode(jobs[0], stored[0], sizes[0], LAYOUT_STORED, &model) == JOB_OK &&
		model_prepare(jobs[0], &model) == JOB_OK)
		kept = serve(jobs[0], &dataset, &model);
	CHECK(kept.lists, check_name("%s: lists equal brute force", label));
	CHECK(kept.explanations, check_name("%s: explanations add up", label));
	CHECK(kept.features, check_name("%s: features do not depend on the other items", label));
	job_destroy(jobs[0]);
	job_destroy(jobs[1]);
}

static bool
always(Job *job)
{
	return true;
}

/* When the count runs out, the budget is cut to what the job holds. */
static bool
count_down(Job *job)
{
	int *countdown = job->host;

	if (--*countdown == 0)
		job->budget->limit = job->budget->used;
	return true;
}

/* Returns the status, and sets wanted to what a refusal asked for. */
static Status
run_within(Making make, int variant, Budget *budget, int *countdown, size_t *wanted)
{
	static const JobHooks hooks = {always, count_down};
	Job *job = job_create(1, budget, &hooks);
	Dataset dataset = {0};
	Model model = {0};
	Scorer scorer = scorer_for(job, &model);
	Status status;

	job->host = countdown;
	make(job, variant, &dataset, &model);
	for (uint32_t k = 0; k < 3 && !job_failed(job); k++)
	{
		Request request = request_for(&dataset, k);

		list_page(&scorer, &request);
	}
	status = job->status;
	*wanted = job->wanted;
	job_destroy(job);
	return budget->used == 0 ? status : JOB_CORRUPT;
}

void
check_shortages(Making make, int variant, const char *label)
{
	Job *holder = job_create(1, NULL, NULL);
	Status status = JOB_OVER_BUDGET;
	int countdown = 0;
	size_t wanted = 0;

	blas_hold(holder);
	for (size_t limit = 0; status == JOB_OVER_BUDGET; limit = MAX(wanted, limit + limit / 16))
		status = run_within(make, variant, &(Budget){limit}, &countdown, &wanted);
	CHECK(status == JOB_OK, check_name("%s: too small a budget is refused", label));

	for (int nth = 1; countdown <= 0 && (status == JOB_OK || status == JOB_OVER_BUDGET);
		 nth += 1 + nth / 10)
	{
		countdown = nth;
		status = run_within(make, variant, &(Budget){SIZE_MAX / 2}, &countdown, &wanted);
	}
	CHECK(status == JOB_OK, check_name("%s: memory may run out at any point", label));
	job_destroy(holder);
}
