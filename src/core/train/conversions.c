/*
 * conversions.c
 *		Learns how other kinds of event lead to the target.
 */
#include "core/train/conversions.h"

#include "core/base/tally.h"
#include "core/similarity/walks.h"
#include "core/train/sample.h"
#include "core/train/trainers.h"

/* A kind's rate starts from this one, with the weight of so many pairs. */
#define PRIOR_RATE 0.1
#define PRIOR_PAIRS 2

/* An item's shares start from those of all items, with the weight of so many conversions. */
#define PRIOR_CONVERSIONS 1

#define WALKS_KEPT 64
#define WALKED_EVENTS 2e7
#define LONGEST_WALKED 200

/* The pairs that a kind leads. */
typedef struct Leads
{
	double pairs;
	double converted;
	Tally delays; /* the logarithms of the days from its last event to the target */
} Leads;

static void
add_leads(const Kinds *kinds, const Events *events, const Pair *pair, Leads *leads)
{
	PairPart targets = pair_part(kinds, events, pair, true);
	uint32_t met = 0; /* a bit for each kind */

	for (uint32_t k = pair->end; k-- > pair->first;)
	{
		uint32_t kind = event_kind(events, k);
		int64_t time = event_time(events, k);

		if (event_is_target(events, k) || event_value(events, k) <= 0 || time > targets.first ||
			(met >> kind & 1) != 0)
			continue;
		met |= 1U << kind;
		leads[kind].pairs++;
		leads[kind].converted += targets.worth > 0;
		if (targets.worth > 0 && time != TIME_UNKNOWN && (double) time < (double) targets.first)
			tally_add(&leads[kind].delays,
					  log(((double) targets.first - (double) time) / MICROSECONDS_PER_DAY));
	}
}

Status
measure_conversions(Job *job, const Log *log, const Kinds *kinds, Conversions *conversions)
{
	Leads leads[MAX_KINDS] = {0};

	for (uint32_t user = 0; user < log->n_users && job_poll(job) == JOB_OK; user++)
	{
		Events events = log_events(log, user);

		for (Pair pair = {0}; events_next_pair(log->feedback, &events, &pair);)
			add_leads(kinds, &events, &pair, leads);
	}
	for (uint32_t kind = 0; kind < kinds->names.count; kind++)
	{
		const Leads *own = &leads[kind];

		if (kind_is_target(kinds, kind))
			continue;
		conversions->rates[kind] =
			(float) ((own->converted + PRIOR_RATE * PRIOR_PAIRS) / (own->pairs + PRIOR_PAIRS));
		conversions->delays[kind] = own->delays.count > 0 ? (float) exp(own->delays.mean) : 0;
	}
	return job->status;
}

/*
 * The targets are one group, unless there is nothing else.  The rest follow by falling scale,
 * and the last group takes all that are left.  Scales are the same in every fold, so a network
 * that learnt on one finds the same groups in the whole.
 */
static void
group_kinds(const Kinds *kinds, uint32_t *groups)
{
	uint32_t pooled = kinds->targets != kinds_all(kinds) ? kinds->targets : 0;

	for (uint32_t kind = 0; kind < kinds->names.count; kind++)
	{
		uint32_t place = pooled != 0;

		for (uint32_t other = 0; other < kinds->names.count; other++)
			place += (pooled >> other & 1) == 0 &&
					 (kinds->scales[other] > kinds->scales[kind] ||
					  (kinds->scales[other] == kinds->scales[kind] && other < kind));
		groups[kind] = (pooled >> kind & 1) != 0 ? 0 : MIN(place, N_KIND_GROUPS - 1);
	}
}

Status
fit_conversions(Training *training)
{
	Model *model = training->model;
	const Kinds *kinds = &model->kinds;

	if (kinds->names.count < 2)
		return training->job->status;
	model->conversions.present = true;
	group_kinds(kinds, model->conversions.groups);
	if (kinds->targets == kinds_all(kinds))
		return training->job->status;

	/* popular is the floor that others are measured against, and stays the same for everybody. */
	if (training->algorithm != ALGORITHM_POPULAR)
		RECORD_SETTING(training, repeat_weight, REPEAT_WEIGHT);
	return measure_conversions(training->job, &training->dataset->log, kinds, &model->conversions);
}

typedef struct Counts
{
	double hits;
	double led;
	double converted;
} Counts;

/* Of a cold item's few users nothing is told.  The last row holds the sums. */
static void
count_pairs(Job *job, const Model *model, const Log *log, Counts *counts)
{
	Counts *all = &counts[log->n_items];

	for (uint32_t user = 0; user < log->n_users && job_poll(job) == JOB_OK; user++)
	{
		Events events = log_events(log, user);

		for (Pair pair = {0}; events_next_pair(log->feedback, &events, &pair);)
		{
			Counts *own = &counts[pair.item];
			bool hit = pair_is_hit(&events, &pair);
			bool led = pair_is_led(&model->kinds, &events, &pair);

			if (item_is_cold(model, pair.item))
				continue;
			*own = (Counts){own->hits + hit, own->led + led, own->converted + (hit && led)};
			*all = (Counts){all->hits + hit, all->led + led, all->converted + (hit && led)};
		}
	}
}

/* An item's conversions over those expected of so many pairs. */
static float
relative_share(double converted, double pairs, double all_converted, double all_pairs)
{
	return (float) ((converted + PRIOR_CONVERSIONS) /
					(pairs * all_converted / MAX(all_pairs, 1) + PRIOR_CONVERSIONS));
}

static void
fill_traits(const Counts *counts, uint32_t n_items, float *traits)
{
	const Counts *all = &counts[n_items];

	for (const Counts *own = counts; own < all; own++, traits += N_KIND_TRAITS)
	{
		traits[KIND_TRAIT_HITS] = (float) (own->hits * n_items / MAX(all->hits, 1));
		traits[KIND_TRAIT_LED] = (float) (own->led * n_items / MAX(all->led, 1));
		traits[KIND_TRAIT_CONVERSION] =
			relative_share(own->converted, own->led, all->converted, all->led);
		traits[KIND_TRAIT_LED_HITS] =
			relative_share(own->converted, own->hits, all->converted, all->hits);
	}
}

typedef struct Side
{
	const Model *model;
	bool targets;
} Side;

static float
side_worth(const void *argument, uint32_t user, const Events *events, const Pair *pair)
{
	const Side *side = argument;

	if (item_is_cold(side->model, pair->item))
		return 0;
	return pair_part(&side->model->kinds, events, pair, side->targets).worth;
}

static void
fit_walks(Job *job, const Log *log, Model *model)
{
	Matrix starts[N_WALKS];

	for (WalkStart start = 0; start < N_WALKS; start++)
	{
		Side side = {model, start == WALK_FROM_TARGETS};

		sample_pairs(job, log, &(Sampling){side_worth, &side, WALKED_EVENTS, LONGEST_WALKED},
					 &starts[start]);
		find_walks(job, &starts[start], &starts[WALK_FROM_TARGETS], WALKS_KEPT,
				   &model->conversions.walks[start]);
	}
	for (WalkStart start = 0; start < N_WALKS; start++)
		matrix_free(job, &starts[start]);
}

Status
fit_kind_traits(Training *training)
{
	Job *job = training->job;
	const Log *log = &training->dataset->log;
	Model *model = training->model;
	Counts *counts;

	if (!model->conversions.present || model->kinds.targets == kinds_all(&model->kinds))
		return job->status;
	model->conversions.traits = NEW_ROWS(job, float, log->n_items, N_KIND_TRAITS);
	counts = NEW_ZERO(job, Counts, log->n_items + 1UL);
	if (job_failed(job))
		return job->status;
	count_pairs(job, model, log, counts);
	fill_traits(counts, log->n_items, model->conversions.traits);
	job_free(job, counts);
	fit_walks(job, log, model);
	return job->status;
}
