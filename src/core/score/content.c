/*
 * content.c
 *		Cosines between items' content vectors and a user's Rocchio profile.
 *
 * The profile is the sum of the vectors of the user's items, each times what
 * its feedback says, scaled to length 1.  It is built when first needed: most
 * models consult content only for cold items, and many calls touch none.
 *
 * Every sum of products runs over rising columns, whether it comes from the
 * inverted index or from two rows, so both give the same bits.
 */
#include <math.h>

#include "core/kernels/basic.h"
#include "core/model/description.h"
#include "core/score/newcomer.h"
#include "core/score/signals.h"

/* People dislike for many reasons, so a dislike says less than a like. */
#define DISLIKE_WEIGHT 0.5F

/* Searching a row beats walking it when it is this many times the longer. */
#define SEARCH_RATIO 8

/* The folded state: the arrays follow in the same block. */
typedef struct Taste
{
	bool built;
	uint32_t count;
	uint32_t *columns;
	float *values;
} Taste;

/* The scorer's scratch, by column.  All is zero between calls. */
typedef struct Sums
{
	uint64_t *touched;
	float *values;
} Sums;

static Sums *
scorer_sums(Scorer *scorer)
{
	size_t n_columns = scorer->model->content.vectors.n_columns;
	size_t n_words = (n_columns + 63) / 64;
	Sums *sums;

	if (scorer->scratch[FORM_CONTENT] != NULL)
		return scorer->scratch[FORM_CONTENT];
	sums = job_alloc_zero(scorer->job, 1,
						  sizeof(Sums) + n_words * sizeof(uint64_t) + n_columns * sizeof(float));
	if (sums != NULL)
	{
		sums->touched = (uint64_t *) (sums + 1);
		sums->values = (float *) (sums->touched + n_words);
	}
	scorer->scratch[FORM_CONTENT] = sums;
	return sums;
}

/* How far a rating is from indifference. */
static float
opinion_of(const Model *model, float rating)
{
	const Baseline *baseline = &model->baseline;
	float opinion;

	if (model->feedback == FEEDBACK_LIKES)
		opinion = 2 * rating - 1;
	else if (baseline->low == baseline->high)
		opinion = rating >= baseline->low ? 1 : -1;
	else
		opinion = (rating - model_indifference(model)) / baseline->deviation;
	return opinion < 0 ? DISLIKE_WEIGHT * opinion : opinion;
}

/* A pair's decay shows in its strength.  NAN for a dislike, which has none to show. */
static float
decay_of(const Model *model, const Profile *profile, uint32_t pair)
{
	float full = pair_strength(&model->weighting, model->feedback, profile->values[pair]);

	return full > 0 && profile->strengths[pair] > 0 ? profile->strengths[pair] / full : NAN;
}

/* Dislikes fade by this, so that they keep their share of the profile. */
static float
mean_decay(const Model *model, const Profile *profile)
{
	float sum = 0;
	uint32_t count = 0;

	for (uint32_t pair = 0; pair < profile->count; pair++)
	{
		float decay = decay_of(model, profile, pair);

		sum += isnan(decay) ? 0 : decay;
		count += !isnan(decay);
	}
	return count > 0 ? sum / count : 1;
}

static float
pair_weight(const Model *model, const Profile *profile, uint32_t pair, float usual_decay)
{
	float decay;

	if (model->feedback == FEEDBACK_EVENTS)
		return profile->strengths[pair];
	decay = decay_of(model, profile, pair);
	return opinion_of(model, profile->values[pair]) * (isnan(decay) ? usual_decay : decay);
}

static void
add_vector(const Sums *sums, Row vector, float weight)
{
	for (uint32_t e = 0; e < vector.count; e++)
	{
		uint32_t column = vector.columns[e];

		sums->values[column] += weight * vector.values[e];
		sums->touched[column / 64] |= UINT64_C(1) << (column % 64);
	}
}

static void
sum_history(const Scorer *scorer, const Profile *profile, const Sums *sums)
{
	const Model *model = scorer->model;
	bool rated = model->feedback != FEEDBACK_EVENTS;
	float usual_decay = rated ? mean_decay(model, profile) : 1;
	Row newer = profile->newer;

	for (uint32_t pair = 0; pair < profile->count; pair++)
		if (!profile_stands_in(profile, pair))
			add_vector(sums, matrix_row(&model->content.vectors, profile->items[pair]),
					   pair_weight(model, profile, pair, usual_decay));
	for (uint32_t k = 0; k < newer.count; k++)
		add_vector(sums, item_description(scorer, newer.columns[k]).vector,
				   rated ? opinion_of(model, newer.values[k]) :
						   pair_strength(&model->weighting, model->feedback, newer.values[k]));
}

/* Moves the sums into the taste, as a unit vector or an empty one. */
static void
take_sums(const Sums *sums, size_t n_columns, Taste *taste)
{
	uint32_t count = 0;
	double squares = 0;
	double scale;

	for (size_t word = 0; word * 64 < n_columns; word++)
	{
		if (sums->touched[word] == 0)
			continue;
		for (uint64_t bits = sums->touched[word]; bits != 0; bits &= bits - 1)
		{
			uint32_t column = word * 64 + __builtin_ctzll(bits);
			float value = sums->values[column];

			sums->values[column] = 0;
			taste->columns[count] = column;
			taste->values[count] = value;
			count += value != 0;
			squares += (double) value * value;
		}
		sums->touched[word] = 0;
	}

	taste->count = isfinite(squares) ? count : 0;
	scale = 1 / sqrt(squares);
	for (uint32_t e = 0; e < taste->count; e++)
		taste->values[e] *= scale;
}

Row
content_taste(Scorer *scorer, const Profile *profile)
{
	const Folded *folded = profile_folded(profile, &content_scorer);
	Taste *taste;

	if (folded == NULL)
		return (Row){0};
	taste = folded->state;
	if (!taste->built && scorer_sums(scorer) != NULL)
	{
		sum_history(scorer, profile, scorer->scratch[FORM_CONTENT]);
		take_sums(scorer->scratch[FORM_CONTENT], scorer->model->content.vectors.n_columns, taste);
		taste->built = true;
	}
	return (Row){taste->count, taste->columns, taste->values};
}

static bool
fold_in(Scorer *scorer, Profile *profile, Folded *folded)
{
	const Matrix *vectors = &scorer->model->content.vectors;
	size_t room = 0;
	Taste *taste;

	if (!content_present(&scorer->model->content))
		return false;
	for (uint32_t pair = 0; pair < profile->count; pair++)
		room += matrix_row(vectors, profile->items[pair]).count;
	for (uint32_t k = 0; k < profile->newer.count; k++)
		room += item_description(scorer, profile->newer.columns[k]).vector.count;
	room = MIN(room, vectors->n_columns);

	taste = job_alloc(scorer->job, 1, sizeof(Taste) + room * (sizeof(uint32_t) + sizeof(float)));
	if (taste == NULL)
		return false;
	*taste = (Taste){.columns = (uint32_t *) (taste + 1)};
	taste->values = (float *) (taste->columns + room);
	folded->state = taste;
	return true;
}

static float
content_cosine(Row a, Row b)
{
	float sum = 0;

	if (a.count > b.count)
		return content_cosine(b, a);
	if (b.count == 0)
		return 0;

	if (b.count / SEARCH_RATIO > a.count)
	{
		for (uint32_t i = 0; i < a.count; i++)
		{
			int64_t j = row_find(b, a.columns[i]);

			if (j >= 0)
				sum += a.values[i] * b.values[j];
		}
		return sum;
	}
	for (uint32_t i = 0, j = 0; i < a.count && j < b.count;)
	{
		uint32_t left = a.columns[i];
		uint32_t right = b.columns[j];

		if (left == right)
			sum += a.values[i] * b.values[j];
		i += left <= right;
		j += right <= left;
	}
	return sum;
}

void
content_add_cosines(Scorer *scorer, Row vector, const uint32_t *items, uint32_t count,
					float *cosines, size_t stride)
{
	const Sums *sums = vector.count > 0 ? scorer_sums(scorer) : NULL;

	if (sums == NULL)
		return;
	for (uint32_t e = 0; e < vector.count; e++)
		sums->values[vector.columns[e]] = vector.values[e];
	for (uint32_t k = 0; k < count; k++)
	{
		Row other = item_description(scorer, items[k]).vector;
		float sum = 0;

		for (uint32_t e = 0; e < other.count; e++)
			sum += other.values[e] * sums->values[other.columns[e]];
		cosines[k * stride] += sum;
	}
	for (uint32_t e = 0; e < vector.count; e++)
		sums->values[vector.columns[e]] = 0;
}

static void
score(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item, Addends *addends)
{
	Row vector = matrix_row(&scorer->model->content.vectors, item);

	if (vector.count > 0 && content_weight(scorer->model, profile, item) > 0)
		addends->content = content_cosine(vector, content_taste(scorer, profile));
}

/* A feature or a latent dimension lists runs of consecutive items, which vectorise. */
static void
accumulate_runs(Row posting, float weight, Accumulator *accumulator)
{
	uint32_t e = 0;

	while (e < posting.count)
	{
		uint32_t first = posting.columns[e];
		uint32_t last = first + ACCUMULATOR_BLOCK - 1;

		if (e + ACCUMULATOR_BLOCK <= posting.count &&
			posting.columns[e + ACCUMULATOR_BLOCK - 1] == last)
		{
			float *restrict sums = accumulator->content + first;
			const float *restrict values = posting.values + e;

			for (int k = 0; k < ACCUMULATOR_BLOCK; k++)
				sums[k] += weight * values[k];
			accumulator->touched[first / ACCUMULATOR_BLOCK] = 1;
			accumulator->touched[last / ACCUMULATOR_BLOCK] = 1;
			e += ACCUMULATOR_BLOCK;
		}
		else
			accumulate_content(accumulator, first, weight * posting.values[e++]);
	}
}

static void
accumulate_postings(const Matrix *postings, Row vector, Accumulator *accumulator)
{
	/* A copy, so that the compiler need not reload it after each mark. */
	Accumulator sums = *accumulator;

	for (uint32_t c = 0; c < vector.count; c++)
	{
		Row posting = matrix_row(postings, vector.columns[c]);
		float weight = vector.values[c];

		accumulator->has_content |= posting.count > 0;
		if (posting.count > postings->n_columns / 4 * 3)
			accumulate_runs(posting, weight, &sums);
		else
			for (uint32_t e = 0; e < posting.count; e++)
				accumulate_content(&sums, posting.columns[e], weight * posting.values[e]);
	}
}

/* Without a content_weight, only cold items can gain. */
static void
propose(Scorer *scorer, const Profile *profile, const Folded *folded, Accumulator *accumulator)
{
	const Content *content = &scorer->model->content;
	const Matrix *postings =
		profile->content_weight > 0 ? &content->postings : &content->cold_postings;

	if (postings->starts != NULL && MAX(profile->content_weight, profile->cold_weight) > 0)
		accumulate_postings(postings, content_taste(scorer, profile), accumulator);
}

void
content_accumulate_vector(Scorer *scorer, Row vector, Accumulator *accumulator)
{
	accumulate_postings(&scorer->model->content.postings, vector, accumulator);
}

/* The projection is linear, so each term of the description has its share. */
static void
explain_latent(const Content *content, Row taste, uint32_t item, double weight,
			   Explanation *explanation)
{
	Row description = matrix_row(&content->descriptions, item);
	size_t width = PADDED(content->dimensions);
	float latent[MAX_FACTORS];

	weight *= project_description(content, description, latent);
	for (uint32_t e = 0; e < description.count; e++)
	{
		const float *direction = content->projection + description.columns[e] * width;
		double affinity = 0;

		for (uint32_t d = 0; d < taste.count; d++)
			affinity += (double) direction[taste.columns[d]] * taste.values[d];
		explanation_add(explanation, REASON_TERM, description.columns[e],
						weight * description.values[e] * affinity);
	}
}

static void
explain_vector(const Content *content, Row taste, Row vector, double weight,
			   Explanation *explanation)
{
	/* A latent dimension has no name. */
	if (content->dimensions > 0)
	{
		explanation_add(explanation, REASON_TERM, NO_INDEX, weight * content_cosine(vector, taste));
		return;
	}
	for (uint32_t e = 0; e < vector.count; e++)
	{
		int64_t found = row_find(taste, vector.columns[e]);

		if (found >= 0)
			explanation_add(explanation, REASON_TERM, vector.columns[e],
							weight * vector.values[e] * taste.values[found]);
	}
}

void
content_explain_item(Scorer *scorer, const Profile *profile, uint32_t item, double weight,
					 Explanation *explanation)
{
	const Content *content = &scorer->model->content;
	Row taste = content_taste(scorer, profile);

	if (taste.count == 0)
		return;
	if (model_has_item(scorer->model, item) && content->dimensions > 0)
		explain_latent(content, taste, item, weight, explanation);
	else
		explain_vector(content, taste, item_description(scorer, item).vector, weight, explanation);
}

static void
explain(Scorer *scorer, const Profile *profile, const Folded *folded, uint32_t item,
		Explanation *explanation)
{
	double weight = content_weight(scorer->model, profile, item);

	if (weight > 0)
		content_explain_item(scorer, profile, item, weight, explanation);
}

const FormScorer content_scorer = {fold_in, propose, score, explain, .accumulates = true};
