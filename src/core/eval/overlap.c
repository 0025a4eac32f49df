/*
 * overlap.c
 *		Sets a test that a user gives beside a model's history.
 *
 * A pair that is in both is one of two things.  The test's rows may have been
 * added to the history's table, and must then leave it.  Or the user has had
 * the item before, and the pair must stay: no served list would show it, and a
 * model that has learnt the pair finds it all too easily.
 *
 * An event at the very time of the test's settles that.  Otherwise two things
 * are evidence.  A history that holds the test has all its pairs, with at least
 * their weights.  And the model knows how many users each item had in training,
 * so the history's surplus is the number of its pairs that can be new.
 *
 * Where events have kinds, a history can hold the test's pair only if it has an
 * event of each kind that the test has: a cart is not an earlier purchase.
 */
#include "core/eval/overlap.h"

#include <string.h>

/* The share of its pairs that a history needs to hold a test; a return may undo a few. */
#define HELD_SHARE 0.99

/* Weights that differ by less than this share are equal. */
#define ROUNDING 1e-6

typedef struct Matching
{
	Job *job;
	const Holdout *holdout;
	Log history; /* with values of its own, if it has no times */

	/* By item. */
	int64_t *surplus;	/* pairs in the history, less those in training */
	uint32_t *suspects; /* pairs that may have no events but the test's */

	uint64_t known;	   /* the test's pairs whose items the model has */
	uint64_t held;	   /* those that the history has in full */
	uint64_t dated;	   /* those that it has at the same time */
	bool grew;		   /* by the test's rows */
	bool as_trained;   /* no item has gained or lost a pair */
	uint8_t *left_out; /* by event of the history */
	Overlap overlap;
} Matching;

/* A pair of the history that the test also has.  Positions are those of the whole log. */
typedef struct Match
{
	uint32_t item;
	uint64_t first;
	uint64_t end;
	uint64_t cut; /* the test's own rows would be those from here on */
	bool dated;	  /* the event there has the time of the test's first */
	float excess; /* of its weight over the test's; 0 for ratings */
	Events tested;
	bool is_hit; /* in the test */
} Match;

typedef void (*MatchVisitor)(Matching *work, const Match *match);

/* A bit for each kind of event that a pair has. */
static uint32_t
kinds_of(const Events *events, Pair pair)
{
	uint32_t kinds = 0;

	for (uint32_t k = pair.first; k < pair.end; k++)
		kinds |= UINT32_C(1) << event_kind(events, k);
	return kinds;
}

/* Returns false if kinds or times show that the user's own events are not the test's. */
static bool
match_pair(const Log *history, uint32_t user, Pair own, const Events *test, Pair tested,
		   Match *match)
{
	Events events = log_events(history, user);
	int64_t time = event_time(test, tested.first);
	uint64_t start = history->starts[user];
	uint32_t k = own.first;
	double weight = 0;

	while (k < own.end && event_time(&events, k) < time)
		k++;
	if ((k == own.end && event_time(&events, k - 1) != TIME_UNKNOWN) ||
		(kinds_of(test, tested) & ~kinds_of(&events, own)) != 0)
		return false;

	*match = (Match){own.item,
					 start + own.first,
					 start + own.end,
					 start + own.first,
					 .dated = time != TIME_UNKNOWN && k < own.end && event_time(&events, k) == time,
					 .tested = events_slice(test, tested.first, tested.end),
					 .is_hit = pair_is_hit(test, &tested)};
	/* A history of bare pairs has no weight to spare for a lighter test. */
	if (history->feedback == FEEDBACK_EVENTS &&
		(history->values != NULL || history->times != NULL || tested.value > 1) &&
		fabsf(own.value - tested.value) > ROUNDING * tested.value)
		match->excess = own.value - tested.value;

	/* Without a date, the test's rows would be the latest that make up its weight. */
	if (!match->dated && match->excess > 0)
		for (k = own.end; k > own.first + 1 && weight < (1 - ROUNDING) * tested.value; k--)
			weight += event_value(&events, k - 1);
	if (match->dated || match->excess > 0)
		match->cut = start + k;
	return true;
}

/* Returns the number of the test's pairs whose items the model has. */
static uint64_t
visit_matches(Matching *work, MatchVisitor visit)
{
	const Holdout *holdout = work->holdout;
	const Log *history = &work->history;
	uint64_t known = 0;

	for (uint32_t user = 0; user < holdout->test.n_users && job_poll(work->job) == JOB_OK; user++)
	{
		uint32_t owner = holdout->users[user];
		Events test = log_events(&holdout->test, user);
		Events events = owner != NO_INDEX ? log_events(history, owner) : (Events){0};
		Pair tested = {0};
		Pair own = {0};
		bool more = events_next_pair(history->feedback, &events, &own);

		while (events_next_pair(holdout->test.feedback, &test, &tested))
		{
			uint32_t item = holdout->items[tested.item];
			Match match;

			known += item != NO_INDEX;
			while (more && item != NO_INDEX && own.item < item)
				more = events_next_pair(history->feedback, &events, &own);
			if (more && own.item == item && match_pair(history, owner, own, &test, tested, &match))
				visit(work, &match);
		}
	}
	return known;
}

static bool
is_suspect(const Match *match)
{
	return match->dated ? match->cut == match->first : match->excess == 0;
}

static void
count_match(Matching *work, const Match *match)
{
	work->dated += match->dated;
	work->held += match->dated || match->excess >= 0;
	work->suspects[match->item] += is_suspect(match);
}

static void
count_surplus(Matching *work, const Model *model)
{
	const Log *history = &work->history;

	for (uint32_t item = 0; item < model->items.count; item++)
		work->surplus[item] = -(int64_t) model->item_users[item];
	for (uint32_t user = 0; user < history->n_users && job_poll(work->job) == JOB_OK; user++)
	{
		Events events = log_events(history, user);
		Pair pair = {0};

		while (events_next_pair(history->feedback, &events, &pair))
			work->surplus[pair.item]++;
	}
}

/* A part of the test is also taken to have been added, if that explains all the surplus. */
static void
weigh_evidence(Matching *work, const Model *model)
{
	bool holds_test = (double) work->held >= HELD_SHARE * (double) work->known;
	int64_t gained = 0;
	int64_t explained = 0;
	int64_t learnt = 0;

	work->as_trained = true;
	for (uint32_t item = 0; item < model->items.count; item++)
	{
		int64_t surplus = MAX(work->surplus[item], 0);
		int64_t fresh = MIN(surplus, work->suspects[item]);

		work->as_trained &= work->surplus[item] == 0;
		gained += surplus;
		explained += fresh;
		learnt += work->suspects[item] - fresh;
	}
	work->grew = gained > 0 && (holds_test || explained == gained);
	work->overlap.learnt =
		(holds_test || work->dated > work->known / 2) && (uint64_t) learnt > work->known / 2;
}

/* Takes the test's weights from a history without times, kind by kind. */
static void
take_back_kinds(Matching *work, const Match *match)
{
	for (uint64_t own = match->first; own < match->end; own++)
	{
		float *value = &work->history.values[own];
		float whole = *value;

		for (uint32_t k = 0; k < match->tested.count; k++)
			if (match->tested.kinds[k] == work->history.kinds[own])
				*value -= match->tested.values[k];
		work->left_out[own] = whole > 0 && *value <= ROUNDING * whole;
	}
}

static bool
keeps_target(const Matching *work, const Match *match)
{
	const uint8_t *kinds = work->history.kinds;
	bool keeps = kinds == NULL;

	for (uint64_t own = match->first; own < match->end && !keeps; own++)
		keeps = !work->left_out[own] && (kinds[own] & KIND_ASIDE) == 0;
	return keeps;
}

static void
settle_match(Matching *work, const Match *match)
{
	int64_t surplus = work->surplus[match->item];
	bool suspect = is_suspect(match);
	bool all_new = work->grew && surplus >= work->suspects[match->item];

	if (match->dated ? !(suspect && work->as_trained) : suspect && all_new)
	{
		memset(work->left_out + match->cut, true, match->end - match->cut);
		return;
	}

	if (match->excess > 0 && work->grew && work->history.times != NULL)
		memset(work->left_out + match->cut, true, match->end - match->cut);
	else if (match->excess > 0 && work->grew && work->history.kinds != NULL)
		take_back_kinds(work, match);
	else if (match->excess > 0 && work->grew)
		work->history.values[match->first] = match->excess;

	if (!match->is_hit || !keeps_target(work, match))
		return;
	work->overlap.repeats += work->history.times == NULL || work->holdout->test.times == NULL;
	work->overlap.doubtful += suspect && (surplus > 0 || (surplus < 0 && work->grew));
}

Overlap
holdout_match(Job *job, const Model *model, Ids *user_ids, const Log *history, const Dataset *test,
			  Holdout *holdout)
{
	bool reweighs = history->times == NULL && history->values != NULL;
	Matching work = {
		job,
		holdout,
		*history,
		.surplus = NEW(job, int64_t, model->items.count),
		.suspects = NEW_ZERO(job, uint32_t, model->items.count),
		.left_out = NEW_ZERO(job, uint8_t, log_size(history)),
	};

	if (ids_prepare(job, user_ids) != JOB_OK)
		return work.overlap;
	*holdout = (Holdout){
		.user_ids = user_ids,
		.test = test->log,
		.test_ids = &test->users,
		.attributes = test->user_attributes,
		.judges_newcomers = true,
		.users = find_ids(job, &test->users, user_ids),
		.items = find_ids(job, &test->items, &model->items),
	};
	if (reweighs)
		work.history.values = NEW(job, float, log_size(history));
	if (job_failed(job))
		return work.overlap;
	if (reweighs)
		memcpy(work.history.values, history->values, log_size(history) * sizeof(float));

	count_surplus(&work, model);
	work.known = visit_matches(&work, count_match);
	weigh_evidence(&work, model);
	visit_matches(&work, settle_match);
	log_select(job, &work.history, work.left_out, false, &holdout->history);

	if (reweighs)
		job_free(job, work.history.values);
	job_free(job, work.surplus);
	job_free(job, work.suspects);
	job_free(job, work.left_out);
	return work.overlap;
}
