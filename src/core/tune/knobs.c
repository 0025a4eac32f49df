/*
 * knobs.c
 *		The options that auto searches, and the values that it tries.
 */
#include "core/tune/knobs.h"

#include "core/train/evidence.h"

/* To move a setting, and to add a term to the model. */
#define TO_MOVE .margin = {0.5, 0.001}
#define TO_ADD .margin = {1, 0.002}

/* Several settings trade popular items for rare ones, so a small gain by one is lost in the sum. */
#define TO_TILT .margin = {1, 0.006}

/* An exponent fits the held-out rows' own mix of items, which tomorrow's will not repeat. */
#define TO_BIAS .margin = {0.25, 0, 0.15}

/* To drop a rule that users expect to hold. */
#define TO_OVERRULE .margin = {2, 0.01}

#define VALUES(...) .values = ((const double[]){__VA_ARGS__, NAN})
#define OPTION(name, ...) .option = offsetof(Options, name), VALUES(__VA_ARGS__)
#define FITTED(name, ...) OPTION(name, __VA_ARGS__), .refits = true
#define DAYS(name, ...) OPTION(name, __VA_ARGS__), .in_days = true

static const Knob ease_knobs[] = {
	{FITTED(ease_penalty, 0.1, 0.2, 0.45, 1, 2.2, 5, 12, 30, 100), TO_TILT},
	{FITTED(ease_user_exponent, 1, 0.5, 0), TO_TILT},
	{FITTED(penalty_exponent, 0.75, 0.5, 0.25, 0), TO_TILT},
	{0},
};

static const Knob knn_knobs[] = {
	{FITTED(neighbors, 20, 50, 100, 250), TO_ADD},
	{FITTED(source_exponent, 1, 0.75, 0.5, 0.25), TO_TILT},
	{FITTED(user_exponent, 1.4, 1, 0.6, 0.2), TO_TILT},
	{FITTED(target_exponent, 0, 0.15, 0.3, 0.45, 0.6, 0.8), TO_TILT},
	{0},
};

/* The best penalty lies just short of one that removes real tastes, so it is also tuned finely. */
#define FINE_PENALTIES \
	0.12, 0.18, 0.25, 0.35, 0.5, 0.7, 0.85, 1, 1.15, 1.35, 1.6, 1.85, 2.15, 2.5, 3, 3.5, 4, 5, 6

static const Knob als_knobs[] = {
	{FITTED(als_penalty, 0.12, 0.25, 0.5, 1, 1.6, 2.5, 4, 6), TO_MOVE},
	{FITTED(alpha, 0.5, 1.5, 4, 10, 25, 60, 150), TO_MOVE},
	{FITTED(factors, 8, 16, 32, 64, 128), TO_ADD},
	{FITTED(als_penalty, FINE_PENALTIES), TO_MOVE},
	{FITTED(alpha, 0.5, 1.5, 4, 10, 25, 60, 150), TO_MOVE},
	{FITTED(factors, 128, 64, 32, 16, 8), TO_MOVE},
	{0},
};

const Knobs knobs = {
	.trend = {OPTION(trend, 0, 0.5, 1, 1.5, 2, 3), TO_ADD},
	.trend_half_life = {DAYS(trend_half_life, 4, 2, 1, 0.5, 0.25, 0.125, 0.0625, 0.03125), TO_MOVE},
	.half_life = {DAYS(half_life, 0, 4, 2, 1, 0.5, 0.25, 0.0625, 0.015625, 0.00390625), TO_ADD},
	.decay_floor = {OPTION(decay_floor, 0.01, 0.03, 0.1, 0.25, 0.5), TO_MOVE},
	.damping = {FITTED(damping, 2, 1.5, 1, 0.5, 0.25, 0), TO_MOVE},
	.low_strength = {FITTED(low_strength, 1, 0.7, 0.4, 0.15, 0), TO_MOVE},

	.of_family = {[FAMILY_EASE] = ease_knobs, [FAMILY_KNN] = knn_knobs, [FAMILY_ALS] = als_knobs},
	.exponent = {VALUES(0.8, 0.6, 0.45, 0.3, 0.2, 0.1, 0, -0.1, -0.2, -0.3, -0.45, -0.6), TO_BIAS},
	.share = {VALUES(0, 0.15, 0.3, 0.6, 1, 1.6, 3, 6), TO_MOVE},

	.popularity_weight = {OPTION(popularity_weight, 0, 0.1, 0.3, 0.7, 1.5, 3, 8, 30, 100), TO_MOVE},
	.popularity_half_life = {DAYS(popularity_half_life, 16, 4, 1, 0.25, 0.0625, 0.015625), TO_MOVE},
	.content_weight = {OPTION(content_weight, 0, 0.3, 0.7, 1.5, 3, 6, 15), TO_ADD},
	.cold_weight = {OPTION(cold_weight, 0.3, 1, 2, 4, 8, 20), TO_ADD},
	.dislike_twins = {OPTION(dislike_twins, DEFAULT_DISLIKE_TWINS, 0), TO_OVERRULE},
	.short_popularity_weight = {OPTION(short_popularity_weight, 0, 0.25, 0.5, 1, 2, 3, 5, 8, 15,
									   40),
								TO_MOVE},
	.short_content_weight = {OPTION(short_content_weight, 0, 0.3, 0.7, 1.5, 3, 6, 15), TO_MOVE},
	.repeat_weight = {OPTION(repeat_weight, 0, 0.25, 0.5, 1, 1.5, 2.2, 3.3, 5, 10, 30), TO_MOVE},
	.repeat_half_life = {DAYS(repeat_half_life, 0, 32, 16, 8, 4, 2, 1, 0.5, 0.25), TO_MOVE},
};
