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

/* diversity.c: reorders a list of whole windows, unless it holds every eligible item. */
#define DIVERSITY_WINDOW 100
extern void diversify(Scorer *scorer, Ranked *list, uint32_t length, double diversity,
					  uint32_t wanted);

/* rerank.c: reorders the start of a list, as far as the request's count, by its network. */
extern void rerank(Scorer *scorer, const Profile *profile, const Request *request, Ranked *list,
				   uint32_t length);

/* newcomers.c: adds them to a list of the job's, which moves. */
extern uint32_t add_newcomers(Scorer *scorer, const Profile *profile, const Request *request,
							  Ranked **list, uint32_t length);

/* available.c: the best of the model's eligible items. */
extern uint32_t rank_available(Scorer *scorer, const Profile *profile, const Request *request,
							   Ranked *list);

/* similar.c: the score of each newcomer in the list of the items like one. */
extern void similar_newcomers(Scorer *scorer, uint32_t like, const uint32_t *items, uint32_t count,
							  Ranked *ranked);

/* similar.c and candidates.c: the same, as if all were available. */
extern uint32_t rank_similar(Scorer *scorer, const Request *request, Ranked *list);
extern uint32_t rank_proposed(Scorer *scorer, const Profile *profile, const Request *request,
							  Ranked *list);

#endif
