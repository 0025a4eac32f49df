/*
 * options.h
 *		What a user may set, in one table.
 *
 * Options are a request, which training never changes.  All but the language and
 * the target are doubles, and NAN where they are left open.  A choice is its
 * position in the list of names; a boolean is 0 or 1.
 */
#ifndef RECSYS_OPTIONS_H
#define RECSYS_OPTIONS_H

#include <math.h>

#include "core/base/job.h"

/* The largest regularization or shrinkage. */
#define MAX_PENALTY 1e12

/* The longest half-life. */
#define MAX_DAYS 1e6

typedef enum HistoryChoice
{
	HISTORY_LIVE,
	HISTORY_STORED
} HistoryChoice;

/* What lists aim at: all that a user goes on to do, or their very next moment. */
typedef enum Horizon
{
	HORIZON_LATER,
	HORIZON_NEXT
} Horizon;

typedef struct Options
{
	/* Any algorithm. */
	double feedback; /* a Feedback: "events", "rating", "liked" */
	double history;	 /* a HistoryChoice */
	double seed;
	double validate;
	double horizon; /* a Horizon */
	double rerank;
	const char *target; /* the host's JSON, or NULL; the core reads Kinds.targets */
	double damping;
	double relevant;	  /* the least rating that counts as a like */
	double low_strength;  /* the strength of a lower one */
	double dislike_below; /* a lower rating in a history counts against its neighbours */
	double dislike_twins; /* the most items that one dislike rules out */
	double min_users;	  /* an item with fewer is cold */
	double half_life;	  /* days, as are the next three; 0 for none */
	double repeat_half_life;
	double popularity_half_life;
	double trend_half_life;
	double decay_floor;
	double trend;				/* the power to which an item's trend is raised */
	double popularity_exponent; /* the same for its number of users */
	double trending_days;		/* the period over which items rise */

	/* Weights in the formula, relative to a typical score in a list. */
	double popularity_weight;
	double content_weight;
	double cold_weight;
	double novelty; /* not relative: how far a new item scores as a known one would */
	double repeat_weight;
	double short_popularity_weight; /* these two for a history of one item */
	double short_content_weight;
	double ease_weight; /* the shares of the models that auto sums */
	double knn_weight;
	double als_weight;

	/* Factors, and ease. */
	double factors;
	double iterations;
	double regularization;
	double alpha;

	/* Neighbours. */
	double similarity; /* a Similarity */
	double neighbors;
	double nearest; /* the neighbours that one prediction uses; 0 for all */
	double shrinkage;
	double min_support;
	double centering;		 /* a Centering */
	double source_exponent;	 /* of the count of the item that the user has */
	double target_exponent;	 /* of the count of the item recommended */
	double user_exponent;	 /* of the count of the user who links them */
	double penalty_exponent; /* of an item's count, in ease's penalty */
	double exact_items;		 /* the size of the head that ease solves */

	/* auto's names for options that its models would otherwise share. */
	double ease_penalty; /* a multiple of ease's default regularization */
	double ease_user_exponent;
	double als_penalty; /* the same for als, where regularization is not set */
	double ease_popularity_exponent;
	double knn_popularity_exponent;
	double als_popularity_exponent;

	/* Content. */
	double dimensions; /* latent semantic analysis; 0 for none */
	char language[128];
} Options;

/* The record of a training.  As a request, it repeats that training without a search. */
typedef struct Settings
{
	Options used; /* what was asked, what a search chose, and each default that was taken */
} Settings;

typedef enum OptionType
{
	OPTION_INTEGER,
	OPTION_REAL,
	OPTION_BOOLEAN,
	OPTION_CHOICE,
	OPTION_TEXT,
	OPTION_NAMES, /* one, or an array */
	OPTION_COUNTS /* an object of integers, which is only checked */
} OptionType;

typedef struct OptionSpec
{
	const char *name;
	OptionType type;
	size_t offset; /* in Options */
	double low;	   /* the range of a number */
	double high;
	const char *const *choices; /* ended by NULL */
	uint32_t algorithms;		/* bit AlgorithmId is set where it applies */
} OptionSpec;

/* Ended by an entry without a name. */
extern const OptionSpec option_specs[];

/* By Horizon, and ended by NULL. */
extern const char *const horizon_names[];

extern void options_init(Options *options);

/* Whether the option is held as a double. */
static inline bool
option_is_number(const OptionSpec *spec)
{
	return spec->type != OPTION_TEXT && spec->type != OPTION_NAMES;
}

static inline bool
option_is_set(double option)
{
	return !isnan(option);
}

/* Such an option, by its position in the structure. */
static inline double
option_get(const Options *options, size_t offset)
{
	return *(const double *) ((const char *) options + offset);
}

static inline void
option_put(Options *options, size_t offset, double value)
{
	*(double *) ((char *) options + offset) = value;
}

static inline double
option_value(double option, double fallback)
{
	return option_is_set(option) ? option : fallback;
}

/* Sets the option if it is open, and returns it. */
static inline double
option_fill(double *option, double value)
{
	*option = option_value(*option, value);
	return *option;
}

#endif
