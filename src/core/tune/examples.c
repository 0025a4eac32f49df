/*
 * examples.c
 *		The lists that the second stage learns from.
 *
 * An example holds the first stage's candidates for a question: all the hits and
 * the leading ones, and a sample of the others.  among and predict also bring items
 * that it would never propose, so some arbitrary ones join, and some hits that it missed.
 *
 * New items are too few to learn from, so in some questions a sample of the known ones is
 * disguised as new.
 */
#include "core/tune/examples.h"

#include "core/base/random.h"
#include "core/score/analogues.h"

/* Of many questions, only one in so many candidates is kept, past the leading ones. */
#define MANY_QUESTIONS 12000
#define LEADING 20
#define THINNING 3

#define ARBITRARY_ITEMS 8
#define MISSED_HITS 3

/* The share of the items that one question disguises, drawn from at most so many decoys. */
#define DECOY_SHARE 0.1
#define MOST_DECOYS 1000

/* They take part in so many questions, or in this share of them if that is more. */
#define DECOY_QUESTIONS 1000.0
#define LEAST_DECOY_QUESTIONS 0.125

/* The questions on which the inputs are chosen. */
#define SAMPLED_QUESTIONS 320

static_assert(RERANKED + ARBITRARY_ITEMS + MISSED_HITS <= MAX_DESCRIBED, "an example fits");

typedef struct Rows
{
	uint32_t count;
	uint32_t items[MAX_DESCRIBED];
	uint8_t misses[MAX_DESCRIBED];
} Rows;

typedef struct Gathering
{
	const Answers *answers;
	const Decoys *decoys;
	double with_decoys; /* the share of the questions */
	bool is_short;
	uint32_t thinning;
	const Network *network; /* NULL while the features are sampled */
	Example *examples;
	Features *sample; /* MAX_DESCRIBED rows for each question */
} Gathering;

static bool
has_decoys(const Gathering *work, size_t position)
{
	return work->decoys->newcomers.count > 0 &&
		   random_unit(position, ARBITRARY_ITEMS) < work->with_decoys;
}

/* Each question has other decoys, so that the network cannot learn them by heart. */
static bool
takes_part(const Gathering *work, size_t position, uint32_t decoy)
{
	const Decoys *decoys = work->decoys;

	return random_unit(random_bits(position, ARBITRARY_ITEMS), decoy) * decoys->newcomers.count <
		   DECOY_SHARE * decoys->n_eligible;
}

/* The number under which an item takes part in a question. */
static uint32_t
disguised(const Gathering *work, size_t position, uint32_t item)
{
	const Decoys *decoys = work->decoys;
	int64_t k = has_decoys(work, position) ?
					row_find((Row){decoys->newcomers.count, decoys->items, NULL}, item) :
					-1;

	return k >= 0 && takes_part(work, position, (uint32_t) k) ? decoys->numbers[k] : item;
}

static uint32_t
revealed(const Model *model, const Gathering *work, uint32_t item)
{
	return model_has_item(model, item) ? item : work->decoys->items[item - model->items.count];
}

/* The model's own new items teach only how many were launched in the held-out rows. */
static bool
is_left_out(const Model *model, const ListPage *page, uint32_t item)
{
	return model_has_item(model, item) &&
		   !item_counts_as_known(model, item, profile_find(page->profile, item) >= 0);
}

static void
add_row(Rows *rows, uint32_t item, uint32_t misses)
{
	rows->items[rows->count] = item;
	rows->misses[rows->count++] = (uint8_t) misses;
}

static bool
is_taken(const ListPage *page, const Rows *rows, uint32_t first, uint32_t item)
{
	for (uint32_t k = 0; k < page->count; k++)
		if (page->items[k].item == item)
			return true;
	for (uint32_t k = first; k < rows->count; k++)
		if (rows->items[k] == item)
			return true;
	return false;
}

/* Returns the hits among them.  Without one the candidates teach nothing, and are left out. */
static uint32_t
add_candidates(const Model *model, const Gathering *work, size_t position, const ListPage *page,
			   Rows *rows)
{
	uint32_t hits = 0;

	for (uint32_t k = 0; k < page->count; k++)
	{
		uint32_t item = page->items[k].item;
		bool is_hit = answers_contain(work->answers, position, revealed(model, work, item));

		if (is_left_out(model, page, item))
			continue;
		hits += is_hit;
		if (is_hit || k < LEADING || (k + position) % work->thinning == 0)
			add_row(rows, item, is_hit ? 0 : k < LEADING ? 1 : work->thinning);
	}
	rows->count = hits > 0 ? rows->count : 0;
	return hits;
}

/* Half are drawn evenly from the items, and half evenly from the logarithm of their rank. */
static void
add_arbitrary(const Model *model, const Gathering *work, size_t position, const ListPage *page,
			  Rows *rows)
{
	uint32_t n_items = model->items.count;
	uint32_t first = rows->count;

	for (uint32_t k = 0; k < ARBITRARY_ITEMS; k++)
	{
		double draw = random_unit(position, k);
		double rank = k % 2 == 0 ? draw * n_items : pow(n_items + 1.0, draw) - 1;
		uint32_t item = model->by_popularity[MIN((uint32_t) rank, n_items - 1)];

		uint32_t number = disguised(work, position, item);

		if (!is_taken(page, rows, first, number) &&
			!answers_contain(work->answers, position, item) &&
			!profile_has_had(page->profile, item) && !is_left_out(model, page, item))
			add_row(rows, number, 1);
	}
}

static void
add_missed(const Model *model, const Gathering *work, size_t position, const ListPage *page,
		   Rows *rows)
{
	const Answers *answers = work->answers;
	const uint64_t *starts = answers->items.starts + position;
	uint64_t n_hits = starts[1] - starts[0];
	uint32_t first = rows->count;

	for (uint32_t k = 0; k < MIN(n_hits, MISSED_HITS); k++)
	{
		uint32_t item = disguised(
			work, position, answers->items.columns[starts[0] + random_bits(~position, k) % n_hits]);

		if (!is_taken(page, rows, first, item) && !is_left_out(model, page, item))
			add_row(rows, item, 0);
	}
}

static void
keep_rows(Job *job, const Network *network, const Rows *rows, const Features *features,
		  Example *example)
{
	size_t size = rows->count * network->n_inputs;
	int16_t *codes = job_alloc(job, size * sizeof(int16_t) + rows->count, 1);

	if (codes == NULL)
		return;
	example->inputs = codes;
	example->misses = memcpy(codes + size, rows->misses, rows->count);
	for (uint32_t row = 0; row < rows->count; row++, codes += network->n_inputs)
	{
		float inputs[MAX_INPUTS];

		network_kernels()->encode(network, features[row], inputs);
		for (uint32_t k = 0; k < network->n_inputs; k++)
			codes[k] = (int16_t) (inputs[k] / INPUT_STEP);
	}
}

static Example
choose_rows(const Model *model, const Gathering *work, size_t position, const ListPage *page,
			Rows *rows)
{
	const Answers *answers = work->answers;
	uint32_t hits = add_candidates(model, work, position, page, rows);
	Example example = {user_group(answers->users[position]), rows->count,
					   .relevant = answers->relevant[position]};

	add_arbitrary(model, work, position, page, rows);
	example.n_arbitrary = rows->count - example.n_candidates;
	add_missed(model, work, position, page, rows);
	example.n_rows = rows->count > example.n_arbitrary ? rows->count : 0;
	example.weight = sqrtf((float) MIN(hits, VALIDATION_CUTOFF) /
						   (float) MIN(example.relevant, VALIDATION_CUTOFF));

	/* A history that was cut short has the hits of a long one, and a real one has not. */
	example.level = work->is_short ? 0 : logf((float) MAX(hits, 1));
	return example;
}

/* A decoy that the user has had keeps its own number, under which it counts as seen. */
static ListPage
list_candidates(Scorer *scorer, const Gathering *work, const UserHistory *history, size_t position)
{
	Request request = {RERANKED, .history = *history, .include_seen = work->answers->include_seen};
	Row had = {history->events.count, history->events.items, NULL};
	const Decoys *decoys = work->decoys;
	uint32_t numbers[MOST_DECOYS];
	uint32_t items[MOST_DECOYS];

	for (uint32_t k = 0; has_decoys(work, position) && k < decoys->newcomers.count; k++)
		if (takes_part(work, position, k) && row_find(had, decoys->items[k]) < 0)
		{
			numbers[request.n_newcomers++] = decoys->numbers[k];
			items[request.n_exclude++] = decoys->items[k];
		}
	request.newcomers = numbers;
	request.exclude = items;
	return list_page(scorer, &request);
}

static void
gather_example(void *argument, Scorer *scorer, const UserHistory *history, size_t position)
{
	const Gathering *work = argument;
	ListPage page = list_candidates(scorer, work, history, position);
	Example *example = &work->examples[position];
	Features *features = NULL;
	Rows rows;

	rows.count = 0;
	*example = (Example){0};
	if (page.count > 0 && page.profile->outlook != NULL)
		*example = choose_rows(scorer->model, work, position, &page, &rows);
	if (example->n_rows > 0)
		features = features_of_items(scorer, page.profile, rows.items, rows.count);
	for (uint32_t row = 0; features != NULL && row < rows.count; row++)
		if (model_has_item(scorer->model, rows.items[row]))
			features_as_known(features[row]);
		else
			features_as_new(features[row]);
	if (features != NULL && work->network != NULL)
		keep_rows(scorer->job, work->network, &rows, features, example);
	else if (features != NULL)
		memcpy(work->sample + position * MAX_DESCRIBED, features, rows.count * sizeof(Features));
	page_free(scorer, &page);
}

static void
gather(Job *job, const Model *model, Gathering *work)
{
	Bulk bulk;

	if (job_failed(job))
		return;
	answers_bulk(job, model, work->answers, &bulk);
	bulk_describe(&bulk, &work->decoys->newcomers);
	bulk_visit(&bulk, work->answers->users, work->answers->count, gather_example, work);
}

Status
examples_decoys(Job *job, const Model *model, Decoys *decoys)
{
	return decoys_create(job, model, MOST_DECOYS, decoys);
}

static void
choose_inputs(Job *job, const Lesson *lessons, size_t n_lessons, double with_decoys,
			  Network *network)
{
	Features *sample = NEW_ROWS(job, Features, SAMPLED_QUESTIONS, MAX_DESCRIBED);
	size_t count = 0;

	for (size_t lesson = 0; lesson < n_lessons && sample != NULL; lesson++)
	{
		Example examples[SAMPLED_QUESTIONS] = {0};
		Answers some;
		Gathering work = {&some,	lessons[lesson].decoys, with_decoys, false, THINNING, NULL,
						  examples, sample + count};

		answers_sample(job, &lessons[lesson].answers, SAMPLED_QUESTIONS / n_lessons, &some);
		gather(job, lessons[lesson].model, &work);
		for (size_t k = 0; k < some.count && !job_failed(job); count += examples[k++].n_rows)
			memmove(sample + count, work.sample + k * MAX_DESCRIBED,
					examples[k].n_rows * sizeof(Features));
	}
	network_choose_inputs(job, sample, count, network);
	job_free(job, sample);
}

Example *
examples_gather(Job *job, const Lesson *lessons, size_t n_lessons, Network *network, size_t *count)
{
	Example *examples;
	double with_decoys;

	*count = 0;
	for (size_t lesson = 0; lesson < n_lessons; lesson++)
		*count += lessons[lesson].answers.count;
	examples = NEW(job, Example, *count);
	with_decoys = fmax(DECOY_QUESTIONS / (double) MAX(*count, 1), LEAST_DECOY_QUESTIONS);
	choose_inputs(job, lessons, n_lessons, with_decoys, network);
	for (size_t lesson = 0, first = 0; lesson < n_lessons && !job_failed(job);
		 first += lessons[lesson++].answers.count)
		gather(job, lessons[lesson].model,
			   &(Gathering){&lessons[lesson].answers, lessons[lesson].decoys, with_decoys,
							lessons[lesson].kind == LESSON_SHORT,
							*count > MANY_QUESTIONS ? THINNING : 1, network, examples + first});
	return job_failed(job) ? NULL : examples;
}

double
example_score(const Example *example, const Network *network)
{
	float logits[MAX_DESCRIBED];
	uint32_t places = 0; /* a bit for each that holds a hit */
	Hits hits = {0};

	for (uint32_t row = 0; row < example->n_candidates; row++)
		logits[row] = -(float) row;
	if (network != NULL)
		example_logits(network, example, logits);
	for (uint32_t hit = 0; hit < example->n_candidates; hit++)
	{
		uint32_t place = 0;

		if (example->misses[hit] > 0)
			continue;
		for (uint32_t row = 0; row < example->n_candidates; row++)
			if (row < hit ? logits[row] >= logits[hit] : logits[row] > logits[hit])
				place += MAX(example->misses[row], 1);
		places |= place < VALIDATION_CUTOFF ? 1U << place : 0;
	}
	for (; places != 0; places &= places - 1)
		hits_add(&hits, __builtin_ctz(places) + 1);
	return hits_metric(&hits, METRIC_NDCG, example->relevant, VALIDATION_CUTOFF);
}
