/*
 * skill.h
 *		Whether a model knows anything about held-out rows.
 *
 * A score alone cannot say, since what noise would score depends on the data.
 * So each user's list is also tried on other users' rows, and what counts is
 * its lead on their own.  The lead is 0 on noise, however popularity is spread.
 */
#ifndef RECSYS_SKILL_H
#define RECSYS_SKILL_H

#include "core/eval/fold.h"

typedef enum Task
{
	TASK_LISTS,		  /* scores the share of a user's items that a long list finds */
	TASK_PREDICTIONS, /* of two of a user's ratings, right orders less wrong ones */
	N_TASKS
} Task;

/* The tallies are of users. */
typedef struct Skill
{
	Tally score;
	Tally lead;	   /* for the algorithm popular, over arbitrary items */
	Tally habit;   /* the lead of their own history, taken for a list, whatever the model */
	Tally error;   /* the absolute error of predictions */
	double chance; /* the score of an arbitrary list */
} Skill;

extern bool model_has_task(const Model *model, Task task);

/* The index in the model of each of the fold's items; NO_INDEX for one that it has not learnt. */
extern uint32_t *find_learnt_items(Job *job, const Model *model, const Fold *fold,
								   const uint32_t *item_users);

/*
 * The model may be from other data than the fold.  Items that it has not learnt
 * are passed over as a new range, unless most pairs have an item to themselves,
 * as garbled ids do.  item_users counts the users in all of the fold's dataset.
 */
extern Skill measure_skill(Job *job, const Model *model, Task task, const Fold *fold,
						   const uint32_t *item_users);

#endif
