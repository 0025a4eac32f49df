/*
 * knobs.c
 *		The options that auto searches, and the values that it tries.
 */
#include "core/tune/knobs.h"

/* To move a setting, and to add a term to the model. */
#define TO_MOVE .margin = {0.5, 0.001}
#define TO_ADD .margin = {1, 0.002}

/* Several settings trade popular items for rare ones, which the second stage does better. */
#define TO_TILT .margin = {1, 0.006}

#define OPTION(name, ...) \
	.option = offsetof(Options, name), .values = ((const double[]){__VA_ARGS__, NAN})
#define FITTED(name, ...) OPTION(name, __VA_ARGS__), .refits = true

static const Knob ease_knobs[] = {
	{FITTED(ease_penalty, 0.1, 0.2, 0.45, 1, 2.2, 5, 12, 30, 100), TO_TILT},
	{0},
};

static const Knob knn_knobs[] = {
	{FITTED(neighbors, 20, 50, 100, 250), TO_ADD},
	{FITTED(user_exponent, 1.4, 1, 0.6, 0.2), TO_TILT},
	{0},
};

static const Knob als_knobs[] = {
	{FITTED(als_penalty, 0.12, 0.25, 0.5, 1, 1.6, 2.5, 4, 6), TO_MOVE},
	{FITTED(alpha, 0.5, 1.5, 4, 10, 25, 60, 150), TO_MOVE},
	{FITTED(factors, 8, 16, 32, 64, 128), TO_ADD},
	{0},
};

const Knob *const family_knobs[N_FAMILIES] = {
	[FAMILY_EASE] = ease_knobs, [FAMILY_KNN] = knn_knobs, [FAMILY_ALS] = als_knobs};

const Knob trend_knob = {OPTION(trend, 0, 0.5, 1, 1.5, 2, 3), TO_ADD};
const Knob content_knob = {OPTION(content_weight, 0, 0.3, 0.7, 1.5, 3, 6, 15), TO_ADD};
