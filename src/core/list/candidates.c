/*
 * candidates.c
 *		Exact lists of the best items, without scoring most of them.
 *
 * The sparse signals have added their terms to the accumulator.  Two searches then
 * offer items to the list, each skipping those that provably cannot enter:
 *
 * - one over the items that the accumulator touched;
 * - one over all items, as if it had touched none.  That goes through the scan
 *	 index where there are factors, and otherwise down the order of the prior.
 *
 * An item whose sparse terms help it is found by the first, and any other by
 * the second.  Whichever finds it, it is scored in full, and only once.
 *
 * The first knows little of an item's factors, so where a ranker sums both kinds
 * of term it would find too many.  But a sum cannot reach the threshold unless one
 * of its two parts reaches half of it, and there each search looks for that half.
 *
 * With boosts, the few items that have a large one are offered first.  The ceiling on
 * all other boosts then lowers the threshold.
 */
#include <math.h>

#include "core/base/top.h"
#include "core/kernels/scan.h"
#include "core/list/stages.h"

/* Lists up to this long are gathered on the stack. */
#define SHORT_LIST 128

/* Covers the rounding of a dot product of floats, relative to the two lengths. */
#define DOT_ROUNDING 1e-4F

typedef struct Search
{
	Scorer *scorer;
	const Model *model;
	const Profile *profile;
	const Request *request;
	Accumulator *accumulator;
	Top top;
	ScanQuery query;
	float angle; /* the most by which rounding misjudges a plain cosine; else 0 */
} Search;

static inline Terms
search_terms(const Search *search, uint32_t item)
{
	const Accumulator *accumulator = search->accumulator;
	bool touched = accumulator->touched[item / ACCUMULATOR_BLOCK];
	Addends addends = {touched ? accumulator->neighbours[item] : 0,
					   touched && accumulator->has_content ? accumulator->content[item] : 0};

	signals_score(search->scorer, search->profile, item, true, &addends);
	return formula_terms(search->model, search->profile, item, &addends);
}

/* An item that does not rise is not trending at all. */
static bool
is_unlisted(const Search *search, double score)
{
	return search->request->trending && score == 0;
}

static void
offer(Search *search, uint32_t item)
{
	Terms terms;
	double score;

	if (!accumulator_close(search->accumulator, item))
		return;
	terms = search_terms(search, item);
	score = link_apply(search->model, &search->profile->estimator->link, terms_sum(&terms));
	if (is_unlisted(search, score))
		return;
	score = ruled_score(&search->request->rules, search->request->available, item, score);
	if (score >= search->top.threshold && score > -INFINITY)
		top_insert(&search->top, (Scored){score, search->model->ties[item], item});
}

/* What an item's own score must reach, once the lifted ones have been offered. */
static double
own_threshold(const Search *search)
{
	return unboosted_threshold(&search->request->rules, search->top.threshold);
}

/* What the kernels' bounds must reach, rounded well down. */
static float
kernel_threshold(const Search *search)
{
	double offset = search->profile->offset;
	double sum =
		link_invert(search->model, &search->profile->estimator->link, own_threshold(search));

	/* cos(a + b) >= cos a - b sin a - b^2 / 2 */
	if (search->angle > 0)
	{
		sum -= DOT_ROUNDING;
		sum -= search->angle * (sqrt(fmax(1 - sum * sum, 0)) + search->angle / 2);
	}
	return (float) (sum - offset - 1e-6 * (fabs(sum) + fabs(offset)) - FLT_MIN);
}

/* Offers a block's candidates.  items names the item at each position, unless NULL. */
static void
offer_block(Search *search, size_t block, uint32_t mask, const uint32_t *items)
{
	for (; mask != 0; mask &= mask - 1)
	{
		size_t position = block * SCAN_BLOCK + (size_t) __builtin_ctz(mask);

		if (position < search->model->items.count)
			offer(search, items != NULL ? items[position] : (uint32_t) position);
	}
}

/* The part of the threshold that is left to the sparse terms. */
static float
sparse_share(const Search *search, float threshold)
{
	return search->query.gains_only && threshold > 0 ? threshold / 2 : 0;
}

static void
search_touched(Search *search)
{
	const ScanKernels *kernels = scan_kernels();
	const Accumulator *accumulator = search->accumulator;

	for (Candidates found = {0};; found.position++)
	{
		float threshold = kernel_threshold(search);

		found = kernels->in_touched(&search->query, accumulator->blocks, found.position,
									accumulator->n_touched, threshold,
									MAX(sparse_share(search, threshold), FLT_TRUE_MIN));
		if (found.mask == 0)
			return;
		offer_block(search, accumulator->blocks[found.position], found.mask, NULL);
	}
}

/*
 * Of a block that the scan found by half of the threshold, closes the items that their
 * sparse terms cannot lift to the whole.  That spares them the reading of their vectors.
 */
static uint32_t
drop_hopeless(const Search *search, Candidates found, const float *bounds, float threshold)
{
	const ScanQuery *query = &search->query;

	for (uint32_t left = found.mask; left != 0; left &= left - 1)
	{
		int lane = __builtin_ctz(left);
		size_t position = found.position * SCAN_BLOCK + (size_t) lane;
		uint32_t item;
		float gain;

		if (position >= search->model->items.count)
			break;
		item = query->index->items[position];
		gain = MAX(query->neighbours[item], 0) *
			   (query->multipliers != NULL ? query->multipliers[item] : 1);
		if (query->content != NULL)
			gain += query->content_weight * MAX(query->content[item], 0);
		if (bounds[lane] + gain * (1 + DOT_ROUNDING) < threshold * (1 - DOT_ROUNDING))
		{
			accumulator_close(search->accumulator, item);
			found.mask ^= 1U << lane;
		}
	}
	return found.mask;
}

static void
search_factors(Search *search)
{
	const ScanKernels *kernels = scan_kernels();
	const uint32_t *items = search->query.index->items;
	float bounds[SCAN_BLOCK];

	for (Candidates found = {0};; found.position++)
	{
		float threshold = kernel_threshold(search);

		found = kernels->in_factors(&search->query, found.position, search->accumulator->n_blocks,
									threshold - sparse_share(search, threshold), bounds);
		if (found.mask == 0)
			return;
		if (sparse_share(search, threshold) > 0)
			found.mask = drop_hopeless(search, found, bounds, threshold);
		offer_block(search, found.position, found.mask, items);
	}
}

static void
search_priors(Search *search)
{
	const Model *model = search->model;
	const Estimator *estimator = search->profile->estimator;
	const Top *top = &search->top;
	bool in_tie_order =
		estimator->by_prior == model->by_popularity && !search->request->rules.boosts;

	for (uint32_t k = 0; k < model->items.count; k++)
	{
		uint32_t item = estimator->by_prior[k];
		double bound = link_apply(model, &estimator->link,
								  search->profile->offset + (double) search->profile->prior_weight *
																estimator->prior[item]);

		if (bound < own_threshold(search) || is_unlisted(search, bound) ||
			(bound == top->threshold && in_tie_order && k > top->entries[0].tie))
			return;
		offer(search, item);
	}
}

/*
 * Rounding changes the angle between two vectors by at most the sum of the angles
 * by which it turned them, and the cosine by no more than that.  Between similar
 * items it changes far less, so where the score is a plain cosine the threshold
 * is moved by the angle instead.
 */
static void
prepare_query(Search *search)
{
	const Profile *profile = search->profile;
	ScanQuery *query = &search->query;
	const Factors *factors = profile->factors;
	const Accumulator *accumulator = search->accumulator;
	Rounding rounding;
	float angle;

	*query = (ScanQuery){
		.priors = profile->estimator->prior,
		.users = search->model->item_users,
		.neighbours = accumulator->neighbours,
		.multipliers = profile->estimator->multipliers,
		.content = accumulator->has_content ? accumulator->content : NULL,
		.shrinkage = search->model->evidence.shrinkage,
		.prior_weight = profile->prior_weight,
		.content_weight = MAX(profile->content_weight, profile->cold_weight),
		.by_cosine = profile->by_cosine,
	};
	search->angle = 0;
	if (factors == NULL)
		return;

	query->index = &factors->index;
	query->width = PADDED(factors->rank);
	query->norms = factors->norms;
	rounding = round_vector(profile->vector, query->width, QUERY_CODE_LIMIT, query->codes);
	query->length = rounding.length * (1 + DOT_ROUNDING);
	query->gains_only = query->length > 0 && profile->estimator == &search->model->ranker &&
						(accumulator->has_neighbours || profile->content_weight > 0);
	query->step = rounding.length * rounding.step;
	angle = factors->index.error + rounding.error;
	if (profile->by_cosine && profile->content_weight == 0 &&
		search->model->evidence.shrinkage == 0)
		search->angle = angle;
	query->slack = rounding.length * (DOT_ROUNDING + (angle - search->angle));
	for (size_t i = 0; i < query->width; i++)
		query->code_sum += query->codes[i];
}

/* Whether the user's vector is not zero, and yet too short for the query's bounds. */
static bool
escapes_bounds(const Search *search)
{
	const Profile *profile = search->profile;

	if (profile->vector == NULL || search->query.length > 0)
		return false;
	for (uint32_t i = 0; i < profile->factors->rank; i++)
		if (profile->vector[i] != 0)
			return true;
	return false;
}

static void
search_all(Search *search)
{
	const Rules *rules = &search->request->rules;

	for (uint32_t k = 0; rules->boosts && k < rules->table->n_lifted; k++)
		if (model_has_item(search->model, rules->table->lifted[k]))
			offer(search, rules->table->lifted[k]);
	if (only_lifted_pass(rules))
		return;
	for (uint32_t k = 0; k < search->accumulator->n_named; k++)
		offer(search, search->accumulator->named[k]);

	prepare_query(search);
	if (escapes_bounds(search))
	{
		for (uint32_t item = 0; item < search->model->items.count; item++)
			offer(search, item);
		return;
	}
	if (search->query.index != NULL && search->query.length > 0)
		search_factors(search);
	search_touched(search);

	/* A list can be short after the scan only if a crafted model overflowed. */
	if (search->query.length == 0 || search->top.count < search->top.capacity)
		search_priors(search);
}

uint32_t
rank_proposed(Scorer *scorer, const Profile *profile, const Request *request, Ranked *list)
{
	uint32_t capacity = MIN(request->count, scorer->model->items.count);
	Scored short_list[SHORT_LIST];
	Scored *entries = capacity > SHORT_LIST ? NEW(scorer->job, Scored, capacity) : short_list;
	Search search;

	if (job_failed(scorer->job))
		return 0;
	search.scorer = scorer;
	search.model = scorer->model;
	search.profile = profile;
	search.request = request;
	search.accumulator = &scorer->accumulator;
	top_init(&search.top, entries, capacity);
	accumulator_list_blocks(search.accumulator);

	for (uint32_t k = 0; k < request->n_exclude; k++)
		if (request->exclude[k] < scorer->model->items.count)
			accumulator_close(search.accumulator, request->exclude[k]);
	for (uint32_t k = 0; !request->include_seen && k < profile->count; k++)
		if (profile_had_pair(profile, k))
			accumulator_close(search.accumulator, profile->items[k]);
	for (uint32_t k = 0; !request->include_seen && k < profile->n_returned; k++)
		accumulator_close(search.accumulator, profile->returned[k]);

	if (request->among != NULL)
		for (uint32_t k = 0; k < request->n_among; k++)
			offer(&search, request->among[k]);
	else if (capacity > 0)
		search_all(&search);

	top_sort(&search.top);
	for (uint32_t k = 0; k < search.top.count; k++)
	{
		Terms terms = search_terms(&search, entries[k].index);

		list[k] = terms_ranked(search.model, profile, entries[k].index, &terms);
	}

	accumulator_clear(search.accumulator);
	if (entries != short_list)
		job_free(scorer->job, entries);
	return search.top.count;
}
