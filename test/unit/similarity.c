/*
 * The co-occurrence engine against a dense computation of each similarity.
 */
#include "check.h"
#include "core/base/dispatch.h"
#include "core/similarity/item_weights.h"
#include "support/weights.h"

static const char *const names[] = {"cosine", "adjusted_cosine", "pearson", "jaccard", "lift",
									"bm25",	  "random_walk"};

/* A matrix with every user and item in use, and 0 for what is absent. */
typedef struct Dense
{
	uint32_t n_users;
	uint32_t n_items;
	double *values; /* by item, then user */
	double *user_counts;
	double *user_sums;
	double *item_counts;
	double mean_count;
} Dense;

static Dense
densify(Job *job, const Matrix *matrix)
{
	Dense dense = {matrix->n_rows,
				   matrix->n_columns,
				   NEW_ZERO_ROWS(job, double, matrix->n_rows, matrix->n_columns),
				   NEW_ZERO(job, double, matrix->n_rows),
				   NEW_ZERO(job, double, matrix->n_rows),
				   NEW_ZERO(job, double, matrix->n_columns),
				   (double) matrix_entries(matrix) / matrix->n_columns};

	for (uint32_t user = 0; user < matrix->n_rows; user++)
	{
		Row row = matrix_row(matrix, user);

		for (uint32_t i = 0; i < row.count; i++)
		{
			dense.values[(size_t) row.columns[i] * dense.n_users + user] = row.values[i];
			dense.user_counts[user]++;
			dense.user_sums[user] += row.values[i];
			dense.item_counts[row.columns[i]]++;
		}
	}
	return dense;
}

static double
cell(const Dense *dense, uint32_t user, uint32_t item)
{
	return dense->values[(size_t) item * dense->n_users + user];
}

static double
correlation(const Dense *dense, const SimilaritySettings *settings, uint32_t a, uint32_t b)
{
	double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;

	for (uint32_t user = 0; user < dense->n_users; user++)
	{
		double left = cell(dense, user, a);
		double right = cell(dense, user, b);
		double mean = dense->user_sums[user] /
					  (settings->on_ratings ? dense->user_counts[user] : dense->n_items);

		if (settings->on_ratings && (left == 0 || right == 0))
			continue;
		if (settings->similarity == SIMILARITY_ADJUSTED_COSINE)
		{
			left -= mean;
			right -= mean;
		}
		n++;
		x += left;
		y += right;
		xx += left * left;
		xy += left * right;
		yy += right * right;
	}
	if (settings->similarity == SIMILARITY_PEARSON)
	{
		xy = n * xy - x * y;
		xx = n * xx - x * x;
		yy = n * yy - y * y;
	}
	return xx * yy > 0 ? xy / sqrt(xx * yy) : 0;
}

static double
bm25_weight(const Dense *dense, uint32_t user, uint32_t item, double value)
{
	double count = dense->user_counts[user];
	double length = 0.25 + 0.75 * dense->item_counts[item] / dense->mean_count;

	return log(1 + (dense->n_items - count + 0.5) / (count + 0.5)) * value * 2.2 /
		   (value + 1.2 * length);
}

static double
plain_similarity(const Dense *dense, const SimilaritySettings *settings, uint32_t a, uint32_t b,
				 uint32_t *support)
{
	double n_a = dense->item_counts[a], n_b = dense->item_counts[b];
	double n = 0, walk = 0, bm25 = 0;

	for (uint32_t user = 0; user < dense->n_users; user++)
	{
		double x = settings->on_ratings ? 1 : cell(dense, user, a);
		double y = settings->on_ratings ? 1 : cell(dense, user, b);

		if (cell(dense, user, a) == 0 || cell(dense, user, b) == 0)
			continue;
		n++;
		walk += x * y / dense->user_counts[user];
		if (settings->similarity == SIMILARITY_BM25)
			bm25 += bm25_weight(dense, user, a, x) * bm25_weight(dense, user, b, y);
	}
	*support = n;
	if (a == b || n < settings->min_support)
		return 0;
	switch (settings->similarity)
	{
		case SIMILARITY_JACCARD:
			return n / (n_a + n_b - n);
		case SIMILARITY_LIFT:
			return n * dense->n_users / (n_a * n_b);
		case SIMILARITY_BM25:
			return bm25;
		case SIMILARITY_RANDOM_WALK:
			return walk / pow(n_a, settings->source_exponent) / pow(n_b, settings->target_exponent);
		default:
			return correlation(dense, settings, a, b);
	}
}

/* Checks every step'th row. */
static bool
matches_dense(Job *job, const Dense *dense, const SimilaritySettings *settings,
			  const ItemWeights *found, uint32_t step)
{
	double *expected = NEW(job, double, dense->n_items);
	bool matches = !job_failed(job) && matrix_entries(&found->weights) > 0;

	for (uint32_t a = 0; matches && a < dense->n_items; a += step)
	{
		Row row = matrix_row(&found->weights, a);

		for (uint32_t b = 0; b < dense->n_items; b++)
		{
			uint32_t support;
			double similarity = plain_similarity(dense, settings, a, b, &support);
			int64_t at = row_find(row, b);

			expected[b] =
				similarity > 0 ? similarity * support / (support + settings->shrinkage) : 0;
			matches &= at < 0 || found->supports[found->weights.starts[a] + at] == support;
		}
		matches &= row_holds_largest(row, expected, settings->neighbours, dense->n_items, 2e-5);
	}
	return matches;
}

static void
test_every_similarity(Job *job, const char *data, bool on_ratings, bool unary)
{
	Matrix matrix = weights_sample(job, 60, 70, 900, unary);
	Dense dense = densify(job, &matrix);

	for (Similarity similarity = 0; similarity < LENGTH_OF(names); similarity++)
	{
		SimilaritySettings settings[2] = {similarity_defaults(similarity, on_ratings),
										  similarity_defaults(similarity, on_ratings)};
		bool matches = true;

		settings[0].shrinkage = 0;
		settings[1].neighbours = 5;
		settings[1].min_support = 2;
		settings[1].shrinkage = 3;
		if (similarity == SIMILARITY_RANDOM_WALK)
			settings[1].source_exponent = 0.8F;
		for (InstructionSet set = INSTRUCTIONS_PORTABLE; set <= INSTRUCTIONS_AVX512; set++)
		{
			instructions_limit(set);
			for (int i = 0; i < 2; i++)
			{
				ItemWeights found;

				find_similar_items(job, &matrix, &settings[i], &found);
				matches &= matches_dense(job, &dense, &settings[i], &found, 1);
			}
		}
		CHECK(matches, check_name("%s on %s equals the dense formula with every kernel",
								  names[similarity], data));
	}
}

/* Enough items for lines of bits, lists beyond them, and sparse rows. */
static void
test_large_catalogue(Job *job, uint32_t n_users, uint32_t n_items, size_t count, uint32_t step)
{
	Matrix matrix = weights_sample(job, n_users, n_items, count, true);
	Dense dense = densify(job, &matrix);
	SimilaritySettings settings = similarity_defaults(SIMILARITY_COSINE, false);
	Job *serial = job_create(1, NULL, NULL);
	ItemWeights first;

	settings.neighbours = 20;
	instructions_limit(INSTRUCTIONS_AVX512);
	find_similar_items(serial, &matrix, &settings, &first);
	CHECK(matches_dense(job, &dense, &settings, &first, step),
		  check_name("the cosines of %u users among many items are exact", n_users));
	for (InstructionSet set = INSTRUCTIONS_PORTABLE; set <= INSTRUCTIONS_AVX512; set++)
	{
		ItemWeights again;

		instructions_limit(set);
		find_similar_items(job, &matrix, &settings, &again);
		CHECK(weights_equal(&first, &again),
			  check_name("threads and kernel set %d give those %u users the same bytes", set,
						 n_users));
	}
	job_destroy(serial);
}

/* User u has the items u and u + 1, so that only next-door items are alike. */
static void
test_wide_ids(Job *job)
{
	const uint32_t n_items = 70000;
	SimilaritySettings settings = similarity_defaults(SIMILARITY_JACCARD, false);
	ItemWeights found;
	Matrix chain;
	bool matches = true;

	matrix_create(job, n_items - 1, n_items, 2 * (n_items - 1), &chain);
	for (uint32_t entry = 0; entry < 2 * (n_items - 1); entry++)
	{
		chain.starts[entry / 2 + 1] = entry + 1;
		chain.columns[entry] = (entry + 1) / 2;
		chain.values[entry] = 1;
	}
	find_similar_items(job, &chain, &settings, &found);
	for (uint32_t item = 2; item < n_items - 2; item++)
	{
		Row row = matrix_row(&found.weights, item);

		matches &= row.count == 2 && row.columns[0] == item - 1 && row.columns[1] == item + 1 &&
				   row.values[0] == 1.0F / 3 && row.values[1] == 1.0F / 3;
	}
	CHECK(matches, "more than 65,536 items keep their numbers");
}

static void
test_ties(Job *job)
{
	const uint32_t n_items = 3000;
	SimilaritySettings settings = similarity_defaults(SIMILARITY_COSINE, false);
	ItemWeights found;
	Matrix basket;
	Row last;

	matrix_create(job, 1, n_items, n_items, &basket);
	basket.starts[1] = n_items;
	for (uint32_t item = 0; item < n_items; item++)
	{
		basket.columns[item] = item;
		basket.values[item] = 1;
	}
	find_similar_items(job, &basket, &settings, &found);
	last = matrix_row(&found.weights, n_items - 1);
	CHECK(last.count == 100 && last.columns[99] == 99 &&
			  matrix_row(&found.weights, 0).columns[99] == 100,
		  "among equal similarities the first items are kept");
}

static void
test_blend(Job *job)
{
	Matrix matrix = weights_sample(job, 60, 70, 900, false);
	SimilaritySettings settings[] = {similarity_defaults(SIMILARITY_COSINE, false),
									 similarity_defaults(SIMILARITY_JACCARD, false)};
	const float factors[] = {1, -2};
	ItemWeights parts[2];
	ItemWeights sum;
	bool matches = true;

	settings[0].neighbours = settings[1].neighbours = 15;
	for (int part = 0; part < 2; part++)
		find_similar_items(job, &matrix, &settings[part], &parts[part]);
	item_weights_sum(job, parts, factors, 2, 10, &sum);
	for (uint32_t item = 0; item < matrix.n_columns; item++)
	{
		double expected[70] = {0};

		for (int part = 0; part < 2; part++)
		{
			Row row = matrix_row(&parts[part].weights, item);

			for (uint32_t i = 0; i < row.count; i++)
				expected[row.columns[i]] += factors[part] * row.values[i];
		}
		matches &= row_holds_largest(matrix_row(&sum.weights, item), expected, 10, 70, 1e-6);
	}
	CHECK(matches && sum.supports[0] > 0, "a blend keeps the largest sums, and their supports");
}

static void
test_memory(Job *job)
{
	Matrix matrix = weights_sample(job, 60, 70, 900, false);
	SimilaritySettings settings = similarity_defaults(SIMILARITY_BM25, false);
	Budget budget = {.limit = 1 << 30};
	Job *metered = job_create(2, &budget, NULL);
	size_t before = budget.used;
	ItemWeights found;

	find_similar_items(metered, &matrix, &settings, &found);
	item_weights_free(metered, &found);
	CHECK(budget.used == before, "nothing but the result stays allocated");
	job_destroy(metered);
}

int
main(void)
{
	Job *job = job_create(4, NULL, NULL);

	test_every_similarity(job, "unary events", false, true);
	test_every_similarity(job, "weighted events", false, false);
	test_every_similarity(job, "ratings", true, false);
	test_large_catalogue(job, 300, 3000, 12000, 61);
	test_large_catalogue(job, 2000, 6000, 5000, 499);
	test_wide_ids(job);
	test_ties(job);
	test_blend(job);
	test_memory(job);
	job_destroy(job);
	return checks_done();
}
