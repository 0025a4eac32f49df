/*
 * pages.c
 *		A TABLESAMPLE method that reads a fixed choice of a table's pages.
 *
 * Of N pages it reads n, in the table's order.  Counted from the last, the i-th is
 *
 *		i + (N - n) * (i / n)^power
 *
 * pages before the end.  So no page comes twice, and the last is always among
 * them.  The greater the power, the more they crowd at the end.
 */
#include "postgres.h"

#include <math.h>

#include "access/tsmapi.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_func.h"

#include "pg/source/pages.h"

/* Even a small partition gives so many, since its last page may hold no live row. */
#define LEAST_PAGES 4

typedef struct Sampler
{
	double share;
	double power;
	BlockNumber pages_read;
	OffsetNumber offset; /* the last one given of the current page */
} Sampler;

PG_FUNCTION_INFO_V1(recsys_pages);

/* Anybody can name the method in a query, so the arguments may be any floats. */
static BlockNumber
count_chosen(double share, BlockNumber n_pages)
{
	return (BlockNumber) fmin(fmax(ceil(share * n_pages), LEAST_PAGES), n_pages);
}

static void
estimate_size(PlannerInfo *root, RelOptInfo *table, List *arguments, BlockNumber *pages,
			  double *tuples)
{
	Const *share = (Const *) estimate_expression_value(root, linitial(arguments));
	bool is_known = IsA(share, Const) && !share->constisnull;

	*pages = count_chosen(is_known ? DatumGetFloat8(share->constvalue) : 1, table->pages);
	*tuples = clamp_row_est(table->tuples * *pages / Max(table->pages, 1));
}

static void
create_sampler(SampleScanState *node, int flags)
{
	node->tsm_state = palloc(sizeof(Sampler));
}

static void
begin_scan(SampleScanState *node, Datum *arguments, int n_arguments, uint32 seed)
{
	*(Sampler *) node->tsm_state =
		(Sampler){DatumGetFloat8(arguments[0]), fmax(DatumGetFloat8(arguments[1]), 1)};
}

static BlockNumber
next_page(SampleScanState *node, BlockNumber n_pages)
{
	Sampler *sampler = node->tsm_state;
	BlockNumber n = count_chosen(sampler->share, n_pages);
	BlockNumber i;

	if (sampler->pages_read >= n)
		return InvalidBlockNumber;
	sampler->pages_read++;
	sampler->offset = InvalidOffsetNumber;
	i = n - sampler->pages_read;
	return n_pages - 1 - i - (BlockNumber) ((n_pages - n) * pow((double) i / n, sampler->power));
}

static OffsetNumber
next_row(SampleScanState *node, BlockNumber page, OffsetNumber last)
{
	Sampler *sampler = node->tsm_state;

	return sampler->offset < last ? ++sampler->offset : InvalidOffsetNumber;
}

/* TABLESAMPLE recsys._pages(share, power) */
Datum
recsys_pages(PG_FUNCTION_ARGS)
{
	TsmRoutine *method = makeNode(TsmRoutine);

	method->parameterTypes = list_make2_oid(FLOAT8OID, FLOAT8OID);
	method->repeatable_across_scans = true;
	method->SampleScanGetSampleSize = estimate_size;
	method->InitSampleScan = create_sampler;
	method->BeginSampleScan = begin_scan;
	method->NextSampleBlock = next_page;
	method->NextSampleTuple = next_row;
	PG_RETURN_POINTER(method);
}

static Const *
make_float(double value)
{
	return makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8), Float8GetDatum(value), false,
					 FLOAT8PASSBYVAL);
}

TableSampleClause *
pages_clause(double share, Spread spread)
{
	static const double powers[] = {
		[SPREAD_EVEN] = 1, [SPREAD_LATEST] = 3, [SPREAD_LAST] = INFINITY};
	TableSampleClause *clause = makeNode(TableSampleClause);
	List *name = list_make2(makeString("recsys"), makeString("_pages"));

	clause->tsmhandler = LookupFuncName(name, 1, (Oid[]){INTERNALOID}, false);
	clause->args = list_make2(make_float(share), make_float(powers[spread]));
	return clause;
}
