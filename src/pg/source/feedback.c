/*
 * feedback.c
 *		Converts SQL numbers, booleans and times to the core's.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/timestamp.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#include "core/base/random.h"
#include "pg/source/feedback.h"

/*
 * Ratings must span this share of their magnitude, which is about a hundred
 * steps of a float.  A far smaller span is the rounding of one value.
 */
#define LEAST_SPAN 1e-5
#define ROUNDING_SPAN 1e-14

/* A float loses digits not far below this. */
#define LEAST_MAGNITUDE 1e-35

bool
type_is_number(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT4OID ||
		   type == FLOAT8OID || type == NUMERICOID;
}

bool
type_is_time(Oid type)
{
	return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID;
}

/*
 * The server converts a numeric by printing and parsing it, which costs more
 * than all the rest of reading a row.  Ratings and quantities are short and
 * have few distinct values, so results are remembered by the datum's bytes.
 */
static double
numeric_to_double(Datum datum)
{
	static struct
	{
		uint64 bytes;
		double value;
	} remembered[1024];
	const char *stored = DatumGetPointer(datum);
	uint64 bytes = 0;
	size_t slot;

	if (VARATT_IS_EXTERNAL(stored) || VARSIZE_ANY_EXHDR(stored) >= sizeof(bytes) ||
		VARATT_IS_COMPRESSED(stored))
		return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, datum));

	bytes = VARSIZE_ANY_EXHDR(stored);
	for (size_t i = 0; i < VARSIZE_ANY_EXHDR(stored); i++)
		bytes = bytes << 8 | (uint8) VARDATA_ANY(stored)[i];
	slot = mix_bits(bytes) % lengthof(remembered);
	if (remembered[slot].bytes != bytes)
	{
		remembered[slot].value =
			DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, datum));
		remembered[slot].bytes = bytes;
	}
	return remembered[slot].value;
}

double
value_from_datum(Oid type, Datum datum)
{
	switch (type)
	{
		case BOOLOID:
			return DatumGetBool(datum);
		case INT2OID:
			return DatumGetInt16(datum);
		case INT4OID:
			return DatumGetInt32(datum);
		case INT8OID:
			return (double) DatumGetInt64(datum);
		case FLOAT4OID:
			return DatumGetFloat4(datum);
		case FLOAT8OID:
			return DatumGetFloat8(datum);
		default:
			return numeric_to_double(datum);
	}
}

int64
time_from_datum(Oid type, Datum datum)
{
	if (type == DATEOID)
	{
		DateADT days = DatumGetDateADT(datum);

		/* Dates go further than timestamps do. */
		return DATE_NOT_FINITE(days) ? TIME_UNKNOWN :
									   Min(days, END_TIMESTAMP / USECS_PER_DAY) * USECS_PER_DAY;
	}
	return TIMESTAMP_NOT_FINITE(DatumGetTimestamp(datum)) ? TIME_UNKNOWN : DatumGetTimestamp(datum);
}

void
range_check(ValueRange range, Feedback feedback)
{
	double magnitude = Max(fabs(range.low), fabs(range.high));
	double span = range.high - range.low;

	if (magnitude > 0 && magnitude < LEAST_MAGNITUDE)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("all feedback has a magnitude below %g", LEAST_MAGNITUDE),
				errhint("Multiply it by a constant, such as %.0e.", 1 / magnitude));
	if (feedback == FEEDBACK_RATINGS && span > ROUNDING_SPAN * magnitude &&
		span < LEAST_SPAN * magnitude)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("the ratings differ too little for their magnitude"),
				errdetail("They run from %.15g to %.15g, and a model keeps about seven digits.",
						  range.low, range.high),
				errhint("Subtract a constant in a query: rating - %.15g AS rating", range.low));
}
