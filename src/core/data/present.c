/*
 * present.c
 *		The moment from which a log's ages are measured.
 *
 * A wrong clock, a typing slip or a delivery date puts a few events, the
 * strays, after all the others.  The clock of the server cannot expose them,
 * since the same rows must give the same model, so the log's own pace does:
 * events are believed if there are enough of them for the time that they add.
 * Only a sudden fall in the pace counts, so a log that thins out is believed to
 * its end; and so is one that pauses, once it has made up for the pause.
 */
#include "core/data/present.h"

#include <stdlib.h>

/* A time from about the year 3000 on, such as 9999-12-31, stands for "never". */
#define PLACEHOLDER_TIME (1000 * MICROSECONDS_PER_YEAR)

#define SAMPLED_TIMES 16384

/* Events that the sample missed are believed for so many of its mean steps after it. */
#define UNSAMPLED_STEPS 16

/* Strays are less than a quarter of the events.  More than a small share must be years out. */
#define GREATEST_SHARE 0.25
#define SMALL_SHARE 0.06

/* A share s of the events may be SLACK + s * SLACK_PER_SHARE times as sparse as those before. */
#define SLACK 2
#define SLACK_PER_SHARE 50

/* A pause is unheard of if it is so many times the longest in the later half of the log. */
#define UNHEARD_OF 1.5

/* Rising.  Doubles are exact for three centuries, and their differences cannot overflow. */
typedef struct Sample
{
	double *times;
	size_t count;
} Sample;

static int
compare_times(const void *a, const void *b)
{
	double left = *(const double *) a;
	double right = *(const double *) b;

	return (left > right) - (left < right);
}

/* Placeholders have no say, however many they are. */
static Sample
sample_times(Job *job, const Log *log)
{
	size_t size = MIN(log_size(log), SAMPLED_TIMES);
	Sample sample = {NEW(job, double, size), 0};

	if (sample.times == NULL)
		return sample;
	for (size_t k = 0; k < size; k++)
	{
		int64_t time = log->times[k * log_size(log) / size];

		if (time != TIME_UNKNOWN && (double) time < PLACEHOLDER_TIME)
			sample.times[sample.count++] = (double) time;
	}
	qsort(sample.times, sample.count, sizeof(double), compare_times);
	return sample;
}

/*
 * The mean step between the events up to last, over whichever stretch makes it
 * longest, so that a rush does not set the pace.  The stretches run from half
 * as many events as follow, to the latest three quarters, which leaves out any
 * that are dated far in the past.  Events of one moment are taken for a year's.
 */
static double
slowest_step(const Sample *sample, size_t last)
{
	size_t longest = last - last / 4;
	double step = 0;

	for (size_t back = longest; back > 0 && 2 * back >= sample->count - 1 - last; back /= 2)
		step = MAX(step, (sample->times[last] - sample->times[last - back]) / (double) back);
	return step > 0 ? step : MICROSECONDS_PER_YEAR / (double) (last + 1);
}

/* Do the events after last start too thinly, however many of them are taken? */
static bool
trickles(const Sample *sample, size_t last, double step)
{
	for (size_t taken = 1; last + taken < sample->count; taken++)
	{
		double share = (double) taken / (double) sample->count;
		double allowed = (double) taken * step * (SLACK + share * SLACK_PER_SHARE);

		if (share > SMALL_SHARE)
			allowed = MAX(allowed, MICROSECONDS_PER_YEAR);
		if (sample->times[last + taken] - sample->times[last] <= allowed)
			return false;
	}
	return true;
}

/* Events that all lie within a usual pause, such as a morning's first, are never strays. */
static bool
strays_follow(const Sample *sample, size_t last, double longest_pause)
{
	double later = (double) (sample->count - 1 - last);
	double pause = sample->times[last + 1] - sample->times[last];
	double step;

	if (pause == 0 || later >= GREATEST_SHARE * (double) sample->count ||
		sample->times[sample->count - 1] - sample->times[last] <= longest_pause)
		return false;
	step = slowest_step(sample, last);

	/* A few after an unheard-of pause must at least make up for it. */
	if (later <= SMALL_SHARE * (double) sample->count &&
		pause > MAX(later * step, UNHEARD_OF * longest_pause))
		return true;
	return trickles(sample, last, step);
}

/* The position of the last time that is believed. */
static size_t
last_believed(const Sample *sample)
{
	double longest_pause = 0;
	size_t last = sample->count / 2;

	for (; last + 1 < sample->count && !strays_follow(sample, last, longest_pause); last++)
		longest_pause = MAX(longest_pause, sample->times[last + 1] - sample->times[last]);
	return last;
}

/* Any event after this time is a stray. */
static double
find_horizon(Job *job, const Log *log)
{
	Sample sample = sample_times(job, log);
	double horizon = 0x1p62;

	if (sample.count > 0)
	{
		size_t last = last_believed(&sample);
		size_t middle = last / 2;

		horizon = sample.times[last];
		if (log_size(log) > SAMPLED_TIMES)
			horizon +=
				UNSAMPLED_STEPS * (horizon - sample.times[middle]) / (double) (last - middle + 1);
	}
	job_free(job, sample.times);
	return horizon;
}

int64_t
log_latest_time(Job *job, const Log *log)
{
	int64_t latest = TIME_UNKNOWN;
	double horizon;

	if (log->times == NULL)
		return 0;
	horizon = find_horizon(job, log);
	for (uint64_t k = 0; k < log_size(log) && !job_stops_at(job, k); k++)
		if (log->times[k] > latest && (double) log->times[k] <= horizon)
			latest = log->times[k];
	return latest == TIME_UNKNOWN ? 0 : latest;
}
