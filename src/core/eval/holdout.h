/*
 * holdout.h
 *		Held-out rows, and the right answers that they give for each user's list.
 */
#ifndef RECSYS_HOLDOUT_H
#define RECSYS_HOLDOUT_H

#include "core/data/dataset.h"
#include "core/eval/metrics.h"
#include "core/list/bulk.h"

typedef struct Holdout
{
	Log history;		 /* over the model's items, and free of test rows */
	const Ids *user_ids; /* as in a Bulk */
	Log test;
	const Ids *test_ids; /* the same for its users */

	Matrix attributes;	   /* of the test's users, over the model's; zeroed without them */
	bool judges_newcomers; /* a user who has attributes needs no history to be judged */

	/*
	 * The test's users in the history, and its items in the model, or NO_INDEX.
	 * NULL where both are numbered alike, as the two sides of a split are.
	 */
	uint32_t *users;
	uint32_t *items;
} Holdout;

/* The index among the known ids, which are prepared, of each wanted one; or NO_INDEX. */
extern uint32_t *find_ids(Job *job, const Ids *wanted, const Ids *known);

static inline uint32_t
holdout_item(const Holdout *holdout, uint32_t item)
{
	return holdout->items != NULL ? holdout->items[item] : item;
}

/* The number in the history of a user of the test; NO_INDEX for one without a pair there. */
extern uint32_t holdout_user(const Holdout *holdout, uint32_t user);

/* The events in the history of a user of the test. */
extern Events holdout_history(const Holdout *holdout, uint32_t user);

/*
 * The history and the test in one log with times, over the test's users and the model's items.
 * It has everyone's events, or only those of the users who have some in the test.
 */
extern Status holdout_join(Job *job, const Holdout *holdout, bool everyone, Log *joined);

/* Whether a user of the test is judged even on a list that no history comes before. */
static inline bool
holdout_judges_newcomer(const Holdout *holdout, uint32_t user)
{
	return holdout->judges_newcomers && attributes_row(&holdout->attributes, user).count > 0;
}

/* Questions, each of which is a history that wants some held-out items. */
typedef struct Answers
{
	bool include_seen; /* otherwise an item of the history is not relevant */
	uint32_t count;
	uint32_t *users;	/* in the history; perhaps NO_INDEX for a newcomer */
	uint32_t *askers;	/* the same in the test, and so in the attributes */
	uint32_t *relevant; /* how many items each has, known to the model or not */
	Matrix items;		/* a row for each, of the known ones; without values */

	/* As in a Bulk. */
	Log history;
	const Ids *user_ids;
	Window *windows;
	bool unordered;
	Matrix attributes;
} Answers;

/* Makes room for questions, and has none. */
extern Status answers_create(Job *job, size_t count, size_t n_items, bool with_windows,
							 Answers *answers);

/*
 * A question for each user who has a relevant held-out item, and a history or is judged
 * without one.  Ratings are relevant from the threshold up.
 */
extern Status answers_find(Job *job, const Holdout *holdout, double threshold, bool include_seen,
						   Answers *answers);

/*
 * steps.c: the same for each moment of a test that has times, by user and then time.  Of a
 * user with more than most, an even sample is taken.
 */
extern Status steps_find(Job *job, const Holdout *holdout, double threshold, bool include_seen,
						 uint32_t most, Answers *answers);

/* Copies an even sample of at most so many.  The two may be one. */
extern Status answers_sample(Job *job, const Answers *answers, uint32_t most, Answers *sample);

/* A bulk for the questions' users, in their order. */
extern void answers_bulk(Job *job, const Model *model, const Answers *answers, Bulk *bulk);

static inline bool
answers_contain(const Answers *answers, size_t position, uint32_t item)
{
	const uint64_t *starts = answers->items.starts + position;
	Row row = {(uint32_t) (starts[1] - starts[0]), answers->items.columns + starts[0], NULL};

	return row_find(row, item) >= 0;
}

/* The hits in the list of the position'th user. */
extern Hits answers_mark(const Answers *answers, size_t position, const Ranked *list,
						 uint32_t length);

#endif
