/*
 * metrics.h
 *		The measures of one list.
 */
#ifndef RECSYS_METRICS_H
#define RECSYS_METRICS_H

#include "core/base/job.h"

typedef enum Metric
{
	/* Of the relevant items in one list: see hits_metric. */
	METRIC_NDCG,
	METRIC_PRECISION,
	METRIC_RECALL,
	METRIC_MAP,
	METRIC_HIT_RATE,
	METRIC_ARHR,
	METRIC_MRR,

	/* Of one list and the model. */
	METRIC_SERENDIPITY,
	METRIC_NOVELTY,
	METRIC_DIVERSITY,

	/* Of all lists, and of the predictions. */
	METRIC_COVERAGE,
	METRIC_RMSE,
	METRIC_MAE,

	/* Counts. */
	METRIC_USERS,
	METRIC_COLD_USERS,
	METRIC_ROWS,
	METRIC_COLD_ROWS,
	METRIC_STEPS,
	N_METRICS
} Metric;

extern const char *const metric_names[N_METRICS];

/* Sums over the relevant items of a list, whose ranks count from 1. */
typedef struct Hits
{
	uint64_t count;
	uint64_t first;		/* the best rank; 0 without a hit */
	double gain;		/* of 1 / log2(rank + 1) */
	double precisions;	/* of the precision at the rank */
	double reciprocals; /* of 1 / rank */
} Hits;

/* Hits are added by rising rank. */
extern void hits_add(Hits *hits, uint64_t rank);

/* For a list cut at k, and a user with at least one relevant item. */
extern double hits_metric(const Hits *hits, Metric metric, uint64_t relevant, uint64_t k);

#endif
