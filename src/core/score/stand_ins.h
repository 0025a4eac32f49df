/*
 * stand_ins.h
 *		Known items that take the place of the new ones in a history.
 */
#ifndef RECSYS_STAND_INS_H
#define RECSYS_STAND_INS_H

#include "core/score/explain.h"
#include "core/score/profile.h"

typedef struct StandIn
{
	uint32_t item;
	uint32_t source; /* the new item that gives it most */
	float strength;
} StandIn;

typedef struct StandIns
{
	uint32_t count;
	StandIn *entries; /* by rising item; none is an item of the history */

	/* The history's events and its visit, with those of the stand-ins. */
	Events events;
	Events visit;
} StandIns;

/* Without any, the events are the history's own. */
extern StandIns stand_ins_find(Scorer *scorer, const UserHistory *history, bool predicts);
extern void stand_ins_free(Job *job, const StandIns *stand_ins);

/* Gives the reasons that name a stand-in to its source. */
extern Status stand_ins_explain(const Profile *profile, Explanation *explanation);

#endif
