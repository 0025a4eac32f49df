/*
 * monitor.h
 *		Tells how much of what was read from a catalogue still holds.
 */
#ifndef RECSYS_MONITOR_H
#define RECSYS_MONITOR_H

#include "pg/serve/lookup.h"
#include "pg/serve/tracker.h"

/* What it takes to know the catalogue's newcomers as they are now. */
typedef enum Review
{
	REVIEW_NOTHING, /* there is no time for it: they are served as they were */
	REVIEW_VISITED, /* look up those that the visitor has been told of */
	REVIEW_ALL,		/* look them all up */
	REVIEW_PASS		/* find them by a pass, and then look them all up */
} Review;

typedef struct Monitor Monitor;

/*
 * It lasts as long as the current context, and stays sound after an error.
 * Without a visitor, it gives no reviews.
 */
extern Monitor *monitor_create(Numbering *numbering, NewcomerVisitor visitor, void *argument);

/* Comes first in each statement.  The last one's answers from the view hold, but for these. */
extern Changes monitor_begin(Monitor *monitor, Oid view);

/* Has a monitor without a visitor tell later statements what changes, as reviews make any other do.
 */
extern void monitor_follow(Monitor *monitor);

/* Has the visitor been told of the changes up to this statement? */
extern bool monitor_is_up_to_date(const Monitor *monitor);

/*
 * The caller makes the review between these calls, which measure it.  The
 * lookup is one of the view.
 */
extern Review monitor_begin_review(Monitor *monitor, Lookup *lookup);
extern void monitor_end_review(Monitor *monitor, Review review);

/* Counts the time since then as well, if the same work may follow every review. */
extern void monitor_charge_aftermath(Monitor *monitor);

#endif
