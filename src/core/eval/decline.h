/*
 * decline.h
 *		Whether a new model is clearly worse than the one that it would replace.
 */
#ifndef RECSYS_DECLINE_H
#define RECSYS_DECLINE_H

#include "core/eval/skill.h"

/* A new model, with what it was made of, and a served one of the same algorithm and feedback. */
typedef struct Succession
{
	const Dataset *dataset;
	const Options *options;
	const Model *model;
	const Model *served;

	/* Their validations.  The served one's count is 0 unless both had the same kind of split. */
	Contest ndcg;
	Contest served_ndcg;
	bool now_loses; /* to popularity, which the served one beat */
} Succession;

typedef enum DeclineKind
{
	DECLINE_NONE,
	DECLINE_POPULARITY,	 /* it now loses, on rows that it could have foreseen */
	DECLINE_VALIDATION,	 /* its nDCG has fallen */
	DECLINE_LATEST_ROWS, /* they cannot be predicted, as earlier rows could */
	DECLINE_ALL_ROWS,	 /* none can, and they are not those that the served model learnt */
	DECLINE_MODEL		 /* the rows are sound, but the new model has not learnt them */
} DeclineKind;

typedef struct Decline
{
	DeclineKind kind;
	Task task;
	double before; /* scores; on all rows, before is that of chance */
	double after;
	double share; /* of the events, which are the latest rows */
} Decline;

extern Decline find_decline(Job *job, const Succession *succession);

#endif
