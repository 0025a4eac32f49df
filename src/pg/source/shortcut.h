/*
 * shortcut.h
 *		Runs a plan that is a plain index lookup, without starting the executor.
 */
#ifndef RECSYS_SHORTCUT_H
#define RECSYS_SHORTCUT_H

#include "utils/plancache.h"

#include "pg/source/source.h"

/*
 * Visits the rows of a saved query for its one parameter, and returns true; or
 * returns false, having read nothing, if its generic plan is of another shape.
 * What the visitor allocates stays in the current context.
 */
extern bool shortcut_scan(CachedPlanSource *source, Datum key, RowVisitor visitor, void *argument);

#endif
