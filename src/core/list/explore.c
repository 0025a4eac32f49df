/*
 * explore.c
 *		Draws the items with few users that a list gives a chance.
 *
 * There may be very many, so a sample is drawn first, in which new ones weigh most.
 * Those are scored for the user, and then drawn in turn by their promise.
 */
#include "core/base/random.h"
#include "core/base/sort.h"
#include "core/base/top.h"
#include "core/list/stages.h"

/* An item has few users up to this number, or up to a share of the mean item's if that is less. */
#define FEW_USERS 30
#define FEW_SHARE 0.75

/* What is added to an item's freshness, so that an old one keeps a chance. */
#define LEAST_WEIGHT 0.03

/* Promise falls as this power of the rank. */
#define PROMISE_EXPONENT 1.5

/* The model's items that may be drawn, and the running sum of their weights. */
struct Prospects
{
	uint32_t count;
	uint32_t *items;
	double sums[];
};

/* The sample: each distinct item once, the model's first. */
typedef struct Sample
{
	uint32_t count;
	uint32_t n_known;
	uint32_t items[EXPLORE_DRAWS];
	uint32_t draws[EXPLORE_DRAWS];
} Sample;

/* Popularity decays with time, so this is greatest where all of an item's users are recent. */
static double
popularity_per_user(const Model *model, uint32_t item)
{
	return (double) model->popularity[item] / MAX(model->item_users[item], 1);
}

/* From 0 to 1: how likely it is that the item has few users only because it is new. */
static double
item_freshness(const Model *model, uint32_t item, double freshest)
{
	if (model->item_users[item] == 0)
		return 1;
	if (model->weighting.reference_time == 0)
		return 1.0 / model->item_users[item];
	return pow(popularity_per_user(model, item) / freshest, 2);
}

/* Of some of the model's items, or for NULL of all. */
static Prospects *
find_prospects(Scorer *scorer, const uint32_t *items, uint32_t count)
{
	const Model *model = scorer->model;
	double few = MIN(FEW_USERS, FEW_SHARE * (double) model->n_pairs / model->items.count);
	Prospects *prospects =
		job_alloc(scorer->job, sizeof(Prospects) + count * (sizeof(double) + sizeof(uint32_t)), 1);
	double freshest = DBL_MIN;
	double sum = 0;

	if (prospects == NULL)
		return NULL;
	*prospects = (Prospects){0, (uint32_t *) (prospects->sums + count)};
	for (uint32_t k = 0; k < count; k++)
		freshest = fmax(freshest, popularity_per_user(model, items != NULL ? items[k] : k));
	for (uint32_t k = 0; k < count; k++)
	{
		uint32_t item = items != NULL ? items[k] : k;

		if (model->item_users[item] > few)
			continue;
		sum += LEAST_WEIGHT + item_freshness(model, item, freshest);
		prospects->items[prospects->count] = item;
		prospects->sums[prospects->count++] = sum;
	}
	return prospects;
}

static uint32_t
prospect_at(const Prospects *prospects, double point)
{
	uint32_t low = 0;

	for (uint32_t high = prospects->count - 1; low < high;)
	{
		uint32_t middle = low + (high - low) / 2;

		if (prospects->sums[middle] > point)
			high = middle;
		else
			low = middle + 1;
	}
	return prospects->items[low];
}

/* A newcomer is drawn by its place in the request, since its number depends on the connection. */
static void
draw_sample(const Model *model, const Prospects *prospects, const Request *request, Sample *sample)
{
	uint32_t n_items = model->items.count;
	double known = prospects->count > 0 ? prospects->sums[prospects->count - 1] : 0;
	double newcomer = LEAST_WEIGHT + 1;
	double total = known + request->n_newcomers * newcomer;
	uint64_t words[2 * EXPLORE_DRAWS];

	sample->count = sample->n_known = 0;
	if (total == 0)
		return;
	for (uint32_t k = 0; k < EXPLORE_DRAWS; k++)
	{
		double point = (k + (double) random_unit(~request->rules.seed, k)) / EXPLORE_DRAWS * total;

		words[k] = SORT_WORD(point < known ? prospect_at(prospects, point) :
											 n_items + MIN((uint32_t) ((point - known) / newcomer),
														   request->n_newcomers - 1),
							 0);
	}
	sort_words(words, words + EXPLORE_DRAWS, EXPLORE_DRAWS);
	for (uint32_t k = 0; k < EXPLORE_DRAWS; k++)
	{
		uint32_t drawn = WORD_KEY(words[k]);

		if (k == 0 || words[k] != words[k - 1])
		{
			sample->items[sample->count] =
				drawn < n_items ? drawn : request->newcomers[drawn - n_items];
			sample->draws[sample->count++] = 0;
			sample->n_known += drawn < n_items;
		}
		sample->draws[sample->count - 1]++;
	}
}

/*
 * Sorting by weight over an exponential variate draws in proportion to the weights, without
 * replacement.  Promise falls with the rank in the sample, since scores have no common scale.
 */
static void
order_by_promise(const Sample *sample, uint64_t seed, const Ranked *scored, uint32_t length,
				 Explorers *explorers)
{
	Scored entries[EXPLORE_DRAWS];
	Top top;

	while (length > 0 && scored[length - 1].score == LAST_SCORE)
		length--;
	top_init(&top, entries, length);
	for (uint32_t k = 0, rank = 0; k < length; k++)
	{
		uint32_t at = 0;

		rank = scored[k].score < scored[rank].score ? k : rank;

		while (sample->items[at] != scored[k].item)
			at++;
		top_offer(&top,
				  sample->draws[at] * pow(rank + 2.0, -PROMISE_EXPONENT) /
					  (DBL_MIN - log1p(-(double) random_unit(mix_bits(seed), at))),
				  k, k);
	}
	top_sort(&top);
	for (; explorers->count < top.count; explorers->count++)
	{
		explorers->items[explorers->count] = scored[entries[explorers->count].index];
		explorers->items[explorers->count].basis = BASIS_EXPLORE;
	}
}

void
draw_explorers(Scorer *scorer, const Profile *profile, Request request, Explorers *explorers)
{
	Prospects *own =
		request.among != NULL ? find_prospects(scorer, request.among, request.n_among) : NULL;
	Ranked *scored = NULL;
	uint32_t length;
	Sample sample;

	if (own == NULL && scorer->prospects == NULL)
		scorer->prospects = find_prospects(scorer, NULL, scorer->model->items.count);
	if (job_failed(scorer->job))
		return;
	draw_sample(scorer->model, own != NULL ? own : scorer->prospects, &request, &sample);
	job_free(scorer->job, own);

	request.count = sample.count;
	request.among = sample.items;
	request.n_among = sample.n_known;
	request.newcomers = sample.items + sample.n_known;
	request.n_newcomers = sample.count - sample.n_known;
	length = find_candidates(scorer, profile, &request, &scored);
	order_by_promise(&sample, request.rules.seed, scored, length, explorers);
	job_free(scorer->job, scored);
}
