/*
 * shortcut.h
 *		Runs the two simplest plans without the executor.
 */
#ifndef RECSYS_SHORTCUT_H
#define RECSYS_SHORTCUT_H

#include "tcop/dest.h"
#include "utils/plancache.h"

/*
 * Sends a query's rows to the receiver, and returns true; or returns false,
 * having read nothing, if its plan is of another shape.
 */
extern bool shortcut_run(CachedPlanSource *source, ParamListInfo parameters,
						 DestReceiver *receiver);

#endif
