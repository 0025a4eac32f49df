/*
 * list_metrics.c
 *		precision_at and its kin: the metrics of one list, given as arrays.
 *
 * Ids compare as their type orders them.  A repeated id counts once, at its
 * best rank; a NULL takes up a rank, and is never relevant.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "lib/qunique.h"

#include "core/eval/metrics.h"

typedef struct Elements
{
	Datum *values;
	bool *nulls;
	int count;
} Elements;

static int
compare_ids(const void *a, const void *b, void *argument)
{
	FunctionCallInfo fcinfo = argument;
	TypeCacheEntry *type = fcinfo->flinfo->fn_extra;

	CHECK_FOR_INTERRUPTS();
	return DatumGetInt32(FunctionCall2Coll(&type->cmp_proc_finfo, PG_GET_COLLATION(),
										   *(const Datum *) a, *(const Datum *) b));
}

/* Also leaves the elements' type in fn_extra, for compare_ids. */
static Elements
get_elements(FunctionCallInfo fcinfo, int argument)
{
	TypeCacheEntry *type;
	Elements elements = {0};
	ArrayType *array;

	if (PG_ARGISNULL(argument))
		return elements;
	array = PG_GETARG_ARRAYTYPE_P(argument);
	type = lookup_type_cache(ARR_ELEMTYPE(array), TYPECACHE_CMP_PROC_FINFO);
	if (!OidIsValid(type->cmp_proc))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("ids of type %s cannot be compared", format_type_be(type->type_id)),
				errhint("Cast both arrays to text[]."));
	fcinfo->flinfo->fn_extra = type;
	deconstruct_array(array, type->type_id, type->typlen, type->typbyval, type->typalign,
					  &elements.values, &elements.nulls, &elements.count);
	return elements;
}

/* Sorts the elements, drops NULLs and repeats, and returns how many are left. */
static size_t
make_set(FunctionCallInfo fcinfo, const Elements *elements)
{
	size_t count = 0;

	for (int i = 0; i < elements->count; i++)
		if (!elements->nulls[i])
			elements->values[count++] = elements->values[i];
	qsort_arg(elements->values, count, sizeof(Datum), compare_ids, fcinfo);
	return qunique_arg(elements->values, count, sizeof(Datum), compare_ids, fcinfo);
}

static Datum
list_metric(FunctionCallInfo fcinfo, Metric metric)
{
	Elements list = get_elements(fcinfo, 0);
	Elements relevant = get_elements(fcinfo, 1);
	size_t n_relevant = make_set(fcinfo, &relevant);
	bool *found = palloc0(n_relevant);
	Hits hits = {0};
	int64 k;

	if (PG_ARGISNULL(2))
		PG_RETURN_NULL();
	k = PG_GETARG_INT64(2);
	if (k < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("k must be at least 1"),
				errhint("Give the length at which the list is cut, such as 10."));
	if (n_relevant == 0)
		PG_RETURN_NULL();

	for (int place = 0; place < list.count && place < k; place++)
	{
		const Datum *match = list.nulls[place] ?
								 NULL :
								 bsearch_arg(&list.values[place], relevant.values, n_relevant,
											 sizeof(Datum), compare_ids, fcinfo);

		if (match != NULL && !found[match - relevant.values])
		{
			found[match - relevant.values] = true;
			hits_add(&hits, place + 1);
		}
	}
	PG_RETURN_FLOAT8(hits_metric(&hits, metric, n_relevant, k));
}

#define LIST_METRIC(function, metric) \
	PG_FUNCTION_INFO_V1(function); \
	Datum function(PG_FUNCTION_ARGS) \
	{ \
		return list_metric(fcinfo, metric); \
	}

LIST_METRIC(recsys_precision_at, METRIC_PRECISION)
LIST_METRIC(recsys_recall_at, METRIC_RECALL)
LIST_METRIC(recsys_ndcg_at, METRIC_NDCG)
LIST_METRIC(recsys_average_precision_at, METRIC_MAP)
LIST_METRIC(recsys_reciprocal_rank, METRIC_MRR)
