/*
 * analogue_search.c
 *		Finds the analogues of a description, and weighs them.
 *
 * They are the items that resemble it most, of those that are not cold.  Their weights solve
 *
 *		(K + ridge I) weights = k
 *
 * where k holds the squares of their resemblances to it, and K those among themselves.  So ten
 * colours of one product share the weight that one alone would have, and a remote item has none.
 */
#include <math.h>

#include "core/base/shortlist.h"
#include "core/base/sort.h"
#include "core/math/cholesky.h"
#include "core/score/resemblance.h"

#define RIDGE 0.5

/* A lighter analogue is dropped, unless all are light. */
#define LEAST_WEIGHT 0.004
#define LEAST_SHARE 0.1

/* The items that each part of a description proposes. */
#define PROPOSED (2 * MAX_ANALOGUES)

/* What all searches may read together, and one at least and at most: entries of postings... */
#define POSTINGS_IN_ALL 3e8
#define LEAST_POSTINGS 4096
#define MOST_POSTINGS 1e6

/* ...and numbers of embeddings. */
#define NUMBERS_IN_ALL 4e10
#define LEAST_EMBEDDINGS 512
#define MOST_EMBEDDINGS 8192

typedef struct Proposals
{
	uint32_t left_out;
	uint32_t count;
	uint32_t items[2 * PROPOSED];
} Proposals;

/* Writes the best of the items that score above 0, in no order.  The more popular wins a tie. */
static uint32_t
choose_best(const Model *model, const uint32_t *items, const float *scores, uint32_t count,
			uint32_t most, Candidate *best)
{
	Shortlist list = shortlist_in(best, most, 2 * most);

	for (uint32_t k = 0; k < count; k++)
		if (scores[k] > 0 && scores[k] >= key_magnitude(list.floor))
			shortlist_offer(&list, candidate_of(scores[k], model->ties[items[k]], items[k]));
	shortlist_cut(&list);
	return list.count;
}

static void
propose(const Model *model, const uint32_t *items, const float *scores, uint32_t count,
		Proposals *proposals)
{
	Candidate best[2 * PROPOSED];
	uint32_t earlier = proposals->count;

	count = choose_best(model, items, scores, count, PROPOSED, best);
	for (uint32_t k = 0; k < count; k++)
	{
		bool is_new = best[k].support != proposals->left_out;

		for (uint32_t e = 0; e < earlier; e++)
			is_new &= proposals->items[e] != best[k].support;
		proposals->items[proposals->count] = best[k].support;
		proposals->count += is_new;
	}
}

/*
 * Adds up the cosines with the items, from the rarest term on, and lists the items met.  Once
 * a posting is too long for the budget, an even sample of it is the last.
 */
static uint32_t
walk_postings(const Matrix *postings, Row vector, uint32_t budget, uint64_t *words, float *sums,
			  uint32_t *met)
{
	uint32_t n_met = 0;

	for (uint32_t e = 0; e < vector.count; e++)
		words[e] = SORT_WORD(matrix_row(postings, vector.columns[e]).count, e);
	sort_words(words, words + vector.count, vector.count);
	for (uint32_t e = 0; e < vector.count && budget > 0; e++)
	{
		Row posting = matrix_row(postings, vector.columns[WORD_INDEX(words[e])]);
		float value = vector.values[WORD_INDEX(words[e])];
		uint32_t stride = (MAX(posting.count, 1) - 1) / budget + 1;

		for (size_t k = 0; k < posting.count; k += stride)
		{
			float *sum = &sums[posting.columns[k]];

			met[n_met] = posting.columns[k];
			n_met += *sum == 0;
			*sum += value * posting.values[k];
		}
		budget -= MIN(posting.count, budget);
	}
	return n_met;
}

static void
propose_by_vector(Scorer *scorer, Row vector, uint32_t n_searches, Proposals *proposals)
{
	const Model *model = scorer->model;
	const Matrix *postings = &model->content.postings;
	double affordable = MIN(MAX(POSTINGS_IN_ALL / n_searches, LEAST_POSTINGS), MOST_POSTINGS);
	uint64_t entries = 0;
	float *sums = scorer_by_item(scorer);
	uint64_t *words;
	uint32_t *met;
	float *scores;
	uint32_t count;

	for (uint32_t e = 0; e < vector.count; e++)
		entries += matrix_row(postings, vector.columns[e]).count;
	count = (uint32_t) MIN((double) entries, affordable);
	words = job_alloc(scorer->job, 2UL * vector.count + count + 1, sizeof(uint64_t));
	if (sums == NULL || words == NULL)
		return;
	met = (uint32_t *) (words + 2UL * vector.count);
	count = walk_postings(postings, vector, count, words, sums, met);
	scores = (float *) met + count;
	for (uint32_t k = 0; k < count; k++)
	{
		scores[k] = item_is_cold(model, met[k]) ? 0 : sums[met[k]];
		sums[met[k]] = 0;
	}
	propose(model, met, scores, count, proposals);
	job_free(scorer->job, words);
}

static void
propose_by_embedding(const Model *model, Coded embedding, uint32_t n_searches, Proposals *proposals)
{
	const CodeTable *table = &model->content.embeddings.items;
	double affordable = NUMBERS_IN_ALL / table->width / n_searches;
	uint32_t count = (uint32_t) MIN(MAX(affordable, LEAST_EMBEDDINGS), MOST_EMBEDDINGS);
	uint32_t items[MOST_EMBEDDINGS];
	float cosines[MOST_EMBEDDINGS];

	count = embedding_candidates(model, embedding, true, count, items);
	table_cosines(table, embedding, items, count, cosines);
	propose(model, items, cosines, count, proposals);
}

/* Replaces each item's resemblance to the description by its weight. */
static void
solve_weights(Scorer *scorer, Description description, const uint32_t *items, uint32_t count,
			  double *weights)
{
	double kernel[MAX_ANALOGUES * MAX_ANALOGUES];

	for (uint32_t row = 0; row < count; row++)
	{
		Description own = item_description(scorer, items[row]);
		float resemblances[MAX_ANALOGUES];
		double share;

		/* Only those parts count that the description has. */
		own.vector.count *= description.vector.count > 0;
		own.embedding.step *= description.embedding.step > 0 ? 1.0F : 0;
		share = (double) description_parts(own) / description_parts(description);
		measure_resemblance(scorer, own, items + row, count - row, resemblances);
		for (uint32_t column = row; column < count; column++)
		{
			double resemblance = share * resemblances[column - row];

			kernel[row * count + column] = resemblance * resemblance + (column == row ? RIDGE : 0);
		}
		weights[row] *= weights[row];
	}
	cholesky_factor(count, kernel);
	cholesky_solve(count, kernel, weights);
}

static Row
drop_light(const double *weights, uint32_t count, FoundAnalogues *found)
{
	uint32_t kept = 0;
	double least = 0;

	for (uint32_t k = 0; k < count; k++)
		least = MIN(MAX(least, LEAST_SHARE * weights[k]), LEAST_WEIGHT);
	for (uint32_t k = 0; k < count; k++)
		if (fabs(weights[k]) > least)
		{
			found->items[kept] = found->items[k];
			found->weights[kept++] =
				(float) MIN(MAX(weights[k], -MAX_ANALOGUE_WEIGHT), MAX_ANALOGUE_WEIGHT);
		}
	return (Row){kept, found->items, found->weights};
}

static Row
search(Scorer *scorer, Description description, uint32_t left_out, uint32_t n_searches,
	   FoundAnalogues *found)
{
	Proposals proposals = {left_out};
	float resemblances[LENGTH_OF(proposals.items)];
	Candidate best[2 * MAX_ANALOGUES];
	uint64_t words[2 * MAX_ANALOGUES];
	double weights[MAX_ANALOGUES];
	uint32_t count;

	if (description.vector.count > 0)
		propose_by_vector(scorer, description.vector, n_searches, &proposals);
	if (description.embedding.step > 0)
		propose_by_embedding(scorer->model, description.embedding, n_searches, &proposals);
	measure_resemblance(scorer, description, proposals.items, proposals.count, resemblances);
	count = choose_best(scorer->model, proposals.items, resemblances, proposals.count,
						MAX_ANALOGUES, best);

	for (uint32_t k = 0; k < count; k++)
		words[k] = SORT_WORD(best[k].support, k);
	sort_words(words, words + MAX_ANALOGUES, count);
	for (uint32_t k = 0; k < count; k++)
	{
		found->items[k] = WORD_KEY(words[k]);
		weights[k] = candidate_weight(best[WORD_INDEX(words[k])]);
	}
	solve_weights(scorer, description, found->items, count, weights);
	return drop_light(weights, count, found);
}

/*
 * A term that no other item has tells nothing of which are alike.  A newcomer's is unknown to
 * the model, so one of the model's own items goes without it too.
 */
Row
find_analogues(Scorer *scorer, Description description, uint32_t left_out, uint32_t n_searches,
			   FoundAnalogues *found)
{
	Row vector = description.vector;
	float *values = NEW(scorer->job, float, vector.count);
	float shared = 0;
	Row analogues;

	if (values == NULL)
		return (Row){0};
	for (uint32_t e = 0; e < vector.count; e++)
		if (matrix_row(&scorer->model->content.postings, vector.columns[e]).count >
			(left_out != NO_INDEX))
			shared += vector.values[e] * vector.values[e];
	for (uint32_t e = 0; e < vector.count; e++)
		values[e] = isnormal(shared) ? vector.values[e] / sqrtf(shared) : 0;
	description.vector.values = values;
	analogues = search(scorer, description, left_out, n_searches, found);
	job_free(scorer->job, values);
	return analogues;
}
