/*
 * Kinds of event in logs, splits, questions and stored bytes, against hand calculation.
 */
#include <string.h>

#include "check.h"
#include "core/eval/fold.h"
#include "core/model/format.h"
#include "support/fixture.h"

/* In the order of their names. */
enum
{
	BUY,
	CART,
	VIEW
};

static const char *const names[] = {"buy", "cart", "view"};

typedef struct KindRow
{
	int64_t user;
	int64_t item;
	int kind;
	float weight;
	int64_t day;
} KindRow;

/* Lists aim at buying. */
static Dataset
make_dataset(Job *job, const KindRow *rows, size_t count, bool has_times)
{
	DatasetShape shape = {.has_values = true, .has_times = has_times, .has_kinds = true};
	DatasetBuilder *builder = dataset_begin(job, &shape);
	Dataset dataset;

	for (const KindRow *row = rows; row < rows + count; row++)
	{
		Id name = {.key = {names[row->kind], strlen(names[row->kind])}};

		dataset_add_of_kind(builder, &(Id){row->user}, &(Id){row->item}, row->weight,
							row->day * (int64_t) MICROSECONDS_PER_DAY,
							dataset_name_kind(builder, &name));
	}
	dataset_finish_history(builder, &dataset);
	kinds_aim(job, &dataset.kinds, 1 << BUY, &dataset.log);
	return dataset;
}

/* A letter for each event of a user, such as "vcb". */
static bool
has_kinds(const Log *log, uint32_t user, const char *letters)
{
	Events events = log_events(log, user);
	bool same = events.count == strlen(letters);

	for (uint32_t k = 0; same && k < events.count; k++)
		same = names[event_kind(&events, k)][0] == letters[k];
	return same;
}

static void
test_pairs(Job *job)
{
	static const KindRow rows[] = {
		{1, 1, VIEW, 1}, {1, 1, BUY, 1},   {1, 1, VIEW, 2}, /* bought */
		{1, 2, VIEW, 1}, {1, 2, BUY, 0},					/* seen in passing */
		{1, 3, CART, 1}, {1, 3, CART, -1},					/* taken out again */
		{1, 4, VIEW, 1}, {1, 4, BUY, 1},   {1, 4, BUY, -1}, /* sent back */
	};
	Dataset dataset = make_dataset(job, rows, LENGTH_OF(rows), false);
	Events events = log_events(&dataset.log, 0);
	Pair pairs[3] = {0};
	Matrix values;

	CHECK(has_kinds(&dataset.log, 0, "bvvcbv") && event_value(&events, 1) == 3,
		  "without times, a pair has one event of each kind");
	CHECK(dataset.kinds.commonest == BUY, "of two kinds as common, the first counts");
	for (int k = 0; k < 3; k++)
	{
		pairs[k].end = k > 0 ? pairs[k - 1].end : 0;
		events_next_had(FEEDBACK_EVENTS, &events, &pairs[k]);
	}
	CHECK(pairs[0].value == 4 && !pairs[0].aside && pair_is_hit(&events, &pairs[0]),
		  "all kinds add up, and a purchase is a hit");
	CHECK(pairs[1].aside && !pair_is_hit(&events, &pairs[1]), "a purchase of 0 never happened");
	CHECK(pairs[2].item == 3, "an emptied cart leaves nothing");
	CHECK(!pairs[2].aside && !pair_is_hit(&events, &pairs[2]), "a return was had, but is no hit");
	CHECK(log_count_hits(job, &dataset.log) == 1, "so there is one hit");
	log_to_values(job, &dataset.log, &values);
	CHECK(matrix_entries(&values) == 3 && values.values[0] == 4, "a matrix has each pair once");
}

static void
test_splits(Job *job)
{
	static const KindRow rows[] = {
		{1, 1, VIEW, 1, 1}, {1, 1, BUY, 1, 2},	{1, 2, VIEW, 1, 3}, {1, 2, CART, 1, 4},
		{1, 2, BUY, 1, 5},	{1, 2, VIEW, 1, 6}, {1, 3, VIEW, 1, 7},
	};
	static const struct
	{
		SplitKind kind;
		bool has_times;
		const char *training;
		const char *test;
		const char *name;
	} cases[] = {
		{SPLIT_RANDOM, true, "vvcv", "bbv", "a pair leaves what led to its purchase"},
		{SPLIT_RANDOM, false, "vcvv", "bb", "and without times all but the purchase"},
		{SPLIT_LEAVE_ONE_OUT, true, "vbvcv", "bv", "leave-one-out takes the latest purchase"},
		{SPLIT_LAST_MOMENTS, true, "vbvc", "bvv", "the last moment is that of a purchase"},
	};

	for (size_t i = 0; i < LENGTH_OF(cases); i++)
	{
		Dataset dataset = make_dataset(job, rows, LENGTH_OF(rows), cases[i].has_times);
		Split split = {cases[i].kind, 1, .sampled = 1, .tested = 1, .moments = 1};
		Log training;
		Log test;

		split_log(job, &dataset.log, &split, &training, &test);
		CHECK(has_kinds(&training, 0, cases[i].training) && has_kinds(&test, 0, cases[i].test),
			  cases[i].name);
	}
}

/* Each of 300 users puts 8 items in the cart, and buys every other one. */
static Dataset
make_shop(Job *job)
{
	KindRow *rows = NEW(job, KindRow, 300 * 12UL);
	size_t count = 0;

	for (int user = 0; user < 300; user++)
		for (int k = 0; k < 12; k++)
			rows[count++] =
				(KindRow){user, (user + (k < 8 ? k : 2 * (k - 8))) % 40, k < 8 ? CART : BUY, 1};
	return make_dataset(job, rows, count, false);
}

static void
test_newcomers(Job *job)
{
	Dataset dataset = make_shop(job);
	Fold fold = {{SPLIT_RANDOM, 0.99, .sampled = 1, .tested = 1}};
	uint32_t by_purchases[3] = {0};
	bool fair = true;
	Answers answers;

	fold_fill(job, &dataset, &fold);
	fold_shorten(job, &fold, &(Shortening){(uint32_t[]){2}, 1}, 1000, &answers);
	for (uint32_t k = 0; k < answers.count; k++)
	{
		Events events = log_events(&answers.history, answers.users[k]);
		uint32_t purchases = 0;

		for (uint32_t e = 0; e < events.count; e++)
		{
			purchases += event_is_target(&events, e);
			fair &= !event_is_target(&events, e) || !answers_contain(&answers, k, events.items[e]);
		}
		fair &= events.count <= 2;
		by_purchases[MIN(purchases, 2)]++;
	}
	CHECK(fair, "a newcomer has a short history, and has not bought what they want");
	CHECK(by_purchases[0] > 60 && by_purchases[1] > 60 && by_purchases[2] > 60,
		  "about a third each have bought none of it, half and all");
}

static Status
round_trip(const Model *model, Model *copy, Job *job)
{
	size_t size;
	const char *bytes = model_encode(job, model, LAYOUT_STORED, &size);

	return bytes != NULL ? model_decode(job, bytes, size, LAYOUT_STORED, copy) : job->status;
}

static bool
is_refused(const Model *model)
{
	Job *job = job_create(1, NULL, NULL);
	Model copy;
	Status status = round_trip(model, &copy, job);

	job_destroy(job);
	return status == JOB_CORRUPT;
}

static void
test_storage(Job *job)
{
	Dataset dataset = make_shop(job);
	Options options;
	Model model;
	Model copy = {0};

	options_init(&options);
	options.history = HISTORY_STORED;
	fixture_train(job, &dataset, ALGORITHM_ITEM_KNN, &options, &model);
	CHECK(round_trip(&model, &copy, job) == JOB_OK && copy.kinds.targets == 1 << BUY &&
			  memcmp(copy.history.kinds, dataset.log.kinds, log_size(&dataset.log)) == 0,
		  "a stored history keeps its kinds");

	copy = model;
	copy.kinds.targets = 1 << CART;
	CHECK(is_refused(&copy), "targets that the history does not have are refused");
	copy = model;
	copy.kinds.commonest = 2;
	CHECK(is_refused(&copy), "so is a commonest kind that does not exist");
	model.history.kinds[0] = 0x7f;
	CHECK(is_refused(&model), "and an event of such a kind");
}

int
main(void)
{
	Job *job = job_create(2, NULL, NULL);

	test_pairs(job);
	test_splits(job);
	test_newcomers(job);
	test_storage(job);
	job_destroy(job);
	return checks_done();
}
