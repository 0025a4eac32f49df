/*
 * What a model learns from kinds of event: their worth, their conversions, and the walks.
 */
#include <string.h>

#include "check.h"
#include "core/base/random.h"
#include "core/score/conversions.h"
#include "core/score/features.h"
#include "core/similarity/walks.h"
#include "core/train/sample.h"
#include "core/train/worth.h"
#include "support/promises.h"

#define TASTES 6

/* In the order of their names, which is that of their numbers. */
typedef enum Kind
{
	BUY,
	CART,
	REFUND,
	SHOWN,
	VIEW,
	N_KINDS
} Kind;

typedef struct KindRow
{
	int64_t user;
	int64_t item;
	Kind kind;
	double day;
} KindRow;

typedef struct Shop
{
	uint32_t n_users;
	uint32_t n_items;
	bool has_times;
	bool furthest_only; /* a purchase replaces its cart */
} Shop;

static Dataset
dataset_of(Job *job, const KindRow *rows, size_t count, bool has_times, uint32_t targets)
{
	static const char *const names[N_KINDS] = {"buy", "cart", "refund", "shown", "view"};
	DatasetShape shape = {FEEDBACK_EVENTS, ID_INTEGER, ID_INTEGER, true, has_times, true};
	DatasetBuilder *builder = dataset_begin(job, &shape);
	Dataset dataset = {0};

	for (Kind kind = 0; kind < N_KINDS && !job_failed(job); kind++)
		dataset_name_kind(builder, &(Id){.key = {names[kind], (uint32_t) strlen(names[kind])}});
	for (const KindRow *row = rows; row < rows + count && !job_failed(job); row++)
		dataset_add_of_kind(builder, &(Id){.number = row->user}, &(Id){.number = row->item},
							row->kind == REFUND ? -1 : 1,
							(int64_t) (row->day * MICROSECONDS_PER_DAY), row->kind);
	if (!job_failed(job) && dataset_finish(builder, &dataset, NULL) == JOB_OK && targets != 0)
		kinds_aim(job, &dataset.kinds, targets, &dataset.log);
	return dataset;
}

/*
 * Carts and purchases are always to the user's taste, and half of the views.  What is shown
 * favours popular items, ignores the user, and outnumbers the rest.
 */
static Dataset
shop_dataset(Job *job, Shop shop, uint32_t targets)
{
	static const Kind kinds[] = {BUY,	BUY,   BUY,	  CART,	 CART,	VIEW,  VIEW,
								 VIEW,	VIEW,  SHOWN, SHOWN, SHOWN, SHOWN, SHOWN,
								 SHOWN, SHOWN, SHOWN, SHOWN, SHOWN, SHOWN};
	KindRow *rows = NEW(job, KindRow, 2 * LENGTH_OF(kinds) * shop.n_users);
	size_t count = 0;
	Dataset dataset;

	for (size_t k = 0; rows != NULL && k < LENGTH_OF(kinds) * shop.n_users; k++)
	{
		KindRow row = {(int64_t) (k / LENGTH_OF(kinds)), 0, kinds[k % LENGTH_OF(kinds)],
					   100 * random_unit(1, k)};

		row.item = (int64_t) (shop.n_items * random_unit(2, k) * sqrtf(random_unit(3, k)));
		if (row.kind < SHOWN || (row.kind == VIEW && k % 2 == 0))
			row.item += row.user % TASTES - row.item % TASTES;
		rows[count++] = row;
		if (row.kind == BUY && k % 2 == 0 && !shop.furthest_only)
			rows[count++] = (KindRow){row.user, row.item, CART, row.day - 0.5};
	}
	dataset = dataset_of(job, rows, count, shop.has_times, targets);
	weigh_kinds(job, &dataset);
	return dataset;
}

static void
check_worth(Job *job)
{
	for (int furthest_only = 0; furthest_only <= 1; furthest_only++)
	{
		Dataset dataset = shop_dataset(job, (Shop){1500, 600, false, furthest_only}, 1 << BUY);
		const float *scales = dataset.kinds.scales;
		const char *label = furthest_only ? "the furthest stage alone" : "every stage";

		CHECK(scales[BUY] == 1 && scales[REFUND] == 1,
			  check_name("%s: the target has scale 1, and so has what takes it back", label));
		CHECK(scales[CART] > 0.6, check_name("%s: a cart is worth about a purchase", label));
		CHECK_NEAR(sqrtf(scales[VIEW]), 0.5, 0.12,
				   check_name("%s: a kind that is half noise is worth half", label));
		CHECK(dataset.kinds.commonest == VIEW && scales[SHOWN] == 0,
			  check_name("%s: noise is worth nothing, and is not a visit's kind", label));
	}
}

static void
check_worth_without_target(Job *job)
{
	Dataset dataset = shop_dataset(job, (Shop){1500, 600}, 0);

	CHECK(dataset.kinds.scales[SHOWN] > 0 && dataset.kinds.scales[SHOWN] < 0.02,
		  "without a target, noise counts for little but still counts");
	CHECK(dataset.kinds.scales[VIEW] < dataset.kinds.scales[BUY],
		  "and a view for less than a purchase");
}

static void
check_by_hand(Job *job)
{
	static const KindRow rows[] = {
		{0, 0, CART, 1}, {0, 0, BUY, 2},  {0, 1, CART, 1}, {0, 2, BUY, 9},	{0, 2, CART, 10},
		{1, 0, CART, 1}, {1, 0, CART, 2}, {1, 0, BUY, 6},  {1, 1, CART, 3}, {1, 3, VIEW, 3},
		{2, 0, BUY, 4},	 {2, 3, CART, 4}, {2, 3, VIEW, 4}, {3, 4, CART, 4},
	};
	Dataset dataset = dataset_of(job, rows, LENGTH_OF(rows), true, 1 << BUY);
	Model model = {0};
	Scorer scorer = scorer_for(job, &model);
	Request request = {.count = 3};
	ListPage page;
	Pair pair;
	double rate = (2 + 0.2) / (6 + 2);
	double odds = rate / sqrt(1 + 9 / 2.0);

	weigh_kinds(job, &dataset);
	model = fixture_model(job, &dataset, ALGORITHM_ITEM_KNN);
	CHECK(dataset.kinds.scales[CART] == 0.25F, "without evidence, a kind is worth half a target");
	CHECK_NEAR(model.conversions.rates[CART], rate, 1e-6,
			   "two of six carts convert: one that follows its purchase leads nothing");
	CHECK_NEAR(model.conversions.delays[CART], 2, 1e-5, "the usual delay of 1 and 4 days is 2");
	CHECK(model.popularity[0] > 0 && model.popularity[1] == 0 && model.item_users[1] == 2,
		  "only targets make an item popular, but every kind makes a user");

	request.history = (UserHistory){log_events(&dataset.log, 0), .stored_user = NO_INDEX};
	page = list_page(&scorer, &request);
	pair = profile_pair(&model, page.profile, 1);
	CHECK_NEAR(pending_chance(&model, page.profile, &pair), odds / (1 + odds), 1e-6,
			   "a cart's chance falls with its age");
	CHECK(page.items[0].item == 1, "and it leads the list");
	pair = profile_pair(&model, page.profile, 0);
	CHECK(pending_chance(&model, page.profile, &pair) == 0, "a cart that was bought has none");

	fixture_add_second_stage(job, &dataset, &model);
	CHECK_NEAR(model.conversions.traits[KIND_TRAIT_CONVERSION], (2 + 1) / (2 * 2 / 6.0 + 1), 1e-6,
			   "an item's conversions are set against those that are expected");
	CHECK(model.conversions.traits[4 * N_KIND_TRAITS + KIND_TRAIT_LED] == 0 &&
			  model.conversions.traits[2 * N_KIND_TRAITS + KIND_TRAIT_HITS] == 0 &&
			  matrix_row(&model.conversions.walks[WALK_FROM_TARGETS], 2).count == 0,
		  "nothing is told of a cold item's user");

	model = fixture_model(job, &dataset, ALGORITHM_POPULAR);
	CHECK(model.ranker.repeat_weight == 0, "popular does not lift a cart");
}

static void
check_steps(Job *job)
{
	static const KindRow rows[] = {{0, 0, VIEW, 1}, {0, 1, VIEW, 2}, {0, 1, BUY, 2}};
	Dataset dataset = dataset_of(job, rows, LENGTH_OF(rows), true, 1 << BUY);
	Events events;
	Trail trail;
	Model model;

	weigh_kinds(job, &dataset);
	model = fixture_model(job, &dataset, ALGORITHM_ITEM_KNN);
	events = log_events(&dataset.log, 0);
	trail = trail_in(job_alloc(job, events.count, TRAIL_ROOM), &model, &events, INT64_MAX);
	CHECK(trail.count == 2 && trail.steps[0].share == 1 && trail.steps[1].share == 0.5F,
		  "a step has the worth of its best kind");
}

static float
pair_value(const void *argument, uint32_t user, const Events *events, const Pair *pair)
{
	return pair->value;
}

static double
entry(const Matrix *matrix, uint32_t row, uint32_t column)
{
	int64_t at = row_find(matrix_row(matrix, row), column);

	return at >= 0 ? matrix_row(matrix, row).values[at] : 0;
}

static void
check_walks(Job *job)
{
	Dataset dataset = fixture_random(job, FEEDBACK_EVENTS, 40, 25, 400, 1);
	Matrix from;
	Matrix to;
	Matrix walks;
	uint32_t *sources;
	uint32_t *ends;
	double worst = 0;
	bool thinned = true;

	sample_pairs(job, &dataset.log, &(Sampling){pair_value, NULL, 1e9, UINT32_MAX}, &from);
	sample_pairs(job, &dataset.log, &(Sampling){pair_value, NULL, 1e9, 3}, &to);
	for (uint32_t user = 0; user < from.n_rows; user++)
		thinned &= matrix_row(&to, user).count == MIN(matrix_row(&from, user).count, 3);
	CHECK(thinned, "a long row is thinned to exactly the limit");

	sources = matrix_column_counts(job, &from);
	ends = matrix_column_counts(job, &to);
	find_walks(job, &from, &to, 25, &walks);
	for (uint32_t i = 0; i < walks.n_rows; i++)
		for (uint32_t j = 0; j < walks.n_rows; j++)
		{
			double sum = 0;

			for (uint32_t user = 0; user < from.n_rows && i != j && ends[j] > 0; user++)
				sum += entry(&from, user, i) * entry(&to, user, j) /
					   sqrt(matrix_row(&from, user).count * matrix_row(&to, user).count) /
					   (pow(sources[i], 0.7) * pow(ends[j], 0.3));
			worst = MAX(worst, fabs(entry(&walks, i, j) - sum));
		}
	CHECK_NEAR(worst, 0, 1e-4, "walks equal their definition");
}

/* The bits of a variant. */
#define WITH_TIMES 1
#define WITH_NETWORK 2
#define FOR_NEXT 4
#define UNAIMED 8
#define SMALL 16

static void
make_shop(Job *job, int variant, Dataset *dataset, Model *model)
{
	Options options;

	options_init(&options);
	options.ease_weight = 0;
	options.knn_weight = options.als_weight = 1;
	options.factors = options.iterations = 4;
	options.validate = false;
	if (variant & FOR_NEXT)
		options.horizon = HORIZON_NEXT;
	*dataset = shop_dataset(job, (Shop){variant & SMALL ? 20 : 150, 90, variant & WITH_TIMES},
							variant & UNAIMED ? 0 : 1 << BUY);
	if (!job_failed(job) &&
		fixture_train(job, dataset, ALGORITHM_AUTO, &options, model) == JOB_OK &&
		(variant & WITH_NETWORK))
		fixture_add_second_stage(job, dataset, model);
}

int
main(void)
{
	Job *job = job_create(2, NULL, NULL);

	check_worth(job);
	check_worth_without_target(job);
	check_by_hand(job);
	check_steps(job);
	check_walks(job);
	check_promises(make_shop, 0, "without times");
	check_promises(make_shop, WITH_TIMES | FOR_NEXT, "for the next item");
	check_promises(make_shop, WITH_NETWORK, "with a second stage");
	check_promises(make_shop, WITH_TIMES | WITH_NETWORK, "with that and times");
	check_promises(make_shop, WITH_TIMES | WITH_NETWORK | UNAIMED, "without a target");
	check_shortages(make_shop, WITH_TIMES | WITH_NETWORK | SMALL, "kinds");
	CHECK(!job_failed(job), "nothing failed");
	job_destroy(job);
	return checks_done();
}
