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

#include <math.h>

#include "core/kernels/select.h"

/* These numbers are stored in models. */
typedef enum Similarity
{
	SIMILARITY_COSINE,
	SIMILARITY_ADJUSTED_COSINE,
	SIMILARITY_PEARSON,
	SIMILARITY_JACCARD,
	SIMILARITY_LIFT,
	SIMILARITY_BM25,
	SIMILARITY_RANDOM_WALK,
	SIMILARITY_PEARSON_BASELINE
} Similarity;

typedef struct SimilaritySettings
{
	uint32_t similarity; /* a Similarity */
	uint32_t neighbours; /* kept per subject */
	uint32_t min_support;
	float shrinkage;

	/*
	 * For random_walk, and for cosine on strengths, the score from i to j is
	 *
	 *		sum (x_wi x_wj / n_w ^ user) / (size_i ^ source  size_j ^ target)
	 *
	 * A size is the count of witnesses for random_walk, and the sum above of a
	 * subject with itself for cosine.
	 */
	float source_exponent;
	float target_exponent;
	float user_exponent;

	/* Between items only, and not stored: one with no more users gets no place in a list. */
	uint32_t cold_users;

	/* An absent rating is unknown, whereas an absent strength is 0. */
	bool on_ratings;
} SimilaritySettings;

/* A similarity, fitted to a matrix of witnesses by subjects. */
typedef struct SimilarityMeasure
{
	SimilaritySettings settings;
	uint32_t sums;		  /* a SumsKind */
	uint32_t has_values;  /* if not, every weighed value is 1 */
	uint32_t n_witnesses; /* that have an entry */
	float mean_count;	  /* of a subject's witnesses */
	float *weights;		  /* by witness, on each of its products; or NULL */
	float *means;		  /* by witness, for adjusted_cosine; or NULL */
	float mean_squares;	  /* their sum of squares */
} SimilarityMeasure;

/* Sums over all of one subject's weighed values. */
typedef struct Totals
{
	double count;
	double sum;
	double squares;	   /* times the witnesses' weights */
	double with_means; /* of each value times its witness's mean */
} Totals;

extern SimilaritySettings similarity_defaults(Similarity similarity, bool on_ratings);

extern bool similarity_has_exponents(const SimilaritySettings *settings);

/* If this is true, the caller takes the baseline off the ratings. */
extern bool similarity_takes_residuals(const SimilaritySettings *settings);
extern Status measure_fit(Job *job, const Matrix *matrix, const SimilaritySettings *settings,
						  SimilarityMeasure *measure);

/* varied says whether any value may differ from 1. */
extern void measure_choose_sums(SimilarityMeasure *measure, bool varied);

/* Weighs one subject's values in place.  NULL stands for ones. */
extern Totals measure_weigh(const SimilarityMeasure *measure, const uint32_t *witnesses,
							float *values, uint32_t count);
extern bool measure_changes_values(const SimilarityMeasure *measure);
extern SubjectTerms measure_terms(const SimilarityMeasure *measure, const Totals *totals);
extern Status measure_rule(Job *job, const SimilarityMeasure *measure, const Totals *totals,
						   uint32_t n_subjects, ScoringRule *rule);

#endif
