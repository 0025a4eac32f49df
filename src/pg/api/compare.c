/*
 * compare.c
 *		recsys.compare: several algorithms on the same held-out rows.
 *
 * It only reads, with the caller's rights, so it also runs on a standby.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "core/eval/fold.h"
#include "core/train/trainers.h"
#include "core/tune/compare.h"
#include "pg/api/arguments.h"
#include "pg/common/backend.h"
#include "pg/common/json_options.h"
#include "pg/source/kinds.h"
#include "pg/source/reader.h"
#include "pg/source/users.h"

#define BAR_WIDTH 10
#define SPACES " \t\r\n"

enum
{
	SOURCE_ARGUMENT,
	ALGORITHMS_ARGUMENT,
	ITEMS_ARGUMENT,
	SPLIT_ARGUMENT,
	CUTOFF_ARGUMENT,
	OPTIONS_ARGUMENT,
	USERS_ARGUMENT
};

/* The options of the comparison itself.  All others go to the algorithms. */
typedef struct CompareOptions
{
	double include_seen;
	double test_fraction;
	double folds;
} CompareOptions;

static const OptionSpec compare_specs[] = {
	{"include_seen", OPTION_BOOLEAN, offsetof(CompareOptions, include_seen)},
	{"test_fraction", OPTION_REAL, offsetof(CompareOptions, test_fraction), 0.001, 0.9},
	{"folds", OPTION_INTEGER, offsetof(CompareOptions, folds), 2, 100},
	{0},
};

typedef struct Contenders
{
	int count;
	char **labels;
	Contender *contenders;
} Contenders;

static List *
default_entries(Feedback feedback, bool has_catalogue)
{
	List *entries = list_make4("auto", "als", "ease", "item_knn");

	if (feedback != FEEDBACK_EVENTS)
		entries = lappend(entries, "bayesian_mf");
	return has_catalogue ? lappend(entries, "content") : entries;
}

static List *
listed_entries(ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	List *entries = NIL;
	Datum value;
	bool is_null;

	while (array_iterate(iterator, &value, &is_null))
		if (!is_null)
			entries = lappend(entries, TextDatumGetCString(value));
	return entries;
}

/* An entry is a name, and then perhaps a JSON object of options of its own. */
static Contender
parse_entry(const char *entry, const Options *shared)
{
	const char *name = entry + strspn(entry, SPACES);
	size_t length = strcspn(name, SPACES "{");
	const char *settings = name + length + strspn(name + length, SPACES);
	Contender contender = {algorithm_from_name(pnstrdup(name, length)), *shared};
	Options own;
	Jsonb *json;

	for (const OptionSpec *spec = option_specs; spec->name != NULL; spec++)
		if (option_is_number(spec) && !(spec->algorithms & (1U << contender.algorithm)))
			option_put(&contender.options, spec->offset, NAN);
	if (*settings == '\0')
		return contender;

	if (*settings != '{')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("an algorithm's settings must be a JSON object"),
				errdetail("The entry is \"%s\".", entry),
				errhint("Write it as in ARRAY['als {\"factors\": 32}', 'ease']."));
	json = json_parse(settings);
	options_from_jsonb(json, contender.algorithm, NULL, &own);
	if (option_is_set(own.feedback) || own.language[0] != '\0' || own.target != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("all algorithms share the options \"feedback\", \"language\" and \"target\""),
			errhint("Give them in the argument options."));
	options_read_specs(json, option_specs, &contender.options);
	return contender;
}

/* Popularity joins unless it is listed already. */
static Contenders
parse_entries(Job *job, const List *entries, const Options *shared, Feedback feedback,
			  bool has_catalogue)
{
	Contenders all = {0, palloc(sizeof(char *) * (list_length(entries) + 1)),
					  palloc(sizeof(Contender) * (list_length(entries) + 1))};
	bool has_popular = false;

	for (int i = 0; i < list_length(entries) || !has_popular; i++)
	{
		all.labels[i] = i < list_length(entries) ? list_nth(entries, i) : "popular";
		all.contenders[i] = parse_entry(all.labels[i], shared);
		all.count++;
		has_popular |= all.contenders[i].algorithm == ALGORITHM_POPULAR;
		algorithm_check(job, all.contenders[i].algorithm, feedback, has_catalogue);
	}
	backend_check(job);
	return all;
}

/* k_fold is several random splits that hold out each pair once. */
static Split
parse_split(const char *name, const CompareOptions *own, bool has_times, uint32 *n_folds)
{
	Split split = {SPLIT_RANDOM, own->test_fraction, .sampled = 1, .tested = 1, .moments = 1};

	*n_folds = 1;
	if (name == NULL || strcmp(name, "random") == 0)
		return split;
	if (strcmp(name, "time") == 0)
		split.kind = SPLIT_TIME;
	else if (strcmp(name, "leave_one_out") == 0)
		split.kind = SPLIT_LEAVE_ONE_OUT;
	else if (strcmp(name, "k_fold") == 0)
	{
		*n_folds = (uint32) own->folds;
		split.fraction = 1 / own->folds;
	}
	else
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown split \"%s\"", name),
				errhint("Choose from: random, time, leave_one_out, k_fold."));

	if (split.kind == SPLIT_TIME && !has_times)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("a split by time needs the column \"occurred_at\""),
				errhint("Name it in a query, or choose split => 'random'."));
	return split;
}

static double
main_score(const Contender *contender)
{
	return contender->evaluation.tallies[METRIC_NDCG].mean;
}

/* A numeric of so many decimals, so that a column lines up; NULL for NaN. */
static char *
figure(double value, int decimals)
{
	return isnan(value) ? NULL : psprintf("%.*f", decimals, value);
}

/* As pg_size_pretty, but never in bytes, which would widen the column. */
static char *
size_in_units(double bytes)
{
	if (bytes < 10 * 1024)
		return psprintf("%.0f kB", ceil(bytes / 1024));
	return TextDatumGetCString(DirectFunctionCall1(pg_size_pretty, Int64GetDatum((int64) bytes)));
}

/* The row takes as many values as it has columns, which are fewer before an update of 1.0.0. */
static void
put_row(const ReturnSetInfo *result, char *label, const Contender *contender, double best,
		char *split)
{
	const Evaluation *evaluation = &contender->evaluation;
	Measure ndcg = evaluation_measure(evaluation, METRIC_NDCG);

	char bar[BAR_WIDTH + 1] = "";
	char *values[] = {
		label,
		figure(ndcg.value, 4),
		figure(ndcg.error, 4),
		figure(evaluation_measure(evaluation, METRIC_RECALL).value, 4),
		figure(evaluation_measure(evaluation, METRIC_COVERAGE).value, 3),
		figure(evaluation_measure(evaluation, METRIC_RMSE).value, 3),
		figure(contender->seconds, 2),
		size_in_units(contender->bytes),
		bar,
		split,
		figure(evaluation_measure(evaluation, METRIC_USERS).value, 0),
	};

	if (best > 0)
		memset(bar, '#', lround(BAR_WIDTH * main_score(contender) / best));
	tuplestore_puttuple(result->setResult,
						BuildTupleFromCStrings(TupleDescGetAttInMetadata(result->setDesc), values));
}

/* Best first, and as listed among equals. */
static void
put_rows(const ReturnSetInfo *result, const Contenders *all, char *split)
{
	bool *done = palloc0(all->count);
	double best = 0;

	for (int row = 0; row < all->count; row++)
	{
		int next = -1;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < all->count; i++)
			if (!done[i] &&
				(next < 0 || main_score(&all->contenders[i]) > main_score(&all->contenders[next])))
				next = i;
		done[next] = true;
		best = Max(best, main_score(&all->contenders[next]));
		put_row(result, all->labels[next], &all->contenders[next], best, split);
	}
}

PG_FUNCTION_INFO_V1(recsys_compare);

Datum
recsys_compare(PG_FUNCTION_ARGS)
{
	Jsonb *json = OPTIONAL_JSONB(OPTIONS_ARGUMENT);
	const Source *source = source_parse("source", get_required(fcinfo, SOURCE_ARGUMENT, "source"));
	const char *catalogue = OPTIONAL_STRING(ITEMS_ARGUMENT);
	const Source *items = catalogue != NULL ? source_parse("items", catalogue) : NULL;
	const char *attributes = OPTIONAL_STRING(USERS_ARGUMENT);
	const Source *users = attributes != NULL ? source_parse("users", attributes) : NULL;
	char *split_name = OPTIONAL_STRING(SPLIT_ARGUMENT);
	Job *job = backend_job(CurrentMemoryContext);
	Criteria criteria = {get_cutoff(fcinfo, CUTOFF_ARGUMENT)};
	CompareOptions own = {.include_seen = false, .test_fraction = 0.2, .folds = 5};
	Options shared;
	Columns columns;
	Contenders all;
	Dataset dataset;
	Split split;
	uint32 n_folds;
	bool for_next;

	InitMaterializedSRF(fcinfo, 0);
	options_from_jsonb(json, ANY_ALGORITHM, compare_specs, &shared);
	options_read_specs(json, compare_specs, &own);
	columns = columns_find(source, feedback_of_option(shared.feedback));
	kinds_check_target(&columns, &shared);
	if (users != NULL)
		users_select(users, columns.user); /* for its errors and its notice */
	all = parse_entries(job,
						PG_ARGISNULL(ALGORITHMS_ARGUMENT) ?
							default_entries(columns.feedback, items != NULL) :
							listed_entries(PG_GETARG_ARRAYTYPE_P(ALGORITHMS_ARGUMENT)),
						&shared, columns.feedback, items != NULL);
	split = parse_split(split_name, &own, OidIsValid(columns.time_type), &n_folds);
	split.seed = (uint64) option_value(shared.seed, 0);

	backend_report_begin(job, "compare");
	reader_load(job, source, &columns, items, &shared, &dataset);
	if (users != NULL)
		users_load(job, users, columns.user, NULL, &dataset);
	for_next = dataset.log.times != NULL &&
			   option_value(shared.horizon, default_horizon(job, &dataset.log)) == HORIZON_NEXT;
	if (split_name == NULL)
	{
		split.kind = validation_split_kind(job, &dataset, &shared, for_next);
		split_name = split.kind == SPLIT_TIME ? "time" : for_next ? "leave_one_out" : "random";
	}

	/* Pairs held out at random lie all through a history, so they are not what came next. */
	criteria.stepwise = for_next && split.kind != SPLIT_RANDOM;
	if (for_next && split.kind == SPLIT_LEAVE_ONE_OUT)
		split.kind = SPLIT_LAST_MOMENTS;
	criteria.threshold = relevant_rating(job, &dataset.log, &shared);
	criteria.include_seen = own.include_seen != 0;
	compare_algorithms(job, &dataset, split, n_folds, &criteria, all.contenders, all.count);
	backend_check(job);
	backend_report_end(job);

	put_rows((ReturnSetInfo *) fcinfo->resultinfo, &all, split_name);
	return (Datum) 0;
}
