/*
 * Fuzzes the decoder of stored models, and the scorers behind it.
 *
 * Random bytes would never pass the checksum, so the input is a list of edits
 * to a small trained model, of any algorithm, which is then sealed again.  What
 * the decoder accepts goes through every scoring function, directly and as an
 * image: that must not crash, give an unknown item, or score NaN.
 *
 * Input: a byte that picks the model, then for each edit a place (2 bytes), a
 * kind (1) and an operand (4).
 */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "core/list/bulk.h"
#include "core/score/newcomer.h"
#include "core/model/format.h"
#include "support/fixture.h"

#define N_USERS 24
#define N_ITEMS 20
#define N_ROWS 240
#define N_VARIANTS 3
#define EDIT_SIZE 7
#define MAX_EDITS 6
#define LIST_LENGTH 6
#define MEMORY_LIMIT ((size_t) 64 << 20)

typedef struct Seed
{
	const char *bytes;
	size_t size;
} Seed;

static Job *seed_job;
static Seed seeds[N_ALGORITHMS * FEEDBACK_KINDS * N_VARIANTS];
static size_t n_seeds;

extern int LLVMFuzzerInitialize(int *argc, char ***argv);
extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

static void
require(bool condition)
{
	if (!condition)
		abort();
}

/* Half of the users have a value, and all have a quantity. */
static void
add_attributes(Job *job, Dataset *dataset)
{
	AttributeBuilder *builder = attributes_begin(job, NULL);

	for (uint32_t user = 0; user < dataset->users.count; user++)
	{
		attributes_add_value(builder, user, (Bytes){user % 2 == 0 ? "a" : "b", 1});
		attributes_add_quantity(builder, user, (Bytes){"age", 3}, user >= N_USERS / 2);
	}
	attributes_finish(builder, NULL, dataset->users.count, &dataset->attributes,
					  &dataset->user_attributes);
}

/*
 * One item has no users.  With times, the users' ids are strings with labels.  In full, there are
 * also embeddings, attributes, and two kinds of event, of which one is the target.
 */
static Dataset
seed_dataset(Job *job, Feedback feedback, bool has_times, bool in_full)
{
	FixtureRow *rows = fixture_rows(job, feedback, N_USERS, N_ITEMS, N_ROWS, has_times, 1);
	bool has_kinds = in_full && feedback == FEEDBACK_EVENTS;
	DatasetBuilder *builder =
		dataset_begin(job, &(DatasetShape){feedback, has_times ? ID_CASELESS : ID_INTEGER,
										   ID_INTEGER, true, has_times, has_kinds});
	Dataset dataset;

	for (size_t kind = 0; has_kinds && kind < 2; kind++)
		dataset_name_kind(builder, &(Id){.key = {&"ab"[kind], 1}});
	for (size_t k = 0; k < N_ROWS; k++)
	{
		char name = (char) ('a' + rows[k].user);
		Id user = {rows[k].user, {&name, 1}, {&name, 1}};
		Id item = {.number = rows[k].item};
		int64_t time = rows[k].day * (int64_t) MICROSECONDS_PER_DAY;

		if (has_kinds)
			dataset_add_of_kind(builder, &user, &item, rows[k].value, time, k % 2);
		else
			dataset_add(builder, &user, &item, rows[k].value, time);
	}
	dataset_list_item(builder, &(Id){.number = N_ITEMS});
	dataset_finish(builder, &dataset, NULL);
	fixture_catalogue(job, &dataset, in_full ? describe_both_ways : describe_in_words);
	if (has_kinds)
		kinds_aim(job, &dataset.kinds, 1, &dataset.log);
	if (in_full)
		add_attributes(job, &dataset);
	return dataset;
}

/* A rich variant has every part of the formula; a staged one every input, order and a network. */
static void
add_seed(AlgorithmId algorithm, Feedback feedback, bool rich, bool staged)
{
	Job *job = job_create(1, NULL, NULL);
	Dataset dataset = seed_dataset(job, feedback, rich, staged);
	Options options;
	Model model;

	options_init(&options);
	options.factors = 3;
	options.iterations = 3;
	if (rich)
	{
		options.history = HISTORY_STORED;
		options.dimensions = 2;
		options.short_popularity_weight = 1;
		options.half_life = options.trend_half_life = 30;
		options.trend = options.content_weight = options.repeat_weight = 0.5;
	}
	if (staged && feedback != FEEDBACK_LIKES)
		options.horizon = HORIZON_NEXT;
	if (algorithm_check(job, algorithm, feedback, true) == JOB_OK)
	{
		Seed *seed = &seeds[n_seeds++];

		require(fixture_train(job, &dataset, algorithm, &options, &model) == JOB_OK);
		if (rich)
			fixture_add_signal(job, &dataset, &model);
		if (staged && model.ranker.prior != NULL)
			fixture_add_second_stage(job, &dataset, &model);
		seed->bytes = model_encode(seed_job, &model, LAYOUT_STORED, &seed->size);
		require(seed->bytes != NULL);
	}
	job_destroy(job);
}

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
	seed_job = job_create(1, NULL, NULL);
	for (AlgorithmId algorithm = 0; algorithm < N_ALGORITHMS; algorithm++)
		for (Feedback feedback = 0; feedback < FEEDBACK_KINDS; feedback++)
			for (int variant = 0; variant < N_VARIANTS; variant++)
				add_seed(algorithm, feedback, variant > 0, variant == 2);
	return 0;
}

/* Returns the new size. */
static size_t
apply_edit(char *bytes, size_t size, const uint8_t *edit)
{
	static const float extremes[] = {0,		 -1,	FLT_TRUE_MIN, FLT_MIN,
									 1e-20F, 1e20F, FLT_MAX,	  -FLT_MAX};
	size_t place = (edit[0] | (size_t) edit[1] << 8) % (size / sizeof(uint32_t));
	uint32_t *word = (uint32_t *) bytes + place;
	uint32_t operand;

	memcpy(&operand, edit + 3, sizeof(operand));
	switch (edit[2] % 16)
	{
		case 0:
			return MAX(place * sizeof(uint32_t), FORMAT_HEADER_SIZE);
		case 1:
		case 2:
			*word = operand;
			break;
		case 3:
		case 4:
		case 5:
			*word += operand % 5 - 2;
			break;
		case 6:
		case 7:
		case 8:
			*word = operand % 32;
			break;
		case 9:
			*word ^= UINT32_C(1) << operand % 32;
			break;
		default:
			memcpy(word, &extremes[operand % LENGTH_OF(extremes)], sizeof(float));
	}
	return size;
}

static void
check_list(const Model *model, ListPage page)
{
	require(page.count <= LIST_LENGTH);
	for (uint32_t i = 0; i < page.count; i++)
		require(page.items[i].item <= model->items.count && !isnan(page.items[i].score));
}

/* An item that was added after training. */
static const Description *
describe_new_item(Scorer *scorer)
{
	static const float features[MAX_FEATURES] = {1, -MAX_VALUE};
	static const double embedding[MAX_EMBEDDING_SIZE] = {1, 2};
	const Content *content = &scorer->model->content;
	CatalogueBuilder *builder = catalogue_begin(scorer->job, NULL, &content->terms);
	Catalogue catalogue;

	if (builder == NULL || !content_present(content))
		return NULL;
	catalogue_add_row(builder, 0);
	catalogue_add_text(builder, (Bytes){"taste1 size2 other", 18});
	catalogue_add_features(builder, features, content->n_features);
	if (content->embedding_size > 0)
		catalogue_add_embedding(builder, embedding, content->embedding_size);
	if (catalogue_finish(builder, NULL, 1, &catalogue) != JOB_OK)
		return NULL;
	return describe_newcomer(scorer, &catalogue, scorer->job);
}

static void
explain(Scorer *scorer, const Profile *profile, uint32_t item)
{
	const Model *model = scorer->model;
	Explanation explanation = {.job = scorer->job};
	char name[FEATURE_NAME_SIZE];

	if (explain_item(scorer, profile, item, &explanation) != JOB_OK)
		return;
	for (uint32_t r = 0; r < explanation.count; r++)
	{
		Reason reason = explanation.reasons[r];

		require(reason.kind != REASON_ITEM || reason.index <= model->items.count);
		if (reason.kind == REASON_TERM)
			require(is_valid_utf8(content_term_name(&model->content, reason.index, name)));
	}
}

static void
score_history(Scorer *scorer, const Events *events, uint32_t user)
{
	const Model *model = scorer->model;
	uint32_t ends[] = {0, model->items.count - 1};
	Request requests[] = {
		{.count = LIST_LENGTH, .among = ends, .n_among = 2},
		{.count = LIST_LENGTH,
		 .exclude = ends,
		 .n_exclude = 1,
		 .newcomers = &model->items.count,
		 .n_newcomers = 1},
		{.count = LIST_LENGTH, .include_seen = true, .diversity = 0.5},
	};
	UserHistory history = {
		*events, .stored_user = user,
		.attributes = {model->attributes.n_columns > 0, &(uint32_t){0}, &(float){1}}};
	const Profile *ranking = profile_create(scorer, model_ranker(model), &history);
	const Profile *predicting = profile_create(scorer, model_predictor(model), &history);

	for (size_t r = 0; r < LENGTH_OF(requests) && !job_failed(scorer->job); r++)
	{
		requests[r].history = history;
		if (r == 0)
			requests[r].history.newer = (Events){1, &(uint32_t){model->items.count}};
		check_list(model, list_page(scorer, &requests[r]));
	}
	for (size_t e = 0; e < LENGTH_OF(ends) && !job_failed(scorer->job); e++)
	{
		require(!isnan(score_item(scorer, ranking, ends[e])));
		require(!isnan(score_item(scorer, ranking, model->items.count)));
		require(!isnan(predict_item(scorer, predicting, ends[e])));
		require(!isnan(predict_item(scorer, predicting, model->items.count)));
		explain(scorer, ranking, ends[e] + 1);
	}
}

static void
score_items(Scorer *scorer)
{
	const Model *model = scorer->model;
	uint32_t newcomer = model->items.count;

	check_list(model, list_page(scorer, &(Request){LIST_LENGTH, .like = &newcomer}));
	if (model_has_rises(model))
		check_list(model, list_page(scorer, &(Request){LIST_LENGTH, .trending = true}));
	for (uint32_t item = 0; item < model->items.count && !job_failed(scorer->job); item += 5)
	{
		Id id = ids_get(&model->items, item);

		require(ids_find(&model->items, &id) == item);
		check_list(model, list_page(scorer, &(Request){LIST_LENGTH, .like = &item}));
		require(!isnan(item_similarity(scorer, 0, item)));
		require(!isnan(item_similarity(scorer, newcomer, item)));
		item_support(model, 0, item);
	}
}

static void
score_users(Scorer *scorer)
{
	const Model *model = scorer->model;
	uint32_t user = model->users.count - 1;
	Events events = log_events(&model->history, user);
	Id id = ids_get(&model->users, user);
	Scored entries[LIST_LENGTH];
	ListPage page;
	Bulk bulk;
	Top top;

	require(ids_find(&model->users, &id) == user);
	score_history(scorer, &events, user);

	bulk_init(&bulk, scorer->job, model, &model->history, NULL);
	if (bulk_pages(&bulk, &user, 1, &(Request){.count = LIST_LENGTH}, &page) == JOB_OK)
		check_list(model, page);
	top_init(&top, entries, LIST_LENGTH);
	bulk_audience(&bulk, 0, &top);
	top_init(&top, entries, LIST_LENGTH);
	bulk_similar_users(&bulk, user, &top);
}

static void
score_model(Job *job, const Model *model)
{
	uint32_t items[] = {0, model->items.count / 3, model->items.count - 1};
	float values[] = {1, 0, model->feedback == FEEDBACK_LIKES ? 1 : 5};
	int64_t times[] = {TIME_UNKNOWN, 0, 1};
	Scorer scorer = scorer_for(job, model);
	const Description *description = describe_new_item(&scorer);
	Newcomers newcomers = {1, &description};

	scorer.newcomers = &newcomers;
	score_history(&scorer, &(Events){0}, NO_INDEX);
	score_history(&scorer, &(Events){LENGTH_OF(items), items, values, times}, NO_INDEX);
	if (!job_failed(job))
		score_items(&scorer);
	if (!job_failed(job) && model->history.starts != NULL && model->users.count > 0)
		score_users(&scorer);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
	const Seed *seed = &seeds[length > 0 ? data[0] % n_seeds : 0];
	Budget budget = {.limit = MEMORY_LIMIT};
	Job *job = job_create(1, &budget, NULL);
	char *bytes = memcpy(NEW(job, char, seed->size), seed->bytes, seed->size);
	size_t size = seed->size;
	Model model;

	for (size_t at = 1; at + EDIT_SIZE <= MIN(length, 1 + MAX_EDITS * EDIT_SIZE); at += EDIT_SIZE)
		size = apply_edit(bytes, size, data + at);
	bytes = job_resize(job, bytes, size, 1);
	model_seal(bytes, size);

	if (model_decode(job, bytes, size, LAYOUT_STORED, &model) == JOB_OK &&
		model_prepare(job, &model) == JOB_OK && model_index_owners(job, &model) == JOB_OK)
	{
		score_model(job, &model);
		bytes = model_encode(job, &model, LAYOUT_IMAGE, &size);
		if (bytes != NULL)
		{
			require(model_decode(job, bytes, size, LAYOUT_IMAGE, &model) == JOB_OK);
			score_model(job, &model);
		}
	}
	job_destroy(job);
	return 0;
}
