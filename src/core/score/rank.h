/*
 * rank.h
 *		Exact lists of the best items.
 */
#ifndef RECSYS_RANK_H
#define RECSYS_RANK_H

#include "core/score/formula.h"

/* Items may repeat in either array. */
typedef struct Request
{
	uint32_t count;		   /* how many are wanted */
	const uint32_t *among; /* NULL for all */
	uint32_t n_among;
	const uint32_t *exclude;
	uint32_t n_exclude;
	bool include_seen;
} Request;

/*
 * Each fills a list that has room for the request's count, or the model's
 * items if fewer, best first, and returns its length: 0 if the job failed.  A
 * shorter list is always the start of a longer one.
 */
extern uint32_t rank_items(Scorer *scorer, const Profile *profile, const Request *request,
						   Ranked *list);

/* For similar.c: the same, once the scorer's accumulator has been filled. */
extern uint32_t rank_accumulated(Scorer *scorer, const Profile *profile, const Request *request,
								 Ranked *list);

/*
 * The items most like one, which may be NO_INDEX, and is then described by
 * the vector, if not empty.  Items with nothing in common score 0.
 */
extern uint32_t rank_similar(Scorer *scorer, uint32_t item, Row vector, const Request *request,
							 Ranked *list);

/* The score that rank_similar gives other in the list for item. */
extern double item_similarity(Scorer *scorer, uint32_t item, uint32_t other);

/* The same where either is NO_INDEX, and is described by its vector. */
extern double new_item_similarity(Scorer *scorer, uint32_t item, Row vector, uint32_t other,
								  Row other_vector);

/* The item's largest item-item weight, or else 1, which is the scale of a cosine. */
extern float similarity_scale(const Model *model, uint32_t item);

/* The users that two items have in common, or -1 if it is not known. */
extern int64_t item_support(const Model *model, uint32_t item, uint32_t other);

#endif
