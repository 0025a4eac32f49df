/*
 * Content: counting terms, weighing them, Rocchio profiles, and cold items.
 */
#include <stdio.h>
#include <string.h>

#include "check.h"
#include "core/model/description.h"
#include "core/model/format.h"
#include "support/fixture.h"

#define TOLERANCE 1e-6
#define N_ITEMS 90

/* Ids count from 0, so they are indexes too. */
typedef struct Product
{
	int64_t id;
	const char *text;
	float features[2];
} Product;

typedef struct Shop
{
	const Product *products;
	size_t n_products;
	uint32_t n_features;
	Feedback feedback;
	const FixtureRow *rows;
	size_t n_rows;
} Shop;

static const FixtureRow one_row[] = {{0, 0, 1}};

static Dataset
shop_dataset(Job *job, Shop shop)
{
	DatasetBuilder *builder =
		dataset_begin(job, &(DatasetShape){shop.feedback, ID_INTEGER, ID_INTEGER, true});
	CatalogueBuilder *listing = catalogue_begin(job, NULL, NULL);
	Catalogue *catalogue = NEW(job, Catalogue, 1);
	uint32_t *indexes;
	Dataset dataset;

	for (const FixtureRow *row = shop.rows; row < shop.rows + shop.n_rows; row++)
		dataset_add(builder, &(Id){row->user}, &(Id){row->item}, row->value, 0);
	for (const Product *p = shop.products; p < shop.products + shop.n_products; p++)
	{
		catalogue_add_row(listing, dataset_list_item(builder, &(Id){p->id}));
		catalogue_add_text(listing, (Bytes){p->text, strlen(p->text)});
		catalogue_add_features(listing, p->features, shop.n_features);
	}
	dataset_finish(builder, &dataset, &indexes);
	catalogue_finish(listing, indexes, dataset.items.count, catalogue);
	dataset.catalogue = catalogue;
	return dataset;
}

static Model
shop_model(Job *job, Shop shop, AlgorithmId algorithm, uint32_t dimensions)
{
	Dataset dataset = shop_dataset(job, shop);
	Options options;
	Model model;

	options_init(&options);
	options.dimensions = dimensions;
	options.history = HISTORY_STORED;
	fixture_train(job, &dataset, algorithm, &options, &model);
	return model;
}

static double
product_of(Row a, Row b)
{
	double sum = 0;

	for (uint32_t i = 0; i < a.count; i++)
		for (uint32_t j = 0; j < b.count; j++)
			sum += a.columns[i] == b.columns[j] ? (double) a.values[i] * b.values[j] : 0;
	return sum;
}

static double
cosine_of(const Model *model, uint32_t a, uint32_t b)
{
	return product_of(matrix_row(&model->content.vectors, a),
					  matrix_row(&model->content.vectors, b));
}

static UserHistory
history_of(const Model *model, uint32_t user)
{
	return (UserHistory){log_events(&model->history, user), .stored_user = user};
}

static Profile *
profile_of(Scorer *scorer, uint32_t user)
{
	UserHistory history = history_of(scorer->model, user);

	return profile_create(scorer, model_ranker(scorer->model), &history);
}

static void
check_weights(Job *job)
{
	const Product products[] = {{0, "red red mug"}, {1, "red cup"}, {2, "blue cup"}, {3, ""}};
	Model model = shop_model(job, (Shop){products, 4, 0, 0, one_row, 1}, ALGORITHM_CONTENT, 0);
	double once = 1 + log(5.0 / 2);
	double twice = 1 + log(5.0 / 3);
	double red = (1 + log(2)) * twice;

	CHECK_NEAR(cosine_of(&model, 0, 1), red / hypot(red, once) / sqrt(2), TOLERANCE,
			   "a term weighs (1 + ln count) * idf");
	CHECK(cosine_of(&model, 0, 2) == 0, "items without a term in common have a cosine of 0");
	CHECK(matrix_row(&model.content.vectors, 3).count == 0, "an item without text has no vector");
}

static void
check_features(Job *job)
{
	const Product products[] = {
		{0, "mug", {1000, 0.1F}}, {1, "mug", {3000, 0.1F}}, {2, "mug", {NAN, 0.1F}}};
	Model model = shop_model(job, (Shop){products, 3, 2, 0, one_row, 1}, ALGORITHM_CONTENT, 0);
	char buffer[FEATURE_NAME_SIZE];

	/* The descriptions are (1, -1 / sqrt 2), (1, 1 / sqrt 2) and (1, 0). */
	CHECK_NEAR(cosine_of(&model, 0, 1), 1.0 / 3, TOLERANCE,
			   "features are standardised, and a constant one says nothing");
	CHECK_NEAR(cosine_of(&model, 0, 2), sqrt(2.0 / 3), TOLERANCE,
			   "a missing feature counts as the mean");
	CHECK(strcmp(content_term_name(&model.content, 2, buffer).data, "features[2]") == 0,
		  "a feature is named by its subscript");
}

static bool
same_bytes(Job *job, Model a, Model b)
{
	size_t a_size;
	size_t b_size;
	const char *a_bytes = model_encode(job, &a, LAYOUT_STORED, &a_size);
	const char *b_bytes = model_encode(job, &b, LAYOUT_STORED, &b_size);

	return !job_failed(job) && a_size == b_size && memcmp(a_bytes, b_bytes, a_size) == 0;
}

static void
check_repeated_rows(Job *job)
{
	const Product clean[] = {{0, "red red mug", {1, 2}}, {1, "blue cup", {3, 5}}};
	const Product messy[] = {{1, "cup blue", {3, 5}},
							 {0, "red mug", {1, NAN}},
							 {1, "Blue CUP", {3, 5}},
							 {0, "red red", {0, 2}}};

	CHECK(same_bytes(job, shop_model(job, (Shop){clean, 2, 2, 0, one_row, 1}, ALGORITHM_CONTENT, 0),
					 shop_model(job, (Shop){messy, 4, 2, 0, one_row, 1}, ALGORITHM_CONTENT, 0)),
		  "repeated rows, in any order, give the model of the merged ones");
}

static void
check_rocchio(Job *job, Feedback feedback, float like, float dislike)
{
	const Product products[] = {{0, "tea"}, {1, "gin"}, {2, "tea"}, {3, "gin"}, {4, "jam"}};
	const FixtureRow rows[] = {{0, 0, like}, {0, 1, dislike}, {1, 1, dislike}, {2, 0, like}};
	Model model = shop_model(job, (Shop){products, 5, 0, feedback, rows, 4}, ALGORITHM_CONTENT, 0);
	Scorer scorer = scorer_for(job, &model);
	const Profile *both = profile_of(&scorer, 0);

	/* The profile is (1, -1/2), scaled to length 1. */
	CHECK_NEAR(score_item(&scorer, both, 2), 2 / sqrt(5), TOLERANCE,
			   check_name("a value of %g attracts", like));
	CHECK_NEAR(score_item(&scorer, both, 3), -1 / sqrt(5), TOLERANCE,
			   check_name("a value of %g repels, half as strongly", dislike));
	CHECK_NEAR(score_item(&scorer, profile_of(&scorer, 1), 3), -1, TOLERANCE,
			   check_name("a history of one %g repels too", dislike));
}

/* Items from 80 up are cold. */
static Shop
random_shop(Job *job, Feedback feedback)
{
	static char texts[N_ITEMS][64];
	static Product products[N_ITEMS];

	for (int id = 0; id < N_ITEMS; id++)
	{
		(void) snprintf(texts[id], sizeof(texts[id]), "taste%d colour%d size%d", id % 4, id % 5,
						id % 11);
		products[id] = (Product){id, texts[id], {id % 4 == 0, id % 4 == 1}};
	}
	return (Shop){
		products, N_ITEMS, 2, feedback, fixture_rows(job, feedback, 60, 80, 2400, false, 5), 2400};
}

/* The worst difference between the inverted index, a single score and its reasons. */
static double
disagreement(Job *job, const Model *model)
{
	Scorer scorer = scorer_for(job, model);
	ListPage page = list_page(
		&scorer, &(Request){N_ITEMS, .history = history_of(model, 3), .include_seen = true});
	const Profile *profile = page.profile;
	const Ranked *list = page.items;
	double worst = page.count == N_ITEMS ? 0 : INFINITY;

	for (uint32_t i = 0; i < page.count; i++)
	{
		Explanation explanation = {.job = job};
		Addends addends = {0};
		double sum = 0;

		if (score_item(&scorer, profile, list[i].item) != list[i].score)
			return INFINITY;
		content_scorer.score(&scorer, profile, profile->folded, list[i].item, &addends);
		content_scorer.explain(&scorer, profile, profile->folded, list[i].item, &explanation);
		for (uint32_t r = 0; r < explanation.count; r++)
			sum += explanation.reasons[r].contribution;
		worst = MAX(worst, fabs(sum / profile->content_weight - addends.content));
	}
	return worst;
}

static bool
live_row_matches(Job *job, const Model *model, const Product *product)
{
	CatalogueBuilder *builder = catalogue_begin(job, NULL, &model->content.terms);
	Row trained = matrix_row(&model->content.vectors, product->id);
	Catalogue catalogue;
	Matrix live;

	/* The builder is used twice, and the first item leaves no trace. */
	for (int round = 0; round < 2; round++)
	{
		catalogue_add_row(builder, 0);
		catalogue_add_text(builder, round == 0 ? (Bytes){"size3", 5} : (Bytes){"unheard", 7});
		catalogue_add_text(builder, (Bytes){product->text, strlen(product->text)});
		catalogue_add_features(builder, product->features, 2);
		catalogue_finish(builder, NULL, 1, &catalogue);
	}
	return vectorise_items(job, &model->content, &catalogue, &live) == JOB_OK &&
		   matrix_entries(&live) == trained.count &&
		   fabs(product_of(matrix_row(&live, 0), trained) - 1) < TOLERANCE;
}

static void
check_scoring(Job *job, uint32_t dimensions)
{
	Shop shop = random_shop(job, FEEDBACK_EVENTS);
	Model model = shop_model(job, shop, ALGORITHM_CONTENT, dimensions);

	CHECK_NEAR(disagreement(job, &model), 0, 1e-5,
			   check_name("lists, scores and reasons agree at %u dimensions", dimensions));
	CHECK(live_row_matches(job, &model, &shop.products[7]),
		  check_name("a live row gets its trained vector at %u dimensions", dimensions));
}

static void
check_latent(Job *job)
{
	const Product products[] = {{0, "sofa"},	   {1, "couch"},	  {2, "sofa couch"},
								{3, "sofa couch"}, {4, "kettle tea"}, {5, "kettle tea"}};
	Shop shop = {products, 6, 0, 0, one_row, 1};
	Model reduced = shop_model(job, shop, ALGORITHM_CONTENT, 2);
	Model full = shop_model(job, shop, ALGORITHM_CONTENT, 100);

	CHECK_NEAR(cosine_of(&reduced, 0, 1), 1, 1e-3, "latent analysis joins words that go together");
	CHECK_NEAR(cosine_of(&reduced, 0, 4), 0, 1e-3, "it keeps other topics apart");
	CHECK_NEAR(cosine_of(&full, 0, 2), sqrt(0.5), 1e-3, "at full rank it changes no cosine");
}

/* The share of users whose best cold item is to their taste, and is placed by content. */
static double
cold_hit_rate(Job *job, const Model *model)
{
	const uint32_t cold[] = {80, 81, 82, 83, 84, 85, 86, 87};
	Scorer scorer = scorer_for(job, model);
	double hits = 0;

	for (uint32_t user = 0; user < model->users.count; user++)
	{
		Request request = {1, .history = history_of(model, user), .among = cold,
						   .n_among = LENGTH_OF(cold)};
		Ranked best = list_page(&scorer, &request).items[0];

		hits += best.item % 4 == user % 4 && best.basis == BASIS_CONTENT;
	}
	return hits / model->users.count;
}

static void
check_cold_items(AlgorithmId algorithm, Feedback feedback)
{
	Job *job = job_create(2, NULL, NULL);

	if (algorithm_check(job, algorithm, feedback, true) == JOB_OK)
	{
		Model model = shop_model(job, random_shop(job, feedback), algorithm, 0);

		/* Chance would be right for a quarter. */
		CHECK(!job_failed(job) && cold_hit_rate(job, &model) > 0.6,
			  check_name("%s on feedback %d offers cold items to a user's taste",
						 algorithms[algorithm].name, feedback));
	}
	job_destroy(job);
}

int
main(void)
{
	Job *job = job_create(2, NULL, NULL);

	check_weights(job);
	check_features(job);
	check_repeated_rows(job);
	check_rocchio(job, FEEDBACK_LIKES, 1, 0);
	check_rocchio(job, FEEDBACK_RATINGS, 5, 2);
	check_scoring(job, 0);
	check_scoring(job, 6);
	check_latent(job);
	job_destroy(job);

	for (AlgorithmId algorithm = 0; algorithm < N_ALGORITHMS; algorithm++)
		for (Feedback feedback = 0; feedback < FEEDBACK_KINDS; feedback++)
			check_cold_items(algorithm, feedback);
	return checks_done();
}
