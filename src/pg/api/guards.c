/*
 * guards.c
 *		Whether a new version is fit to take the place of the served one.
 */
#include "postgres.h"

#include "pg/api/backend.h"
#include "pg/api/guards.h"

/* Data has collapsed when a count falls below this share of the served version's. */
#define COLLAPSE_SHARE 0.5

int64
items_with_users(const Model *model)
{
	int64 count = 0;

	for (uint32 item = 0; item < model->items.count; item++)
		count += model->item_users[item] > 0;
	return count;
}

static void
refuse_if_collapsed(const Run *run, const Jsonb *facts)
{
	const Model *model = &run->model;
	long long pairs = facts_count(facts, "interactions");
	long long users = facts_count(facts, "users");
	long long items = facts_count(facts, "items_with_users");
	long long items_now = items_with_users(model);

	if (model->n_pairs < COLLAPSE_SHARE * pairs || model->n_users < COLLAPSE_SHARE * users ||
		items_now < COLLAPSE_SHARE * items)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("the data of model \"%s\" has collapsed", run->managed->schema),
				errdetail("It has %lld interactions between %u users and %lld items, where "
						  "version %s had %lld between %lld and %lld.",
						  (long long) model->n_pairs, model->n_users, items_now,
						  facts_text(facts, "version"), pairs, users, items),
				errhint("Check the source. To publish all the same, give force => true."));
}

static void
refuse_if_gone_bad(const Run *run, const Jsonb *facts)
{
	const char *used_to_win = facts_text(facts_object(facts, "metrics"), "beats_popularity");
	const char *summary;

	if (used_to_win == NULL || strcmp(used_to_win, "true") != 0 ||
		!validation_loses(&run->validation))
		return;
	summary = validation_summary(run->job, &run->validation);
	backend_check(run->job);
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("model \"%s\" now loses to popularity, which version %s beat",
				   run->managed->schema, facts_text(facts, "version")),
			errdetail("The new validation says: %s", summary),
			errhint("Check the source, or choose new settings with retune => true. To publish all "
					"the same, give force => true."));
}

void
guards_check(const Run *run, const Jsonb *facts)
{
	refuse_if_collapsed(run, facts);
	refuse_if_gone_bad(run, facts);
}
