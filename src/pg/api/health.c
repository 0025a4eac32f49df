/*
 * health.c
 *		recsys.health: runs each check of a model, and returns a row for it.
 *
 * It only reads, and with the caller's rights.  Every call gives the same rows
 * in the same order, so each check runs in a subtransaction: one that fails
 * says why, and the others go on.
 */
#include "postgres.h"

#include <math.h>

#include "funcapi.h"
#include "utils/timestamp.h"

#include "pg/api/arguments.h"
#include "pg/api/health.h"
#include "pg/common/backend.h"
#include "pg/store/cache.h"

/* Alerts depend on these names. */
static const struct
{
	const char *name;
	Check check;
} checks[] = {
	{"serving", check_serving},
	{"version_age", check_version_age},
	{"newest_event", check_newest_event},
	{"growth", check_growth},
	{"against_popularity", check_against_popularity},
	{"against_previous", check_against_previous},
	{"unknown_items", check_unknown_items},
	{"available_items", check_available_items},
	{"history_index", check_history_index},
	{"users_index", check_users_index},
	{"items_index", check_items_index},
};

static const char *const statuses[] = {"ok", "warning", "problem"};

typedef struct Attempt
{
	Check check;
	Checkup *checkup;
	MemoryContext context; /* outlasts the subtransaction */
	Finding finding;
} Attempt;

PG_FUNCTION_INFO_V1(recsys_health);

Finding
finding_of(Severity severity, const char *fact, const char *remedy)
{
	return (Finding){severity, severity == SEVERITY_OK ? fact : psprintf("%s %s", fact, remedy)};
}

char *
describe_duration(double duration)
{
	double hours = round(duration / USECS_PER_HOUR);

	if (duration < 2 * USECS_PER_MINUTE)
		return "under 2 minutes";
	if (hours < 2)
		return psprintf("%.0f minutes", duration / USECS_PER_MINUTE);
	if (hours < 2 * HOURS_PER_DAY)
		return psprintf("%.0f hours", hours);
	return psprintf("%.0f days", duration / USECS_PER_DAY);
}

static void
attempt_check(void *argument)
{
	Attempt *attempt = argument;
	const Checkup *checkup = attempt->checkup;

	MemoryContextSwitchTo(attempt->context);
	if (checkup->facts == NULL || checkup->versions == NIL)
		store_raise_empty(checkup->table);
	attempt->finding = attempt->check(attempt->checkup);
}

/* A cancellation, a timeout or a conflict says nothing about the model. */
static bool
concerns_the_call(int code)
{
	return ERRCODE_TO_CATEGORY(code) == ERRCODE_OPERATOR_INTERVENTION ||
		   ERRCODE_TO_CATEGORY(code) == ERRCODE_TRANSACTION_ROLLBACK ||
		   code == ERRCODE_LOCK_NOT_AVAILABLE;
}

static Finding
run_check(Check check, Checkup *checkup)
{
	Attempt attempt = {check, checkup, CurrentMemoryContext};
	ErrorData *error = backend_try(attempt_check, &attempt);
	bool is_serving = check == check_serving;
	const char *hint;

	if (error == NULL)
		return attempt.finding;
	if (concerns_the_call(error->sqlerrcode))
		ReThrowError(error);

	hint = error->hint;
	if (hint == NULL && error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE)
		hint = "Grant this role what it needs to read the model's inputs.";
	return (Finding){is_serving ? SEVERITY_PROBLEM : SEVERITY_WARNING,
					 psprintf("Cannot %s: %s.%s%s", is_serving ? "serve" : "tell", error->message,
							  hint != NULL ? " " : "", hint != NULL ? hint : "")};
}

static Checkup
begin_checkup(const char *model)
{
	Checkup checkup = {store_find(model, false), quote_literal_cstr(model)};

	/* This is the permission check. */
	checkup.version = store_find_current(checkup.table);
	checkup.now = GetCurrentTimestamp();
	if (checkup.version.number == 0)
		return checkup;
	checkup.head =
		store_facts(checkup.table, &(StoredVersion){.is_newer = checkup.version.is_newer});
	checkup.facts = store_facts(checkup.table, &checkup.version);
	checkup.versions = facts_of_versions(checkup.table, &checkup.version);
	return checkup;
}

/* health(model) */
Datum
recsys_health(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	Checkup checkup = begin_checkup(store_schema_name(OPTIONAL_TEXT(0)));

	InitMaterializedSRF(fcinfo, 0);
	for (size_t i = 0; i < lengthof(checks); i++)
	{
		Finding finding = run_check(checks[i].check, &checkup);
		Datum values[] = {CStringGetTextDatum(checks[i].name),
						  CStringGetTextDatum(statuses[finding.severity]),
						  CStringGetTextDatum(finding.detail)};
		bool nulls[lengthof(values)] = {0};

		tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
	}
	cache_trim();
	return (Datum) 0;
}
