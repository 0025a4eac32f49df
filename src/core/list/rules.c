/*
 * rules.c
 *		The rules that bear on the candidates: boosts, and the variants of what a user has.
 */
#include <stdlib.h>

#include "core/list/stages.h"

static int
compare_groups(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *) a;
	uint64_t right = *(const uint64_t *) b;

	return (left > right) - (left < right);
}

bool
item_is_barred(const Rules *rules, uint32_t item)
{
	uint64_t product = item_group(rules, 0, item);

	return product != 0 && bsearch(&product, rules->barred, rules->n_barred, sizeof(uint64_t),
								   compare_groups) != NULL;
}

static uint32_t
append_had(const Model *model, const Events *events, uint32_t *items, uint32_t count)
{
	for (Pair pair = {0}; events_next_had(model->feedback, events, &pair);)
		if (!pair.aside)
			items[count++] = pair.item;
	return count;
}

static void
bar_products(Scorer *scorer, Request *request)
{
	const UserHistory *history = &request->history;
	Rules *rules = &request->rules;
	size_t most = (size_t) history->events.count + history->newer.count + 1;
	uint32_t count = 0;
	uint32_t *items;

	rules->barred = job_alloc(scorer->job, most, sizeof(uint64_t) + sizeof(uint32_t));
	if (rules->barred == NULL)
		return;
	items = (uint32_t *) (rules->barred + most);
	count = append_had(scorer->model, &history->events, items, count);
	count = append_had(scorer->model, &history->newer, items, count);
	if (request->like != NULL && *request->like != NO_INDEX)
		items[count++] = *request->like;

	filter_ask(request->available, items, count);
	for (uint32_t k = 0; k < count; k++)
	{
		rules->barred[rules->n_barred] = item_group(rules, 0, items[k]);
		rules->n_barred += rules->barred[rules->n_barred] != 0;
	}
	qsort(rules->barred, rules->n_barred, sizeof(uint64_t), compare_groups);
}

void
rules_prepare(Scorer *scorer, Request *request)
{
	if (request->rules.variants && !request->include_seen)
		bar_products(scorer, request);
}

void
rules_ask_unbounded(const Request *request)
{
	const RuleTable *table = request->rules.table;

	if (!request->rules.boosts)
		return;
	if (request->among == NULL)
		filter_ask(request->available, table->lifted + table->n_bounded,
				   table->n_lifted - table->n_bounded);
	else
	{
		filter_ask(request->available, request->among, request->n_among);
		filter_ask(request->available, request->newcomers, request->n_newcomers);
	}
}

uint32_t
rules_settle(Job *job, const Request *request, Ranked *list, uint32_t length)
{
	uint32_t *items = NEW(job, uint32_t, length);
	uint32_t kept = 0;

	if (items == NULL)
		return 0;
	for (uint32_t k = 0; k < length; k++)
		items[k] = list[k].item;
	filter_ask(request->available, items, length);
	for (uint32_t k = 0; k < length; k++)
	{
		list[kept] = list[k];
		list[kept].score =
			ruled_score(&request->rules, request->available, items[k], list[k].score);
		kept += filter_passes(request->available, items[k]) && list[kept].score > -INFINITY;
	}
	job_free(job, items);
	return kept;
}
