/*
 * run.h
 *		One call of train or retrain, from its arguments to its model.
 */
#ifndef RECSYS_RUN_H
#define RECSYS_RUN_H

#include "utils/timestamp.h"

#include "core/tune/auto.h"
#include "pg/source/reader.h"
#include "pg/store/views.h"

typedef struct Run
{
	TimestampTz began;
	Managed *managed;
	Views views;
	AlgorithmId algorithm;
	Jsonb *given; /* the options as the user gave them, or NULL */
	Options options;
	int64 tuned_on; /* the interactions on which they were chosen; 0 if by this run */

	MemoryContext context; /* the job's lifetime */
	Job *job;
	Dataset dataset;
	RowCounts rows;
	Settings settings;
	Model model;
	Validation validation;
} Run;

#endif
