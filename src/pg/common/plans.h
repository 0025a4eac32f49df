/*
 * plans.h
 *		Walks a finished plan.
 */
#ifndef RECSYS_PLANS_H
#define RECSYS_PLANS_H

#include "nodes/plannodes.h"

typedef void (*PlanVisitor)(void *argument, Plan *node);

/* Visits each node before those under it, in the subplans too. */
extern void plan_visit(const PlannedStmt *statement, PlanVisitor visitor, void *argument);

#endif
