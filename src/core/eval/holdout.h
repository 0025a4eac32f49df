/*
 * holdout.h
 *		Held-out rows, and the right answers that they give for each user's list.
 */
#ifndef RECSYS_HOLDOUT_H
#define RECSYS_HOLDOUT_H

#include "core/data/dataset.h"
#include "core/eval/metrics.h"
#include "core/score/formula.h"

typedef struct Holdout
{
	Log history;		 /* over the model's items, and free of test rows */
	const Ids *user_ids; /* as in a Bulk */
	Log test;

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

/* The users who have both a history and a relevant held-out item. */
typedef struct Answers
{
	bool include_seen; /* otherwise an item of the history is not relevant */
	uint32_t count;
	uint32_t *users;	/* in the history */
	uint32_t *relevant; /* how many items each has, known to the model or not */
	Matrix items;		/* a row for each, of the known ones; without values */
} Answers;

/*
 * Ratings are relevant from the threshold up.  Of more than most users, an
 * even sample is taken.
 */
extern Status answers_find(Job *job, const Holdout *holdout, double threshold, bool include_seen,
						   uint32_t most, Answers *answers);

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
