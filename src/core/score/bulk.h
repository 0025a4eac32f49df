/*
 * bulk.h
 *		Scoring many users of a log, on the job's threads.
 */
#ifndef RECSYS_BULK_H
#define RECSYS_BULK_H

#include "core/data/ids.h"
#include "core/math/top.h"
#include "core/score/rank.h"

/* A model, and the histories to score it on.  The job owns the scorers. */
typedef struct Crowd
{
	Job *job;
	const Model *model;
	const Log *log; /* over the model's items */

	/*
	 * The ids of the log's users, by which they are found in the model's
	 * stored history; NULL if they are numbered alike.
	 */
	const Ids *user_ids;
	Scorer scorers[MAX_THREADS];
} Crowd;

/* Called on any thread, for the position'th of the users asked for. */
typedef void (*ProfileVisitor)(void *argument, Scorer *scorer, const Profile *profile,
							   size_t position, int thread);

extern void crowd_init(Crowd *crowd, Job *job, const Model *model, const Log *log,
					   const Ids *user_ids);

/*
 * Folds in each listed user of the log, and visits the profile.  NO_INDEX is
 * a user without history, and a NULL list means 0 .. n_users - 1.
 */
extern Status crowd_visit(Crowd *crowd, const Estimator *estimator, const uint32_t *users,
						  size_t n_users, ProfileVisitor visitor, void *argument);

/* The list of users[k] starts at lists[k * request->count]. */
extern Status crowd_rank(Crowd *crowd, const uint32_t *users, size_t n_users,
						 const Request *request, Ranked *lists, uint32_t *lengths);

/*
 * Each fills a Top, sorted, with users of the log.  An audience is those who
 * never had the item, by the score it has for them.  Similar users are the others,
 * by the cosine of their strengths, or of their ratings less the mean.
 */
extern Status crowd_audience(Crowd *crowd, uint32_t item, Row vector, Top *top);
extern Status crowd_similar_users(Crowd *crowd, uint32_t user, Top *top);

#endif
