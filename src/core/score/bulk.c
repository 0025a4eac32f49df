/*
 * bulk.c
 *		Scoring many users of a log, on the job's threads.
 */
#include "core/score/bulk.h"

#include <math.h>

#include "core/math/parallel.h"

/* A chunk is about this many items' worth of lists, were every item scored. */
#define CHUNK_ITEMS (1 << 20)
#define MAX_CHUNK_USERS 128

void
crowd_init(Crowd *crowd, Job *job, const Model *model, const Log *log, const Ids *user_ids)
{
	crowd->job = job;
	crowd->model = model;
	crowd->log = log;
	crowd->user_ids = user_ids;
	for (int thread = 0; thread < job->threads; thread++)
		crowd->scorers[thread] = scorer_for(job, model);
}

static uint32_t
stored_user(const Crowd *crowd, uint32_t user)
{
	Id id;

	if (user == NO_INDEX || crowd->model->history.starts == NULL)
		return NO_INDEX;
	if (crowd->user_ids == NULL)
		return user;
	id = ids_get(crowd->user_ids, user);
	return ids_find(&crowd->model->users, &id);
}

typedef struct Visit
{
	Crowd *crowd;
	const Estimator *estimator;
	const uint32_t *users;
	ProfileVisitor visitor;
	void *argument;
} Visit;

static void
visit_users(void *argument, size_t begin, size_t end, int thread)
{
	const Visit *visit = argument;
	Crowd *crowd = visit->crowd;
	Scorer *scorer = &crowd->scorers[thread];

	for (size_t position = begin; position < end; position++)
	{
		uint32_t user = visit->users != NULL ? visit->users[position] : (uint32_t) position;
		Events events = user != NO_INDEX ? log_events(crowd->log, user) : (Events){0};
		Profile *profile =
			profile_create(scorer, visit->estimator, &events, stored_user(crowd, user));

		if (profile == NULL)
			return;
		visit->visitor(visit->argument, scorer, profile, position, thread);
		profile_free(scorer, profile);
	}
}

Status
crowd_visit(Crowd *crowd, const Estimator *estimator, const uint32_t *users, size_t n_users,
			ProfileVisitor visitor, void *argument)
{
	const Model *model = crowd->model;
	Visit visit = {crowd, estimator, users, visitor, argument};
	size_t cost = model->items.count;

	/* Finding a user's neighbours can read the whole stored history. */
	if (neighbours_are_users(&estimator->neighbours))
		cost += log_size(&model->history) / 16;
	return parallel_for(crowd->job, n_users, MIN(CHUNK_ITEMS / cost + 1, MAX_CHUNK_USERS),
						visit_users, &visit);
}

typedef struct Ranking
{
	const Request *request;
	Ranked *lists;
	uint32_t *lengths;
} Ranking;

static void
rank_user(void *argument, Scorer *scorer, const Profile *profile, size_t position, int thread)
{
	const Ranking *work = argument;

	work->lengths[position] =
		rank_items(scorer, profile, work->request, work->lists + position * work->request->count);
}

Status
crowd_rank(Crowd *crowd, const uint32_t *users, size_t n_users, const Request *request,
		   Ranked *lists, uint32_t *lengths)
{
	Ranking work = {request, lists, lengths};

	return crowd_visit(crowd, model_ranker(crowd->model), users, n_users, rank_user, &work);
}

/* Takes the best of a score per user, where NAN is no candidate, and frees them. */
static Status
best_users(Crowd *crowd, double *scores, Top *top)
{
	for (uint32_t user = 0; user < crowd->log->n_users && !job_stops_at(crowd->job, user); user++)
		top_offer(top, scores[user], user, user);
	top_sort(top);
	job_free(crowd->job, scores);
	return crowd->job->status;
}

typedef struct Audience
{
	uint32_t item;
	Row vector;
	double *scores;
} Audience;

static void
score_for_user(void *argument, Scorer *scorer, const Profile *profile, size_t user, int thread)
{
	const Audience *work = argument;

	/* The fallback's scores are on another scale, and say nothing of the user. */
	if (!profile->personal || profile_has_had(profile, work->item))
		work->scores[user] = NAN;
	else if (work->item == NO_INDEX)
		work->scores[user] = score_new_item(scorer, profile, work->vector).score;
	else
		work->scores[user] = score_item(scorer, profile, work->item).score;
}

Status
crowd_audience(Crowd *crowd, uint32_t item, Row vector, Top *top)
{
	uint32_t n_users = crowd->log->n_users;
	Audience work = {item, vector, NEW(crowd->job, double, n_users)};

	crowd_visit(crowd, model_ranker(crowd->model), NULL, n_users, score_for_user, &work);
	return best_users(crowd, work.scores, top);
}

typedef struct Comparison
{
	const Crowd *crowd;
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
	const Model *model = work->crowd->model;

	for (size_t user = begin; user < end; user++)
	{
		Events events = log_events(work->crowd->log, user);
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
crowd_similar_users(Crowd *crowd, uint32_t user, Top *top)
{
	Job *job = crowd->job;
	const Log *log = crowd->log;
	Comparison work = {crowd, NEW(job, float, log->n_items), 0, NEW(job, double, log->n_users)};
	Events events = user != NO_INDEX ? log_events(log, user) : (Events){0};
	Pair pair = {0};

	if (job_failed(job))
		return job->status;
	for (uint32_t item = 0; item < log->n_items; item++)
		work.own[item] = NAN;
	while (events_next_pair(log->feedback, &events, &pair))
	{
		work.own[pair.item] = coordinate(crowd->model, pair.value);
		work.own_length = hypot(work.own_length, work.own[pair.item]);
	}

	parallel_rows(job, log->starts, log->n_users, LOG_GRAIN, compare_users, &work);
	if (user != NO_INDEX)
		work.scores[user] = NAN;
	job_free(job, work.own);
	return best_users(crowd, work.scores, top);
}
