/*
 * feed.h
 *		The latest events of a history, and the pace at which they have come.
 */
#ifndef RECSYS_FEED_H
#define RECSYS_FEED_H

#include "datatype/timestamp.h"

#include "pg/source/ids.h"
#include "pg/source/source.h"

typedef struct FeedEvent
{
	int64 time; /* TIME_UNKNOWN in a history without times */
	Datum item;
} FeedEvent;

typedef struct Feed
{
	IdType item_type;
	bool has_times;
	bool is_sampled;	 /* later events may have been missed */
	bool under_policies; /* row-level security may have hidden some */

	/* The latest, newest first; or without times, those in the table's last pages. */
	FeedEvent *recent;
	int n_recent;

	/* A long but ordinary time between two events, in microseconds; 0 if nothing tells. */
	double usual_pause;

	/* The same where a sample is thinnest: new rows in space that vacuum freed can hide so long. */
	double blind_spell;
} Feed;

/*
 * Reads a view as bounded.h describes.  Rows without ids do not count.  Where there are
 * times, neither do rows that have none or a later one than now.
 */
extern Feed feed_read(const Source *history, int64 presumed_rows, TimestampTz now);

#endif
