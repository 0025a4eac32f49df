/*
 * Embeddings: their kernel, their rounding, and the search through their cells.
 */
#include "check.h"
#include "core/base/random.h"
#include "core/score/resemblance.h"
#include "support/fixture.h"

#define WIDTH 192
#define N_ROWS 23

#define N_CLUSTERS 300
#define CLUSTER_SIZE 20
#define N_CLUSTERED (N_CLUSTERS * CLUSTER_SIZE)

/* The first two rows, and half of the query, are at the ends of their ranges. */
static void
check_kernel(InstructionSet set)
{
	alignas(CODES_ALIGNMENT) int8_t table[N_ROWS][WIDTH];
	alignas(CODES_ALIGNMENT) int8_t query[WIDTH];
	uint32_t rows[N_ROWS];
	int32_t products[N_ROWS];
	bool exact = true;

	for (uint32_t i = 0; i < WIDTH; i++)
	{
		query[i] =
			(int8_t) (EMBEDDING_CODE_LIMIT * (i < WIDTH / 2 ? 1 : 2 * random_unit(0, i) - 1));
		table[0][i] = INT8_MIN;
		table[1][i] = INT8_MAX;
		for (uint32_t row = 2; row < N_ROWS; row++)
			table[row][i] = (int8_t) random_bits(row, i);
	}
	for (uint32_t k = 0; k < N_ROWS; k++)
		rows[k] = k * 5 % N_ROWS;

	instructions_limit(set);
	code_kernels()->dot_rows(query, table[0], WIDTH, rows, N_ROWS, products);
	for (uint32_t k = 0; k < N_ROWS; k++)
	{
		int32_t expected = 0;

		for (uint32_t i = 0; i < WIDTH; i++)
			expected += query[i] * table[rows[k]][i];
		exact &= products[k] == expected;
	}
	CHECK(exact, check_name("instruction set %d gives exact products", set));
}

/* User k / 2 has item k / 2 and the next, so that no item is cold. */
static Model
train_on(Job *job, uint32_t n_items, Describer describe)
{
	FixtureRow *rows = NEW(job, FixtureRow, 2 * n_items);
	Dataset dataset;
	Options options;
	Model model;

	for (uint32_t k = 0; k < 2 * n_items; k++)
		rows[k] = (FixtureRow){k / 2, (k + 1) / 2 % n_items, 1};
	dataset = fixture_dataset(job, FEEDBACK_EVENTS, rows, 2UL * n_items);
	fixture_catalogue(job, &dataset, describe);
	options_init(&options);
	fixture_train(job, &dataset, ALGORITHM_CONTENT, &options, &model);
	return model;
}

/* Items 0 to 99 lie on a cone, at steps of 3.6 degrees and at any length.  Item 100 has none. */
static void
describe_on_cone(CatalogueBuilder *builder, int64_t id)
{
	double angle = (double) id * M_PI / 50;
	double length = pow(10, (double) (id % 7 - 3));

	if (id < 100)
		catalogue_add_embedding(
			builder, (double[]){length * cos(angle), length * sin(angle), length * 3}, 3);
}

static void
check_centring(Job *job)
{
	Model model = train_on(job, 101, describe_on_cone);
	Scorer scorer = scorer_for(job, &model);
	double worst = 0;

	for (uint32_t item = 1; item < 100; item++)
		worst = fmax(worst, fabs(item_similarity(&scorer, 0, item) - cos(item * M_PI / 50)));
	CHECK_NEAR(worst, 0, 0.02, "the direction that all share is taken out of their cosines");
	CHECK(item_similarity(&scorer, 0, 100) == 0 && item_similarity(&scorer, 100, 0) == 0,
		  "an item without an embedding is like none");
}

static void
describe_in_cluster(CatalogueBuilder *builder, int64_t id)
{
	double numbers[48];

	for (uint64_t i = 0; i < LENGTH_OF(numbers); i++)
		numbers[i] = random_centred(~(uint64_t) (id % N_CLUSTERS), i) +
					 0.5 * random_centred((uint64_t) id, i);
	catalogue_add_embedding(builder, numbers, LENGTH_OF(numbers));
}

static void
check_search(Job *job)
{
	Model model = train_on(job, N_CLUSTERED, describe_in_cluster);
	Scorer scorer = scorer_for(job, &model);
	uint32_t found = 0;
	bool scored = true;

	for (uint32_t item = 0; item < N_CLUSTERS; item++)
	{
		ListPage page = list_page(&scorer, &(Request){CLUSTER_SIZE - 1, .like = &item});

		for (uint32_t k = 0; k < page.count; k++)
		{
			found += page.items[k].item % N_CLUSTERS == item;
			scored &= page.items[k].score == item_similarity(&scorer, item, page.items[k].item);
		}
		page_free(&scorer, &page);
	}
	CHECK(model.content.embeddings.n_cells == 77, "6,000 items fall into their root of cells");
	CHECK_NEAR(found / (double) (N_CLUSTERED - N_CLUSTERS), 1, 0.01,
			   "a search finds the item's cluster");
	CHECK(scored, "and gives each item its true score");
}

int
main(void)
{
	Job *job = job_create(2, NULL, NULL);

	for (InstructionSet set = INSTRUCTIONS_PORTABLE; set <= INSTRUCTIONS_AVX512; set++)
		check_kernel(set);
	check_centring(job);
	check_search(job);
	job_destroy(job);
	return checks_done();
}
