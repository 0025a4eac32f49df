/*
 * pages.h
 *		A TABLESAMPLE method that reads a fixed choice of a table's pages.
 */
#ifndef RECSYS_PAGES_H
#define RECSYS_PAGES_H

#include "nodes/parsenodes.h"

/* New rows are usually at a table's end. */
typedef enum Spread
{
	SPREAD_EVEN,
	SPREAD_LATEST, /* the last pages, and ever fewer before them */
	SPREAD_LAST	   /* only the last */
} Spread;

/* The clause for a share of the pages of a table, and of each of its partitions. */
extern TableSampleClause *pages_clause(double share, Spread spread);

#endif
