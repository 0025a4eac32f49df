/*
 * gram.c
 *		The dense matrix of products between the first subjects, and its inverse.
 */
#include "core/similarity/gram.h"

/* A penalty below this share of the diagonal would be lost in a float. */
#define LEAST_PENALTY 2e-5

/* One above this share keeps a row well conditioned. */
#define AMPLE_PENALTY 0.02

typedef struct Filling
{
	const Triangle *gram;
	const Pairs *pairs;
} Filling;

Status
gram_pairs(Job *job, const Matrix *matrix, float user_exponent, Pairs *pairs)
{
	SimilaritySettings settings = similarity_defaults(SIMILARITY_COSINE, false);

	settings.user_exponent = user_exponent;
	return pairs_create(job, matrix, &settings, pairs);
}

static void
fill_row(void *argument, const SumsRow *row, int thread)
{
	const Filling *filling = argument;
	float *entries = triangle_row(filling->gram, row->subject);

	for (size_t other = 0; other < row->subject; other++)
		entries[other] = gram_entry(filling->pairs, row, other);
}

Status
gram_create(Job *job, const Pairs *pairs, uint32_t size, Triangle *gram)
{
	Filling filling = {gram, pairs};

	if (triangle_create(job, size, gram) != JOB_OK)
		return job->status;
	return pairs_visit(job, pairs, 0, size, fill_row, &filling);
}

double
gram_diagonal(const Totals *totals, double regularization, double exponent)
{
	double penalty = regularization * pow(totals->count, exponent);

	if (totals->squares == 0)
		return 1;
	return totals->squares + MAX(penalty, LEAST_PENALTY * totals->squares);
}

Status
gram_sweep(Job *job, const Pairs *pairs, const Triangle *gram, double regularization,
		   double exponent, bool may_round)
{
	size_t delicate = 0;

	for (size_t subject = 0; subject < gram->size; subject++)
	{
		const Totals *totals = &pairs->totals[subject];
		double diagonal = gram_diagonal(totals, regularization, exponent);

		triangle_row(gram, subject)[subject] = diagonal;
		if (!may_round || diagonal < (1 + AMPLE_PENALTY) * totals->squares)
			delicate = subject + 1;
	}
	return triangle_sweep(job, gram, delicate);
}
