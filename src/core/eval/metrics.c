/*
 * metrics.c
 *		The measures of one list.
 *
 * Evaluation, the automatic search and the SQL functions on arrays all take
 * their formulas from here.
 */
#include "core/eval/metrics.h"

#include <math.h>

const char *const metric_names[N_METRICS] = {
	[METRIC_NDCG] = "ndcg",
	[METRIC_PRECISION] = "precision",
	[METRIC_RECALL] = "recall",
	[METRIC_MAP] = "map",
	[METRIC_HIT_RATE] = "hit_rate",
	[METRIC_ARHR] = "arhr",
	[METRIC_MRR] = "mrr",
	[METRIC_SERENDIPITY] = "serendipity",
	[METRIC_NOVELTY] = "novelty",
	[METRIC_DIVERSITY] = "diversity",
	[METRIC_COVERAGE] = "coverage",
	[METRIC_RMSE] = "rmse",
	[METRIC_MAE] = "mae",
	[METRIC_USERS] = "users",
	[METRIC_COLD_USERS] = "cold_users",
	[METRIC_ROWS] = "rows",
	[METRIC_COLD_ROWS] = "cold_rows",
	[METRIC_STEPS] = "steps",
};

static double
rank_gain(uint64_t rank)
{
	return 1 / log2((double) rank + 1);
}

/* The gain of a list that starts with count hits. */
static double
ideal_gain(uint64_t count)
{
	double gain = 0;

	for (uint64_t rank = 1; rank <= count; rank++)
		gain += rank_gain(rank);
	return gain;
}

void
hits_add(Hits *hits, uint64_t rank)
{
	if (hits->count++ == 0)
		hits->first = rank;
	hits->gain += rank_gain(rank);
	hits->precisions += (double) hits->count / (double) rank;
	hits->reciprocals += 1 / (double) rank;
}

double
hits_metric(const Hits *hits, Metric metric, uint64_t relevant, uint64_t k)
{
	if (hits->count == 0)
		return 0;
	switch (metric)
	{
		case METRIC_NDCG:
			return hits->gain / ideal_gain(MIN(relevant, k));
		case METRIC_PRECISION:
			return (double) hits->count / (double) k;
		case METRIC_RECALL:
			return (double) hits->count / (double) relevant;
		case METRIC_MAP:
			return hits->precisions / (double) MIN(relevant, k);
		case METRIC_HIT_RATE:
			return 1;
		case METRIC_ARHR:
			return hits->reciprocals;
		case METRIC_MRR:
			return 1 / (double) hits->first;
		default:
			return NAN;
	}
}
