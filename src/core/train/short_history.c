/*
 * short_history.c
 *		The weights of the formula for a history of one item.
 *
 * Popularity stands in for the history that a user has not shown yet.  auto
 * searches for its weight.  Where nothing was searched, the weight follows from
 * the shape of the data.
 */
#include "core/train/short_history.h"

#include "core/base/random.h"
#include "core/base/sort.h"
#include "core/base/tally.h"
#include "core/base/top.h"
#include "core/score/dislikes.h"
#include "core/train/blend.h"

/* Popularity's help is halved by this many more items. */
#define HALF_LENGTH 20

/* Enough for the description of a cold item to outweigh a popularity that says little. */
#define COLD_HISTORY_WEIGHT 2.0

/* Fewer pairs say too little of what is popular. */
#define LEAST_PAIRS 3000

/* The users among whom the share of the most popular item is counted. */
#define SHARE_USERS 4000

/* The users whose lists give the typical score. */
#define SAMPLE_USERS 201

static bool
is_like(const Model *model, float value)
{
	return model->feedback == FEEDBACK_EVENTS || value >= model->weighting.threshold;
}

static bool
user_likes(const Model *model, const Log *log, uint32_t user, uint32_t item)
{
	Events events = log_events(log, user);
	int64_t at = row_find((Row){events.count, events.items, NULL}, item);

	return at >= 0 && is_like(model, event_value(&events, (uint32_t) at));
}

/*
 * Popularity deserves more weight the likelier a user is to want what is popular,
 * and much more where that holds for a whole list.  With the shares of the users
 * who like the first and the tenth most popular item, it is worth
 *
 *		0.25 + 3 first / (1 - tenth)^2
 *
 * items of history.  That is near the best on data from sparse visits to dense ratings.
 */
double
default_short_popularity(const Model *model, const Log *log)
{
	uint32_t count = MIN(log->n_users, SHARE_USERS);
	Scored leaders[TYPICAL_LIST_LENGTH];
	Tally first = {0};
	Top top;

	if (model->n_pairs < LEAST_PAIRS)
		return 0;
	top_init(&top, leaders, TYPICAL_LIST_LENGTH);
	for (uint32_t item = 0; item < model->items.count; item++)
		top_offer(&top, model->popularity[item], item, item);
	top_sort(&top);

	for (uint32_t k = 0; k < count; k++)
	{
		uint32_t user = sampled_user(log, k, count);

		if (log_events(log, user).count > 0)
			tally_add(&first, user_likes(model, log, user, leaders[0].index));
	}
	return 0.25 + 3 * first.mean / pow(1 - MIN(first.mean * leaders[top.count - 1].score, 0.6), 2);
}

/*
 * Makes a log of one like, at strength 1, from each of a sample of the users.
 * Returns the median length of those users' histories.
 */
static float
sample_first_likes(Job *job, const Model *model, const Log *log, Log *firsts)
{
	uint32_t count = MIN(log->n_users, SAMPLE_USERS);
	float lengths[SAMPLE_USERS];

	*firsts = (Log){log->feedback, 0, log->n_items, NEW_ZERO(job, uint64_t, count + 1)};
	log_create(job, firsts, count, true, false);
	for (uint32_t k = 0; k < count && job_poll(job) == JOB_OK; k++)
	{
		Events events = log_events(log, sampled_user(log, k, count));
		uint32_t at = firsts->n_users;
		uint32_t length = 0;
		uint32_t likes = 0;

		for (Pair pair = {0}; events_next_pair(log->feedback, &events, &pair);)
		{
			length += history_strength(model, pair.value) > 0;
			if (is_like(model, pair.value) && random_bits(k, pair.item) % ++likes == 0)
			{
				firsts->items[at] = pair.item;
				firsts->values[at] =
					log->feedback == FEEDBACK_EVENTS ? model->weighting.unit : pair.value;
			}
		}
		if (likes == 0)
			continue;
		lengths[at] = (float) length;
		firsts->starts[++firsts->n_users] = at + 1;
	}
	return quantile(job, lengths, firsts->n_users, 0.5);
}

/*
 * Cold items keep their lead over the others, or their lag.  Outside auto, whose
 * search gives every model one, a popularity_weight of 0 is the user's own wish.
 */
static ShortHistory
weigh_terms(const Model *model, const Log *log, const Options *options, double typical,
			uint32_t full_length)
{
	bool only_fills = options->popularity_weight == 0 && model->algorithm != ALGORITHM_AUTO;
	double popularity = options->short_popularity_weight;
	double usual = option_value(options->content_weight, 0);
	double content = option_value(options->short_content_weight, usual);
	double cold = relative_cold_weight(options);
	double cold_history = 0;

	if (!option_is_set(popularity))
		popularity = only_fills ? 0 : default_short_popularity(model, log);
	if (cold > 0)
	{
		cold = MAX(content + cold - usual, 0);
		cold_history =
			option_is_set(options->short_content_weight) ? cold : MAX(cold, COLD_HISTORY_WEIGHT);
	}
	return (ShortHistory){
		.prior_weight = (float) (popularity * typical),
		.half_length = HALF_LENGTH,
		.content_weight = (float) (content * typical),
		.cold_weight = (float) (cold * typical),
		.full_length = full_length,
		.cold_history_weight = (float) (cold_history * typical),
	};
}

ShortHistory
fit_short_history(Job *job, const Log *log, const Options *options, const Model *unblended)
{
	JobMark mark = job_mark(job);
	Log firsts;
	float length = sample_first_likes(job, unblended, log, &firsts);
	float typical = job_failed(job) ? 0 : typical_score(job, unblended, &firsts, 0);

	job_release(job, mark);
	if (typical == 0)
		return (ShortHistory){0};
	return weigh_terms(unblended, log, options, typical, (uint32_t) MAX(length, 2));
}
