/*
 * stages.h
 *		The stages of a list, from the last to the first.
 *
 * A list has room for the request's count, or for the model's items if they are
 * fewer.  It is filled best first, and a shorter one is the start of a longer.
 * The stages return its length, which is 0 if the job failed, and ignore skip.
 */
#ifndef RECSYS_STAGES_H
#define RECSYS_STAGES_H

#include "core/list/list.h"

/* explore.c: the items that exploration would show, in turn.  It starts with none. */
#define EXPLORE_DRAWS 128

typedef struct Explorers
{
	uint32_t count;
	Ranked items[EXPLORE_DRAWS];
} Explorers;

extern void draw_explorers(Scorer *scorer, const Profile *profile, Request request,
						   Explorers *explorers);

/* places.c: fills up to so many places, until the ordered items run out. */
extern uint32_t fill_places(Job *job, const Rules *rules, const Ranked *ordered, uint32_t length,
							const Explorers *explorers, uint32_t wanted, Ranked *list);

/* diversity.c: reorders a list of whole windows, unless it holds every eligible item. */
#define DIVERSITY_WINDOW 100
extern void diversify(Scorer *scorer, Ranked *list, uint32_t length, double diversity,
					  uint32_t wanted);

/* rerank.c: the least that the first stage is asked for. */
static inline uint32_t
count_reranked(const Request *request)
{
	return request->rules.boosts ? BOOSTED_RERANKED : RERANKED;
}

/* Reorders the candidates in a list of the job's, as far as the request's count.  It may move and
 * grow. */
extern uint32_t rerank(Scorer *scorer, const Profile *profile, const Request *request,
					   Ranked **list, uint32_t length);

/* list.c: the first stage, in a list of the job's. */
extern uint32_t find_candidates(Scorer *scorer, const Profile *profile, const Request *request,
								Ranked **list);

/* newcomers.c: adds them to a list of the job's, which moves. */
extern uint32_t add_newcomers(Scorer *scorer, const Profile *profile, const Request *request,
							  Ranked **list, uint32_t length);

/* available.c: the best of the model's eligible items. */
extern uint32_t rank_available(Scorer *scorer, const Profile *profile, const Request *request,
							   Ranked *list);

/* Puts a list in the order of its scores.  A tie goes by the items' numbers here, or for NULL to
 * the earlier. */
extern void sort_list(Job *job, Ranked *list, uint32_t length, const uint32_t *ties);

/* rules.c: finds the barred products, whose array is the job's. */
extern void rules_prepare(Scorer *scorer, Request *request);

/* Asks the filter about the items whose boosts have no known bound. */
extern void rules_ask_unbounded(const Request *request);

/* Asks it about a list, keeps the eligible items, and boosts their scores. */
extern uint32_t rules_settle(Job *job, const Request *request, Ranked *list, uint32_t length);

/* similar.c: the score of each newcomer in the list of the items like one. */
extern void similar_newcomers(Scorer *scorer, uint32_t like, const uint32_t *items, uint32_t count,
							  Ranked *ranked);

/*
 * similar.c and candidates.c: the same, as if all were available.  They go by ruled_score, but
 * keep their own scores.
 */
extern uint32_t rank_similar(Scorer *scorer, const Request *request, Ranked *list);
extern uint32_t rank_proposed(Scorer *scorer, const Profile *profile, const Request *request,
							  Ranked *list);

#endif
