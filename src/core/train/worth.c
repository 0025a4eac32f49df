/*
 * worth.c
 *		Learns what each kind of event is worth.
 *
 * A kind is worth what its items say of the user's other targets.  Half of the users
 * teach walks from items to targets.  For each of the other half, a kind's lead is how much
 * more the walks from its items reach that user's targets than a stranger's.  Popularity
 * reaches both alike, so a kind that ignores the user has no lead.
 *
 * A pair speaks only for its furthest kind: a target if it has one, and then the rarest.
 * Otherwise an impression would take credit for the click that followed.  It also makes no
 * difference whether the log keeps the earlier stages.
 */
#include "core/train/worth.h"

#include "core/base/random.h"
#include "core/base/tally.h"
#include "core/similarity/walks.h"
#include "core/train/conversions.h"
#include "core/train/sample.h"

#define SAMPLED_EVENTS 5e5
#define LONGEST_SAMPLED 200
#define WALKS_KEPT 50
#define HALVING_SEED 2

/* What is believed of a worth before any evidence.  That of a target is 1. */
#define PRIOR_WORTH 0.5
#define PRIOR_DEVIATION 0.3

/* The best kind is a yardstick once so many users show a lead of so many standard errors. */
#define LEAST_USERS 20
#define CLEAR_LEAD 4

/* Below this worth, a kind is noise unless its lead is clear too. */
#define DOUBTFUL_WORTH 0.15

typedef struct Weighing
{
	Job *job;
	const Kinds *kinds;
	uint64_t counts[MAX_KINDS]; /* of the events that take nothing back */
	Matrix furthest;			/* users by items: 1 + the pair's furthest kind */
	Tally leads[MAX_KINDS];		/* over users */
} Weighing;

static bool
is_further(const Weighing *work, uint32_t kind, uint32_t other)
{
	if (kind_is_target(work->kinds, kind) != kind_is_target(work->kinds, other))
		return kind_is_target(work->kinds, kind);
	return work->counts[kind] < work->counts[other];
}

static float
furthest_kind(const void *argument, uint32_t user, const Events *events, const Pair *pair)
{
	uint32_t furthest = NO_INDEX;

	for (uint32_t k = pair->first; k < pair->end; k++)
		if (event_value(events, k) > 0 &&
			(furthest == NO_INDEX || is_further(argument, event_kind(events, k), furthest)))
			furthest = event_kind(events, k);
	return furthest != NO_INDEX ? (float) furthest + 1 : 0;
}

static inline uint32_t
kind_at(Row row, uint32_t k)
{
	return (uint32_t) row.values[k] - 1;
}

/*
 * Copies one half of the users' pairs of some kinds.  Each of a user's kinds weighs 1 in all,
 * so that a numerous one does not drown the others.
 */
static Status
take_pairs(const Weighing *work, uint32_t half, uint32_t kinds, Matrix *pairs)
{
	const Matrix *all = &work->furthest;
	uint64_t at = 0;

	matrix_create(work->job, all->n_rows, all->n_columns, matrix_entries(all), pairs);
	for (uint32_t user = 0; user < all->n_rows && job_poll(work->job) == JOB_OK; user++)
	{
		Row row = random_bits(HALVING_SEED, user) % 2 == half ? matrix_row(all, user) : (Row){0};
		float counts[MAX_KINDS] = {0};

		for (uint32_t k = 0; k < row.count; k++)
			counts[kind_at(row, k)]++;
		for (uint32_t k = 0; k < row.count; k++)
			if ((kinds >> kind_at(row, k) & 1) != 0)
			{
				pairs->columns[at] = row.columns[k];
				pairs->values[at++] = 1 / counts[kind_at(row, k)];
			}
		pairs->starts[user + 1] = at;
	}
	return work->job->status;
}

/* The mean weight from an item to the targets other than itself; NaN if there are none. */
static double
reach(const Matrix *walks, uint32_t item, Row targets)
{
	Row row = matrix_row(walks, item);
	double sum = 0;
	double mass = 0;

	for (uint32_t k = 0, at = 0; k < targets.count; k++)
	{
		while (at < row.count && row.columns[at] < targets.columns[k])
			at++;
		if (at < row.count && row.columns[at] == targets.columns[k])
			sum += row.values[at] * targets.values[k];
		mass += targets.columns[k] != item ? targets.values[k] : 0;
	}
	return mass > 0 ? sum / mass : NAN;
}

static void
judge_user(Weighing *work, const Matrix *walks, Row pairs, Row own, Row strangers)
{
	Tally leads[MAX_KINDS] = {0};

	for (uint32_t k = 0; k < pairs.count; k++)
		tally_add(&leads[kind_at(pairs, k)],
				  reach(walks, pairs.columns[k], own) - reach(walks, pairs.columns[k], strangers));
	for (uint32_t kind = 0; kind < work->kinds->names.count; kind++)
		if (leads[kind].count > 0)
			tally_add(&work->leads[kind], leads[kind].mean);
}

static void
judge_half(Weighing *work, uint32_t half)
{
	Job *job = work->job;
	JobMark mark = job_mark(job);
	uint32_t *users = NEW(job, uint32_t, work->furthest.n_rows);
	uint32_t count = 0;
	Matrix from;
	Matrix to;
	Matrix walks;
	Matrix targets;

	take_pairs(work, 1 - half, kinds_all(work->kinds), &from);
	take_pairs(work, 1 - half, work->kinds->targets, &to);
	take_pairs(work, half, work->kinds->targets, &targets);
	if (find_walks(job, &from, &to, WALKS_KEPT, &walks) != JOB_OK)
		return;
	for (uint32_t user = 0; user < targets.n_rows; user++)
		if (matrix_row(&targets, user).count > 0)
			users[count++] = user;
	for (uint32_t k = 0; count > 1 && k < count && job_poll(job) == JOB_OK; k++)
	{
		uint32_t stranger = users[(k + 1 + random_bits(half, k) % (count - 1)) % count];

		judge_user(work, &walks, matrix_row(&work->furthest, users[k]),
				   matrix_row(&targets, users[k]), matrix_row(&targets, stranger));
	}
	job_release(job, mark);
}

/* The greatest of the clear leads, or NULL. */
static const Tally *
find_yardstick(const Weighing *work)
{
	const Tally *best = NULL;
	double surest = 0;

	for (const Tally *lead = work->leads; lead < work->leads + MAX_KINDS; lead++)
	{
		double sure = lead->mean - CLEAR_LEAD * tally_error(lead);

		if (lead->count >= LEAST_USERS && sure > surest)
		{
			best = lead;
			surest = sure;
		}
	}
	return best;
}

/* A kind's lead over the yardstick's, drawn towards the prior as far as it is unsure. */
static double
estimate_worth(const Tally *lead, const Tally *yardstick, double prior)
{
	double deviation;
	double error;
	double trust;
	double worth;

	if (yardstick == NULL || lead->count == 0)
		return prior;

	/* A few users may all have a lead of 0 by chance, which is no certainty. */
	deviation = MAX(tally_deviation(lead),
					tally_deviation(yardstick) * MIN(sqrt(LEAST_USERS / lead->count), 1));
	error = deviation / sqrt(lead->count) / yardstick->mean;
	trust = 1 / (1 + pow(error / PRIOR_DEVIATION, 2));
	worth = trust * lead->mean / yardstick->mean + (1 - trust) * prior;
	return worth < DOUBTFUL_WORTH && worth < CLEAR_LEAD * error ? 0 : worth;
}

/*
 * No kind is worth more than the best target, or less than its chance to become one.  A kind
 * that only takes back must cancel a target, and so has its scale.  Strength goes as the root
 * of a small weight, so a scale is the square of a worth.
 */
static void
choose_scales(const Weighing *work, const float *rates, Kinds *kinds)
{
	const Tally *yardstick = find_yardstick(work);
	double worths[MAX_KINDS];
	double best = LEAST_WORTH;

	for (uint32_t kind = 0; kind < kinds->names.count; kind++)
	{
		bool is_target = kind_is_target(kinds, kind);

		worths[kind] = estimate_worth(&work->leads[kind], yardstick, is_target ? 1 : PRIOR_WORTH);
		if (is_target && work->counts[kind] > 0)
			best = MAX(best, worths[kind] = MAX(worths[kind], LEAST_WORTH));
	}
	for (uint32_t kind = 0; kind < kinds->names.count; kind++)
	{
		double worth = work->counts[kind] > 0 ? MIN(MAX(worths[kind] / best, rates[kind]), 1) : 1;

		if (worth < LEAST_WORTH)
			worth = kind_is_target(kinds, kind) ? LEAST_WORTH : 0;
		kinds->scales[kind] = (float) (worth * worth);
		job_trace(work->job, "kind %u leads by %.3g, with standard error %.2g, and is worth %.3f",
				  kind, work->leads[kind].mean, tally_error(&work->leads[kind]), worth);
	}
}

/* A visit whose kinds are not given is taken to be of this one, so it has to count. */
static void
choose_commonest(const Weighing *work, Kinds *kinds)
{
	if (kinds->scales[kinds->commonest] > 0)
		return;
	kinds->commonest = kinds_best_target(kinds);
	for (uint32_t kind = 0; kind < kinds->names.count; kind++)
		if (kinds->scales[kind] > 0 && work->counts[kind] > work->counts[kinds->commonest])
			kinds->commonest = kind;
}

Status
weigh_kinds(Job *job, Dataset *dataset)
{
	Kinds *kinds = &dataset->kinds;
	Log *log = &dataset->log;
	Weighing work = {job, kinds};
	Conversions conversions = {0};

	for (uint32_t kind = 0; kind < MAX_KINDS; kind++)
		kinds->scales[kind] = 1;
	if (job_failed(job) || kinds->names.count < 2)
		return job->status;

	for (uint64_t k = 0; k < log_size(log) && !job_stops_at(job, k); k++)
		work.counts[KIND_NUMBER(log->kinds[k])] += log->values[k] > 0;
	sample_pairs(job, log, &(Sampling){furthest_kind, &work, SAMPLED_EVENTS, LONGEST_SAMPLED},
				 &work.furthest);
	for (uint32_t half = 0; half < 2 && !job_failed(job); half++)
		judge_half(&work, half);
	matrix_free(job, &work.furthest);
	if (measure_conversions(job, log, kinds, &conversions) != JOB_OK)
		return job->status;

	choose_scales(&work, conversions.rates, kinds);
	choose_commonest(&work, kinds);
	for (uint64_t k = 0; k < log_size(log) && !job_stops_at(job, k); k++)
		log->values[k] = kind_weigh(kinds, KIND_NUMBER(log->kinds[k]), log->values[k]);
	return log_tidy(job, log);
}
