/*
 * health.h
 *		The checks of recsys.health, and what they share.
 */
#ifndef RECSYS_HEALTH_H
#define RECSYS_HEALTH_H

#include "pg/api/facts.h"
#include "pg/source/feed.h"

typedef enum Severity
{
	SEVERITY_OK,
	SEVERITY_WARNING,
	SEVERITY_PROBLEM
} Severity;

typedef struct Finding
{
	Severity severity;
	const char *detail;
} Finding;

/* A model that has a version, as one call finds it. */
typedef struct Checkup
{
	Oid table;
	const char *literal; /* its name, quoted for the statements that a detail suggests */
	TimestampTz now;
	StoredVersion version;
	Jsonb *head;	/* the model's facts */
	Jsonb *facts;	/* the served version's */
	List *versions; /* those of each kept version, oldest first */
	Feed *feed;		/* NULL until a check has read the history */
} Checkup;

/* A check may raise an error, which then becomes its finding. */
typedef Finding (*Check)(Checkup *checkup);

/* Of what was recorded, in health_versions.c. */
extern Finding check_serving(Checkup *checkup);
extern Finding check_version_age(Checkup *checkup);
extern Finding check_growth(Checkup *checkup);
extern Finding check_against_popularity(Checkup *checkup);
extern Finding check_against_previous(Checkup *checkup);

/* Whether the source has changed between versions, for where times do not tell. */
extern Finding judge_source_change(const Checkup *checkup);

/* Of today's tables, in health_inputs.c. */
extern Finding check_newest_event(Checkup *checkup);
extern Finding check_unknown_items(Checkup *checkup);
extern Finding check_available_items(Checkup *checkup);
extern Finding check_history_index(Checkup *checkup);
extern Finding check_users_index(Checkup *checkup);
extern Finding check_items_index(Checkup *checkup);

/* A finding whose detail is the fact, and unless all is well also the remedy. */
extern Finding finding_of(Severity severity, const char *fact, const char *remedy);

static inline Severity
severity_above(double value, double warning, double problem)
{
	return value > problem ? SEVERITY_PROBLEM : value > warning ? SEVERITY_WARNING : SEVERITY_OK;
}

/* For something that has not happened for a time, and usually happens within another. */
static inline Severity
severity_of_delay(double age, double usual)
{
	return severity_above(age, 2 * usual, 4 * usual);
}

/* Microseconds, as in "3 hours". */
extern char *describe_duration(double duration);

#endif
