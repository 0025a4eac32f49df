/*
 * bounded.h
 *		Reads an input of any size at a small cost: exactly where it can, or else by a sample.
 */
#ifndef RECSYS_BOUNDED_H
#define RECSYS_BOUNDED_H

#include "utils/array.h"

#include "pg/source/pages.h"
#include "pg/source/scan.h"
#include "pg/source/source.h"

#define SAMPLE_PAGES 512

typedef struct BoundedReader
{
	const Source *input; /* a view */
	int64 presumed_rows; /* for an input whose size the planner cannot know */
	RowVisitor visitor;
	void *argument;

	/* What the reads so far have come to. */
	int64 n_rows;
	bool is_sampled;	 /* the last one left out some pages */
	bool under_policies; /* row-level security may have hidden rows */
} BoundedReader;

/*
 * Visits the rows of a query on the input, as scan.h describes; or returns false, having
 * read nothing, if that would take long.  The array is $1, and may be NULL.
 */
extern bool bounded_read(BoundedReader *reader, const char *query, ArrayType *array);

/* The same for the rows that come from so many pages of its largest table, or from fewer. */
extern bool bounded_sample(BoundedReader *reader, const char *query, Spread spread, int n_pages);

/* The error for an input that neither could read. */
[[noreturn]] extern void bounded_raise(const BoundedReader *reader);

#endif
