/*
 * measure.h
 *		What each similarity computes.
 *
 * Two subjects are compared through the witnesses that they share: items
 * through their users, or users through their items.  Every similarity has
 * three steps.  Each subject's values are weighed on their own; sums are taken
 * over the shared witnesses; and a formula turns the sums into a score.
 */
#ifndef RECSYS_MEASURE_H
#define RECSYS_MEASURE_H

#include "core/data/matrix.h"
#include "core/train/options.h"

typedef struct SimilaritySettings
{
	uint32_t similarity; /* a Similarity */
	uint32_t neighbours; /* kept per subject */
	uint32_t min_support;
	float shrinkage;

	/*
	 * For random_walk, and for cosine on strengths, the score from i to j is
	 *
	 *		sum (x_wi x_wj / n_w ^ witness) / (size_i ^ source  size_j ^ target)
	 *
	 * A size is the count of witnesses for random_walk, and the sum above of a
	 * subject with itself for cosine.
	 */
	float source_exponent;
	float target_exponent;
	float witness_exponent;

	/* An absent rating is unknown, whereas an absent strength is 0. */
	bool on_ratings;
} SimilaritySettings;

/* The defaults of a similarity. */
extern SimilaritySettings similarity_defaults(Similarity similarity, bool on_ratings);

#endif
