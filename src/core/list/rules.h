/*
 * rules.h
 *		A shop's rules for a list: boosts, variants, caps and exploration.
 *
 * What the catalogue says of an item comes with the filter's answer about it, and so is read
 * only for the items that a list considers.  Of the others a search knows a ceiling on the boost.
 */
#ifndef RECSYS_RULES_H
#define RECSYS_RULES_H

#include <math.h>

#include "core/list/filter.h"

#define MAX_CAPS 8

/* Puts an item after all others.  A page shows 0 instead, or the score above it if that is less. */
#define LAST_SCORE (-DBL_MAX)

/* The host's.  Its arrays may move whenever the filter is asked. */
typedef struct RuleTable
{
	/* By item, below the capacity.  An entry holds once the filter has answered for its item. */
	uint32_t capacity;
	double *boosts;
	uint64_t **groups; /* for each column, a digest of the value; 0 for none */

	/* Only the lifted items, which may repeat, have a boost over the ceiling of 1 or more. */
	double ceiling;
	uint32_t *lifted;
	uint32_t n_lifted;

	/* For so many of the first, the entry bounds the boost even before the filter has answered. */
	uint32_t n_bounded;
} RuleTable;

/* A list has at most so many items of one group. */
typedef struct Cap
{
	uint32_t column;
	uint32_t most;
} Cap;

/* Zeroed for none. */
typedef struct Rules
{
	const RuleTable *table;
	bool boosts;
	bool variants; /* the first cap's groups are products */
	uint32_t n_caps;
	const Cap *caps;

	double explore; /* the share of the places */
	uint64_t seed;	/* of this user's draws */

	/* list_page's own. */
	double least_boost; /* if not 0, an eligible item has more */
	uint64_t *barred;	/* the products that are not eligible, in rising order */
	uint32_t n_barred;
} Rules;

static inline uint64_t
item_group(const Rules *rules, uint32_t cap, uint32_t item)
{
	return item < rules->table->capacity ? rules->table->groups[rules->caps[cap].column][item] : 0;
}

/* Whether the rules bear on which candidates are found. */
static inline bool
rules_choose_candidates(const Rules *rules)
{
	return rules->boosts || rules->n_barred > 0;
}

/* For an item that has passed the filter. */
static inline double
boosted_score(const Rules *rules, uint32_t item, double score)
{
	if (!rules->boosts)
		return score;
	return rules->table->boosts[item] > 0 ? score * rules->table->boosts[item] : LAST_SCORE;
}

/* The least score from which an item that is not lifted could reach a boosted one. */
static inline double
unboosted_threshold(const Rules *rules, double threshold)
{
	if (!rules->boosts)
		return threshold;
	return threshold > 0 ? threshold / rules->table->ceiling * (1 - DBL_EPSILON) : -INFINITY;
}

static inline double
greatest_boost(const RuleTable *table, uint32_t item)
{
	return item < table->capacity ? MAX(table->boosts[item], table->ceiling) : table->ceiling;
}

static inline bool
only_lifted_pass(const Rules *rules)
{
	return rules->boosts && rules->least_boost >= rules->table->ceiling;
}

extern bool item_is_barred(const Rules *rules, uint32_t item);

static inline bool
item_is_ruled_out(const Rules *rules, uint32_t item)
{
	return (rules->least_boost > 0 && rules->table->boosts[item] <= rules->least_boost) ||
		   (rules->n_barred > 0 && item_is_barred(rules, item));
}

/*
 * An item's score under the rules, or -INFINITY if it is not eligible.  Until the filter has
 * answered, it is the most that the score could be.
 */
static inline double
ruled_score(const Rules *rules, const ItemFilter *filter, uint32_t item, double score)
{
	if (!rules_choose_candidates(rules))
		return score;
	if (filter_passes(filter, item))
		return item_is_ruled_out(rules, item) ? -INFINITY : boosted_score(rules, item, score);
	if (filter->host == NULL || filter_verdict(filter, item) != 0)
		return -INFINITY;
	if (!rules->boosts)
		return score;
	return greatest_boost(rules->table, item) > rules->least_boost ?
			   MAX(score, 0) * greatest_boost(rules->table, item) :
			   -INFINITY;
}

#endif
