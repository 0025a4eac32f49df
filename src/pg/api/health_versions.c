/*
 * health_versions.c
 *		The checks of recsys.health that need only the model and its recorded facts.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "pg/api/health.h"
#include "pg/common/words.h"
#include "pg/store/cache.h"

/* The time between trainings is taken to lie between these. */
#define SHORTEST_SCHEDULE USECS_PER_DAY
#define LONGEST_SCHEDULE (7 * USECS_PER_DAY)

/* A source is stuck if trainings at least so far apart found it the same. */
#define STUCK_AFTER (12 * USECS_PER_HOUR)

/* Settings are dated at so many times the interactions. */
#define DATED_GROWTH 2

/* A metric has changed if by so many standard errors. */
#define CLEAR_CHANGE 2

static double
trained_at(const Jsonb *facts)
{
	const char *time = json_get_text(facts, "trained_at");

	return (double) DatumGetTimestampTz(
		DirectFunctionCall3(timestamptz_in, CStringGetDatum(time != NULL ? time : ""),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

static long long
number_of(const Jsonb *facts)
{
	return json_get_count(facts, "version");
}

Finding
check_serving(Checkup *checkup)
{
	long long number = checkup->version.number;

	store_view(checkup->table, HISTORY_VIEW);
	if (checkup->version.has_catalogue)
		store_view(checkup->table, ITEMS_VIEW);
	if (checkup->version.has_users)
		store_view(checkup->table, USERS_VIEW);
	cache_find_version(checkup->table, &checkup->version);

	/* A lock on this view would come out of the writers' order. */
	if (!OidIsValid(get_relname_relid(SOURCE_VIEW, get_rel_namespace(checkup->table))))
		return (Finding){SEVERITY_WARNING,
						 psprintf("Version %lld is served, but the view of its source is gone, so "
								  "retrain fails. Run: SELECT recsys.attach(%s)",
								  number, checkup->literal)};
	if (json_has(checkup->head, "pinned", "true"))
		return (Finding){SEVERITY_WARNING,
						 psprintf("Version %lld is pinned, so retrain is refused. To move on, run: "
								  "SELECT recsys.retrain(%s, force => true)",
								  number, checkup->literal)};
	return (Finding){SEVERITY_OK, psprintf("Version %lld is served.", number)};
}

Finding
check_version_age(Checkup *checkup)
{
	const List *versions = checkup->versions;
	double age = (double) checkup->now - trained_at(checkup->facts);
	double schedule = SHORTEST_SCHEDULE;

	for (int i = 1; i < list_length(versions); i++)
		schedule = fmax(schedule,
						trained_at(list_nth(versions, i)) - trained_at(list_nth(versions, i - 1)));
	return finding_of(severity_of_delay(age, fmin(schedule, LONGEST_SCHEDULE)),
					  psprintf("Version %lld was trained %s ago.", number_of(checkup->facts),
							   describe_duration(age)),
					  "Check that retrain is scheduled, and is not refused.");
}

/* A version from release 1.0.0 has no count of rows. */
static bool
have_same_counts(const Jsonb *older, const Jsonb *newer)
{
	const char *key = json_get(older, "rows") != NULL ? "rows" : "interactions";

	return json_get_count(older, key) == json_get_count(newer, key) &&
		   json_get_count(older, "users") == json_get_count(newer, "users");
}

Finding
judge_source_change(const Checkup *checkup)
{
	const Jsonb *newest = llast(checkup->versions);

	for (int i = list_length(checkup->versions) - 2; i >= 0; i--)
	{
		const Jsonb *older = list_nth(checkup->versions, i);
		double span = trained_at(newest) - trained_at(older);

		if (!have_same_counts(older, newest))
			return (Finding){SEVERITY_OK,
							 psprintf("The source changed between versions %lld and %lld.",
									  number_of(older), number_of(newest))};
		if (span >= STUCK_AFTER)
			return (Finding){
				SEVERITY_WARNING,
				psprintf(
					"The source did not grow in the %s between versions %lld and %lld. Check what feeds it.",
					describe_duration(span), number_of(older), number_of(newest))};
	}
	return (Finding){SEVERITY_OK, "Cannot tell whether the source grows until a later retrain."};
}

Finding
check_growth(Checkup *checkup)
{
	long long interactions = json_get_count(checkup->facts, "interactions");
	long long tuned_on = facts_tuned_on(checkup->facts, checkup->versions);

	return finding_of(
		tuned_on > 0 && interactions / tuned_on >= DATED_GROWTH ? SEVERITY_WARNING : SEVERITY_OK,
		psprintf("It has %lld interactions, and its settings were chosen on %lld.", interactions,
				 tuned_on),
		psprintf(
			"They are chosen again at %d times as many, or by: SELECT recsys.retrain(%s, retune => true)",
			SEVERALFOLD, checkup->literal));
}

Finding
check_against_popularity(Checkup *checkup)
{
	Validation validation = facts_validation(checkup->facts);
	bool wins = validation_wins(&validation);
	bool loses = validation_loses(&validation);
	char summary[SUMMARY_SIZE];

	if (json_has(checkup->facts, "algorithm", "popular"))
		return (Finding){SEVERITY_OK, "The model is popularity itself."};
	if (!validation_has_metrics(&validation))
		return (Finding){
			SEVERITY_OK,
			"Cannot tell: this version was not validated. That takes enough data, and auto or the option \"validate\"."};

	/* Lists may win while predictions lose. */
	return finding_of(wins && !loses ? SEVERITY_OK :
					  loses && !wins ? SEVERITY_PROBLEM :
									   SEVERITY_WARNING,
					  psprintf("In training, %s.", validation_summary(&validation, summary)),
					  "Check the source, or try other settings with recsys.compare.");
}

typedef struct Comparison
{
	Severity severity;
	List *figures;
} Comparison;

/* The limits are shares of the earlier score, and negative for a metric that should be high. */
static void
compare_metric(Comparison *comparison, const char *name, const Contest *before,
			   const Contest *after, double warning, double problem)
{
	double loss = (after->score - before->score) * copysign(1, warning);

	if (before->count == 0 || after->count == 0)
		return;
	comparison->figures = lappend(comparison->figures, psprintf("%s went from %.3f to %.3f", name,
																before->score, after->score));
	if (loss > CLEAR_CHANGE * hypot(before->error, after->error))
		comparison->severity =
			Max(comparison->severity,
				severity_above(loss / before->score, fabs(warning), fabs(problem)));
}

Finding
check_against_previous(Checkup *checkup)
{
	const Jsonb *previous = NULL;
	Validation after = facts_validation(checkup->facts);
	Validation before;
	Comparison comparison = {0};
	ListCell *cell;

	foreach(cell, checkup->versions)
	{
		if (number_of(lfirst(cell)) < checkup->version.number)
			previous = lfirst(cell);
	}
	if (previous == NULL)
		return (Finding){SEVERITY_OK, "No earlier version is kept."};

	/* A version has inputs of its own only if they were others. */
	before = facts_validation(previous);
	if (before.split != NULL && after.split != NULL && strcmp(before.split, after.split) == 0 &&
		json_get(previous, "inputs") == NULL)
	{
		compare_metric(&comparison, "nDCG@10", &before.ndcg, &after.ndcg, -0.2, -0.5);
		compare_metric(&comparison, "RMSE", &before.rmse, &after.rmse, 0.05, 0.2);
	}
	if (comparison.figures == NIL)
		return (Finding){SEVERITY_OK,
						 psprintf("Cannot tell: versions %lld and %lld were not validated alike.",
								  number_of(previous), number_of(checkup->facts))};
	return finding_of(comparison.severity,
					  psprintf("Since version %lld, %s.", number_of(previous),
							   join_words(comparison.figures, " and ")),
					  psprintf("Check the source. To go back, run: SELECT recsys.rollback(%s)",
							   checkup->literal));
}
