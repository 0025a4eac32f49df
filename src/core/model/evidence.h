/*
 * evidence.h
 *		How far a model trusts what rests on few users, or on a short history.
 *
 * Each structure is a section of the stored model.  All zeros trust everything
 * alike, and are what a model without the section has.
 */
#ifndef RECSYS_EVIDENCE_H
#define RECSYS_EVIDENCE_H

#include "core/model/archive.h"

typedef struct ItemEvidence
{
	/*
	 * An item with at most cold_users users is cold: nothing is learnt from or
	 * about it, since that would repeat their histories.  From there its
	 * behaviour takes over from its description, up to known_users.
	 */
	uint32_t cold_users;
	uint32_t known_users;

	/* Above 1, items are not compared by factors, which cannot honour it. */
	uint32_t min_support;

	/* A cosine of factors with an item of n users is multiplied by n / (n + shrinkage). */
	float shrinkage;
} ItemEvidence;

/*
 * The ranker's weights for a history of one item.  The formula's other terms do
 * not grow with the history as p does, so one set of weights cannot suit both.
 */
typedef struct ShortHistory
{
	float prior_weight; /* adds to the ranker's, and is halved by half_length more items */
	float half_length;

	/* These give way to the ranker's own, which hold from full_length items on. */
	float content_weight;
	float cold_weight;
	uint32_t full_length;

	/* The content_weight of a history whose items are all cold, if that is more. */
	float cold_history_weight;
} ShortHistory;

/*
 * In a history, a rating r under below has the strength -min((below - r) / span, 1)^2.
 * Where those add up to more than most, they are scaled down to it.
 */
typedef struct Dislikes
{
	float below;
	float span; /* 0 if no rating counts against an item */
	float most;

	/* Which items are so like a disliked one that they gain nothing from the history. */
	float twin_correlation;
	uint32_t most_twins;
} Dislikes;

#define MAX_TWINS 64

typedef struct Model Model;

extern void archive_item_evidence(Archive *archive, Model *model);
extern void archive_short_history(Archive *archive, Model *model);
extern void archive_dislikes(Archive *archive, Model *model);

/* From 0 to 1: the say of an item's behaviour, beside that of its description. */
static inline float
evidence_trust(const ItemEvidence *evidence, uint32_t users)
{
	if (users >= evidence->known_users)
		return 1;
	if (users <= evidence->cold_users)
		return 0;
	return (float) (users - evidence->cold_users) /
		   (float) (evidence->known_users - evidence->cold_users);
}

static inline float
evidence_shrink(const ItemEvidence *evidence, uint32_t users)
{
	return evidence->shrinkage > 0 ? (float) users / ((float) users + evidence->shrinkage) : 1;
}

#endif
