/*
 * visit.h
 *		A history, continued by a visit that is in no table yet.
 */
#ifndef RECSYS_VISIT_H
#define RECSYS_VISIT_H

#include "core/score/profile.h"

/*
 * The sorted events of a history and of a visit, whose events are oldest first and have
 * values but no times.  The arrays are one block of the job's, which starts at the items.
 */
extern Events events_with_visit(Job *job, const Model *model, const Events *history,
								const Events *visit);

/* For a ranker without order.  Returns the new sum of the strengths above 0. */
extern float visit_fade_history(Scorer *scorer, const Events *visit, Profile *profile);

#endif
