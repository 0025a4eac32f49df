/*
 * pool.c
 *		Tries sums of the families without building them.
 *
 * An item near the top of a sum is nearly always near the top of one of its
 * parts.  So each user's best items under each family are pooled, and scored by
 * every family, once; a trial then only reweighs a hundred numbers a user.  The
 * pool proposes shares.  The sum that they make is built and scored in full.
 */

#include "core/base/parallel.h"
#include "core/list/bulk.h"
#include "core/train/trainers.h"
#include "core/tune/study.h"

#define POOL_WIDTH ((size_t) N_FAMILIES * TRIAL_DEPTH)
#define USERS_PER_CHUNK 1024

static uint32_t
find_candidate(const uint32_t *items, uint32_t length, uint32_t item)
{
	uint32_t k = 0;

	while (k < length && items[k] != item)
		k++;
	return k;
}

static void
add_candidates(void *argument, const ListPage *page, size_t position)
{
	const FoldFit *fit = argument;
	uint32_t *items = fit->pool.items + position * POOL_WIDTH;
	uint32_t *count = &fit->pool.lengths[position];
	uint32_t *hits = &fit->pool.hits[position];

	for (uint32_t place = 0; place < page->count; place++)
	{
		uint32_t item = page->items[place].item;
		uint32_t slot = find_candidate(items, *count, item);

		if (slot < *count)
			continue;
		items[(*count)++] = item;
		if (answers_contain(&fit->fold.answers, position, item))
		{
			items[slot] = items[*hits];
			items[(*hits)++] = item;
		}
	}
}

typedef struct Scoring
{
	const Pool *pool;
	float *scores;
	float scale;
} Scoring;

static void
score_candidates(void *argument, Scorer *scorer, const UserHistory *history, size_t position)
{
	const Scoring *work = argument;
	const uint32_t *items = work->pool->items + position * POOL_WIDTH;
	uint32_t count = work->pool->lengths[position];
	Request request = {.count = count, .among = items, .n_among = count, .history = *history};
	ListPage page;

	/* Without a hit the user gains nothing, whatever the scores. */
	if (work->pool->hits[position] == 0)
		return;
	page = list_page(scorer, &request);
	for (uint32_t k = 0; k < page.count; k++)
		work->scores[position * POOL_WIDTH + find_candidate(items, count, page.items[k].item)] =
			(float) page.items[k].score / work->scale;
	page_free(scorer, &page);
}

static void
gather_family(Job *job, FoldFit *fit, Family family)
{
	JobMark mark = job_mark(job);
	Model model;

	if (part_model(job, &fit->base, &fit->parts[family], fit->multipliers, &model) == JOB_OK)
		visit_lists(job, &model, &fit->fold.holdout, &fit->fold.answers, TRIAL_DEPTH,
					add_candidates, fit);
	job_release(job, mark);
}

static void
score_family(Job *job, FoldFit *fit, Family family)
{
	const Answers *answers = &fit->fold.answers;
	const Log *log = &fit->fold.dataset.log;
	Scoring work = {&fit->pool, NEW_ZERO_ROWS(job, float, answers->count, POOL_WIDTH),
					part_scale(job, &fit->base, log, &fit->parts[family])};
	JobMark mark = job_mark(job);
	Model model;
	Bulk bulk;

	if (part_model(job, &fit->base, &fit->parts[family], NULL, &model) != JOB_OK)
		return;
	bulk_init(&bulk, job, &model, log, NULL);
	bulk_visit(&bulk, answers->users, answers->count, score_candidates, &work);
	fit->pool.scores[family] = work.scores;
	job_release(job, mark);
}

Status
pool_fill(Job *job, FoldFit *fit, const Options *options, const bool fitted[N_FAMILIES])
{
	size_t count = fit->fold.answers.count;

	fit->pool = (Pool){
		.lengths = NEW_ZERO(job, uint32_t, count),
		.hits = NEW_ZERO(job, uint32_t, count),
		.items = NEW_ROWS(job, uint32_t, count, POOL_WIDTH),
	};
	for (Family family = 0; family < N_FAMILIES; family++)
		if (fitted[family] &&
			fold_fit_update(job, fit, options, family_exponent(options, family)) == JOB_OK)
			gather_family(job, fit, family);
	for (Family family = 0; family < N_FAMILIES; family++)
		if (fitted[family])
		{
			fit->pool.powers[family] = NEW(job, float, fit->base.items.count);
			score_family(job, fit, family);
		}
	return job->status;
}

typedef struct Mixing
{
	const FoldFit *fit;
	const Options *options;
	double *gains;
} Mixing;

/* The formula's multiplier * max(p, 0) + min(p, 0), for each of a user's candidates. */
static void
mix_scores(const Mixing *work, size_t position, float sums[POOL_WIDTH])
{
	const Pool *pool = &work->fit->pool;
	size_t start = position * POOL_WIDTH;
	uint32_t count = pool->lengths[position];

	for (Family family = 0; family < N_FAMILIES; family++)
	{
		float share = (float) family_share(work->options, family);

		for (uint32_t k = 0; share > 0 && k < count; k++)
			sums[k] += share * pool->scores[family][start + k] *
					   pool->powers[family][pool->items[start + k]];
	}
	for (uint32_t k = 0; k < count; k++)
		sums[k] *= sums[k] > 0 ? work->fit->multipliers[pool->items[start + k]] : 1;
}

static void
mix_users(void *argument, size_t begin, size_t end, int thread)
{
	const Mixing *work = argument;
	const Pool *pool = &work->fit->pool;

	for (size_t position = begin; position < end; position++)
	{
		uint32_t count = pool->lengths[position];
		uint64_t hits = 0;
		float sums[POOL_WIDTH] = {0};

		if (pool->hits[position] > 0)
			mix_scores(work, position, sums);
		for (uint32_t hit = 0; hit < pool->hits[position]; hit++)
		{
			uint32_t place = 0;

			/* A hit loses its ties, which favours the sums that tell items apart. */
			for (uint32_t k = 0; k < hit; k++)
				place += sums[k] > sums[hit];
			for (uint32_t k = hit + 1; k < count; k++)
				place += sums[k] >= sums[hit];
			if (place < TRIAL_DEPTH)
				hits |= UINT64_C(1) << place;
		}
		work->gains[position] = trial_gain(hits, work->fit->fold.answers.relevant[position]);
	}
}

void
trial_of_pools(Study *study, const Options *options, bool refitted, double *gains)
{
	for (int i = 0; i < study->n_folds; i++)
	{
		FoldFit *fit = &study->fits[i];
		Mixing work = {fit, options, gains};

		if (fold_fit_update(study->job, fit, options, sum_exponent(options)) != JOB_OK)
			return;
		for (Family family = 0; family < N_FAMILIES; family++)
			if (family_share(options, family) > 0)
				popularity_powers(&fit->base,
								  family_exponent(options, family) - sum_exponent(options),
								  fit->pool.powers[family]);
		parallel_for(study->job, fit->fold.answers.count, USERS_PER_CHUNK, mix_users, &work);
		gains += fit->fold.answers.count;
	}
}
