/*
 * weighting.c
 *		How strongly a pair says "this user likes this item".
 */
#include "core/data/weighting.h"

#include <math.h>

#include "core/base/parallel.h"

/* The logarithm stops growing at 63 times the median weight. */
#define LEAST_LOGARITHM 1e-3F
#define GREATEST_LOGARITHM 6.0F

/* Longer than a model usually serves.  Its slots cover the year after the reference time. */
#define LONG_PAUSE_DAYS 14
#define LONG_PAUSE (LONG_PAUSE_DAYS * MICROSECONDS_PER_DAY)
#define ANCHOR_SLOTS (365 / LONG_PAUSE_DAYS + 1)

/* The share of a history that may be misdated alike. */
#define SLIVER 0.05

float
pair_strength(const Weighting *weighting, uint32_t feedback, float value)
{
	float logarithm;

	if (feedback != FEEDBACK_EVENTS)
		return value >= weighting->threshold ? 1 : weighting->low_strength;
	if (value == weighting->unit || weighting->damping == 0)
		return 1;

	logarithm = log2f(1 + value / weighting->unit);
	logarithm = MIN(MAX(logarithm, LEAST_LOGARITHM), GREATEST_LOGARITHM);
	return weighting->damping == 0.5F ? sqrtf(logarithm) : powf(logarithm, weighting->damping);
}

/* Some of a user's events, close in time. */
typedef struct Spell
{
	uint32_t count;
	int64_t first;
	int64_t last;
} Spell;

static inline void
spell_join(Spell *spell, Spell other)
{
	spell->first = spell->count > 0 ? MIN(spell->first, other.first) : other.first;
	spell->last = spell->count > 0 ? MAX(spell->last, other.last) : other.last;
	spell->count += other.count;
}

/*
 * Events up to the reference time are believed.  Later ones are news or slips,
 * and fall into spells that no long pause divides.  A spell is believed if it
 * follows on from the reference time, or is more than a sliver of the history.
 *
 * No long pause fits inside a slot of its own length, so slots save sorting.
 */
int64_t
events_anchor(const Weighting *weighting, uint32_t feedback, const Events *events)
{
	double reference = (double) weighting->reference_time;
	double reached = reference;
	Spell slots[ANCHOR_SLOTS] = {0};
	Spell spell = {0};
	int64_t anchor = TIME_UNKNOWN;
	uint32_t count = 0;
	bool follows_on = true;
	Pair pair = {0};

	while (events->times != NULL && events_next_pair(feedback, events, &pair))
		for (uint32_t k = pair.first; k < pair.end; k++, count++)
		{
			int64_t time = events->times[k];
			double ahead = (double) time - reference;

			if (ahead <= 0)
				anchor = MAX(anchor, time);
			else if (ahead <= MICROSECONDS_PER_YEAR)
				spell_join(&slots[(size_t) (ahead / LONG_PAUSE)], (Spell){1, time, time});
		}

	for (size_t slot = 0; slot < ANCHOR_SLOTS; slot++)
	{
		if (slots[slot].count == 0)
			continue;
		if ((double) slots[slot].first - reached > LONG_PAUSE)
		{
			spell.count = 0;
			follows_on = false;
		}
		spell_join(&spell, slots[slot]);
		reached = (double) spell.last;
		if (follows_on || spell.count > MAX(1, SLIVER * count))
			anchor = spell.last;
	}
	return anchor;
}

float
time_decay(int64_t time, int64_t anchor, float half_life)
{
	double days;

	if (half_life <= 0 || time >= anchor)
		return 1;
	days = ((double) anchor - (double) time) / MICROSECONDS_PER_DAY;

	/* Stopping short of 0 keeps denormal numbers out of the sums. */
	return exp2f((float) -MIN(days / half_life, 40));
}

float
pair_decay(const Weighting *weighting, int64_t time, int64_t anchor)
{
	float decay = time_decay(time, anchor, weighting->half_life);

	return decay + weighting->decay_floor * (1 - decay);
}

typedef struct Conversion
{
	const Log *pairs;
	const Weighting *weighting; /* NULL to keep the values */
	float *values;
} Conversion;

static void
convert_values(void *argument, size_t begin, size_t end, int thread)
{
	const Conversion *work = argument;
	const float *given = work->pairs->values;

	for (size_t k = begin; k < end; k++)
	{
		float value = given != NULL ? given[k] : 1;

		work->values[k] = work->weighting != NULL ?
							  pair_strength(work->weighting, work->pairs->feedback, value) :
							  value;
	}
}

/* A log without times, kinds or returns is a matrix of pairs already, and lends its shape. */
static Status
log_to_matrix(Job *job, const Log *log, const Weighting *weighting, Matrix *matrix)
{
	bool borrowed = log->times == NULL && log->kinds == NULL && !log_takes_back(log);
	Log pairs = *log;
	Conversion work = {&pairs, weighting, NULL};

	*matrix = (Matrix){0};
	if (job_failed(job) || (!borrowed && log_pairs(job, log, &pairs) != JOB_OK))
		return job->status;

	work.values = borrowed ? NEW(job, float, log_size(log)) : pairs.values;
	*matrix =
		(Matrix){log->n_users, log->n_items, pairs.starts, pairs.items, work.values, borrowed};
	return parallel_for(job, log_size(&pairs), LOG_GRAIN, convert_values, &work);
}

Status
log_to_values(Job *job, const Log *log, Matrix *values)
{
	return log_to_matrix(job, log, NULL, values);
}

static Status
drop_zeros(Job *job, Matrix *matrix)
{
	Matrix kept;
	uint64_t count = 0;

	for (uint64_t k = 0; k < matrix_entries(matrix) && !job_stops_at(job, k); k++)
		count += matrix->values[k] > 0;

	/* The loop writes each entry before it knows whether to keep it. */
	if (matrix_create(job, matrix->n_rows, matrix->n_columns, count + 1, &kept) != JOB_OK)
		return job->status;
	count = 0;
	for (uint32_t user = 0; user < matrix->n_rows; user++)
	{
		Row row = matrix_row(matrix, user);

		if (job_poll(job) != JOB_OK)
			return job->status;
		for (uint32_t k = 0; k < row.count; k++)
		{
			kept.columns[count] = row.columns[k];
			kept.values[count] = row.values[k];
			count += row.values[k] > 0;
		}
		kept.starts[user + 1] = count;
	}
	matrix_free(job, matrix);
	*matrix = kept;
	return JOB_OK;
}

Status
log_to_strengths(Job *job, const Log *log, const Weighting *weighting, Matrix *strengths)
{
	if (log_to_matrix(job, log, weighting, strengths) == JOB_OK && strengths->starts != NULL &&
		log->feedback != FEEDBACK_EVENTS && weighting->low_strength <= 0)
		drop_zeros(job, strengths);
	return job->status;
}
