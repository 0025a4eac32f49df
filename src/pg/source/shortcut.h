/*
 * shortcut.h
 *		Runs the two simplest plans without the executor.
 */
#ifndef RECSYS_SHORTCUT_H
#define RECSYS_SHORTCUT_H

#include "nodes/params.h"
#include "nodes/plannodes.h"
#include "tcop/dest.h"

/*
 * Sends the rows of a plan whose tables are locked to the receiver, and returns
 * true; or returns false, having read nothing, if the executor has to run it.
 */
extern bool shortcut_run(const PlannedStmt *statement, TupleDesc columns, ParamListInfo parameters,
						 DestReceiver *receiver);

/*
 * May a caller that has a plan's answer already do without running it?  Not if
 * the user lacks a privilege, or an extension hooks the executor.
 */
extern bool shortcut_admit(const PlannedStmt *statement);

/* The expression under any binary-compatible casts. */
extern Node *strip_relabeling(Node *expression);

#endif
