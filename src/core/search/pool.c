/*
 * pool.c
 *		Tries sums of the families without building them.
 *
 * An item near the top of a sum is nearly always near the top of one of its
 * parts.  So each user's best items under each family are pooled, and scored by
 * every family, once; a trial then only reweighs a hundred numbers a user.  The
 * pool proposes shares.  The sum that they make is built and scored in full.
 */

#include "core/math/parallel.h"
#include "core/score/bulk.h"
#include "core/search/study.h"
#include "core/train/popular.h"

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
add_candidates(void *argument, const Profile *profile, size_t position, const Ranked *list,
			   uint32_t length)
{
	const Bench *bench = argument;
	uint32_t *items = bench->pool.items + position * POOL_WIDTH;
	uint32_t *count = &bench->pool.lengths[position];
	uint32_t *hits = &bench->pool.hits[position];

	for (uint32_t place = 0; place < length; place++)
	{
		uint32_t item = list[place].item;
		uint32_t slot = find_candidate(items, *count, item);

		if (slot < *count)
			continue;
		items[(*count)++] = item;
		if (answers_contain(&bench->fold.answers, position, item))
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
score_candidates(void *argument, Scorer *scorer, const Profile *profile, size_t position,
				 int thread)
{
	const Scoring *work = argument;
	const uint32_t *items = work->pool->items + position * POOL_WIDTH;
	uint32_t count = work->pool->lengths[position];
	Request request = {.count = count, .among = items, .n_among = count};
	Ranked list[POOL_WIDTH];

	/* Without a hit the user gains nothing, whatever the scores. */
	if (work->pool->hits[position] == 0)
		return;
	for (uint32_t k = rank_items(scorer, profile, &request, list); k-- > 0;)
		work->scores[position * POOL_WIDTH + find_candidate(items, count, list[k].item)] =
			(float) list[k].score / work->scale;
}

static void
gather_family(Job *job, Bench *bench, Family family)
{
	JobMark mark = job_mark(job);
	Model model;

	if (part_model(job, &bench->base, &bench->parts[family], bench->multipliers, &model) == JOB_OK)
		visit_lists(job, &model, &bench->fold.holdout, &bench->fold.answers, TRIAL_DEPTH,
					add_candidates, bench);
	job_release(job, mark);
}

static void
score_family(Job *job, Bench *bench, Family family)
{
	const Answers *answers = &bench->fold.answers;
	const Log *log = &bench->fold.dataset.log;
	Scoring work = {&bench->pool, NEW_ZERO_ROWS(job, float, answers->count, POOL_WIDTH),
					part_scale(job, &bench->base, log, &bench->parts[family])};
	JobMark mark = job_mark(job);
	Model model;
	Crowd crowd;

	if (part_model(job, &bench->base, &bench->parts[family], NULL, &model) != JOB_OK)
		return;
	crowd_init(&crowd, job, &model, log, NULL);
	crowd_visit(&crowd, &model.ranker, answers->users, answers->count, score_candidates, &work);
	bench->pool.scores[family] = work.scores;
	job_release(job, mark);
}

Status
pool_fill(Job *job, Bench *bench, const Options *options, const bool fitted[N_FAMILIES])
{
	size_t count = bench->fold.answers.count;

	bench->pool = (Pool){
		.lengths = NEW_ZERO(job, uint32_t, count),
		.hits = NEW_ZERO(job, uint32_t, count),
		.items = NEW_ROWS(job, uint32_t, count, POOL_WIDTH),
	};
	for (Family family = 0; family < N_FAMILIES; family++)
		if (fitted[family] && bench_follow(job, bench, options, family) == JOB_OK)
			gather_family(job, bench, family);
	for (Family family = 0; family < N_FAMILIES; family++)
		if (fitted[family])
		{
			bench->pool.powers[family] = NEW(job, float, bench->base.items.count);
			score_family(job, bench, family);
		}
	return job->status;
}

typedef struct Mixing
{
	const Bench *bench;
	const Options *options;
	double *gains;
} Mixing;

/* The formula's trend * max(p, 0) + min(p, 0), for each of a user's candidates. */
static void
mix_scores(const Mixing *work, size_t position, float sums[POOL_WIDTH])
{
	const Pool *pool = &work->bench->pool;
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
		sums[k] *= sums[k] > 0 ? work->bench->multipliers[pool->items[start + k]] : 1;
}

static void
mix_users(void *argument, size_t begin, size_t end, int thread)
{
	const Mixing *work = argument;
	const Pool *pool = &work->bench->pool;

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
		work->gains[position] = trial_gain(hits, work->bench->fold.answers.relevant[position]);
	}
}

void
trial_of_pools(Study *study, const Options *options, bool refitted, double *gains)
{
	for (int i = 0; i < study->n_benches; i++)
	{
		Bench *bench = &study->benches[i];
		Mixing work = {bench, options, gains};

		if (bench_follow(study->job, bench, options, N_FAMILIES) != JOB_OK)
			return;
		for (Family family = 0; family < N_FAMILIES; family++)
			if (family_share(options, family) > 0)
				popularity_powers(&bench->base,
								  ranker_exponent(options, family) -
									  ranker_exponent(options, N_FAMILIES),
								  bench->pool.powers[family]);
		parallel_for(study->job, bench->fold.answers.count, USERS_PER_CHUNK, mix_users, &work);
		gains += bench->fold.answers.count;
	}
}
