/*
 * explain.h
 *		A score as a sum of reasons.
 */
#ifndef RECSYS_EXPLAIN_H
#define RECSYS_EXPLAIN_H

#include "core/base/job.h"

typedef enum ReasonKind
{
	REASON_ITEM,	   /* an item of the history, through p */
	REASON_TERM,	   /* a term or feature of the catalogue */
	REASON_ATTRIBUTE,  /* a column of the user's attributes */
	REASON_REPEAT,	   /* the user's own counts of this item */
	REASON_TREND,	   /* what the trend added to p */
	REASON_POPULARITY, /* a ranker's prior */
	REASON_BASELINE,   /* a predictor's prior, and the user's offset */
	REASON_LINK,	   /* clamping into the scale, or calibration */
	REASON_BOOST
} ReasonKind;

typedef struct Reason
{
	ReasonKind kind;
	uint32_t index; /* the item, the term or the attribute; otherwise NO_INDEX */
	double contribution;
} Reason;

typedef struct Explanation
{
	Job *job;
	Reason *reasons; /* the job's */
	uint32_t count;
	uint32_t capacity;
} Explanation;

extern void explanation_add(Explanation *explanation, ReasonKind kind, uint32_t index,
							double contribution);

/* Merges the reasons of one kind and index, and puts the largest first. */
extern Status explanation_finish(Explanation *explanation, double score);
extern const char *reason_name(ReasonKind kind);

#endif
