/*
 * fold.c
 *		The rows that training holds out of its own data, to judge itself on.
 *
 * The latest rows are the truest test, but only users who also have earlier
 * rows can be judged.  Where people rate everything in one sitting and leave,
 * those are a handful, and random pairs say more.
 */
#include "core/eval/fold.h"

#include "core/train/trainers.h"

#define RANDOM_FRACTION 0.2

/* The questions of one user, or a crawler would outvote all the others. */
#define MOST_STEPS 24

/* A split by time needs this many returning users, or this share of all. */
#define RETURNING_USERS 300
#define RETURNING_SHARE 0.25

Status
fold_answers(Job *job, const Fold *fold, bool include_seen, Answers *answers)
{
	if (fold->stepwise)
		return steps_find(job, &fold->holdout, fold->threshold, include_seen, MOST_STEPS, answers);
	return answers_find(job, &fold->holdout, fold->threshold, include_seen, answers);
}

Status
fold_fill(Job *job, const Dataset *dataset, Fold *fold)
{
	Holdout *holdout = &fold->holdout;

	*holdout = (Holdout){.attributes = dataset->user_attributes};
	if (split_log(job, &dataset->log, &fold->split, &holdout->history, &holdout->test) != JOB_OK)
		return job->status;
	fold->dataset = *dataset;
	fold->dataset.log = holdout->history;
	return fold_answers(job, fold, false, &fold->answers);
}

double
count_active_users(const Log *log)
{
	double count = 0;

	for (uint32_t user = 0; user < log->n_users; user++)
	{
		Events events = log_events(log, user);

		count += events.count > 1 && events_first_target(&events, 0, events.count) < events.count;
	}
	return MAX(count, 1);
}

/* The users who take part, as a share of all. */
static double
sampled_share(const Log *log, double most_events)
{
	return MIN(most_events / MAX((double) log_size(log), 1), 1);
}

/* Makes the fold by time of a sample, if that has enough returning users. */
static bool
fold_by_time(Job *job, const Dataset *dataset, const Options *options, double most_events,
			 Fold *fold)
{
	const Log *log = &dataset->log;
	JobMark mark = job_mark(job);
	double sampled = sampled_share(log, MIN(most_events, SEARCHED_EVENTS));
	double users = count_active_users(log) * sampled;

	*fold = (Fold){
		.split = {SPLIT_TIME, TIME_FRACTION, (uint64_t) option_value(options->seed, 0),
				  .sampled = sampled, .tested = 1},
		.threshold = relevant_rating(job, log, options),
	};
	if (log->times != NULL && fold_fill(job, dataset, fold) == JOB_OK &&
		fold->answers.count >=
			MAX(MIN(RETURNING_USERS, users * RETURNING_SHARE), LEAST_JUDGED_USERS))
		return true;
	job_release(job, mark);
	return false;
}

SplitKind
fold_split_kind(Job *job, const Dataset *dataset, const Options *options)
{
	JobMark mark = job_mark(job);
	Fold fold;
	bool by_time = fold_by_time(job, dataset, options, INFINITY, &fold);

	job_release(job, mark);
	return by_time ? SPLIT_TIME : SPLIT_RANDOM;
}

Status
fold_first(Job *job, const Dataset *dataset, const Options *options, double most_events, Fold *fold)
{
	JobMark mark = job_mark(job);
	Split *split = &fold->split;
	double sampled = sampled_share(&dataset->log, most_events);

	if (!fold_by_time(job, dataset, options, most_events, fold))
	{
		/* Those who are not judged keep all their rows, so the fold stays close to the whole. */
		split->kind = SPLIT_RANDOM;
		split->fraction = RANDOM_FRACTION;
		split->with_repeats = dataset->log.feedback == FEEDBACK_EVENTS;
		split->tested = MIN(2 * JUDGED_USERS / (count_active_users(&dataset->log) * sampled), 1);
	}
	else if (split->sampled == sampled)
		return JOB_OK;
	job_release(job, mark);
	split->sampled = sampled;
	return fold_fill(job, dataset, fold);
}

Status
validation_fold(Job *job, const Dataset *dataset, const Options *options, Fold *fold)
{
	if (options->horizon == HORIZON_NEXT)
		return fold_of_steps(job, dataset, options, fold);
	return fold_first(job, dataset, options, INFINITY, fold);
}

SplitKind
validation_split_kind(Job *job, const Dataset *dataset, const Options *options, bool for_next)
{
	return for_next ? next_split_kind(job, &dataset->log) : fold_split_kind(job, dataset, options);
}

Status
fold_next(Job *job, const Dataset *dataset, const Fold *previous, Fold *fold)
{
	*fold = *previous;
	fold->split.fold++;
	return fold_fill(job, dataset, fold);
}
