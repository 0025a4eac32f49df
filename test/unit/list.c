/*
 * The pipeline: pages, filters, the order in a profile, and a list of signals.
 */
#include "check.h"
#include "core/base/random.h"
#include "core/model/format.h"
#include "support/fixture.h"

#define N_ITEMS 400
#define N_SEEDS 20

/* Passes one item in so many, and tells only what it is asked. */
typedef struct Shop
{
	ItemFilter filter;
	uint32_t n_items;
	uint32_t one_in;
	uint32_t asked;
} Shop;

static bool
in_stock(const Shop *shop, uint32_t item)
{
	return random_bits(shop->one_in, item) % shop->one_in == 0;
}

static void
ask(ItemFilter *filter, const uint32_t *items, uint32_t count)
{
	Shop *shop = (Shop *) filter;

	shop->asked += count;
	for (uint32_t i = 0; i < count; i++)
		filter->verdicts[items[i] / 4] |=
			(VERDICT_ASKED + VERDICT_PASSES * in_stock(shop, items[i])) << (items[i] % 4 * 2);
}

static void
expect(ItemFilter *filter, size_t count)
{
}

static void
complete(ItemFilter *filter)
{
	Shop *shop = (Shop *) filter;

	for (uint32_t item = 0; item < shop->n_items; item++)
	{
		ask(filter, &item, 1);
		if (in_stock(shop, item))
			filter->passed[filter->n_known++] = item;
	}
	filter->host = NULL;
}

/* Is the page that part of the whole list, once only the shop's items are left? */
static bool
is_part(ListPage page, ListPage whole, const Request *request, const Shop *shop)
{
	uint32_t place = 0;
	uint32_t matched = 0;

	for (uint32_t k = 0; k < whole.count && matched < request->count; k++)
		if (in_stock(shop, whole.items[k].item) && place++ >= request->skip)
		{
			if (matched == page.count || page.items[matched].item != whole.items[k].item)
				return false;
			matched++;
		}
	return matched == page.count;
}

static void
test_pages(Job *job, const Dataset *dataset)
{
	static const FilterHost host = {ask, expect, complete};
	Model model = fixture_model(job, dataset, ALGORITHM_ALS);
	Scorer scorer = scorer_for(job, &model);
	bool filtered = true;
	bool diverse = true;
	bool thrifty = true;

	for (uint32_t seed = 0; seed < N_SEEDS; seed++)
	{
		Request all = {N_ITEMS,
					   .history = {log_events(&dataset->log, seed), .stored_user = NO_INDEX}};
		Request part = {7, seed * 6, all.history};
		Shop shop = {
			{&host, 1, NEW_ZERO(job, uint8_t, N_ITEMS / 4), N_ITEMS, NEW(job, uint32_t, N_ITEMS)},
			model.items.count,
			1 + seed % 5};

		part.available = &shop.filter;
		filtered &= is_part(list_page(&scorer, &part), list_page(&scorer, &all), &part, &shop);
		thrifty &= seed > 1 || shop.asked < model.items.count / 2;
		filter_complete(&shop.filter);
		filtered &= is_part(list_page(&scorer, &part), list_page(&scorer, &all), &part, &shop);

		all.available = &shop.filter;
		all.diversity = part.diversity = 0.4;
		diverse &= is_part(list_page(&scorer, &part), list_page(&scorer, &all), &part, &shop);
	}
	CHECK(filtered, "a page is its part of the filtered list, be the filter asked or complete");
	CHECK(thrifty, "a short page asks about few items");
	CHECK(diverse, "the pages of a diverse list are its parts too");
}

/* For one event of strength 1, each neighbour signal adds its weight from that item. */
static void
test_further_signal(Job *job, const Dataset *dataset)
{
	Model model = fixture_model(job, dataset, ALGORITHM_ITEM_KNN);
	uint32_t item = 0;
	UserHistory history = {{1, &item, &model.weighting.unit}, .stored_user = NO_INDEX};
	Model opened = {0};
	Scorer before = scorer_for(job, &model);
	Scorer after = scorer_for(job, &opened);
	Profile *profile = profile_create(&before, &model.ranker, &history);
	Row added;
	size_t size;
	char *bytes;

	fixture_add_signal(job, dataset, &model);
	added = matrix_row(&model.ranker.signals[model.ranker.n_signals - 1].neighbours.items.weights,
					   item);
	bytes = model_encode(job, &model, LAYOUT_STORED, &size);
	model_decode(job, bytes, size, LAYOUT_STORED, &opened);
	model_prepare(job, &opened);
	CHECK_NEAR(
		score_item(&after, profile_create(&after, &opened.ranker, &history), added.columns[0]),
		score_item(&before, profile, added.columns[0]) + added.values[0], 1e-6,
		"a second signal of one form is stored, and adds to the score");
}

int
main(void)
{
	Job *job = job_create(1, NULL, NULL);
	Dataset dataset = fixture_random(job, FEEDBACK_EVENTS, 200, N_ITEMS, 5000, 9);

	test_pages(job, &dataset);
	test_further_signal(job, &dataset);
	job_destroy(job);
	return checks_done();
}
