/*
 * scan.h
 *		Runs a query and visits its rows, without storing them.
 *
 * Rows are read with the current user's rights, under the active snapshot.
 * Where a table was truncated or rewritten after that was taken, they are read
 * under a new one, or the isolation level makes it a serialization failure.
 */
#ifndef RECSYS_SOURCE_SCAN_H
#define RECSYS_SOURCE_SCAN_H

#include "executor/spi.h"
#include "utils/plancache.h"

/*
 * The slot's values are all extracted.  Its columns may have a table's names
 * rather than the query's.  What a visitor allocates in the current context
 * lasts only for its call.
 */
typedef void (*RowVisitor)(void *argument, TupleTableSlot *slot);

/* One prepared SELECT. */
typedef struct PreparedScan
{
	SPIPlanPtr plan;
	CachedPlanSource *source;
	Oid relation;		  /* that its text names; InvalidOid if any of that name will do */
	bool calls_functions; /* that may read tables */
	bool plans_each_time; /* for the parameter's value; the caller may set this */
} PreparedScan;

/* The type of $1 is InvalidOid if there is none.  The caller frees the plan with SPI_freeplan. */
extern PreparedScan scan_prepare(const char *query, Oid relation, Oid parameter_type);

/* Locks the tables, and plans if need be.  Release the plan for CurrentResourceOwner. */
extern CachedPlan *scan_plan(const PreparedScan *scan, ParamListInfo parameters);

typedef struct ScanResult
{
	uint64 n_rows;
	Oid secured; /* a table that a function read under row-level security, or InvalidOid */
} ScanResult;

/* Visits all the rows; or for a NULL visitor may stop at the first. */
extern ScanResult scan_run(const PreparedScan *scan, ParamListInfo parameters, RowVisitor visitor,
						   void *argument);

/* The same with a plan that the caller has made of the scan's query. */
extern ScanResult scan_run_plan(const PreparedScan *scan, PlannedStmt *plan,
								ParamListInfo parameters, RowVisitor visitor, void *argument);

/* Prepares a query without parameters, and runs it once. */
extern void scan_query(const char *query, Oid relation, RowVisitor visitor, void *argument);

#endif
