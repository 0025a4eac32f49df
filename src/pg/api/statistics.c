/*
 * statistics.c
 *		The aggregates cosine, pearson, jaccard, rmse and mae.
 *
 * Each row becomes the Sums of a set of one, which is merged into the state as
 * another worker's state would be.  The state is a bytea, empty at first.
 *
 * Sums are long doubles, whose range holds the square of any float8.  The
 * server's corr overflows there, and takes rounding errors for variance when
 * an input is constant.
 */
#include "postgres.h"

#include <math.h>

#include "fmgr.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

typedef struct Sums
{
	long double count;
	long double x; /* for pearson the means, from which the products are then taken */
	long double y;
	long double xx;
	long double yy;
	long double xy;
} Sums;

typedef void (*Merge)(Sums *into, const Sums *other);

static Sums
get_sums(FunctionCallInfo fcinfo, int argument)
{
	const bytea *state = PG_GETARG_BYTEA_PP(argument);
	Sums sums = {0};

	if (VARSIZE_ANY_EXHDR(state) == sizeof(Sums))
		memcpy(&sums, VARDATA_ANY(state), sizeof(Sums));
	else if (VARSIZE_ANY_EXHDR(state) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the argument is not the state of an aggregate of recsys"));
	return sums;
}

/* Merges into the state, which is the first argument, in place. */
static Datum
advance(FunctionCallInfo fcinfo, Merge merge, Sums other)
{
	bytea *state = PG_GETARG_BYTEA_PP(0);
	Sums sums = get_sums(fcinfo, 0);

	if (!AggCheckCallContext(fcinfo, NULL))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("this function can only be called by an aggregate"));
	if (VARSIZE_ANY_EXHDR(state) == 0)
	{
		state = palloc(VARHDRSZ + sizeof(Sums));
		SET_VARSIZE(state, VARHDRSZ + sizeof(Sums));
	}
	merge(&sums, &other);
	memcpy(VARDATA_ANY(state), &sums, sizeof(Sums));
	PG_RETURN_BYTEA_P(state);
}

static void
add_sums(Sums *into, const Sums *other)
{
	into->count += other->count;
	into->x += other->x;
	into->xx += other->xx;
	into->yy += other->yy;
	into->xy += other->xy;
}

/* The update of Chan, Golub and LeVeque.  A constant has a variance of exactly 0. */
static void
merge_moments(Sums *into, const Sums *other)
{
	long double share = other->count > 0 ? other->count / (into->count + other->count) : 0;
	long double weight = into->count * share;
	long double dx = other->x - into->x;
	long double dy = other->y - into->y;

	into->count += other->count;
	into->x += dx * share;
	into->y += dy * share;
	into->xx += other->xx + dx * dx * weight;
	into->yy += other->yy + dy * dy * weight;
	into->xy += other->xy + dx * dy * weight;
}

static Datum
advance_products(FunctionCallInfo fcinfo, long double x, long double y)
{
	return advance(fcinfo, add_sums, (Sums){.xx = x * x, .yy = y * y, .xy = x * y});
}

PG_FUNCTION_INFO_V1(recsys_products_step);
Datum
recsys_products_step(PG_FUNCTION_ARGS)
{
	return advance_products(fcinfo, PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2));
}

PG_FUNCTION_INFO_V1(recsys_members_step);
Datum
recsys_members_step(PG_FUNCTION_ARGS)
{
	return advance_products(fcinfo, PG_GETARG_BOOL(1), PG_GETARG_BOOL(2));
}

PG_FUNCTION_INFO_V1(recsys_nonzero_step);
Datum
recsys_nonzero_step(PG_FUNCTION_ARGS)
{
	return advance_products(fcinfo, PG_GETARG_FLOAT8(1) != 0, PG_GETARG_FLOAT8(2) != 0);
}

PG_FUNCTION_INFO_V1(recsys_errors_step);
Datum
recsys_errors_step(PG_FUNCTION_ARGS)
{
	long double error = (long double) PG_GETARG_FLOAT8(1) - PG_GETARG_FLOAT8(2);

	return advance(fcinfo, add_sums, (Sums){.count = 1, .x = fabsl(error), .xx = error * error});
}

PG_FUNCTION_INFO_V1(recsys_moments_step);
Datum
recsys_moments_step(PG_FUNCTION_ARGS)
{
	return advance(fcinfo, merge_moments,
				   (Sums){.count = 1, .x = PG_GETARG_FLOAT8(1), .y = PG_GETARG_FLOAT8(2)});
}

PG_FUNCTION_INFO_V1(recsys_sums_combine);
Datum
recsys_sums_combine(PG_FUNCTION_ARGS)
{
	return advance(fcinfo, add_sums, get_sums(fcinfo, 1));
}

PG_FUNCTION_INFO_V1(recsys_moments_combine);
Datum
recsys_moments_combine(PG_FUNCTION_ARGS)
{
	return advance(fcinfo, merge_moments, get_sums(fcinfo, 1));
}

/* Pearson's correlation is the cosine of the deviations. */
PG_FUNCTION_INFO_V1(recsys_cosine_final);
Datum
recsys_cosine_final(PG_FUNCTION_ARGS)
{
	Sums sums = get_sums(fcinfo, 0);
	double cosine;

	if (sums.xx == 0 || sums.yy == 0)
		PG_RETURN_NULL();
	cosine = sums.xy / (sqrtl(sums.xx) * sqrtl(sums.yy));
	PG_RETURN_FLOAT8(fabs(cosine) > 1 ? copysign(1, cosine) : cosine);
}

PG_FUNCTION_INFO_V1(recsys_jaccard_final);
Datum
recsys_jaccard_final(PG_FUNCTION_ARGS)
{
	Sums sums = get_sums(fcinfo, 0);
	double either = sums.xx + sums.yy - sums.xy;

	if (either == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8((double) sums.xy / either);
}

PG_FUNCTION_INFO_V1(recsys_rmse_final);
Datum
recsys_rmse_final(PG_FUNCTION_ARGS)
{
	Sums sums = get_sums(fcinfo, 0);

	if (sums.count == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(sqrtl(sums.xx / sums.count));
}

PG_FUNCTION_INFO_V1(recsys_mae_final);
Datum
recsys_mae_final(PG_FUNCTION_ARGS)
{
	Sums sums = get_sums(fcinfo, 0);

	if (sums.count == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(sums.x / sums.count);
}
