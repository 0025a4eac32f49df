/*
 * bulk.h
 *		Scoring many users of a log, on the job's threads.
 */
#ifndef RECSYS_BULK_H
#define RECSYS_BULK_H

#include "core/base/top.h"
#include "core/data/ids.h"
#include "core/list/list.h"

/* The part of a history from one time up to, but not including, another. */
typedef struct Window
{
	int64_t from;
	int64_t before;
} Window;

/* A model, and the histories to score it on.  The job owns the scorers. */
typedef struct Bulk
{
	Job *job;
	const Model *model;
	const Log *log;	  /* over the model's items */
	const Log *newer; /* the same users' events with newcomers; NULL as bulk_init leaves it */

	/*
	 * The ids of the log's users, by which they are found in the model's
	 * stored history; NULL if they are numbered alike.
	 */
	const Ids *user_ids;
	const Window *windows; /* NULL, or one for each user asked for; the log must have times */
	bool unordered;		   /* a window's events are one basket, without times */

	/* Zeroed without attributes.  Their rows go as the log's users, unless these are given. */
	Matrix attributes;
	const uint32_t *attribute_rows; /* NULL, or one for each user asked for, perhaps NO_INDEX */

	const uint64_t *seeds; /* NULL, or the rules' for each user asked for */

	Scorer scorers[MAX_THREADS];
} Bulk;

extern void bulk_init(Bulk *bulk, Job *job, const Model *model, const Log *log,
					  const Ids *user_ids);

/* Lets the scorers know the descriptions of newcomers. */
extern void bulk_describe(Bulk *bulk, const Newcomers *newcomers);

/*
 * Each is called on any thread, for the position'th of the users asked for, so
 * the host supplies none.  NO_INDEX is a user without history, and NULL for the
 * users means 0 .. n_users - 1.
 */
typedef void (*HistoryVisitor)(void *argument, Scorer *scorer, const UserHistory *history,
							   size_t position);
typedef void (*PageVisitor)(void *argument, const ListPage *page, size_t position);

extern Status bulk_visit(Bulk *bulk, const uint32_t *users, size_t n_users, HistoryVisitor visitor,
						 void *argument);

/* Makes the request for each user's history.  Its filter must be complete. */
extern Status bulk_visit_pages(Bulk *bulk, const uint32_t *users, size_t n_users,
							   const Request *request, PageVisitor visitor, void *argument);

/* The same, keeping the pages without their profiles. */
extern Status bulk_pages(Bulk *bulk, const uint32_t *users, size_t n_users, const Request *request,
						 ListPage *pages);

/* Each user's vector under model_factored, unpadded; zeros if the history says nothing. */
extern Status bulk_vectors(Bulk *bulk, const uint32_t *users, size_t n_users, float *vectors);

/*
 * Each fills a Top, sorted, with users of the log.  An audience is those who
 * never had the item, by the score it has for them.  Similar users are the others,
 * by the cosine of their strengths, or of their ratings less the mean.
 */
extern Status bulk_audience(Bulk *bulk, uint32_t item, Top *top);
extern Status bulk_similar_users(Bulk *bulk, uint32_t user, Top *top);

#endif
