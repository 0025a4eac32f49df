/*
 * split.h
 *		Divides a log into training rows and held-out rows.
 *
 * Where events have kinds, pairs and moments are chosen by those of a target kind, and a
 * held-out pair leaves behind the others that did not come later.
 */
#ifndef RECSYS_SPLIT_H
#define RECSYS_SPLIT_H

#include "core/data/log.h"

typedef enum SplitKind
{
	SPLIT_RANDOM,		 /* a fraction of the pairs */
	SPLIT_LEAVE_ONE_OUT, /* each user's latest pair, or without times any one */
	SPLIT_TIME,			 /* the latest fraction of the events */
	SPLIT_LAST_MOMENTS	 /* each user's, of a log with times */
} SplitKind;

typedef struct Split
{
	SplitKind kind;
	double fraction;
	uint64_t seed;

	/*
	 * Folds hold out disjoint rows.  By time each lies before the last, and
	 * the events after it go to neither side.
	 */
	uint32_t fold;

	/*
	 * Shares of the users: those who are used at all, and those of them whose
	 * rows may be held out.  By time, later rows of the others are dropped.
	 */
	double sampled;
	double tested;

	/* By time, the share of the window's pairs that go to training all the same. */
	double spared;

	/* At random, a pair that stays also gives that fraction of its repeats. */
	bool with_repeats;

	uint32_t moments; /* how many last ones, but never more than half of a user's */
} Split;

/* Users and items keep their numbers on both sides. */
extern Status split_log(Job *job, const Log *log, const Split *split, Log *training, Log *test);

/* The age, in days before latest, within which a fraction of the events up to then fall. */
extern float log_recent_days(Job *job, const Log *log, int64_t latest, double fraction);

#endif
