/*
 * measure.c
 *		What each similarity computes.
 *
 * On strengths an absent value is 0, so cosines and correlations run over all
 * witnesses.  They expand into the sum of products over shared witnesses and
 * terms of each subject alone, which keeps the work sparse.  On ratings they
 * run over shared witnesses only, and the other similarities ask only who
 * rated what.
 */
#include "core/similarity/measure.h"

#include "core/base/dispatch.h"
#include "core/base/parallel.h"

#define BM25_SATURATION 1.2
#define BM25_LENGTH_WEIGHT 0.75

/* A variance below this share of the squares is rounding error. */
#define LEAST_VARIANCE 1e-6

#define ENTRIES_PER_CHUNK 500000

typedef struct Fitting
{
	const Matrix *matrix;
	SimilarityMeasure *measure;
	uint32_t n_subjects; /* that have an entry */
	_Atomic bool varied; /* whether a value differs from 1 */
} Fitting;

SimilaritySettings
similarity_defaults(Similarity similarity, bool on_ratings)
{
	bool walks = similarity == SIMILARITY_RANDOM_WALK;

	return (SimilaritySettings){.similarity = similarity,
								.neighbours = 100,
								.min_support = 1,
								.shrinkage = on_ratings ? 100 : 0,
								.source_exponent = 0.5F,
								.target_exponent = 0.5F,
								.user_exponent = walks ? 1 : 0,
								.on_ratings = on_ratings};
}

static Formula
formula_of(const SimilaritySettings *settings)
{
	switch ((Similarity) settings->similarity)
	{
		case SIMILARITY_COSINE:
			return settings->on_ratings ? FORMULA_COSINE : FORMULA_PRODUCT;
		case SIMILARITY_ADJUSTED_COSINE:
			return settings->on_ratings ? FORMULA_COSINE : FORMULA_LESS_SUM;
		case SIMILARITY_PEARSON:
			return settings->on_ratings ? FORMULA_PEARSON : FORMULA_LESS_PRODUCT;
		case SIMILARITY_PEARSON_BASELINE:
			return settings->on_ratings ? FORMULA_COSINE : FORMULA_LESS_PRODUCT;
		case SIMILARITY_JACCARD:
			return FORMULA_JACCARD;
		default:
			return FORMULA_PRODUCT;
	}
}

static bool
only_counts(const SimilaritySettings *settings)
{
	return settings->similarity == SIMILARITY_JACCARD || settings->similarity == SIMILARITY_LIFT;
}

bool
similarity_has_exponents(const SimilaritySettings *settings)
{
	return settings->similarity == SIMILARITY_RANDOM_WALK ||
		   (settings->similarity == SIMILARITY_COSINE && !settings->on_ratings);
}

bool
similarity_takes_residuals(const SimilaritySettings *settings)
{
	return settings->on_ratings && settings->similarity == SIMILARITY_PEARSON_BASELINE;
}

static float
witness_weight(const Fitting *fitting, double count)
{
	const SimilaritySettings *settings = &fitting->measure->settings;
	double rarity;

	if (settings->similarity != SIMILARITY_BM25)
		return pow(count, -settings->user_exponent);

	/* The inverse document frequency, once for each side of a product. */
	rarity = log1p((fitting->n_subjects - count + 0.5) / (count + 0.5));
	return rarity * rarity;
}

static void
fit_witnesses(void *argument, size_t begin, size_t end, int thread)
{
	Fitting *fitting = argument;
	SimilarityMeasure *measure = fitting->measure;
	bool varied = false;

	for (size_t witness = begin; witness < end; witness++)
	{
		Row row = matrix_row(fitting->matrix, witness);
		double sum = 0;

		if (row.count == 0)
			continue;
		for (uint32_t i = 0; i < row.count; i++)
			varied |= row.values[i] != 1;
		if (measure->weights != NULL)
			measure->weights[witness] = witness_weight(fitting, row.count);
		if (measure->means == NULL)
			continue;
		for (uint32_t i = 0; i < row.count; i++)
			sum += row.values[i];
		measure->means[witness] =
			sum / (measure->settings.on_ratings ? row.count : fitting->n_subjects);
	}
	if (varied)
		fitting->varied = true;
}

static uint32_t
count_subjects(Job *job, const Matrix *matrix)
{
	uint32_t *counts = matrix_column_counts(job, matrix);
	uint32_t n_subjects = 0;

	for (uint32_t subject = 0; counts != NULL && subject < matrix->n_columns; subject++)
		n_subjects += counts[subject] > 0;
	job_free(job, counts);
	return n_subjects;
}

void
measure_choose_sums(SimilarityMeasure *measure, bool varied)
{
	const SimilaritySettings *settings = &measure->settings;
	Formula formula = formula_of(settings);

	if (formula == FORMULA_COSINE || formula == FORMULA_PEARSON)
	{
		measure->has_values = true;
		measure->sums = formula == FORMULA_COSINE ? SUMS_SQUARES : SUMS_MOMENTS;
		return;
	}
	measure->has_values = settings->similarity == SIMILARITY_BM25 ||
						  (varied && !settings->on_ratings && !only_counts(settings));
	measure->sums = measure->has_values || measure->weights != NULL ? SUMS_PRODUCTS : SUMS_COUNT;
}

Status
measure_fit(Job *job, const Matrix *matrix, const SimilaritySettings *settings,
			SimilarityMeasure *measure)
{
	Fitting fitting = {.matrix = matrix, .measure = measure};
	bool is_bm25 = settings->similarity == SIMILARITY_BM25;
	bool is_adjusted = settings->similarity == SIMILARITY_ADJUSTED_COSINE;
	double mean_squares = 0;

	*measure = (SimilarityMeasure){.settings = *settings};
	if (is_bm25 || (similarity_has_exponents(settings) && settings->user_exponent != 0))
		measure->weights = NEW_ZERO(job, float, matrix->n_rows);
	if (is_adjusted)
		measure->means = NEW_ZERO(job, float, matrix->n_rows);
	if (is_bm25 || is_adjusted)
		fitting.n_subjects = count_subjects(job, matrix);
	if (parallel_rows(job, matrix->starts, matrix->n_rows, ENTRIES_PER_CHUNK, fit_witnesses,
					  &fitting) != JOB_OK)
		return job->status;

	for (uint32_t witness = 0; witness < matrix->n_rows; witness++)
	{
		measure->n_witnesses += matrix_row(matrix, witness).count > 0;
		if (measure->means != NULL && !settings->on_ratings)
			mean_squares += (double) measure->means[witness] * measure->means[witness];
	}
	measure->mean_squares = mean_squares;
	measure->mean_count = (double) MAX(matrix_entries(matrix), 1) / MAX(fitting.n_subjects, 1);
	measure_choose_sums(measure, fitting.varied);
	return JOB_OK;
}

/* x (k + 1) / (x + k (1 - b + b count / mean count)) */
static void
saturate(const SimilarityMeasure *measure, float *values, uint32_t count)
{
	double length = 1 - BM25_LENGTH_WEIGHT + BM25_LENGTH_WEIGHT * count / measure->mean_count;

	for (uint32_t i = 0; i < count; i++)
	{
		double value = measure->settings.on_ratings ? 1 : values[i];

		values[i] = value * (BM25_SATURATION + 1) / (value + BM25_SATURATION * length);
	}
}

/*
 * A correlation ignores any shift.  Taking off the value nearest to the mean
 * avoids cancellation and, unlike the mean, leaves whole stars exact.
 */
static void
centre(float *values, uint32_t count)
{
	double mean = 0;
	float nearest = values[0];

	for (uint32_t i = 0; i < count; i++)
		mean += values[i];
	mean /= count;
	for (uint32_t i = 1; i < count; i++)
		if (fabs(values[i] - mean) < fabs(nearest - mean))
			nearest = values[i];
	for (uint32_t i = 0; i < count; i++)
		values[i] -= nearest;
}

/* A cosine ignores scale, so a power of two keeps the squares in range. */
static void
normalise(float *values, uint32_t count)
{
	float largest = 0;
	int exponent;
	double factor;

	for (uint32_t i = 0; i < count; i++)
		largest = MAX(largest, fabsf(values[i]));
	(void) frexpf(largest, &exponent);
	factor = ldexp(1, -exponent);
	for (uint32_t i = 0; i < count; i++)
		values[i] *= factor;
}

Totals
measure_weigh(const SimilarityMeasure *measure, const uint32_t *witnesses, float *values,
			  uint32_t count)
{
	Totals totals = {.count = count};

	if (values != NULL && count > 0 && measure->sums >= SUMS_SQUARES)
	{
		for (uint32_t i = 0; measure->means != NULL && i < count; i++)
			values[i] -= measure->means[witnesses[i]];
		if (measure->sums == SUMS_MOMENTS)
			centre(values, count);
		normalise(values, count);
		return totals;
	}
	if (values != NULL && measure->settings.similarity == SIMILARITY_BM25)
		saturate(measure, values, count);

	for (uint32_t i = 0; i < count; i++)
	{
		double value = values != NULL ? values[i] : 1;

		totals.sum += value;
		totals.squares +=
			value * value * (measure->weights != NULL ? measure->weights[witnesses[i]] : 1);
		if (measure->means != NULL)
			totals.with_means += value * measure->means[witnesses[i]];
	}
	return totals;
}

bool
measure_changes_values(const SimilarityMeasure *measure)
{
	return measure->sums >= SUMS_SQUARES || measure->settings.similarity == SIMILARITY_BM25;
}

/* A subject that does not vary has no correlation with anything. */
static SubjectTerms
correlation_terms(const Totals *totals, double variance, double shift)
{
	float scale = variance > LEAST_VARIANCE * totals->squares ? 1 / sqrt(variance) : 0;

	return (SubjectTerms){scale, scale, shift};
}

SubjectTerms
measure_terms(const SimilarityMeasure *measure, const Totals *totals)
{
	const SimilaritySettings *settings = &measure->settings;
	Formula formula = formula_of(settings);
	double n_witnesses = MAX(measure->n_witnesses, 1);
	double size = settings->similarity == SIMILARITY_COSINE ? totals->squares : totals->count;

	if (totals->count == 0)
		return (SubjectTerms){0};
	if (similarity_has_exponents(settings))
		return (SubjectTerms){MIN(pow(size, -settings->source_exponent), MAX_SIMILARITY),
							  MIN(pow(size, -settings->target_exponent), MAX_SIMILARITY), 0};
	if (settings->similarity == SIMILARITY_LIFT)
		return (SubjectTerms){n_witnesses / size, 1 / size, 0};
	if (formula == FORMULA_LESS_PRODUCT)
		return correlation_terms(totals, totals->squares - totals->sum * totals->sum / n_witnesses,
								 totals->sum / sqrt(n_witnesses));
	if (formula == FORMULA_LESS_SUM)
		return correlation_terms(totals,
								 totals->squares - 2 * totals->with_means + measure->mean_squares,
								 totals->with_means - measure->mean_squares / 2);
	return (SubjectTerms){1, 1, size};
}

/* Rounding must not take a cosine above 1. */
static float
ceiling_of(const SimilaritySettings *settings)
{
	bool is_cosine = settings->similarity == SIMILARITY_COSINE &&
					 settings->source_exponent == 0.5F && settings->target_exponent == 0.5F;

	return is_cosine || formula_of(settings) != FORMULA_PRODUCT ? 1 : MAX_SIMILARITY;
}

Status
measure_rule(Job *job, const SimilarityMeasure *measure, const Totals *totals, uint32_t n_subjects,
			 ScoringRule *rule)
{
	const SimilaritySettings *settings = &measure->settings;
	size_t padded = PADDED((size_t) n_subjects);

	*rule = (ScoringRule){.sums = measure->sums,
						  .formula = formula_of(settings),
						  .min_support = MAX(settings->min_support, 1),
						  .shrinkage = settings->shrinkage,
						  .ceiling = ceiling_of(settings),
						  .sources = NEW_ZERO(job, float, padded),
						  .targets = NEW_ZERO(job, float, padded),
						  .shifts = NEW_ZERO(job, float, padded)};

	for (uint32_t subject = 0;
		 subject < n_subjects && !job_failed(job) && !job_stops_at(job, subject); subject++)
	{
		SubjectTerms terms = measure_terms(measure, &totals[subject]);

		rule->sources[subject] = terms.source;
		rule->targets[subject] = terms.target;
		rule->shifts[subject] = terms.shift;
	}
	return job->status;
}
