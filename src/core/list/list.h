/*
 * list.h
 *		The one way from a request to a page of a list.
 *
 * The model's items go by their indexes.  A newcomer, which is an item that the
 * model has never seen, has a number after them.
 */
#ifndef RECSYS_LIST_H
#define RECSYS_LIST_H

#include "core/list/rules.h"
#include "core/score/formula.h"

/* The candidates that a second stage orders. */
#define RERANKED 100

/*
 * The two stages differ on what a boost can make up for.  So with boosts there are more, and
 * among them the best of the sponsored items, which are those with over such a boost.
 */
#define BOOSTED_RERANKED 250
#define SPONSORED_RERANKED 150
#define SPONSORED_BOOST 2

typedef struct Request
{
	/* The page is count items, after the first skip.  Their sum fits. */
	uint32_t count;
	uint32_t skip;

	/* The list is the user's, or else of the items like one. */
	UserHistory history;
	const uint32_t *like; /* the item may be NO_INDEX */

	/* Or it holds just the items that rise, for a model with rises and an empty history. */
	bool trending;

	/* Which items are eligible.  They may repeat in either array. */
	const uint32_t *among; /* the model's items; NULL for all */
	uint32_t n_among;
	const uint32_t *exclude; /* newcomers too */
	uint32_t n_exclude;
	bool include_seen;
	ItemFilter *available; /* NULL if all of the model's items and of these newcomers are */

	/*
	 * The newcomers that compete by their scores if the filter passes them, each once and in
	 * the order of their ids.  Without among, any others follow when the model's items run out.
	 */
	const uint32_t *newcomers;
	uint32_t n_newcomers;

	double diversity; /* from 0 to 1 */
	Rules rules;	  /* those that read a table need the filter */

	const Network *network; /* NULL, or one on trial in place of the second stage's own */
} Request;

/* Its items and its profile are the scorer's job's.  It is empty if that failed. */
typedef struct ListPage
{
	Ranked *items;
	uint32_t count;
	Profile *profile; /* NULL for the items like one */
} ListPage;

/* A list does not depend on count and skip, so its pages never overlap. */
extern ListPage list_page(Scorer *scorer, const Request *request);
extern void page_free(Scorer *scorer, ListPage *page);

/* similar.c: the score of other in the list of the items like item. */
extern double item_similarity(Scorer *scorer, uint32_t item, uint32_t other);

/* The item's largest item-item weight, or else 1, which is the scale of a cosine. */
extern float similarity_scale(const Model *model, uint32_t item);

/* support.c: the users that two items have in common, or -1 if it is not known. */
extern int64_t item_support(const Model *model, uint32_t item, uint32_t other);

#endif
