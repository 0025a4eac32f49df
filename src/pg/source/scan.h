/*
 * scan.h
 *		Runs a query and visits its rows, without storing them.
 *
 * Rows are read under the active snapshot, with the current user's rights.  The
 * caller need not be connected to SPI.
 */
#ifndef RECSYS_SOURCE_SCAN_H
#define RECSYS_SOURCE_SCAN_H

#include "executor/spi.h"

/*
 * The slot's values are all extracted.  What a visitor allocates in the current
 * context lasts only for its call.
 */
typedef void (*RowVisitor)(void *argument, TupleTableSlot *slot);

extern void scan_query(const char *query, RowVisitor visitor, void *argument);

/* The same for a plan of one SELECT, which is generic if it has a parameter. */
extern void scan_plan(SPIPlanPtr plan, ParamListInfo parameters, RowVisitor visitor,
					  void *argument);

#endif
