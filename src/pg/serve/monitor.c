/*
 * monitor.c
 *		Tells how much of what was read from a catalogue still holds.
 *
 * A view shows the same rows while its definition, its reader and the rows of
 * its tables stay the same, unless it drifts.  Under an equal snapshot the
 * tables need no look at all; otherwise the tracker takes one.
 *
 * Long looks, and reviews of changes that keys do not explain, have a share of the
 * elapsed time, and can save some up.  When it is spent, newcomers are noticed
 * late.  Nothing else is: no earlier answer holds without a look, and a new
 * reader never waits for its review.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/serve/monitor.h"

#define TIME_SHARE 0.05
#define MAX_SAVED_SECONDS 1.0

/* A look of up to this effort takes no longer than the lookup that it may save. */
#define FREE_EFFORT 256

/* With the running transactions, all that decides which row versions a snapshot sees. */
typedef struct Moment
{
	TransactionId xmax;
	TransactionId own;
	CommandId command;
	uint32 rollbacks;
} Moment;

struct Monitor
{
	MemoryContext context;
	Numbering *numbering;
	NewcomerVisitor visitor;
	void *argument;
	Footprint *footprint;
	Tracker *tracker; /* NULL until a review */

	/* Of the last statement. */
	Oid role;
	StringInfoData reader;
	StringInfoData moment;
	bool up_to_date; /* the tracker has looked at that moment */

	bool new_reader; /* or a new definition, since the last review */

	/* In seconds. */
	double credit;
	double clock;
	bool on_credit; /* the statement may spend, and what it does counts */
};

static uint32 rollbacks = 0;

static void
count_rollback(SubXactEvent event, SubTransactionId own, SubTransactionId parent, void *argument)
{
	rollbacks += event == SUBXACT_EVENT_ABORT_SUB;
}

static double
seconds_now(void)
{
	instr_time now;

	INSTR_TIME_SET_CURRENT(now);
	return INSTR_TIME_GET_DOUBLE(now);
}

Monitor *
monitor_create(Numbering *numbering, NewcomerVisitor visitor, void *argument)
{
	static bool counting = false;
	Monitor *monitor = palloc(sizeof(Monitor));

	if (!counting)
		RegisterSubXactCallback(count_rollback, NULL);
	counting = true;
	*monitor =
		(Monitor){CurrentMemoryContext,	 numbering, visitor, argument, .credit = MAX_SAVED_SECONDS,
				  .clock = seconds_now()};
	initStringInfo(&monitor->reader);
	initStringInfo(&monitor->moment);
	return monitor;
}

/* Credit accrues as the clock advances.  Returns the seconds that have passed. */
static double
advance_clock(Monitor *monitor)
{
	double passed = seconds_now() - monitor->clock;

	monitor->clock += passed;
	monitor->credit = Min(monitor->credit + TIME_SHARE * passed, MAX_SAVED_SECONDS);
	return passed;
}

static void
charge(Monitor *monitor)
{
	double passed = advance_clock(monitor);

	if (monitor->on_credit)
		monitor->credit -= passed;
}

/* On a standby, all running transactions are listed as subtransactions. */
static void
describe_moment(StringInfo description)
{
	Snapshot snapshot = GetActiveSnapshot();
	Moment moment = {snapshot->xmax, GetTopTransactionIdIfAny()};
	bool standby = snapshot->takenDuringRecovery;
	size_t n_running = standby ? (size_t) snapshot->subxcnt : snapshot->xcnt;

	if (TransactionIdIsValid(moment.own))
	{
		moment.command = snapshot->curcid;
		moment.rollbacks = rollbacks;
	}
	appendBinaryStringInfo(description, (const char *) &moment, sizeof(moment));
	if (n_running > 0)
		appendBinaryStringInfo(description,
							   (const char *) (standby ? snapshot->subxip : snapshot->xip),
							   (int) (n_running * sizeof(TransactionId)));
}

/* Moves a description to the place of the last one, and returns whether they differed. */
static bool
supersede(StringInfo last, StringInfo description)
{
	bool differs =
		last->len != description->len || memcmp(last->data, description->data, last->len) != 0;

	enlargeStringInfo(last, description->len);
	resetStringInfo(last);
	appendBinaryStringInfo(last, description->data, description->len);
	resetStringInfo(description);
	return differs;
}

static void
renew_footprint(Monitor *monitor, Oid view)
{
	Footprint *footprint;

	if (monitor->footprint != NULL)
		MemoryContextDelete(monitor->footprint->context);
	monitor->footprint = NULL;
	monitor->new_reader = true;
	monitor->up_to_date = false;

	footprint = footprint_create(view, monitor->numbering->known->kind, monitor->visitor == NULL);
	if (monitor->tracker != NULL && !tracker_fits(monitor->tracker, footprint))
	{
		MemoryContextDelete(monitor->tracker->context);
		monitor->tracker = NULL;
	}
	MemoryContextSetParent(footprint->context, monitor->context);
	monitor->footprint = footprint;
}

static bool
can_afford_look(const Monitor *monitor)
{
	return monitor->on_credit || monitor->tracker->effort <= FREE_EFFORT;
}

static Changes
look(Monitor *monitor)
{
	Changes changes = tracker_look(monitor->tracker);

	monitor->up_to_date = true;
	if (monitor->tracker->effort > FREE_EFFORT)
		charge(monitor);
	return changes;
}

Changes
monitor_begin(Monitor *monitor, Oid view)
{
	bool holds = monitor->role == GetUserId();
	bool was_up_to_date;
	bool moved;
	StringInfoData description;

	if (monitor->footprint == NULL || !footprint_is_current(monitor->footprint, view))
	{
		renew_footprint(monitor, view);
		holds = false;
	}
	monitor->role = GetUserId();
	initStringInfo(&description);
	footprint_describe_reader(monitor->footprint, &description);
	monitor->new_reader |= supersede(&monitor->reader, &description);

	/* A serializable transaction has to read for itself, to get its predicate locks. */
	describe_moment(&description);
	moved = supersede(&monitor->moment, &description) || IsolationIsSerializable();
	was_up_to_date = monitor->up_to_date;
	monitor->up_to_date &= !moved;
	pfree(description.data);

	advance_clock(monitor);
	monitor->on_credit = monitor->credit > 0 && !monitor->new_reader;
	if (!holds || IsolationIsSerializable() || !footprint_allows_recall(monitor->footprint))
		return ALL_CHANGED;
	if (!moved)
		return (Changes){0};
	return was_up_to_date && can_afford_look(monitor) ? look(monitor) : ALL_CHANGED;
}

static void
catch_up(Monitor *monitor, bool urgent)
{
	if (monitor->tracker == NULL)
		monitor->tracker = tracker_create(monitor->context, monitor->footprint, monitor->numbering,
										  monitor->visitor, monitor->argument);
	advance_clock(monitor);
	if (!monitor->up_to_date && (urgent || can_afford_look(monitor)))
		look(monitor);
}

void
monitor_follow(Monitor *monitor)
{
	if (monitor->visitor != NULL || !footprint_allows_recall(monitor->footprint))
		return;
	catch_up(monitor, false);
	monitor->new_reader = false;
}

bool
monitor_is_up_to_date(const Monitor *monitor)
{
	return monitor->up_to_date;
}

Review
monitor_begin_review(Monitor *monitor, Lookup *lookup)
{
	const Footprint *footprint = monitor->footprint;
	bool urgent = monitor->new_reader || footprint->is_personal;

	catch_up(monitor, urgent || IsolationIsSerializable());
	if (!monitor->up_to_date)
		return REVIEW_NOTHING;

	if (!urgent && !(monitor->on_credit && (footprint->drifts || monitor->tracker->missed_change)))
		return REVIEW_VISITED;
	if (monitor->tracker->lists_newcomers && !monitor->tracker->is_blind)
		return REVIEW_ALL;

	/* Under policies, any statement may be another tenant's. */
	if (monitor->new_reader || monitor->on_credit ||
		OidIsValid(lookup_secured_table(lookup, false)))
		return REVIEW_PASS;
	return REVIEW_ALL;
}

void
monitor_end_review(Monitor *monitor, Review review)
{
	if (review < REVIEW_ALL)
	{
		monitor->on_credit = false;
		return;
	}
	monitor->new_reader = monitor->tracker->missed_change = false;
	charge(monitor);
}

void
monitor_charge_aftermath(Monitor *monitor)
{
	if (monitor->footprint->drifts)
		charge(monitor);
}
