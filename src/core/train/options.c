/*
 * options.c
 *		The table of training options: names, ranges, and where each applies.
 */
#include "core/train/options.h"

#include "core/train/train.h"

#define FOR(algorithm) (UINT32_C(1) << ALGORITHM_##algorithm)
#define FOR_ALL ((UINT32_C(1) << N_ALGORITHMS) - 1)
#define FOR_KNN (FOR(ITEM_KNN) | FOR(USER_KNN))
#define FOR_PERSONAL (FOR_ALL & ~FOR(POPULAR))
#define FOR_FACTORS \
	(FOR(AUTO) | FOR(ALS) | FOR(BAYESIAN_MF) | FOR(GRADIENT_DESCENT) | FOR(PURE_SVD))

#define FOR_LINKING (FOR_PERSONAL & ~(FOR(CONTENT) | FOR(CONTENT_REGRESSION)))
#define FOR_RANKERS (FOR_LINKING & ~(FOR(BAYESIAN_MF) | FOR(GRADIENT_DESCENT)))

#define MAX_WEIGHT 1e6

#define SPEC(field, type, low, high, choices, algorithms) \
	{(#field), type, offsetof(Options, field), low, high, choices, algorithms}
#define INTEGER(field, low, high, algorithms) \
	SPEC(field, OPTION_INTEGER, low, high, NULL, algorithms)
#define REAL(field, low, high, algorithms) SPEC(field, OPTION_REAL, low, high, NULL, algorithms)
#define CHOICE(field, choices, algorithms) SPEC(field, OPTION_CHOICE, 0, 0, choices, algorithms)

static const char *const feedbacks[] = {"events", "rating", "liked", NULL};
const char *const horizon_names[] = {"later", "next", NULL};
static const char *const histories[] = {"live", "stored", NULL};
static const char *const centerings[] = {"baseline", "mean", "none", NULL};
static const char *const similarities[] = {
	"cosine", "adjusted_cosine", "pearson",			 "jaccard", "lift",
	"bm25",	  "random_walk",	 "pearson_baseline", NULL,
};

const OptionSpec option_specs[] = {
	CHOICE(feedback, feedbacks, FOR_ALL),
	CHOICE(history, histories, FOR_ALL),
	INTEGER(seed, 0, UINT32_MAX, FOR_ALL),
	SPEC(validate, OPTION_BOOLEAN, 0, 1, NULL, FOR_ALL),
	CHOICE(horizon, horizon_names, FOR_RANKERS),
	SPEC(rerank, OPTION_BOOLEAN, 0, 1, NULL, FOR(AUTO)),
	SPEC(target, OPTION_NAMES, 0, 0, NULL, FOR_ALL),
	REAL(damping, 0, 4, FOR_ALL),
	REAL(relevant, -MAX_VALUE, MAX_VALUE, FOR_ALL),
	REAL(low_strength, 0, 1, FOR_ALL),
	REAL(dislike_below, -MAX_VALUE, MAX_VALUE, FOR(AUTO) | FOR(EASE) | FOR(PURE_SVD)),
	INTEGER(dislike_twins, 0, MAX_TWINS, FOR(AUTO) | FOR(EASE)),
	INTEGER(min_users, 1, MAX_IDS, FOR_LINKING),
	REAL(half_life, 0, MAX_DAYS, FOR_PERSONAL),
	REAL(decay_floor, 0, 1, FOR_PERSONAL),
	REAL(repeat_half_life, 0, MAX_DAYS, FOR_ALL),
	REAL(popularity_half_life, 0, MAX_DAYS, FOR_ALL),
	REAL(trend_half_life, 0, MAX_DAYS, FOR_PERSONAL),
	REAL(trend, 0, 4, FOR_PERSONAL),
	REAL(trending_days, 0.001, MAX_DAYS, FOR_ALL),
	REAL(popularity_exponent, -2, 2, FOR_PERSONAL),

	REAL(popularity_weight, 0, MAX_WEIGHT, FOR_PERSONAL),
	REAL(content_weight, 0, MAX_WEIGHT, FOR_PERSONAL),
	REAL(cold_weight, 0, MAX_WEIGHT, FOR_ALL),
	REAL(novelty, 0.01, 1, FOR_LINKING),
	REAL(repeat_weight, 0, MAX_WEIGHT, FOR_ALL),
	REAL(short_popularity_weight, 0, MAX_WEIGHT, FOR_RANKERS),
	REAL(short_content_weight, 0, MAX_WEIGHT, FOR_RANKERS),
	REAL(ease_popularity_exponent, -2, 2, FOR(AUTO)),
	REAL(knn_popularity_exponent, -2, 2, FOR(AUTO)),
	REAL(als_popularity_exponent, -2, 2, FOR(AUTO)),
	REAL(ease_weight, 0, MAX_WEIGHT, FOR(AUTO)),
	REAL(knn_weight, 0, MAX_WEIGHT, FOR(AUTO)),
	REAL(als_weight, 0, MAX_WEIGHT, FOR(AUTO)),

	INTEGER(factors, 1, MAX_FACTORS, FOR_FACTORS),
	INTEGER(iterations, 1, 100000, FOR_FACTORS),
	REAL(regularization, 0, MAX_PENALTY,
		 FOR(AUTO) | FOR(ALS) | FOR(GRADIENT_DESCENT) | FOR(EASE) | FOR_KNN |
			 FOR(CONTENT_REGRESSION)),
	REAL(alpha, 0, MAX_WEIGHT, FOR(AUTO) | FOR(ALS)),

	CHOICE(similarity, similarities, FOR(AUTO) | FOR_KNN),
	INTEGER(neighbors, 1, 1000000, FOR(AUTO) | FOR_KNN | FOR(EASE)),
	INTEGER(nearest, 0, MAX_IDS, FOR_KNN),
	REAL(shrinkage, 0, 1e9, FOR(AUTO) | FOR_KNN),
	INTEGER(min_support, 1, MAX_IDS, FOR(AUTO) | FOR_KNN),
	CHOICE(centering, centerings, FOR_KNN),
	REAL(source_exponent, 0, 2, FOR(AUTO) | FOR_KNN),
	REAL(target_exponent, 0, 2, FOR(AUTO) | FOR_KNN),
	REAL(user_exponent, 0, 2, FOR(AUTO) | FOR_KNN | FOR(EASE)),
	REAL(penalty_exponent, 0, 1, FOR(AUTO) | FOR(EASE)),
	INTEGER(exact_items, 0, 100000, FOR(AUTO) | FOR(EASE)),
	REAL(ease_penalty, 1e-6, MAX_WEIGHT, FOR(AUTO)),
	REAL(als_penalty, 0, MAX_WEIGHT, FOR(AUTO)),
	REAL(ease_user_exponent, 0, 2, FOR(AUTO)),

	INTEGER(dimensions, 0, MAX_FACTORS, FOR_ALL),
	SPEC(language, OPTION_TEXT, 0, 0, NULL, FOR_ALL),
	{0},
};

void
options_init(Options *options)
{
	*options = (Options){0};
	for (const OptionSpec *spec = option_specs; spec->name != NULL; spec++)
		if (option_is_number(spec))
			option_put(options, spec->offset, NAN);
}
