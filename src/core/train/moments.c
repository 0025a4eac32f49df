/*
 * moments.c
 *		Every user's trail, as a matrix of moments by items.
 *
 * A user's trail is made twice: to count, and then to fill.
 */
#include "core/train/moments.h"

#include "core/base/parallel.h"
#include "core/data/split.h"
#include "core/score/trail.h"

/* A larger moment is an import rather than a basket, and is passed over. */
#define LARGEST_BASKET 200

/* A step's weight falls to half with age, with a half-life that spans this share of the log. */
#define DECAY_FLOOR 0.5F
#define RECENT_SHARE 0.2

typedef struct Filling
{
	Job *job;
	const Model *model;
	const Log *log;
	Weighting decay;
	uint64_t *first_moments; /* by user, as starts */
	uint64_t *first_steps;
	Moments *moments; /* NULL while counting */
} Filling;

/* For the first step of a moment. */
static bool
is_import(Trail trail, const Step *step)
{
	return trail.steps + trail.count - step > LARGEST_BASKET &&
		   step[LARGEST_BASKET].age == step->age;
}

static void
fill_user(const Filling *work, uint32_t user, void *room)
{
	Events events = log_events(work->log, user);
	Trail trail = trail_in(room, work->model, &events, INT64_MAX);
	uint32_t *repeats = (uint32_t *) (trail.steps + events.count); /* by pair */
	Moments *moments = work->moments;
	uint64_t moment = moments != NULL ? work->first_moments[user] : 0;
	uint64_t at = moments != NULL ? work->first_steps[user] : 0;
	bool passed_over = false;

	memset(repeats, 0, events.count * sizeof(uint32_t));
	for (uint32_t k = 0; k < trail.count; k++)
		repeats[trail.steps[k].pair]++;
	for (const Step *step = trail.steps; step < trail.steps + trail.count; step++)
	{
		bool is_first = step == trail.steps || step->age != step[-1].age;

		passed_over = is_first ? is_import(trail, step) : passed_over;
		if (passed_over)
			continue;
		moment += is_first;
		if (moments != NULL)
		{
			moments->items.columns[at] = step->item;
			moments->items.values[at] =
				step->share / sqrtf(sqrtf((float) repeats[step->pair])) *
				pair_decay(&work->decay, step->time, work->model->weighting.reference_time);
			moments->items.starts[moment] = at + 1;
			moments->users[moment - 1] = user;
		}
		at++;
	}
	if (moments == NULL)
	{
		work->first_moments[user + 1] = moment;
		work->first_steps[user + 1] = at;
	}
}

static void
fill_users(void *argument, size_t begin, size_t end, int thread)
{
	const Filling *work = argument;
	uint32_t longest = 0;
	void *room;

	for (size_t user = begin; user < end; user++)
		longest = MAX(longest, log_events(work->log, user).count);
	room = job_alloc(work->job, longest, TRAIL_ROOM);
	for (size_t user = begin; user < end && room != NULL; user++)
		fill_user(work, (uint32_t) user, room);
	job_free(work->job, room);
}

Status
moments_create(Job *job, const Model *model, const Log *log, Moments *moments)
{
	float recent = log_recent_days(job, log, model->weighting.reference_time, RECENT_SHARE);
	Filling work = {job,
					model,
					log,
					{.half_life = recent, .decay_floor = DECAY_FLOOR},
					NEW(job, uint64_t, log->n_users + 1UL),
					NEW(job, uint64_t, log->n_users + 1UL)};
	uint64_t count;

	if (parallel_rows(job, log->starts, log->n_users, LOG_GRAIN, fill_users, &work) != JOB_OK)
		return job->status;
	count = counts_to_starts(work.first_moments, log->n_users);
	moments->users = NEW(job, uint32_t, count);
	matrix_create(job, (uint32_t) count, log->n_items,
				  counts_to_starts(work.first_steps, log->n_users), &moments->items);
	work.moments = moments;
	parallel_rows(job, log->starts, log->n_users, LOG_GRAIN, fill_users, &work);
	job_free(job, work.first_moments);
	job_free(job, work.first_steps);
	return job_failed(job) ? job->status : matrix_transpose(job, &moments->items, &moments->places);
}

void
moments_free(Job *job, Moments *moments)
{
	matrix_free(job, &moments->items);
	matrix_free(job, &moments->places);
	job_free(job, moments->users);
}
