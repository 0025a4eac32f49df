/*
 * rules.c
 *		The rules of a list, from its options and the catalogue's columns.
 */
#include "postgres.h"

#include "access/xact.h"
#include "datatype/timestamp.h"

#include "core/base/random.h"
#include "pg/common/json_options.h"
#include "pg/serve/operations.h"
#include "pg/source/catalogue_rules.h"

typedef struct ListOptions
{
	double explore;
	double seed;
	double boost;
	double variants;
} ListOptions;

const OptionSpec list_options[] = {
	{"max_per", OPTION_COUNTS, 0, 1, MAX_COUNT},
	{"explore", OPTION_REAL, offsetof(ListOptions, explore), 0, 1},
	{"seed", OPTION_INTEGER, offsetof(ListOptions, seed), PG_INT64_MIN, (double) PG_INT64_MAX},
	{"boost", OPTION_BOOLEAN, offsetof(ListOptions, boost)},
	{"variants", OPTION_BOOLEAN, offsetof(ListOptions, variants)},
	{0},
};

uint64
seed_for_id(uint64 seed, IdKind kind, const Id *id)
{
	return id != NULL ? random_bits(seed, id_hash(kind, id)) : seed;
}

/* The draws follow the user, or else the items that the list is for. */
static uint64
seed_for_call(const Call *call, double option)
{
	const Model *model = call->state->model;
	uint64 seed = isnan(option) ?
					  ~(uint64) (GetCurrentTransactionStartTimestamp() / USECS_PER_DAY) :
					  random_bits((uint64) fabs(option), option < 0);
	IdIterator items = call_ids(call, PARAMETER_ITEMS);
	uint64 sum = 0;
	Id id;

	if (call_id(call, PARAMETER_USER, &id) != NULL)
		return seed_for_id(seed, model->user_kind, &id);
	for (uint32 k = 0; k < items.count; k++)
		sum += seed_for_id(seed, items.kind, id_iterator_next(&items, &id));
	return sum + seed_for_id(seed, model->items.kind, call_id(call, PARAMETER_ITEM, &id));
}

/* Gives the rules their table and their caps. */
static RuleReader *
read_caps(Availability *availability, Jsonb *max_per, Rules *rules)
{
	List *names = json_keys(max_per);
	Cap *caps;

	if (list_length(names) > MAX_CAPS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("max_per has more than %d columns", MAX_CAPS),
				errhint("Join some of them into one column of items."));
	if (availability == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("max_per needs a catalogue, and the model has none"),
				errhint("Give items to recsys.train or recsys.attach."));

	if (rules->variants)
		names = lcons(VARIANT_COLUMN, names);
	rules->n_caps = list_length(names);
	rules->caps = caps = palloc(rules->n_caps * sizeof(Cap));
	for (uint32 k = 0; k < rules->n_caps; k++)
		caps[k].most = k == 0 && rules->variants ?
						   1 :
						   (uint32) strtod(json_get_text(max_per, list_nth(names, k)), NULL);
	return availability_read_rules(availability, rules->boosts, names, caps);
}

Rules
call_rules(const Call *call)
{
	Availability *availability = serve_availability(call->state);
	Jsonb *json = call_options(call);
	ListOptions options = {0, NAN, true, true};
	Jsonb *max_per = NULL;
	Rules rules = {0};

	if (json != NULL && JB_ROOT_COUNT(json) > 0)
	{
		options_read_specs(json, list_options, &options);
		max_per = json_get_object(json, "max_per");
	}
	rules.explore = options.explore;
	rules.seed = options.explore > 0 ? seed_for_call(call, options.seed) : 0;
	rules.boosts = availability != NULL && availability->has_boosts && options.boost != 0;
	rules.variants = availability != NULL && availability->has_variants && options.variants != 0;
	if (!rules.boosts && !rules.variants && (max_per == NULL || JB_ROOT_COUNT(max_per) == 0))
		return rules;

	rules.table = &read_caps(availability, max_per, &rules)->table;
	return rules;
}
