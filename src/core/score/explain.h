/*
 * explain.h
 *		A score as a sum of reasons.
 */
#ifndef RECSYS_EXPLAIN_H
#define RECSYS_EXPLAIN_H

#include "core/score/profile.h"

typedef enum ReasonKind
{
	REASON_ITEM,	   /* an item of the history, through p */
	REASON_TERM,	   /* a term or feature of the catalogue */
	REASON_REPEAT,	   /* the user's own counts of this item */
	REASON_TREND,	   /* what the trend added to p */
	REASON_POPULARITY, /* a ranker's prior */
	REASON_BASELINE,   /* a predictor's prior, and the user's offset */
	REASON_LINK		   /* clamping into the scale, or calibration */
} ReasonKind;

typedef struct Reason
{
	ReasonKind kind;
	uint32_t index; /* the item or the term; otherwise NO_INDEX */
	double contribution;
} Reason;

typedef struct Explanation
{
	Job *job;
	Reason *reasons; /* the job's */
	uint32_t count;
	uint32_t capacity;
} Explanation;

/*
 * The reasons, largest first, that add up to score_item.  Reasons of one kind
 * and index are merged, and zeros left out.
 */
extern Status explain_item(Scorer *scorer, const Profile *profile, uint32_t item,
						   Explanation *explanation);

/* The same for score_new_item.  Latent content is one REASON_TERM, whose index is NO_INDEX. */
extern Status explain_new_item(Scorer *scorer, const Profile *profile, Row vector,
							   Explanation *explanation);

/* For the forms. */
extern void explanation_add(Explanation *explanation, ReasonKind kind, uint32_t index,
							double contribution);
extern const char *reason_name(ReasonKind kind);

#endif
