/*
 * feedback.h
 *		Converts SQL numbers, booleans and times to the core's.
 */
#ifndef RECSYS_FEEDBACK_H
#define RECSYS_FEEDBACK_H

#include "core/data/log.h"
#include "pg/source/ids.h"

/* These take base types.  A value is a number or a boolean. */
extern bool type_is_number(Oid type);
extern bool type_is_time(Oid type);
extern double value_from_datum(Oid type, Datum datum);

/* An infinite time is TIME_UNKNOWN. */
extern int64 time_from_datum(Oid type, Datum datum);

/* False for NaN, infinity and all else that dataset_add does not take. */
static inline bool
value_is_usable(double value)
{
	return value >= -MAX_VALUE && value <= MAX_VALUE;
}

/* The least and the greatest of some values, before they are narrowed to floats. */
typedef struct ValueRange
{
	double low;
	double high;
} ValueRange;

#define EMPTY_RANGE ((ValueRange) {MAX_VALUE, -MAX_VALUE})

static inline void
range_add(ValueRange *range, double value)
{
	range->low = Min(range->low, value);
	range->high = Max(range->high, value);
}

/* Refuses feedback that floats cannot tell apart, or from 0. */
extern void range_check(ValueRange range, Feedback feedback);

#endif
