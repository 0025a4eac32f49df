/*
 * decoys.c
 *		Disguises known items as newcomers, to learn what likeness is worth.
 *
 * A new item should score what a known one of the same likeness does.  So the weight is the slope
 * of p on the likeness, over the decoys that are most like what each of some users has.  Where
 * descriptions say nothing, that is next to 0.
 */
#include "core/base/parallel.h"
#include "core/base/top.h"
#include "core/list/bulk.h"
#include "core/score/analogues.h"
#include "core/score/resemblance.h"
#include "core/train/analogues.h"

/* Decoys are searched for as if there were so many, which keeps that quick. */
#define AS_IF_SEARCHES 10000
#define SEARCHES_PER_CHUNK 32

#define WEIGHED_DECOYS 400
#define SAMPLED_USERS 400
#define DECOYS_PER_USER 2

/* The slope starts from a few decoys of such a likeness that have a typical score. */
#define PRIOR_DECOYS 1
#define PRIOR_LIKENESS 0.3

typedef struct Disguising
{
	Bulk bulk;
	const uint32_t *items;
	Description *descriptions;
	FoundAnalogues *found;
} Disguising;

static void
disguise(void *argument, size_t begin, size_t end, int thread)
{
	Disguising *work = argument;
	Scorer *scorer = &work->bulk.scorers[thread];

	for (size_t k = begin; k < end; k++)
	{
		Description *description = &work->descriptions[k];

		*description = item_description(scorer, work->items[k]);
		description->analogues =
			find_analogues(scorer, *description, work->items[k], AS_IF_SEARCHES, &work->found[k]);
	}
}

Status
decoys_create(Job *job, const Model *model, uint32_t most, Decoys *decoys)
{
	uint32_t n_items = analogues_present(&model->analogues) ? model->items.count : 0;
	uint32_t *items = NEW(job, uint32_t, n_items);
	Disguising work = {.items = items};
	uint32_t n_warm = 0;
	uint32_t count;

	bulk_init(&work.bulk, job, model, NULL, NULL);
	for (uint32_t item = 0; items != NULL && item < n_items; item++)
		if (!item_is_cold(model, item) &&
			description_parts(item_description(work.bulk.scorers, item)) > 0)
			items[n_warm++] = item;
	count = MIN(n_warm, most);
	work.descriptions = NEW(job, Description, count);
	work.found = NEW(job, FoundAnalogues, count);
	*decoys = (Decoys){{0, NEW(job, const Description *, count)}, NEW(job, uint32_t, count), items};
	if (job_failed(job))
		return job->status;

	decoys->newcomers.count = count;
	decoys->n_eligible = n_warm;
	for (uint32_t k = 0; k < count; k++)
	{
		items[k] = items[(uint64_t) k * n_warm / count];
		decoys->numbers[k] = n_items + k;
		decoys->newcomers.descriptions[k] = &work.descriptions[k];
	}
	return parallel_for(job, count, SEARCHES_PER_CHUNK, disguise, &work);
}

/* Sums over some users' decoys, where x is the likeness. */
typedef struct Slope
{
	double products; /* of x and p */
	double squares;	 /* of x */
	double lengths;	 /* the logarithm of the history's, times the square */
} Slope;

typedef struct Weighing
{
	Decoys decoys;
	Slope slopes[SAMPLED_USERS];
} Weighing;

static void
weigh_user(void *argument, Scorer *scorer, const UserHistory *history, size_t position)
{
	Weighing *work = argument;
	const Decoys *decoys = &work->decoys;
	Profile *profile = profile_create(scorer, &scorer->model->ranker, history);
	Slope *slope = &work->slopes[position];
	Likeness likenesses[WEIGHED_DECOYS];
	Scored best[DECOYS_PER_USER];
	Top top;

	if (profile == NULL)
		return;
	top_init(&top, best, DECOYS_PER_USER);
	newcomer_likenesses(scorer, (Row){profile->count, profile->items, profile->strengths},
						decoys->numbers, decoys->newcomers.count, likenesses);
	for (uint32_t k = 0; k < decoys->newcomers.count; k++)
		if (likenesses[k].sum > 0 && profile_find(profile, decoys->items[k]) < 0)
			top_offer(&top, likenesses[k].sum, k, decoys->items[k]);
	for (const Scored *decoy = best; decoy < best + top.count; decoy++)
	{
		slope->products += decoy->score * MAX(formula_item(scorer, profile, decoy->index).score, 0);
		slope->squares += decoy->score * decoy->score;
	}
	slope->lengths = slope->squares * log(MAX(profile->count, 1));
	profile_free(scorer, profile);
}

/* Sums the users whose histories are longer than a length, or the others. */
static Slope
sum_slopes(const Slope *slopes, double length, bool longer)
{
	Slope sum = {0};

	for (const Slope *own = slopes; own < slopes + SAMPLED_USERS; own++)
		if ((own->lengths > length * own->squares) == longer)
			sum = (Slope){sum.products + own->products, sum.squares + own->squares,
						  sum.lengths + own->lengths};
	return sum;
}

/* The slope, drawn towards another. */
static double
slope_near(Slope sums, double prior)
{
	double weight = PRIOR_DECOYS * PRIOR_LIKENESS * PRIOR_LIKENESS;

	return (sums.products + weight * prior) / (sums.squares + weight);
}

Status
weigh_analogues(Job *job, const Model *unblended, const Log *log, float typical,
				Analogues *analogues)
{
	JobMark mark = job_mark(job);
	uint32_t n_users = MIN(log->n_users, SAMPLED_USERS);
	uint32_t users[SAMPLED_USERS];

	Weighing work = {0};
	Slope all;
	Slope halves[2];
	double length;
	double slope;
	double exponent = 0;
	Bulk bulk;

	ASSERT(unblended->analogues.weight == 0);
	for (uint32_t k = 0; k < n_users; k++)
		users[k] = (uint32_t) ((uint64_t) k * log->n_users / n_users);
	if (decoys_create(job, unblended, WEIGHED_DECOYS, &work.decoys) != JOB_OK)
		return job->status;
	bulk_init(&bulk, job, unblended, log, NULL);
	bulk_describe(&bulk, &work.decoys.newcomers);
	bulk_visit(&bulk, users, n_users, weigh_user, &work);
	job_release(job, mark);

	all = sum_slopes(work.slopes, -1, true);
	length = all.squares > 0 ? all.lengths / all.squares : 0;
	slope = slope_near(all, typical / PRIOR_LIKENESS);
	halves[0] = sum_slopes(work.slopes, length, false);
	halves[1] = sum_slopes(work.slopes, length, true);
	if (halves[0].squares > 0 && halves[1].squares > 0)
		exponent =
			logf((float) (slope_near(halves[1], slope) / slope_near(halves[0], slope))) /
			fmax(halves[1].lengths / halves[1].squares - halves[0].lengths / halves[0].squares, 1);
	analogues->exponent = (float) fmin(fmax(exponent, 0), 1);
	analogues->weight = (float) fmin(slope / exp(analogues->exponent * length), MAX_SIMILARITY);
	job_trace(job, "likeness weighs %.3g typical scores times n ^ %.2f",
			  analogues->weight / typical, analogues->exponent);
	return job->status;
}
