/*
 * bulk.c
 *		Scoring many users of a log, on the job's threads.
 */
#include "core/list/bulk.h"

#include <math.h>
#include <string.h>

#include "core/base/parallel.h"

/* A chunk is about this many items' worth of lists, were every item scored. */
#define CHUNK_ITEMS (1 << 20)
#define MAX_CHUNK_USERS 128

void
bulk_init(Bulk *bulk, Job *job, const Model *model, const Log *log, const Ids *user_ids)
{
	bulk->job = job;
	bulk->model = model;
	bulk->log = log;
	bulk->newer = NULL;
	bulk->windows = NULL;
	bulk->unordered = false;
	bulk->user_ids = user_ids;
	bulk->attributes = (Matrix){0};
	bulk->attribute_rows = NULL;
	bulk->seeds = NULL;
	for (int thread = 0; thread < job->threads; thread++)
		bulk->scorers[thread] = scorer_for(job, model);
}

void
bulk_describe(Bulk *bulk, const Newcomers *newcomers)
{
	for (int thread = 0; thread < bulk->job->threads; thread++)
		bulk->scorers[thread].newcomers = newcomers;
}

static uint32_t
stored_user(const Bulk *bulk, uint32_t user)
{
	Id id;

	if (user == NO_INDEX || bulk->model->history.starts == NULL)
		return NO_INDEX;
	if (bulk->user_ids == NULL)
		return user;
	id = ids_get(bulk->user_ids, user);
	return ids_find(&bulk->model->users, &id);
}

typedef struct Visit
{
	Bulk *bulk;
	const uint32_t *users;
	HistoryVisitor visitor;
	void *argument;
} Visit;

/* The arrays are one block of the job's, which starts at the items. */
static Events
events_within(const Bulk *bulk, const Events *events, Window window)
{
	Events within = events_create(bulk->job, events->count, events->kinds != NULL);

	if (within.items == NULL)
		return within;
	within.count = 0;
	for (uint32_t k = 0; k < events->count; k++)
	{
		within.items[within.count] = events->items[k];
		within.values[within.count] = event_value(events, k);
		within.times[within.count] = event_time(events, k);
		if (within.kinds != NULL)
			within.kinds[within.count] = event_kind_byte(events, k);
		within.count +=
			event_time(events, k) >= window.from && event_time(events, k) < window.before;
	}
	if (bulk->unordered)
		within.times = NULL;
	return within;
}

static void
visit_users(void *argument, size_t begin, size_t end, int thread)
{
	const Visit *visit = argument;
	Bulk *bulk = visit->bulk;

	for (size_t position = begin; position < end && !job_failed(bulk->job); position++)
	{
		uint32_t user = visit->users != NULL ? visit->users[position] : (uint32_t) position;
		UserHistory history = {.stored_user = stored_user(bulk, user)};

		if (user != NO_INDEX)
			history.events = log_events(bulk->log, user);
		if (user != NO_INDEX && bulk->newer != NULL)
			history.newer = log_events(bulk->newer, user);
		history.attributes =
			attributes_row(&bulk->attributes,
						   bulk->attribute_rows != NULL ? bulk->attribute_rows[position] : user);
		if (bulk->windows != NULL)
			history.events = events_within(bulk, &history.events, bulk->windows[position]);
		visit->visitor(visit->argument, &bulk->scorers[thread], &history, position);
		if (bulk->windows != NULL)
			job_free(bulk->job, history.events.items);
	}
}

Status
bulk_visit(Bulk *bulk, const uint32_t *users, size_t n_users, HistoryVisitor visitor,
		   void *argument)
{
	const Model *model = bulk->model;
	const Signal *signal = estimator_find(model_ranker(model), FORM_NEIGHBOURS);
	Visit visit = {bulk, users, visitor, argument};
	size_t cost = model->items.count;

	/* Finding a user's neighbours can read the whole stored history. */
	if (signal != NULL && neighbours_are_users(&signal->neighbours))
		cost += log_size(&model->history) / 16;
	return parallel_for(bulk->job, n_users, MIN(CHUNK_ITEMS / cost + 1, MAX_CHUNK_USERS),
						visit_users, &visit);
}

typedef struct Listing
{
	const Request *request;
	const uint64_t *seeds;
	PageVisitor visitor; /* NULL if the argument is an array of pages to fill */
	void *argument;
} Listing;

static void
list_user(void *argument, Scorer *scorer, const UserHistory *history, size_t position)
{
	const Listing *work = argument;
	Request request = *work->request;
	ListPage page;

	ASSERT(request.available == NULL || request.available->host == NULL);
	request.history = *history;
	if (work->seeds != NULL)
		request.rules.seed = work->seeds[position];
	page = list_page(scorer, &request);
	if (work->visitor == NULL)
	{
		((ListPage *) work->argument)[position] = (ListPage){page.items, page.count};
		page.items = NULL;
	}
	else if (!job_failed(scorer->job))
		work->visitor(work->argument, &page, position);
	page_free(scorer, &page);
}

Status
bulk_visit_pages(Bulk *bulk, const uint32_t *users, size_t n_users, const Request *request,
				 PageVisitor visitor, void *argument)
{
	return bulk_visit(bulk, users, n_users, list_user,
					  &(Listing){request, bulk->seeds, visitor, argument});
}

Status
bulk_pages(Bulk *bulk, const uint32_t *users, size_t n_users, const Request *request,
		   ListPage *pages)
{
	return bulk_visit_pages(bulk, users, n_users, request, NULL, pages);
}

static void
copy_vector(void *vectors, Scorer *scorer, const UserHistory *history, size_t position)
{
	const Estimator *estimator = model_factored(scorer->model);
	size_t size = estimator_factors(estimator)->rank * sizeof(float);
	Profile *profile = profile_create(scorer, estimator, history);

	memset((char *) vectors + position * size, 0, size);
	if (profile != NULL && profile->vector != NULL)
		memcpy((char *) vectors + position * size, profile->vector, size);
	profile_free(scorer, profile);
}

Status
bulk_vectors(Bulk *bulk, const uint32_t *users, size_t n_users, float *vectors)
{
	return bulk_visit(bulk, users, n_users, copy_vector, vectors);
}

/* Takes the best of a score per user, where NAN is no candidate, and frees them. */
static Status
best_users(Bulk *bulk, double *scores, Top *top)
{
	for (uint32_t user = 0; user < bulk->log->n_users && !job_stops_at(bulk->job, user); user++)
		top_offer(top, scores[user], user, user);
	top_sort(top);
	job_free(bulk->job, scores);
	return bulk->job->status;
}

typedef struct Audience
{
	uint32_t item;
	double *scores;
} Audience;

static void
score_for_user(void *argument, Scorer *scorer, const UserHistory *history, size_t user)
{
	const Audience *work = argument;

	Profile *profile = profile_create(scorer, model_ranker(scorer->model), history);

	/* The fallback's scores are on another scale, and say nothing of the user. */
	bool counts = profile != NULL && profile->personal && !profile_has_had(profile, work->item);

	for (Pair pair = {0}; events_next_had(scorer->model->feedback, &history->newer, &pair);)
		counts &= pair.item != work->item || pair.aside;
	work->scores[user] = counts ? score_item(scorer, profile, work->item) : NAN;
	profile_free(scorer, profile);
}

Status
bulk_audience(Bulk *bulk, uint32_t item, Top *top)
{
	Audience work = {item, NEW(bulk->job, double, bulk->log->n_users)};

	bulk_visit(bulk, NULL, bulk->log->n_users, score_for_user, &work);
	return best_users(bulk, work.scores, top);
}

typedef struct Comparison
{
	const Bulk *bulk;
	float *own; /* by item: the user's coordinates, or NAN */
	double own_length;
	double *scores;
} Comparison;

static float
coordinate(const Model *model, float value)
{
	if (model->feedback == FEEDBACK_EVENTS || model->baseline.low == model->baseline.high)
		return pair_strength(&model->weighting, model->feedback, value);
	return value - model->baseline.mean;
}

/* A user with no item in common is no candidate, nor is one whose cosine is undefined. */
static void
compare_users(void *argument, size_t begin, size_t end, int thread)
{
	const Comparison *work = argument;
	const Model *model = work->bulk->model;

	for (size_t user = begin; user < end; user++)
	{
		Events events = log_events(work->bulk->log, user);
		Pair pair = {0};
		double dot = 0;
		double squares = 0;
		bool overlaps = false;

		while (events_next_pair(model->feedback, &events, &pair))
		{
			double value = coordinate(model, pair.value);

			squares += value * value;
			if (!isnan(work->own[pair.item]))
			{
				dot += value * work->own[pair.item];
				overlaps = true;
			}
		}
		work->scores[user] = overlaps && squares > 0 && work->own_length > 0 ?
								 dot / (work->own_length * sqrt(squares)) :
								 NAN;
	}
}

Status
bulk_similar_users(Bulk *bulk, uint32_t user, Top *top)
{
	Job *job = bulk->job;
	const Log *log = bulk->log;
	Comparison work = {bulk, NEW(job, float, log->n_items), 0, NEW(job, double, log->n_users)};
	Events events = user != NO_INDEX ? log_events(log, user) : (Events){0};
	Pair pair = {0};

	if (job_failed(job))
		return job->status;
	for (uint32_t item = 0; item < log->n_items; item++)
		work.own[item] = NAN;
	while (events_next_pair(log->feedback, &events, &pair))
	{
		work.own[pair.item] = coordinate(bulk->model, pair.value);
		work.own_length = hypot(work.own_length, work.own[pair.item]);
	}

	parallel_rows(job, log->starts, log->n_users, LOG_GRAIN, compare_users, &work);
	if (user != NO_INDEX)
		work.scores[user] = NAN;
	job_free(job, work.own);
	return best_users(bulk, work.scores, top);
}
