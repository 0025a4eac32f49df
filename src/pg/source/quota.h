/*
 * quota.h
 *		Stops a plan that reads far more rows than the planner expected.
 */
#ifndef RECSYS_QUOTA_H
#define RECSYS_QUOTA_H

#include "nodes/plannodes.h"

#define QUOTA_ROWS 1000000

/* For a plan that runs next, and once: it fails if it takes more rows than that from tables. */
extern void quota_impose(PlannedStmt *plan);

#endif
