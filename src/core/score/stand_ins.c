/*
 * stand_ins.c
 *		Known items that take the place of the new ones in a history.
 *
 * No signal has learnt anything of a new item.  So its heaviest analogues join the history, at
 * its time, and share its strength.  They are not the user's: they may be listed, and are no
 * repeats.  A cold item that has users is seldom new, and gets them only if nothing else is known.
 */
#include "core/score/stand_ins.h"

#include <stdlib.h>

#include "core/base/top.h"
#include "core/score/dislikes.h"
#include "core/score/newcomer.h"

#define STAND_INS_PER_ITEM 4

/* Analogues whose weights add up to less than this have only a part of the strength. */
#define FULL_WEIGHT 0.4

/* One new item's say on one stand-in. */
typedef struct Draft
{
	StandIn stand_in;
	float value;
	int64_t time;
	uint8_t kind;
} Draft;

typedef struct Drafting
{
	Scorer *scorer;
	const Events *own;
	uint32_t most_users; /* of an item that is taken for new */
	bool predicts;
	Draft *drafts; /* NULL while they are counted */
	uint32_t count;
} Drafting;

/* Fills best with those of an item's analogues that would stand in for it. */
static Top
choose_stand_ins(const Drafting *work, uint32_t item, Scored best[STAND_INS_PER_ITEM])
{
	const Model *model = work->scorer->model;
	bool is_new = !model_has_item(model, item) || model->item_users[item] <= work->most_users;
	Row analogues = is_new ? item_description(work->scorer, item).analogues : (Row){0};
	Top top;

	top_init(&top, best, STAND_INS_PER_ITEM);
	for (uint32_t e = 0; e < analogues.count; e++)
		if (analogues.values[e] > 0)
			top_offer(&top, analogues.values[e], e, analogues.columns[e]);
	return top;
}

static void
draft_stand_ins(Drafting *work, const Events *events)
{
	const Model *model = work->scorer->model;

	for (Pair pair = {0}; events_next_pair(model->feedback, events, &pair);)
	{
		Scored best[STAND_INS_PER_ITEM];
		Top top = choose_stand_ins(work, pair.item, best);
		float strength = top.count > 0 ? history_strength(model, pair.value) : 0;
		double total = 0;

		for (uint32_t k = 0; k < top.count; k++)
			total += best[k].score;
		for (uint32_t k = 0; k < top.count && (strength > 0 || work->predicts); k++)
		{
			if (row_find((Row){work->own->count, work->own->items, NULL}, best[k].index) >= 0)
				continue;
			if (work->drafts != NULL)
				work->drafts[work->count] =
					(Draft){{best[k].index, pair.item,
							 (float) (strength * best[k].score / MAX(total, FULL_WEIGHT))},
							pair.value,
							pair.time,
							event_kind_byte(events, pair.end - 1)};
			work->count++;
		}
	}
}

static void
draft_all(Drafting *work, const UserHistory *history)
{
	work->count = 0;
	draft_stand_ins(work, &history->events);
	draft_stand_ins(work, &history->newer);
}

/* By item, and then strongest first.  Items that the model lacks are numbered by chance. */
static int
compare_drafts(const void *a, const void *b)
{
	const Draft *left = a;
	const Draft *right = b;

	if (left->stand_in.item != right->stand_in.item)
		return left->stand_in.item < right->stand_in.item ? -1 : 1;
	if (left->stand_in.strength != right->stand_in.strength)
		return left->stand_in.strength > right->stand_in.strength ? -1 : 1;
	return (left->value < right->value) - (left->value > right->value);
}

/* Leaves one draft for each stand-in, with the sum of the strengths and the latest time. */
static uint32_t
merge_drafts(Draft *drafts, uint32_t count)
{
	uint32_t kept = 0;

	qsort(drafts, count, sizeof(Draft), compare_drafts);
	for (uint32_t k = 1; k < count; k++)
		if (drafts[k].stand_in.item != drafts[kept].stand_in.item)
			drafts[++kept] = drafts[k];
		else
		{
			drafts[kept].stand_in.strength += drafts[k].stand_in.strength;
			drafts[kept].time = MAX(drafts[kept].time, drafts[k].time);
		}
	return kept + 1;
}

static Events
join_events(Job *job, const UserHistory *history, const Draft *drafts, uint32_t count)
{
	const Events *own = &history->events;
	Events events =
		events_create(job, own->count + count, own->kinds != NULL || history->newer.kinds != NULL);

	for (uint32_t k = 0, e = 0; k < events.count; k++)
	{
		bool is_own =
			e < own->count && (k - e == count || own->items[e] < drafts[k - e].stand_in.item);
		Draft draft = !is_own ? drafts[k - e] :
								(Draft){{own->items[e]},
										event_value(own, e),
										event_time(own, e),
										event_kind_byte(own, e)};

		events.items[k] = draft.stand_in.item;
		events.values[k] = draft.value;
		events.times[k] = draft.time;
		if (events.kinds != NULL)
			events.kinds[k] = draft.kind;
		e += is_own;
	}
	if (own->times == NULL && history->newer.times == NULL)
		events.times = NULL;

	return events;
}

/* A visit is known by its items alone. */
static Events
join_visit(const Drafting *work, const Events *visit)
{
	Events joined = {0,
					 NEW_ROWS(work->scorer->job, uint32_t, visit->count, 1 + STAND_INS_PER_ITEM)};

	for (uint32_t k = 0; k < visit->count && joined.items != NULL; k++)
	{
		Scored best[STAND_INS_PER_ITEM];
		Top top = choose_stand_ins(work, visit->items[k], best);

		joined.items[joined.count++] = visit->items[k];
		while (top.count > 0)
			joined.items[joined.count++] = best[--top.count].index;
	}
	return joined;
}

StandIns
stand_ins_find(Scorer *scorer, const UserHistory *history, bool predicts)
{
	const Model *model = scorer->model;
	StandIns stand_ins = {.events = history->events, .visit = history->visit};
	Drafting work = {scorer, &history->events, model->evidence.cold_users, predicts};
	bool has_warm = false;
	bool has_new = history->newer.count > 0;

	if (!analogues_present(&model->analogues))
		return stand_ins;
	for (uint32_t k = 0; k < history->events.count; k++)
	{
		has_warm |= !item_is_cold(model, history->events.items[k]);
		has_new |= model->item_users[history->events.items[k]] == 0;
	}
	if (has_warm && (predicts || !has_new))
		return stand_ins;
	work.most_users = has_warm ? 0 : work.most_users;
	draft_all(&work, history);
	work.drafts = work.count > 0 ? NEW(scorer->job, Draft, work.count) : NULL;
	if (work.drafts == NULL)
		return stand_ins;

	draft_all(&work, history);
	work.count = merge_drafts(work.drafts, work.count);
	stand_ins = (StandIns){work.count, NEW(scorer->job, StandIn, work.count),
						   join_events(scorer->job, history, work.drafts, work.count),
						   join_visit(&work, &history->visit)};
	for (uint32_t k = 0; k < work.count && stand_ins.entries != NULL; k++)
		stand_ins.entries[k] = work.drafts[k].stand_in;
	job_free(scorer->job, work.drafts);
	return stand_ins;
}

void
stand_ins_free(Job *job, const StandIns *stand_ins)
{
	if (stand_ins->count == 0)
		return;
	job_free(job, stand_ins->entries);
	job_free(job, stand_ins->events.items);
	job_free(job, stand_ins->visit.items);
}

Status
stand_ins_explain(const Profile *profile, Explanation *explanation)
{
	double score = 0;

	if (profile->sources == NULL || job_failed(explanation->job))
		return explanation->job->status;
	for (uint32_t k = 0; k < explanation->count; k++)
	{
		Reason *reason = &explanation->reasons[k];
		int64_t pair = reason->kind == REASON_ITEM ? profile_find(profile, reason->index) : -1;

		if (pair >= 0 && profile_stands_in(profile, (uint32_t) pair))
			reason->index = profile->sources[pair];
		score += reason->contribution;
	}
	return explanation_finish(explanation, score);
}
