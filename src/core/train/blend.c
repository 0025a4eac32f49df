/*
 * blend.c
 *		The weights of popularity, content and own counts in the formula.
 */
#include "core/train/blend.h"

#include "core/base/random.h"
#include "core/base/sort.h"
#include "core/base/tally.h"
#include "core/list/bulk.h"
#include "core/score/dislikes.h"
#include "core/train/analogues.h"

#define SAMPLE_USERS 101

/* Order's typical score, over that of the other signals together. */
#define ORDER_SHARE 3

/* Enough to order the items that nothing else scores, and to disturb no others. */
#define FILL_WEIGHT 1e-6

/*
 * A cold item that matches the user's profile perfectly gets half a typical score.  Beside its
 * likeness, which says more, that match is worth little.
 */
#define DEFAULT_COLD_WEIGHT 0.5
#define COLD_WEIGHT_BESIDE_LIKENESS 0.05

/* Popularity's help is halved by this many more items. */
#define HALF_LENGTH 20

/* Enough for the description of a cold item to outweigh a popularity that says little. */
#define COLD_HISTORY_WEIGHT 2.0

/* Fewer pairs say too little of what is popular. */
#define LEAST_PAIRS 3000

/* The users among whom the share of the most popular item is counted. */
#define SHARE_USERS 4000

/* The users whose lists give the typical score for one item. */
#define SHORT_SAMPLE_USERS 201

#define TYPICAL_LIST_LENGTH 10

/* The k'th of an even sample of so many of the log's users. */
static uint32_t
sampled_user(const Log *log, uint32_t k, uint32_t count)
{
	return (uint32_t) ((uint64_t) k * log->n_users / count);
}

float
typical_score(Job *job, const Model *model, const Log *log, float fallback)
{
	JobMark mark = job_mark(job);
	uint32_t n_users = MIN(log->n_users, SAMPLE_USERS);
	Request request = {.count = TYPICAL_LIST_LENGTH};
	uint32_t users[SAMPLE_USERS];
	ListPage pages[SAMPLE_USERS];
	float means[SAMPLE_USERS];
	uint32_t n_means = 0;
	float typical = fallback;
	Bulk bulk;

	for (uint32_t k = 0; k < n_users; k++)
		users[k] = sampled_user(log, k, n_users);
	bulk_init(&bulk, job, model, log, NULL);
	bulk_pages(&bulk, users, n_users, &request, pages);

	for (size_t k = 0; k < n_users && !job_failed(job); k++)
	{
		const Ranked *list = pages[k].items;
		double sum = 0;

		/* A popular item in a model with other terms is only filling the list. */
		for (uint32_t i = 0; i < pages[k].count; i++)
			if (list[i].basis != BASIS_POPULAR || model->ranker.prior_weight > 0)
				sum += MAX(list[i].score, 0);
		if (sum > 1e-20)
			means[n_means++] = (float) MIN(sum / pages[k].count, 1e20);
	}
	if (n_means > 0)
		typical = quantile(job, means, n_means, 0.5);
	job_release(job, mark);
	return typical;
}

void
blend_reset(Estimator *estimator)
{
	estimator->prior_weight = NAN;
	estimator->content_weight = NAN;
	estimator->cold_weight = NAN;
	estimator->repeat_weight = NAN;
}

/* Whether a model's ranker weighs the likeness of new items against its other signals. */
static bool
weighs_likeness(const Model *model)
{
	return analogues_present(&model->analogues) && model_links_items(model);
}

static double
relative_cold_weight(const Options *options, bool has_likeness)
{
	return option_value(options->cold_weight,
						fmax(has_likeness ? COLD_WEIGHT_BESIDE_LIKENESS : DEFAULT_COLD_WEIGHT,
							 options->content_weight));
}

static void
choose(float *weight, double option, double fallback, double least, float typical)
{
	if (isnan(*weight))
		*weight = (float) (MAX(option_is_set(option) ? option : fallback, least) * typical);
}

/* Sets the weights that are not chosen yet, given the typical score. */
static void
blend_estimator(Estimator *estimator, const Options *options, bool has_likeness, float typical)
{
	choose(&estimator->prior_weight, options->popularity_weight, 0, FILL_WEIGHT, typical);
	choose(&estimator->content_weight, options->content_weight, 0, 0, typical);
	choose(&estimator->repeat_weight, options->repeat_weight, 0, 0, typical);
	choose(&estimator->cold_weight, relative_cold_weight(options, has_likeness), 0, 0, typical);
}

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
 * items of history.  That is a compromise between sparse visits and dense ratings.
 */
static double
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
	uint32_t count = MIN(log->n_users, SHORT_SAMPLE_USERS);
	float lengths[SHORT_SAMPLE_USERS];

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
 * settings from release 1.0.0 all have one, a popularity_weight of 0 is the user's own wish.
 */
static ShortHistory
weigh_terms(const Model *model, const Log *log, const Options *options, double typical,
			uint32_t full_length)
{
	bool only_fills = options->popularity_weight == 0 && model->algorithm != ALGORITHM_AUTO;
	double popularity = options->short_popularity_weight;
	double usual = option_value(options->content_weight, 0);
	double content = option_value(options->short_content_weight, usual);
	double cold = relative_cold_weight(options, weighs_likeness(model));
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

/* For a prepared model whose ranker has p alone. */
static ShortHistory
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

static void
weigh_order(Job *job, const Log *log, Model *unblended, Order *order)
{
	Model alone = *unblended;
	Signal *signal = estimator_find(&unblended->ranker, FORM_ORDER);
	float others = typical_score(job, unblended, log, 1);

	alone.ranker.n_signals = 1;
	alone.ranker.signals[0] = *signal;
	alone.ranker.signals[0].order.share = 1;
	order->share = signal->order.share =
		MIN(ORDER_SHARE * others / typical_score(job, &alone, log, 1), MAX_SIMILARITY);
}

/* Without other signals there is nothing to measure likeness against, and it is worth a cosine. */
static void
blend_analogues(Job *job, const Log *log, const Options *options, const Model *unblended,
				float typical, Analogues *analogues)
{
	double cold = relative_cold_weight(options, false);

	if (cold > 0 && weighs_likeness(unblended))
		weigh_analogues(job, unblended, log, typical, analogues);
	else
		analogues->weight = (float) MIN(cold * typical, MAX_SIMILARITY);
}

Status
blend_model(Job *job, const Log *log, const Options *options, Model *model)
{
	Model unblended = *model;
	Options none;

	if (model->ranker.prior != NULL && !job_failed(job))
	{
		Signal *signal = estimator_find(&model->ranker, FORM_ORDER);
		float typical;

		blend_estimator(&unblended.ranker, options, false, 0);
		if (signal != NULL)
			weigh_order(job, log, &unblended, &signal->order);
		typical = typical_score(job, &unblended, log, 1);
		blend_estimator(&model->ranker, options, weighs_likeness(model), typical);
		if (analogues_present(&model->analogues))
			blend_analogues(job, log, options, &unblended, typical, &model->analogues);
		if (model_links_items(model))
			model->short_history = fit_short_history(job, log, options, &unblended);
	}

	/* Behind a ranker, the options are the ranker's, and leave predictions alone. */
	options_init(&none);
	if (model->predictor.prior != NULL)
		blend_estimator(&model->predictor, model->ranker.prior != NULL ? &none : options, false,
						model->baseline.deviation);
	return job->status;
}
